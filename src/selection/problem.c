#include "selection/problem.h"

#include "pipeline/target.h"
#include "table/levels.h"
#include "validation/metrics.h"

#define OPTION(field, kind) HY_PARAM(hy_problem_options, field, kind)

static const hy_param problem_params[] = {
    {OPTION(target, HY_STRING)},
    {OPTION(model, HY_REPEATED)},
    {OPTION(step, HY_REPEATED)},
    {OPTION(ignore, HY_LIST)},
    {OPTION(weight, HY_STRING)},
    {OPTION(joint, HY_LIST)},
    {OPTION(exposure, HY_STRING)},
    {OPTION(group, HY_STRING)},
    {OPTION(time, HY_STRING)},
    {OPTION(gap, HY_INTEGER), .max = INT32_MAX},
    {OPTION(independent, HY_BOOL)},
    {OPTION(by, HY_STRING)},
    {OPTION(threshold, HY_REAL), .max = 1, .positive = true},
    {OPTION(cost, HY_MAP)},
    {OPTION(calibrate, HY_BOOL)},
    {OPTION(intervals, HY_BOOL)},
    {OPTION(task, HY_CHOICE), .words = "auto|classification|regression"},
    {OPTION(metric, HY_CHOICE), .words = "auto|" HY_METRIC_WORDS},
    {OPTION(positive, HY_STRING)},
    {OPTION(all_classes, HY_BOOL)},
    {OPTION(folds, HY_INTEGER), .words = "loo", .min = 2},
    {OPTION(holdout, HY_REAL), .max = 0.99, .positive = true},
    {OPTION(repeats, HY_INTEGER), .min = 1, .max = 1000},
    {OPTION(seed, HY_INTEGER)},
    {OPTION(prepare, HY_BOOL), "true"},
    {OPTION(pool, HY_BOOL), "true"},
    {OPTION(scale, HY_BOOL), "true"},
    {OPTION(inner_folds, HY_INTEGER), "5", "loo", .min = 2},
    {OPTION(importance, HY_BOOL)},
    {OPTION(effects, HY_BOOL)},
    {OPTION(sketch, HY_BOOL)},
    {OPTION(label, HY_STRING)},
    {0},
};

static const hy_param exploring_params[] = {
    {OPTION(target, HY_STRING)},
    {OPTION(model, HY_REPEATED)},
    {OPTION(step, HY_REPEATED)},
    {OPTION(ignore, HY_LIST)},
    {OPTION(keep, HY_LIST)},
    {OPTION(color, HY_STRING)},
    {OPTION(label, HY_STRING)},
    {OPTION(weight, HY_STRING)},
    {OPTION(seed, HY_INTEGER)},
    {OPTION(prepare, HY_BOOL), "true"},
    {OPTION(pool, HY_BOOL), "true"},
    {OPTION(scale, HY_BOOL), "true"},
    {0},
};

static bool parse_specs(hy_run *run, hy_arena *arena, const hy_table *table, hy_strings texts,
                        bool steps, hy_specs *specs) {
    *specs = (hy_specs){HY_NEW(run, arena, hy_spec, texts.count), texts.count};
    for (size_t i = 0; i < texts.count; i++) {
        HY_TRY(specs->items && hy_parse_spec(run, arena, texts.items[i], table, &specs->items[i]));
        const hy_method *method = specs->items[i].method;
        HY_REQUIRE(!steps || method->step, run, HY_BAD_USAGE,
                   "%s is a model, so give it with [[model]]", method->name);
    }
    return true;
}

static bool take_role(hy_run *run, const hy_table *table, const char *name, bool *taken,
                      const hy_column **column) {
    size_t index;
    if (!name)
        return true;
    HY_TRY(hy_find_column(run, table, name, &index));
    taken[index] = true;
    *column = &table->columns.items[index];
    return true;
}

bool *hy_take_roles(hy_run *run, hy_arena *arena, const hy_problem *problem,
                    const hy_column **target, const hy_column **group) {
    const hy_table *table = problem->table;
    const hy_problem_options *chosen = &problem->options;
    const hy_column *unused;
    bool *taken = hy_index_columns(run, arena, table, &(hy_dictionary){0})
                      ? hy_mark_columns(run, arena, table, chosen->ignore)
                      : NULL;
    for (size_t k = 0; taken && k < chosen->joint.count; k++)
        if (!take_role(run, table, chosen->joint.items[k], taken, &unused))
            return NULL;
    return taken && take_role(run, table, chosen->target, taken, target) &&
                   take_role(run, table, chosen->weight, taken, &unused) &&
                   take_role(run, table, chosen->exposure, taken, &unused) &&
                   take_role(run, table, chosen->group, taken, group ? group : &unused)
               ? taken
               : NULL;
}

static bool find_color(hy_run *run, const bool *taken, hy_problem *problem) {
    size_t index;
    if (!problem->options.color)
        return true;
    HY_TRY(hy_find_column(run, problem->table, problem->options.color, &index));
    problem->color = &problem->table->columns.items[index];
    if (!taken[index])
        hy_note(
            run,
            "'%.80s' colours the map and also shapes it ([[ignore]] or [[target]] leaves it out)",
            problem->color->name);
    return true;
}

