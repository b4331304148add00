/* The descriptor that each method and feature step provides. CONTRIBUTING.md shows how to add one.
 */
#ifndef HY_METHOD_METHOD_H
#define HY_METHOD_METHOD_H

#include "method/archive.h"
#include "method/data.h"
#include "method/report.h"

typedef struct hy_method hy_method;

/* A method with its parameters and what it learnt. All of it lives in `pool`. */
typedef struct {
    const hy_method *method;
    hy_pool *pool;
    void *params, *state;
    const hy_table *inputs; /* the schema of every table that it is given */
    const hy_target *target;
} hy_fitted;

typedef struct {
    int64_t depth; /* of a tree to list; negative for all */
    bool brief;    /* the summary follows a fit and should stay on one screen */
} hy_show_options;

struct hy_method {
    const char *name;
    const char *purpose; /* one line */
    const char *details; /* a paragraph for `hyalo help NAME` */
    const hy_param *params;
    size_t params_size, state_size;

    unsigned tasks;      /* hy_task_kind flags; none for a step */
    bool finds_infinity; /* fit calls hy_check_finite itself on meeting one, which saves a pass */

    /* Fills the zeroed state. */
    bool (*fit)(hy_run *run, hy_fitted *self, const hy_data *data);

    /* Saves or loads the state. Whatever loads must be safe to use. */
    bool (*archive)(const hy_archive *archive, hy_fitted *self);

    /* Adds facts to `object`, and views of them to the report. */
    void (*summarise)(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object);

    /* For a predictor: hy_output_width() numbers for each row, class probabilities or the value. */
    bool (*predict)(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs);

    /* For a predictor: adds reasons (see hy_view_cases) to the object in `cases` for each row. */
    bool (*explain)(hy_run *run, const hy_fitted *self, const hy_table *x, json_t *cases);

    /* For a step: adds its output columns to `out`, which may point into `x` and the state. Given
     * the schema, which has no rows, it thereby gives the next stage's schema. */
    bool (*transform)(hy_run *run, const hy_fitted *self, const hy_table *x, hy_pool *pool,
                      hy_table *out);
};

#endif
