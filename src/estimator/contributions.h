/* Contributions: amounts that, with a base, add up to a model's scores.
 *
 * A *term* is one of the user's columns, or one word. Every feature that steps have made from a
 * column counts towards its term, so a category's indicators, or a number and its flag for missing,
 * are one. A *score* is the prediction, the log odds, or one for each class. */
#ifndef HY_ESTIMATOR_CONTRIBUTIONS_H
#define HY_ESTIMATOR_CONTRIBUTIONS_H

#include "table/table.h"

struct hy_fitted;

/* Gives each feature of `inputs` its term, whose name it adds to `names`. NULL on failure. */
int32_t *hy_terms_of(hy_run *run, hy_arena *arena, const hy_table *inputs, hy_dictionary *names);

/* Adds a term, in brackets if a column has its name. */
bool hy_add_extra_term(hy_run *run, hy_arena *arena, hy_dictionary *names, const char *name);

typedef struct {
    size_t terms, scores;
    size_t first_joint;     /* the terms from here on are of several columns at once */
    const int32_t *term_of; /* each feature */
    double *amounts;        /* [row][term][score] */
} hy_contribution_array;

/* Where a feature's amounts go, one for each score, among those of a row. */
static inline double *hy_amounts_of(const hy_contribution_array *array, double *row,
                                    size_t feature) {
    return row + (size_t)array->term_of[feature] * array->scores;
}

/* The usual job of a hy_row_contributor. */
typedef struct {
    const struct hy_fitted *self;
    const hy_table *x;
} hy_fitted_rows;

/* Zeroes each row's amounts and has `add` add to them, in parallel. Each worker has `spare`
 * numbers of its own to work in. */
typedef void (*hy_row_contributor)(const void *job, const hy_contribution_array *array, size_t row,
                                   double *amounts, double *spare);
bool hy_fill_contributions(hy_run *run, const hy_contribution_array *array, size_t rows,
                           size_t spare, hy_row_contributor add, const void *job);

typedef struct {
    hy_strings names;
    double *bases;
} hy_score_list;

/* Names one score for a regression, one for the second of two classes, or one for each of more. The
 * bases start at 0. */
bool hy_list_usual_scores(hy_run *run, hy_arena *arena, const struct hy_fitted *self,
                          hy_score_list *scores);

/* What a predictor provides to have contributions. */
typedef struct {
    bool (*list_scores)(hy_run *run, hy_arena *arena, const struct hy_fitted *self,
                        hy_score_list *scores);
    bool (*contribute)(hy_run *run, const struct hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array);
    /* Optional: adds, with hy_add_extra_term, its terms that are of several columns at once. */
    bool (*add_joint_terms)(hy_run *run, hy_arena *arena, const struct hy_fitted *self,
                            hy_dictionary *names);
    /* For scores other than the usual: 1 if one is for a class, -1 if against it, and otherwise 0.
     */
    double (*side)(const struct hy_fitted *self, size_t score, size_t label);
    bool in_vectors; /* the addends that the method's `lower` lists need vectors */
} hy_contributor;

/* Names a predictor's terms and scores, and describes its array but for the `amounts`. */
bool hy_plan_contributions(hy_run *run, hy_arena *arena, const struct hy_fitted *self,
                           hy_dictionary *names, hy_score_list *scores,
                           hy_contribution_array *array);

#endif
