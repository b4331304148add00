/* From the target column to the task, its classes or values, and its metric. */
#include "pipeline/target.h"
#include "selection/problem.h"
#include "table/levels.h"
#include "validation/metrics.h"

/* Few distinct whole numbers, with three rows or more each on average. */
static bool looks_like_classes(const hy_column *target, const uint32_t *rows, size_t count) {
    double seen[HY_MAX_NUMBERED_CLASSES];
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        double value = hy_number_at(target, rows[i]);
        size_t at = 0;
        while (at < distinct && seen[at] != value)
            at++;
        if (at < distinct)
            continue;
        HY_TRY(distinct < HY_MAX_NUMBERED_CLASSES && value == rint(value) && isfinite(value));
        seen[distinct++] = value;
    }
    return count >= 3 * distinct;
}

void hy_note_amounts_as_classes(hy_run *run, const char *target) {
    hy_note(run,
            "the target '%.80s' looks like amounts, but this model only classifies, so each "
            "value is taken as a class",
            target);
}

static bool names_a_loss(const hy_problem *problem) {
    bool found = false;
    for (const hy_spec *spec = problem->candidates.items;
         spec && spec < problem->candidates.items + problem->candidates.count; spec++)
        found |= hy_sets_parameter(spec, "loss=") && !hy_sets_parameter(spec, "loss=auto");
    return found;
}

static bool choose_task(hy_run *run, hy_problem *problem, const hy_column *target, size_t count) {
    unsigned possible =
        problem->options.task ? (unsigned)problem->options.task : HY_CLASSIFICATION | HY_REGRESSION;
    for (size_t i = 0; i < problem->candidates.count; i++) {
        const hy_method *method = problem->candidates.items[i].method;
        if (!method->predictor)
            continue;
        HY_REQUIRE(possible & hy_tasks_of(method), run, HY_BAD_USAGE, "%s does not do %s",
                   method->name, hy_task_names[possible]);
        possible &= hy_tasks_of(method);
    }
    bool counts =
        target->type == HY_NUMBER && hy_are_counts(target, problem->data.source_rows, count);
    HY_REQUIRE(!problem->options.exposure || (possible & HY_REGRESSION && !hy_has_levels(target)),
               run, HY_BAD_USAGE, "[[exposure]] is for a regression on counts or amounts");
    if (possible & HY_REGRESSION && !hy_has_levels(target) &&
        (problem->options.exposure || names_a_loss(problem)))
        possible = HY_REGRESSION;
    if (possible == (HY_CLASSIFICATION | HY_REGRESSION)) {
        bool few = !hy_has_levels(target) &&
                   looks_like_classes(target, problem->data.source_rows, count),
             numbered = few && !counts;
        if (few && counts)
            hy_note(run,
                    "the target '%.80s' holds counts, so it is taken as an amount "
                    "([[task=classification]] takes each value as a class)",
                    target->name);
        possible = hy_has_levels(target) || numbered ? HY_CLASSIFICATION : HY_REGRESSION;
        if (numbered)
            hy_note(run,
                    "the target '%.80s' holds a few whole numbers, so they are taken as classes "
                    "([[task=regression]] takes them as amounts)",
                    target->name);
    }
    if (possible == HY_CLASSIFICATION && !problem->options.task && !hy_has_levels(target) &&
        !looks_like_classes(target, problem->data.source_rows, count))
        hy_note_amounts_as_classes(run, target->name);
    problem->data.target = (hy_target){(hy_task_kind)possible, target->name};
    problem->data.counts = possible == HY_REGRESSION && (counts || problem->options.exposure);
    return true;
}

bool hy_choose_problem_metric(hy_run *run, hy_problem *problem) {
    HY_SCRATCH(scratch);
    /* scikit-learn's estimators, which alone go unprepared, tune and prune by accuracy. */
    hy_metric_hints hints = {.probabilities = problem->options.prepare,
                             .loss = problem->options.exposure ? (hy_value_loss){HY_POISSON_LOSS, 1}
                                                               : (hy_value_loss){HY_SQUARED_LOSS}};
    for (size_t i = problem->candidates.count; i-- > 0;) {
        const hy_spec *spec = &problem->candidates.items[i];
        for (size_t k = HY_MAX(spec->n_variants, 1); spec->method->predictor && k-- > 0;) {
            hy_fitted stage;
            HY_TRY(hy_instantiate(run, &scratch, spec->n_variants ? &spec->variants[k] : spec,
                                  &stage));
            hints.probabilities &= !spec->method->predictor->only_ranks ||
                                   problem->preparation.outputs.probabilities ||
                                   hy_needs_of(&stage) & HY_NEEDS_CALIBRATION;
            hints.loss =
                hy_loss_of(&stage).kind == HY_SQUARED_LOSS ? hints.loss : hy_loss_of(&stage);
        }
    }
    return hy_choose_metric(run, problem->options.metric, hints, &problem->data);
}

static const double *class_shares(hy_run *run, hy_arena *arena, const hy_data *data, size_t count) {
    hy_data rows = *data;
    rows.x = &(hy_table){.rows = count};
    return data->classes ? hy_prior(run, arena, &rows) : NULL;
}

bool hy_set_target(hy_run *run, hy_arena *arena, hy_problem *problem, const hy_column *target,
                   size_t count) {
    HY_SCRATCH(scratch);
    hy_data *data = &problem->data;
    if (target->type == HY_DATE)
        hy_note(run, "the target '%.80s' holds dates, which as amounts are days since 1970",
                target->name);
    HY_TRY(choose_task(run, problem, target, count));
    HY_TRY(hy_choose_problem_metric(run, problem));
    if (data->target.task == HY_REGRESSION) {
        HY_TRY(data->values = hy_target_values(run, arena, problem->table, target,
                                               problem->data.source_rows, count));
        for (size_t i = 0; data->metric == HY_DEVIANCE && i < count; i++)
            if (isnan(hy_unit_deviance(data->metric_parameter, data->values[i], 1)))
                return hy_refuse_cell(
                    run, problem->table, target, data->source_rows[i],
                    data->values[i] < 0
                        ? "is negative, which a poisson, gamma or tweedie loss cannot take"
                        : "is 0, which a gamma loss cannot take; loss=tweedie with a power below 2 "
                          "can");
    } else {
        hy_column kept, classes;
        bool as_given = problem->options.all_classes && hy_has_levels(target);
        HY_TRY(hy_copy_column(run, as_given ? arena : &scratch, target, data->source_rows, count,
                              as_given ? &classes : &kept) &&
               (as_given || hy_sorted_levels(run, arena, &kept, count, &classes)));
        HY_REQUIRE(classes.levels.count <= HY_MAX_CLASSES, run, HY_BAD_DATA,
                   "the target '%.80s' has %zu classes, and the limit is %d; if it holds amounts, "
                   "use [[task=regression]]",
                   target->name, classes.levels.count, HY_MAX_CLASSES);
        if (classes.levels.count == 1 && problem->options.prepare)
            hy_note(run, "the target '%.80s' has only one class, so there is nothing to learn",
                    target->name);
        data->classes = classes.codes;
        data->target.labels = classes.levels;
    }
    return hy_note_twin_classes(run, &data->target) &&
           hy_choose_positive(run, problem->options.positive,
                              class_shares(run, &scratch, data, count), data);
}
