/* The statements that compute a formula in C. */
#ifndef HY_EXPORT_C_TERMS_H
#define HY_EXPORT_C_TERMS_H

#include "export/export.h"

typedef struct {
    const char **fields;
    hy_text tables, body; /* constants at file scope, and statements */
    bool reads_row, reads_levels, searches, walks_trees;
    size_t players; /* that have Shapley values, or 0 if there are none to find */
    /* For each case that is printed as statements: the one whose variable it sets, and its depth.
     */
    hy_ref *owners;
    size_t *depths;
} hy_c_code;

/* Sets the printer's own words, and leaves the results' texts in it. */
bool hy_print_c_terms(hy_printer *p, hy_c_code *code);

/* Adds a table with `width` doubles to a row, or with 0 of whole numbers, and gives its name. */
const char *hy_c_table(hy_printer *p, const char *name, const double *values, size_t count,
                       size_t width);

/* The same, named after the term that it serves. */
const char *hy_c_table_for(hy_printer *p, hy_ref ref, const char *what, const double *values,
                           size_t count, size_t width);

/* ---- c_trees.c ---- */

/* The types and functions that HY_TREES and HY_SHAPLEY need, with $ for the name. */
extern const char hy_c_tree_functions[], hy_c_shapley_functions[];

/* Each adds a term's tables. The first writes an expression, and the second the statements that
 * declare and fill a vector. */
void hy_spell_c_trees(hy_printer *p, hy_ref ref, hy_text *out);
void hy_spell_c_shapley(hy_printer *p, hy_ref ref, hy_text *out);

#endif
