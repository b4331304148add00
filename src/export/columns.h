/* The columns of `predict` as terms of a model's formula, so that a target has only to print them.
 */
#ifndef HY_EXPORT_COLUMNS_H
#define HY_EXPORT_COLUMNS_H

#include "estimator/formula.h"
#include "pipeline/top_reasons.h"

typedef struct {
    bool proba;
    double interval; /* a level, or 0 */
    int64_t reasons;
    bool amounts; /* each term's contributions are wanted for their own sake */
} hy_wanted_columns;

typedef struct {
    const char *name;
    hy_ref ref;
    hy_strings words; /* if there are any, the term is a position among them, or -1 for none */
} hy_output_column;

typedef struct {
    HY_VECTOR(hy_output_column) all;
    size_t first_detail; /* the bounds and reasons start here */
    hy_reason_plan plan;
    hy_refs amounts; /* [term][score], if reasons or amounts are wanted */
} hy_output_columns;

/* hy_lower_model, and then `prediction` and the wanted columns, or a step's features. */
bool hy_lower_columns(const hy_model *model, const char *purpose, hy_wanted_columns wanted,
                      hy_formula *f, hy_output_columns *columns);

#endif
