/* Printing a formula as code: what the targets share. */
#ifndef HY_EXPORT_EXPORT_H
#define HY_EXPORT_EXPORT_H

#include "export/columns.h"

enum { HY_TO_C = 1, HY_TO_SQL, HY_TO_DOT, HY_TO_ONNX };
enum { HY_SQLITE, HY_POSTGRES };

typedef struct {
    int to, dialect;
    const char *table, *schema, *name;
    hy_strings keep;
    hy_wanted_columns wanted;
} hy_export_options;

/* ---- lower.c ---- */

/* Lowers the whole model into `f`, which has its settings and is otherwise zeroed. A refusal says
 * that it cannot be `purpose`, such as "exported to C". */
bool hy_lower_model(const hy_model *model, const char *purpose, hy_formula *f);

/* ---- printer.c ---- */

typedef struct hy_printer hy_printer;

struct hy_printer {
    hy_run *run;
    hy_arena *arena;
    const hy_model *model;
    const hy_formula *formula;
    const hy_export_options *options;
    const hy_output_column *columns; /* to print beside the formula's results */
    size_t n_columns;
    void *own; /* the target's */

    /* The target's words. `spell` is asked for what hy_print_terms does not spell itself. */
    const char *all, *any, *equals;
    const char *(*number)(const hy_printer *p, double value);
    bool (*must_name)(const hy_printer *p, hy_ref ref);
    void (*spell)(hy_printer *p, hy_ref ref, hy_text *out);
    const char *(*declare)(hy_printer *p, hy_ref ref, const char *text); /* gives the name */

    /* For each term: */
    size_t *uses;
    bool *named;
    const char **texts;
};

/* Counts uses and decides which terms get names. Those without uses are never printed. */
bool hy_plan_terms(hy_printer *p);

/* Gives each term its text, in order, and declares those with names. */
bool hy_print_terms(hy_printer *p);

/* A term's text, in brackets unless it needs none. */
const char *hy_operand(const hy_printer *p, hy_ref ref);

/* The shortest text that reads back, and is no integer. */
const char *hy_real_literal(const hy_printer *p, double value);

static inline const hy_term *hy_term_at(const hy_printer *p, hy_ref ref) {
    return &p->formula->terms.items[ref];
}

static inline bool hy_is_postgres(const hy_printer *p) {
    return p->options->dialect == HY_POSTGRES;
}

/* ---- The targets ---- */

bool hy_print_c(const hy_model *model, const hy_export_options *options, hy_text *out);
bool hy_print_sql(const hy_model *model, const hy_export_options *options, hy_text *out);
bool hy_write_onnx(const hy_model *model, const hy_export_options *options, hy_text *out);
bool hy_print_dot(const hy_model *model, hy_text *out);

#endif