static bool check_aim(hy_run *run, const hy_problem *problem) {
    HY_REQUIRE(problem->candidates.count == 1 || problem->aim == HY_TO_EMBED, run, HY_BAD_USAGE,
               "give just one [[model]] here");
    for (size_t i = 0; i < problem->candidates.count; i++) {
        const hy_method *method = problem->candidates.items[i].method;
        HY_REQUIRE(problem->aim == HY_TO_EMBED ? method->embedder != NULL
                                               : method->clusterer != NULL,
                   run, HY_BAD_USAGE, "%s is not %s; the list of methods gives the kind of each",
                   method->name, problem->aim == HY_TO_EMBED ? "an embedding" : "a clustering");
    }
    for (size_t i = 0, index; i < problem->options.keep.count; i++)
        HY_TRY(hy_find_column(run, problem->table, problem->options.keep.items[i], &index));
    return true;
}

/* A hierarchy can be cut again, but its time grows with the square of the rows. */
static const char **usual_method(const hy_problem *problem) {
    static const char *pca = "pca", *hclust = "hclust", *kmeans = "kmeans";
    size_t rows = problem->table ? problem->table->rows : SIZE_MAX;
    return problem->aim == HY_TO_EMBED          ? &pca
           : rows <= HY_MAX_ROWS_IN_A_HIERARCHY ? &hclust
                                                : &kmeans;
}

bool hy_read_problem_options(hy_run *run, hy_arena *arena, hy_options options,
                             hy_problem *problem) {
    hy_problem_options *chosen = &problem->options;
    HY_TRY(hy_parse_options(run, arena, problem->aim ? exploring_params : problem_params, options,
                            chosen));
    if (!chosen->target && problem->table && (chosen->target = problem->table->target))
        hy_note(run,
                "the target is '%.80s', by the custom of this format ([[target]] names another)",
                chosen->target);
    bool named = chosen->model.count;
    if (problem->aim && !named)
        chosen->model = (hy_strings){usual_method(problem), 1};
    HY_REQUIRE(!chosen->folds || chosen->holdout == 0, run, HY_BAD_USAGE,
               "give either [[folds]] or [[holdout]]");
    HY_REQUIRE(!!chosen->group + !!chosen->time + chosen->independent <= 1, run, HY_BAD_USAGE,
               "give just one of [[group]], [[time]] and [[independent=true]]");
    HY_REQUIRE(
        !chosen->time || (chosen->folds != HY_LEAVE_ONE_OUT && chosen->repeats <= 1), run,
        HY_BAD_USAGE,
        "[[time]] splits in one way only, so it takes neither [[repeats]] nor [[folds=loo]]");
    HY_REQUIRE(chosen->threshold == 0 || !chosen->cost.labels.count, run, HY_BAD_USAGE,
               "give either [[threshold]] or [[cost]]");
    HY_TRY(!chosen->by || !problem->table ||
           hy_find_column(run, problem->table, chosen->by, &(size_t){0}));
    problem->preparation =
        (hy_preparation){.prepare = chosen->prepare,
                         .pool = chosen->pool,
                         .outputs.probabilities = chosen->calibrate || chosen->threshold > 0 ||
                                                  chosen->cost.labels.count,
                         .scale = chosen->scale,
                         .inner_folds = chosen->inner_folds,
                         .standardise = problem->aim && !named};
    HY_TRY(!chosen->label || !problem->table ||
           hy_find_column(run, problem->table, chosen->label, &(size_t){0}));
    problem->data.seed = (uint64_t)chosen->seed;
    HY_TRY(
        parse_specs(run, arena, problem->table, chosen->model, false, &problem->candidates) &&
        parse_specs(run, arena, problem->table, chosen->step, true, &problem->preparation.steps));
    if (problem->aim)
        return check_aim(run, problem);
    HY_REQUIRE(chosen->target || !problem->table ||
                   (chosen->model.count == 1 && !problem->candidates.items->method->predictor),
               run, HY_BAD_USAGE, "name the column to predict with [[target]]");
    return true;
}

bool hy_require_predictors(hy_run *run, const hy_problem *problem) {
    for (size_t i = 0; i < problem->candidates.count; i++) {
        const hy_method *method = problem->candidates.items[i].method;
        HY_REQUIRE(method->predictor, run, HY_BAD_USAGE, "%s is a step, so give it with [[step]]",
                   method->name);
    }
    return true;
}

/* Steps and methods copy the table, and it is better to say so now than to be killed later. */
static bool afford_copies(hy_run *run, const hy_problem *problem) {
    enum { COPIES = 3 };
    const hy_table *table = problem->table;
    return !problem->options.prepare ||
           hy_afford(run,
                     COPIES * (double)table->rows * (double)table->columns.count * sizeof(double),
                     "the table, with the copies that preparing it makes,", NULL);
}

