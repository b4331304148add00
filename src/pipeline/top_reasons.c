#include "pipeline/top_reasons.h"

#include "pipeline/slices.h"

#define ROUNDING 1e-10

bool hy_plan_reasons(hy_run *run, hy_arena *arena, const hy_model *model, hy_reason_plan *plan) {
    const hy_fitted *last = hy_final_stage(model);
    HY_TRY(hy_list_model_terms(run, arena, model, &plan->terms));
    const hy_contributor *contributor = last->method->predictor->contributor;
    size_t classes = model->target.labels.count, scores = plan->terms.scores.names.count;
    double *sides = HY_NEW(run, arena, double, classes *scores);
    for (size_t k = 0; sides && k < classes; k++)
        for (size_t s = 0; s < scores; s++)
            sides[k * scores + s] = contributor->side ? contributor->side(last, s, k)
                                    : classes == 2    ? 2 * (double)k - 1
                                                      : k == s;
    plan->sides = sides;
    plan->names =
        (hy_strings){plan->terms.names.items, plan->terms.names.count - plan->terms.bounded};
    plan->least_support = ROUNDING * (classes ? 1 : fabs(plan->terms.scores.bases[0]));
    return hy_ok(run);
}

typedef struct {
    const hy_model *model;
    hy_reason_plan plan;
    const int32_t *labels;
    size_t rows, count;
    int32_t *codes; /* [reason][row] */
} ranking;

static void rank_row(const ranking *r, const double *amounts, size_t row) {
    size_t scores = r->plan.terms.scores.names.count;
    double supports[HY_MAX_REASONS];
    int32_t *codes = r->codes + row;
    for (size_t place = 0; place < r->count; place++) {
        supports[place] = r->plan.least_support;
        codes[place * r->rows] = HY_MISSING;
    }
    for (size_t term = 0; term < r->plan.names.count; term++, amounts += scores) {
        double support = r->labels ? 0 : fabs(*amounts);
        for (size_t s = 0; r->labels && s < scores; s++)
            support += r->plan.sides[(size_t)r->labels[row] * scores + s] * amounts[s];
        size_t place = r->count;
        for (; place && support > supports[place - 1]; place--)
            if (place < r->count) {
                supports[place] = supports[place - 1];
                codes[place * r->rows] = codes[(place - 1) * r->rows];
            }
        if (place < r->count) {
            supports[place] = support;
            codes[place * r->rows] = (int32_t)term;
        }
    }
}

static size_t amounts_in_a_row(const ranking *r) {
    return r->plan.terms.names.count * r->plan.terms.scores.names.count;
}

static bool rank_slice(hy_run *run, void *job, const hy_table *slice, size_t first_row) {
    HY_SCRATCH(scratch);
    const ranking *r = job;
    double *amounts =
        hy_allocate_unset(run, &scratch, slice->rows, amounts_in_a_row(r) * sizeof *amounts);
    HY_TRY(amounts && hy_contribute_prepared(run, r->model, &r->plan.terms, slice, amounts));
    for (size_t row = 0; row < slice->rows; row++)
        rank_row(r, amounts + row * amounts_in_a_row(r), first_row + row);
    return true;
}

bool hy_add_top_reasons(hy_run *run, const hy_model *model, const hy_table *prepared,
                        const int32_t *labels, size_t count, hy_table *out) {
    HY_SCRATCH(scratch);
    ranking r = {.model = model,
                 .labels = labels,
                 .rows = out->rows,
                 .count = count,
                 .codes = hy_allocate(run, &out->arena, out->rows, count * sizeof(int32_t))};
    hy_strings names;
    HY_TRY(r.codes && hy_plan_reasons(run, &scratch, model, &r.plan) &&
           hy_copy_strings(run, &out->arena, r.plan.names, &names) &&
           hy_each_slice(run, prepared, amounts_in_a_row(&r), rank_slice, &r));
    for (size_t place = 0; place < count; place++)
        HY_TRY(HY_PUSH(run, &out->arena, out->columns,
                       hy_category_column(hy_format(run, &out->arena, "reason_%zu", place + 1),
                                          r.codes + place * out->rows, names)));
    return hy_ok(run);
}
