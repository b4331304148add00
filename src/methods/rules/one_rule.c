/* The `one_rule` method, Holte's 1R: the rules on a single column that get most training rows
 * right. */
#include "core/parallel.h"
#include "methods/methods.h"
#include "methods/rules/column_rules.h"
#include "report/figure.h"

enum { MAX_RANKED = 10000, BRIEFLY_RANKED = 10, MAX_SHOWN = 100 };

typedef struct {
    bool multiway;
} one_rule_params;

typedef struct {
    hy_rule_list rules;
    size_t n_ranked;
    uint32_t *features, *branches; /* best first */
    double *accuracies;
} one_rule_state;

static const hy_param params[] = {
    {HY_PARAM(one_rule_params, multiway, HY_BOOL), "true",
     .help = "Gives each level its own class and cuts a number as often as pays, instead of "
             "splitting in two"},
    {0},
};

typedef struct {
    hy_column_problem problem;
    double *keys, *accuracies;
    uint32_t *branches;
} ranking;

static bool judge_feature(hy_run *run, void *job, size_t feature, size_t worker) {
    HY_SCRATCH(scratch);
    const ranking *r = job;
    hy_rule_list rules = {0};
    double right;
    HY_TRY(hy_find_column_rules(run, &scratch, &r->problem, (uint32_t)feature, &rules, &right));
    /* As a float, so that the order in which weights were added does not part equals. */
    r->keys[feature] = -(float)(right / r->problem.weight);
    r->branches[feature] = (uint32_t)rules.count;
    r->accuracies[feature] = right / r->problem.weight;
    return true;
}

/* By accuracy, then by fewer branches, and then by position. */
static const hy_ranked *rank(hy_run *run, hy_arena *arena, const ranking *r, size_t count) {
    hy_ranked *order = hy_rank_new(run, arena, r->keys, count);
    for (size_t i = 0; order && i < count; i++)
        r->keys[order[i].index] = ldexp(order[i].rank, 20) + fmin(r->branches[order[i].index], 1e6);
    return order ? hy_rank_new(run, arena, r->keys, count) : NULL;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    one_rule_state *state = self->state;
    size_t features = hy_feature_count(data->x), classes = data->target.labels.count;
    ranking r = {.keys = HY_NEW(run, &scratch, double, features),
                 .branches = HY_NEW(run, &scratch, uint32_t, features),
                 .accuracies = HY_NEW(run, &scratch, double, features)};
    HY_TRY(hy_ok(run) &&
           hy_pose_column_problem(run, &scratch, data,
                                  ((const one_rule_params *)self->params)->multiway, &r.problem) &&
           hy_parallel(run, "trying each column", features, judge_feature, &r));
    const hy_ranked *order = rank(run, &scratch, &r, features);
    size_t count = HY_MIN(features, HY_MAX(data->x->columns.count, MAX_RANKED));
    *state = (one_rule_state){.rules = {0},
                              .n_ranked = count,
                              .features = HY_NEW(run, self->arena, uint32_t, count),
                              .branches = HY_NEW(run, self->arena, uint32_t, count),
                              .accuracies = HY_NEW(run, self->arena, double, count)};
    HY_TRY(hy_ok(run) && order);
    for (size_t i = 0; i < count; i++) {
        state->features[i] = order[i].index;
        state->branches[i] = r.branches[order[i].index];
        state->accuracies[i] = r.accuracies[order[i].index];
    }
    double right;
    return hy_find_column_rules(run, self->arena, &r.problem, order->index, &state->rules,
                                &right) &&
           hy_add_class_rule(run, self->arena, &state->rules, (hy_tests){0},
                             hy_argmax(r.problem.totals, classes), classes) &&
           hy_measure_rules(run, data, true, &state->rules);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    one_rule_state *state = self->state;
    HY_TRY(hy_archive_rule_list(archive, self) &&
           hy_archive_count(archive, "n_ranked", &state->n_ranked) &&
           hy_archive_array(archive, "features", HY_U32, &state->features, state->n_ranked) &&
           hy_archive_array(archive, "branches", HY_U32, &state->branches, state->n_ranked) &&
           hy_archive_finite(archive, "accuracies", &state->accuracies, state->n_ranked));
    for (size_t i = 0; i < state->n_ranked; i++)
        HY_TRY(hy_archive_check(archive, state->features[i] < hy_feature_count(self->inputs),
                                "features"));
    return true;
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    static const char title[] = "How well each column does alone, on the training rows";
    const one_rule_state *state = self->state;
    hy_summarise_rules(run, self, options, report, object);
    json_t *all = hy_put_array(run, object, "ranking"), *shown = hy_view_rows(run, report);
    for (size_t i = 0; i < state->n_ranked; i++) {
        HY_SCRATCH(scratch);
        json_t *row = hy_put_object(run, all, NULL);
        hy_put_string(run, row, "column",
                      hy_feature_name(run, &scratch, self->inputs, state->features[i]));
        hy_put_number(run, row, "accuracy", state->accuracies[i]);
        hy_put_count(run, row, "branches", state->branches[i]);
        if (i < (options->brief ? BRIEFLY_RANKED : MAX_SHOWN))
            hy_put(run, shown, NULL, json_incref(row));
    }
    hy_put_string(run, object, "column", hy_json_string(json_array_get(all, 0), "column"));
    hy_view_table(run, report, title, shown, "column|accuracy|branches");
    hy_view_as_detail(run, report);
    hy_view_bars_of(run, report, title, "accuracy", shown, "column", "accuracy");
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION,
    HY_RULE_LIST_FUNCTIONS,
};

const hy_method hy_one_rule_method = {
    .name = "one_rule",
    .title = "single rule",
    .purpose = "The best rules on a single column",
    .details = "It tries every column, and `show` ranks them all. The split in two is the best "
               "there is. With multiway, each further cut of a number must get half the square "
               "root of the rows more right, and missing values have a class of their own.",
    .params = params,
    .params_size = sizeof(one_rule_params),
    .state_size = sizeof(one_rule_state),
    .fit = fit,
    .archive = archive_state,
    .summarise = summarise,
    .lower = hy_lower_rules,
    .predictor = &predictor,
};
