/* Applying an additive model: each feature is binned once, and each term is then one lookup. */
#include "core/parallel.h"
#include "methods/additive/additive.h"

#include <string.h>

enum { ROWS_IN_A_BLOCK = 256, BLOCKS_IN_A_TASK = 16 };

const char *hy_additive_term_name(hy_run *run, hy_arena *arena, const hy_fitted *self,
                                  size_t term) {
    const hy_additive *model = self->state;
    if (term < model->n_curves)
        return hy_feature_name(run, arena, self->inputs, model->bins[term].feature);
    const size_t *curves = model->surfaces[term - model->n_curves].curves;
    return hy_format(run, arena, "%s × %s",
                     hy_feature_name(run, arena, self->inputs, model->bins[curves[0]].feature),
                     hy_feature_name(run, arena, self->inputs, model->bins[curves[1]].feature));
}

typedef struct {
    const hy_fitted *self;
    const hy_table *x;
    /* One of these is filled. */
    double *outputs, *scores;
    const hy_contribution_array *array;
} applying;

/* Adds one term's values for a block's rows to `sums`, whose rows are `stride` apart. */
HY_INLINE void add_term(const hy_additive *model, size_t term, const uint8_t *bins, size_t count,
                        size_t scores, double *restrict sums, size_t stride) {
    if (term < model->n_curves) {
        const double *values = model->curves[term].values;
        bins += term * ROWS_IN_A_BLOCK;
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < scores; k++)
                sums[i * stride + k] += values[bins[i] * scores + k];
        return;
    }
    const hy_surface *surface = &model->surfaces[term - model->n_curves];
    const uint8_t *first = bins + surface->curves[0] * ROWS_IN_A_BLOCK,
                  *second = bins + surface->curves[1] * ROWS_IN_A_BLOCK;
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t cell = hy_surface_cell(surface, first[i], second[i]);
        for (size_t k = 0; cell >= 0 && k < scores; k++)
            sums[i * stride + k] += surface->values[(size_t)cell * scores + k];
    }
}

static void contribute_block(const applying *a, const uint8_t *bins, size_t first, size_t count) {
    const hy_additive *model = a->self->state;
    const hy_contribution_array *array = a->array;
    size_t stride = array->terms * array->scores;
    double *amounts = memset(array->amounts + first * stride, 0, count * stride * sizeof(double));
    for (size_t term = 0; term < model->n_curves + model->n_surfaces; term++)
        add_term(model, term, bins, count, array->scores,
                 term < model->n_curves
                     ? hy_amounts_of(array, amounts, model->bins[term].feature)
                     : amounts + (array->first_joint + term - model->n_curves) * array->scores,
                 stride);
}

static void predict_block(const applying *a, const uint8_t *bins, size_t first, size_t count,
                          double *sums) {
    const hy_additive *model = a->self->state;
    const hy_target *target = a->self->target;
    size_t scores = hy_score_count(target), width = hy_output_width(target);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < scores; k++)
            sums[i * scores + k] = model->bases[k];
    for (size_t term = 0; term < model->n_curves + model->n_surfaces; term++) {
        if (scores == 1)
            add_term(model, term, bins, count, 1, sums, 1);
        else
            add_term(model, term, bins, count, scores, sums, scores);
    }
    for (size_t i = 0; i < count; i++) {
        if (a->outputs)
            hy_apply_link(model->loss.kind, target, sums + i * scores,
                          a->outputs + (first + i) * width);
        else
            hy_class_scores_of(target, sums + i * scores, a->scores + (first + i) * width);
    }
}

static bool apply_rows(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const applying *a = job;
    const hy_additive *model = a->self->state;
    size_t begin = task * BLOCKS_IN_A_TASK * ROWS_IN_A_BLOCK,
           end = HY_MIN(begin + (size_t)BLOCKS_IN_A_TASK * ROWS_IN_A_BLOCK, a->x->rows);
    uint8_t *bins = hy_allocate_unset(run, &scratch, model->n_curves, ROWS_IN_A_BLOCK);
    double *sums = hy_allocate_unset(run, &scratch, HY_MIN(end - begin, ROWS_IN_A_BLOCK),
                                     hy_score_count(a->self->target) * sizeof *sums);
    for (size_t first = begin; bins && sums && first < end; first += ROWS_IN_A_BLOCK) {
        size_t count = HY_MIN(end - first, ROWS_IN_A_BLOCK);
        for (size_t j = 0; j < model->n_curves; j++)
            hy_bin_rows(&model->bins[j], a->x, first, count, bins + j * ROWS_IN_A_BLOCK);
        if (a->array)
            contribute_block(a, bins, first, count);
        else
            predict_block(a, bins, first, count, sums);
    }
    return hy_ok(run);
}

static bool apply(hy_run *run, applying a) {
    return hy_parallel(run, NULL, hy_blocks(a.x->rows, (size_t)BLOCKS_IN_A_TASK * ROWS_IN_A_BLOCK),
                       apply_rows, &a);
}

bool hy_predict_additive(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return apply(run, (applying){.self = self, .x = x, .outputs = outputs});
}

bool hy_score_additive(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores) {
    return apply(run, (applying){.self = self, .x = x, .scores = scores});
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    return apply(run, (applying){.self = self, .x = x, .array = array});
}

static bool list_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                        hy_score_list *scores) {
    HY_TRY(hy_list_usual_scores(run, arena, self, scores));
    scores->bases = ((const hy_additive *)self->state)->bases;
    return true;
}

static bool add_joint_terms(hy_run *run, hy_arena *arena, const hy_fitted *self,
                            hy_dictionary *names) {
    const hy_additive *model = self->state;
    for (size_t i = 0; i < model->n_surfaces; i++)
        HY_TRY(hy_add_extra_term(run, arena, names,
                                 hy_additive_term_name(run, arena, self, model->n_curves + i)));
    return true;
}

const hy_contributor hy_additive_contributor = {list_scores, contribute, add_joint_terms};
