/* What linear and kernel models share once fitted: functions of the inputs, a scheme that turns
 * their values into a prediction, and a link that turns that into probabilities. Each such method's
 * state starts with a hy_decision, and its descriptor uses the functions at the end of this file.
 */
#ifndef HY_DECISION_DECISION_H
#define HY_DECISION_DECISION_H

#include "decision/scheme.h"
#include "geometry/kernel.h"

/* f(x) = base + weights . (x - centre), which stays accurate when x has a large offset. */
typedef struct {
    double *weights; /* [function][feature]; NULL if the model has no linear form */
    double *centre;  /* the training mean, or zeros for sparse input */
    double *bases;
    double *intercepts; /* f(0), which a method may know better than the above can give it */
} hy_linear_form;

/* f(x) = intercept + the sum of coefficient times kernel(support row - centre, x - centre). */
typedef struct {
    hy_kernel kernel;
    hy_matrix support;
    uint32_t *rows;         /* of each in the training table */
    double *centre;         /* NULL if the model has no kernel form */
    hy_matrix coefficients; /* sparse, [function][support row] */
    double *intercepts;
} hy_kernel_form;

typedef enum { HY_NO_LINK, HY_SOFTMAX_LINK, HY_SIGMOID_LINK, HY_LOG_LINK } hy_link;

typedef struct {
    hy_scheme scheme;
    hy_linear_form linear; /* used where there are both */
    hy_kernel_form kernel;
    hy_link link;
    bool converged;
    size_t iterations;
} hy_decision;

/* A penalty depends on the units. Without one, an intercept stands for one level of each category.
 */
static inline unsigned hy_linear_needs(bool penalised, bool intercept) {
    return HY_NEEDS_NUMBERS | (penalised   ? HY_NEEDS_SCALING
                               : intercept ? HY_NEEDS_REFERENCE_LEVEL
                                           : 0);
}

/* ---- linear_form.c ---- */

/* Allocates the form, with the weighted mean of dense `x` for its centre if `centred`. */
bool hy_new_linear_form(hy_run *run, hy_arena *arena, const hy_matrix *x, const double *weights,
                        bool centred, size_t functions, hy_linear_form *form);
void hy_set_intercepts(hy_linear_form *form, size_t functions, size_t features);
bool hy_linear_values(hy_run *run, const hy_decision *decision, const hy_matrix *x, double *values);
bool hy_archive_linear_form(const hy_archive *archive, const hy_fitted *self);
bool hy_explain_linear(hy_run *run, const hy_fitted *self, const hy_matrix *x,
                       const size_t *functions, json_t *cases);

/* ---- kernel_form.c ---- */

/* One function's nonzero coefficients, by ascending training row. */
typedef struct {
    size_t count;
    uint32_t *rows;
    double *coefficients, intercept;
} hy_expansion;

/* Builds the form, whose kernel and centre are set, from an expansion for each function. With the
 * linear kernel it builds the linear form too. */
bool hy_assemble_kernel_form(hy_run *run, const hy_fitted *self, const hy_data *data,
                             const hy_matrix *x, const hy_expansion *expansions);

bool hy_kernel_values(hy_run *run, const hy_decision *decision, const hy_matrix *x, double *values);
bool hy_archive_kernel_form(const hy_archive *archive, const hy_fitted *self);
bool hy_explain_kernel(hy_run *run, const hy_fitted *self, const hy_matrix *x,
                       const size_t *functions, json_t *cases);

/* ---- coefficients.c ---- */

/* Standard errors for each of `sets` of coefficients, with the intercept's first, all in the user's
 * units. With several functions, set s is about function s + 1 less function 0. */
typedef struct {
    size_t sets;
    double *errors;
    double degrees; /* of freedom of a t statistic; infinite for a z statistic */
} hy_inference;

bool hy_archive_inference(const hy_archive *archive, const hy_fitted *self,
                          hy_inference *inference);

/* The point, less the form's centre, where every column is zero in the user's units. */
double *hy_users_origin(hy_run *run, hy_arena *arena, const hy_fitted *self);

/* Adds `intercept` and `coefficients` in the user's units, and `inference` if there are sets. */
void hy_put_coefficients(hy_run *run, const hy_fitted *self, const hy_inference *inference,
                         const hy_show_options *options, hy_report *report, json_t *object);

/* Adds `margin`, 1 over the length of each function's weights, and for one function its boundary.
 */
void hy_put_boundary(hy_run *run, const hy_fitted *self, bool margin, hy_report *report,
                     json_t *object);

/* ---- coefficient_figures.c ---- */

/* The largest weights of a linear form, with intervals where `inference` has them. */
void hy_draw_coefficients(hy_run *run, const hy_fitted *self, const hy_inference *inference,
                          hy_report *report);

/* ---- decision.c ---- */

#define HY_PROBABILITY_PARAM(structure)                                                         \
    {                                                                                           \
        HY_PARAM(structure, probability, HY_BOOL), "false",                                     \
            .help =                                                                             \
                "Also learns probabilities, from the scores of five more fits on held-out rows" \
    }

static inline unsigned hy_calibration_needs(bool probability) {
    return probability ? HY_NEEDS_CALIBRATION : 0;
}

/* Adds `converged` and `iterations`. */
void hy_put_convergence(hy_run *run, const hy_decision *decision, hy_report *report,
                        json_t *object);

bool hy_decision_scores(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores);
bool hy_decision_class_margins(hy_run *run, const hy_fitted *self, const hy_table *x,
                               double *margins);
bool hy_decision_pair_scores(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores);
bool hy_decision_predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs);
bool hy_decision_explain(hy_run *run, const hy_fitted *self, const hy_table *x,
                         const int32_t *labels, json_t *cases);
bool hy_decision_margins(hy_run *run, const hy_fitted *self, const hy_table *x,
                         const int32_t *classes, double *margins);
bool hy_decision_lower(const hy_fitted *self, hy_formula *f); /* in lower.c */
bool hy_decision_archive(const hy_archive *archive, hy_fitted *self);
bool hy_decision_has_probabilities(const hy_fitted *self);
size_t hy_decision_rows_held(const hy_fitted *self);

extern const hy_contributor hy_decision_contributor;

/* The part of a hy_predictor that all these methods share. */
#define HY_DECISION_FUNCTIONS                                                           \
    .predict = hy_decision_predict, .decide = hy_decision_scores,                       \
    .pair_scores = hy_decision_pair_scores, .class_margins = hy_decision_class_margins, \
    .explain = hy_decision_explain, .has_probabilities = hy_decision_has_probabilities, \
    .contributor = &hy_decision_contributor

#endif
