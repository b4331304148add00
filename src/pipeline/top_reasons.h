/* The terms that did most for each prediction, by name: the head of what `explain` lists. */
#ifndef HY_PIPELINE_TOP_REASONS_H
#define HY_PIPELINE_TOP_REASONS_H

#include "pipeline/terms.h"

enum { HY_MAX_REASONS = 20 };

/* A term's *support* is its contribution towards the predicted class, or in a regression the size
 * of its contribution. Reasons go by falling support, and of equals the earlier term is first. */
typedef struct {
    hy_model_terms terms;
    hy_strings names;     /* of the terms that can be reasons, which come first */
    const double *sides;  /* [class][score]: 1 if the score is for the class, -1 against, or 0 */
    double least_support; /* any less is rounding, and no reason */
} hy_reason_plan;

bool hy_plan_reasons(hy_run *run, hy_arena *arena, const hy_model *model, hy_reason_plan *plan);

/* Appends reason_1 and so on, which are missing where a row has too few. `labels` is NULL for a
 * regression. */
bool hy_add_top_reasons(hy_run *run, const hy_model *model, const hy_table *prepared,
                        const int32_t *labels, size_t count, hy_table *out);

#endif
