/* Models that are made from other models: a fit that starts from an earlier one, and a member of an
 * ensemble. */
#include "api/learning.h"
#include "pipeline/disclosure.h"

#include <string.h>

static bool are_same(hy_strings a, hy_strings b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        HY_TRY(strcmp(a.items[i], b.items[i]) == 0);
    return a.count == b.count;
}

static bool have_same_features(const hy_table *a, const hy_table *b) {
    HY_TRY(a->columns.count == b->columns.count && a->sparse.width == b->sparse.width);
    for (size_t j = 0; j < a->columns.count; j++) {
        const hy_column *first = &a->columns.items[j], *second = &b->columns.items[j];
        HY_TRY(strcmp(first->name, second->name) == 0 && first->type == second->type &&
               are_same(first->levels, second->levels));
    }
    return true;
}

typedef struct {
    const hy_model *earlier;
    const hy_table *table;
    bool only_leaves;
} refitting;

static bool refit(hy_run *run, const void *input, hy_options options, hy_model *model,
                  hy_report *report, hy_table *rows) {
    HY_SCRATCH(scratch);
    const refitting *r = input;
    const hy_fitted *earlier = hy_final_stage(r->earlier);
    const hy_predictor *predictor = earlier->method->predictor;
    hy_problem problem;
    HY_REQUIRE(predictor &&
                   (r->only_leaves ? predictor->refit_leaves != NULL
                                   : predictor->continues ||
                                         (predictor->warm_starts && !earlier->method->rows_held)),
               run, HY_BAD_USAGE, "%s cannot be fitted from an earlier model in this way",
               earlier->method->name);
    HY_TRY(hy_pose_problem(run, &scratch, r->table, options, HY_TO_PREDICT, &problem));
    const hy_spec *spec = problem.candidates.items;
    HY_REQUIRE(problem.options.model.count == 1 && spec->method == earlier->method &&
                   !spec->n_variants && !problem.options.prepare && !problem.options.step.count &&
                   r->earlier->stages.count == 1,
               run, HY_BAD_USAGE,
               "a fit that starts from a model takes that model's method alone, with "
               "[[prepare=false]] and nothing to tune");
    hy_data data = problem.data;
    HY_TRY(hy_fit_steps(run, &scratch, &problem.preparation, spec, model, &data));
    HY_REQUIRE(have_same_features(model->inputs, r->earlier->inputs) &&
                   model->target.task == r->earlier->target.task &&
                   (r->only_leaves || are_same(model->target.labels, r->earlier->target.labels)),
               run, HY_BAD_DATA,
               "a warm start needs the columns, levels and classes of the earlier fit");
    hy_fitted *stage = hy_start_stage(run, model, spec);
    HY_TRY(stage && hy_check_finite(run, data.x));
    stage->warm_start = earlier;
    bool fitted = (r->only_leaves ? predictor->refit_leaves : spec->method->fit)(run, stage, &data);
    stage->warm_start = NULL;
    return fitted &&
           hy_remember_layout(run, &model->arena, r->table, &model->layout, &model->headerless) &&
           hy_remember_notation(run, r->table->notation, false, model) &&
           hy_forget_unused_values(run, model);
}

hy_status hy_refit(const hy_context *context, const hy_model *earlier, const hy_table *table,
                   hy_refitting what, hy_options options, hy_model **model, hy_error *error) {
    return hy_learn_with(refit, context, &(refitting){earlier, table, what == HY_LEAVES_ALONE},
                         options, model, NULL, NULL, error);
}

typedef struct {
    const hy_model *ensemble;
    size_t index;
} membership;

static bool take_member(hy_run *run, const void *input, hy_options options, hy_model *model,
                        hy_report *report, hy_table *rows) {
    HY_SCRATCH(scratch);
    const membership *wanted = input;
    const hy_model *whole = wanted->ensemble;
    const hy_fitted *last = hy_final_stage(whole);
    const hy_predictor *predictor = last->method->predictor;
    HY_REQUIRE(predictor && predictor->member, run, HY_BAD_USAGE, "%s has no members",
               last->method->name);
    *model = (hy_model){.inputs = whole->inputs,
                        .target = whole->target,
                        .prior = whole->prior,
                        .rows = whole->rows,
                        .layout = whole->layout,
                        .headerless = whole->headerless};
    for (const hy_fitted *step = whole->stages.items; step < last; step++)
        HY_TRY(HY_PUSH(run, &model->arena, model->stages, *step));
    hy_spec spec;
    hy_fitted *member = hy_parse_spec(run, &scratch, predictor->member_method, NULL, &spec)
                            ? hy_add_stage(run, model, &spec)
                            : NULL;
    return member && predictor->member(run, last, wanted->index, member);
}

hy_status hy_member(const hy_context *context, const hy_model *ensemble, size_t index,
                    hy_model **member, hy_error *error) {
    return hy_learn_with(take_member, context, &(membership){ensemble, index}, NULL, member, NULL,
                         NULL, error);
}