/* The column stays among the model's inputs, as it is needed to predict. */
static bool add_exposure(hy_run *run, hy_arena *arena, hy_problem *problem, const hy_column *target,
                         size_t count, hy_table *x) {
    static const char complaint[] = "is not an exposure, which is a number from 1e-30 to 1e30";
    const hy_table *table = problem->table;
    hy_column numbers, kept;
    size_t index;
    HY_TRY(hy_find_column(run, table, problem->options.exposure, &index));
    HY_REQUIRE(target && &table->columns.items[index] != target, run, HY_BAD_USAGE,
               "[[exposure]] needs a [[target]] that is another column");
    HY_TRY(hy_as_numbers(run, arena, table, &table->columns.items[index], HY_NUMBER, complaint,
                         &numbers) &&
           hy_copy_column(run, arena, &numbers, problem->data.source_rows, count, &kept));
    for (size_t i = 0; i < count; i++)
        if (!(kept.numbers[i] > 0 && hy_is_weight(kept.numbers[i])))
            return hy_refuse_cell(run, table, &numbers, problem->data.source_rows[i], complaint);
    problem->data.exposures = kept.numbers;
    problem->preparation.exposure = numbers.name;
    return HY_PUSH(run, arena, x->columns, numbers);
}

static bool add_joint_targets(hy_run *run, hy_arena *arena, hy_problem *problem, size_t count) {
    const hy_table *table = problem->table;
    hy_data *data = &problem->data;
    const hy_predictor *predictor =
        problem->candidates.count == 1 ? problem->candidates.items->method->predictor : NULL;
    HY_REQUIRE(predictor && predictor->serves_joint_targets, run, HY_BAD_USAGE,
               "[[joint]] needs one model, which is tree or forest");
    data->n_joint = problem->options.joint.count;
    hy_outcomes *joint = HY_NEW(run, arena, hy_outcomes, data->n_joint);
    for (size_t k = 0, index; joint && k < data->n_joint; k++) {
        hy_column own;
        HY_TRY(hy_find_column(run, table, problem->options.joint.items[k], &index) &&
               hy_copy_column(run, arena, &table->columns.items[index], data->source_rows, count,
                              &own));
        HY_REQUIRE(hy_has_levels(&own) == !data->values && own.levels.count <= HY_MAX_CLASSES, run,
                   HY_BAD_DATA, "the joint target '%.80s' must hold %s, as the target does",
                   own.name, data->values ? "numbers" : "classes");
        for (size_t i = 0; i < count; i++)
            if (data->values ? !(fabs(own.numbers[i]) < 1e100) : own.codes[i] < 0)
                return hy_refuse_cell(
                    run, table, &table->columns.items[index], data->source_rows[i],
                    "cannot be a joint target, which is never missing or beyond 1e100");
        joint[k] = data->values ? (hy_outcomes){NULL, own.numbers, 1}
                                : (hy_outcomes){own.codes, NULL, own.levels.count};
    }
    return (data->joint = joint);
}

bool hy_pose_problem(hy_run *run, hy_arena *arena, const hy_table *table, hy_options options,
                     hy_aim aim, hy_problem *problem) {
    HY_SCRATCH(scratch);
    *problem = (hy_problem){.table = table, .aim = aim};
    const hy_problem_options *chosen = &problem->options;
    const hy_column *target = NULL;
    HY_TRY(hy_read_problem_options(run, arena, options, problem));
    bool *taken = hy_take_roles(run, &scratch, problem, aim ? &problem->reference : &target, NULL);
    HY_TRY(taken && find_color(run, taken, problem) && hy_charge_for_input(run, &table->arena) &&
           afford_copies(run, problem));

    uint32_t *rows;
    size_t count;
    HY_TRY(hy_usable_rows(run, arena, table, target, chosen->weight, &rows, &count,
                          &problem->data.weights));
    problem->data.source_rows = rows;
    problem->data.table_rows = table->rows;
    problem->data.target.name = "";
    HY_TRY((!target || hy_set_target(run, arena, problem, target, count)) &&
           hy_choose_split_policy(run, arena, problem, target, count, taken) &&
           (!target || hy_plan_outputs(run, arena, problem)));

    hy_table *x = hy_choose_features(run, arena, problem, taken);
    HY_TRY(x);
    HY_REQUIRE(hy_feature_count(x), run, HY_BAD_DATA, "%s has no column left to learn from%s",
               hy_table_title(table),
               table->columns.count == 1 ? HY_SPELT("; if it should have several, check [[sep]]")
                                         : "");
    HY_TRY((!chosen->exposure || add_exposure(run, arena, problem, target, count, x)) &&
           (!chosen->joint.count || add_joint_targets(run, arena, problem, count)));
    problem->data.whole = problem->data.x = hy_keep_rows(run, arena, x, rows, count);
    return problem->data.x && hy_keep_copies_together(run, arena, problem) &&
           (chosen->model.count || hy_list_standard_set(run, arena, problem));
}
