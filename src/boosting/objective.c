#include "boosting/objective.h"

#include "validation/prediction.h"

#include <float.h>

/* The start is then 0, and the spread of the target about 1. */
static bool scale_values(hy_run *run, const hy_data *data, double mean, hy_objective *objective) {
    double spread = 0, weight = 0;
    if (hy_has_log_link(objective->loss.kind)) {
        objective->offset = log(fmax(mean, DBL_MIN));
        return true;
    }
    objective->offset = mean;
    HY_TRY(objective->loss.kind != HY_QUANTILE_LOSS ||
           hy_target_quantile(run, data, objective->loss.parameter, &objective->offset));
    for (size_t row = 0; row < data->x->rows; row++) {
        spread += hy_weight_at(data, row) * fabs(data->values[row] - objective->offset);
        weight += hy_weight_at(data, row);
    }
    objective->scale = spread > 0 ? spread / weight : DBL_MIN;
    return true;
}

/* Half a row of each class keeps the start finite where a class has none. */
static void start_classes(const hy_data *data, const double *prior, hy_objective *objective) {
    double half_row = 0.5 / (double)data->x->rows;
    if (objective->scores == 1)
        objective->starts[0] =
            data->target.labels.count == 2 ? log((prior[1] + half_row) / (prior[0] + half_row)) : 0;
    for (size_t k = 0; objective->scores > 1 && k < objective->scores; k++)
        objective->starts[k] = log(prior[k] + half_row);
}

static double least_loss(hy_value_loss loss, double target) {
    return hy_has_log_link(loss.kind) ? hy_tweedie_floor(loss.parameter, target) : 0;
}

static void fill_rows(const hy_data *data, const uint32_t *order, hy_objective *objective) {
    size_t rows = data->x->rows;
    bool logs = hy_has_log_link(objective->loss.kind);
    double mean_weight = 0, unit = logs ? exp(objective->offset) : objective->scale;
    for (size_t row = 0; data->weights && row < rows; row++)
        mean_weight += data->weights[row] / (double)rows;
    for (size_t i = 0; i < rows; i++) {
        size_t row = order ? order[i] : i;
        double weight = data->weights ? fmax(data->weights[row] / mean_weight, 1e-12) : 1,
               target = data->classes ? data->classes[row]
                                      : (data->values[row] - (logs ? 0 : objective->offset)) / unit;
        /* Only a row of almost no weight can be this far out. */
        target = fmax(fmin(target, 1e12), -1e12);
        objective->targets[i] = (float)target;
        if (data->weights)
            objective->weights[i] = (float)weight;
        objective->least_loss += weight * least_loss(objective->loss, target);
    }
}

bool hy_set_objective(hy_run *run, hy_arena *arena, const char *method, const hy_data *data,
                      int loss, double power, double quantile, const uint32_t *order,
                      hy_objective *objective) {
    size_t rows = data->x->rows, scores = hy_score_count(&data->target);
    HY_REQUIRE(!data->classes || loss == HY_AUTO_LOSS, run, HY_BAD_USAGE,
               "%s: loss=%s is for a regression, and '%.80s' is taken as classes (see [[task]])",
               method, hy_loss_names[loss], data->target.name);
    *objective = (hy_objective){
        .loss = data->classes ? (hy_value_loss){scores > 1 ? HY_SOFTMAX_LOSS : HY_LOGISTIC_LOSS}
                              : hy_named_loss(loss, power, quantile, data->counts),
        .scores = scores,
        .starts = HY_NEW(run, arena, double, scores),
        .scale = 1,
        .targets = HY_NEW(run, arena, float, rows),
        .weights = data->weights ? HY_NEW(run, arena, float, rows) : NULL};
    const double *prior = hy_prior(run, arena, data);
    HY_TRY(hy_ok(run) && hy_check_loss(run, method, objective->loss, data) &&
           (data->classes || scale_values(run, data, *prior, objective)));
    if (data->classes)
        start_classes(data, prior, objective);
    fill_rows(data, order, objective);
    return true;
}

void hy_apply_link(hy_loss_kind loss, const hy_target *target, const double *scores,
                   double *outputs) {
    size_t classes = target->labels.count;
    if (!classes) {
        outputs[0] = hy_has_log_link(loss) ? exp(fmin(scores[0], 709)) : scores[0];
        return;
    }
    hy_class_scores_of(target, scores, outputs);
    hy_softmax(outputs, classes);
}

bool hy_lower_link(hy_formula *f, hy_loss_kind loss, const hy_target *target, hy_refs scores) {
    HY_TRY(hy_ok(f->run));
    if (target->task == HY_REGRESSION)
        return hy_give(f, HY_GIVES_VALUE,
                       hy_has_log_link(loss) ? hy_unary(f, HY_EXP, scores.items[0])
                                             : scores.items[0]);
    HY_TRY(target->labels.count != 2 || hy_give(f, HY_GIVES_LOG_PROBABILITIES, hy_constant(f, 0)));
    for (size_t k = 0; k < scores.count; k++)
        HY_TRY(hy_give(f, HY_GIVES_LOG_PROBABILITIES, scores.items[k]));
    return true;
}

bool hy_archive_loss(const hy_archive *archive, const hy_target *target, hy_value_loss *loss) {
    size_t word = loss->kind;
    HY_TRY(hy_archive_word(archive, "loss", hy_loss_names, HY_COUNT(hy_loss_names), &word) &&
           hy_archive_real(archive, "loss_parameter", &loss->parameter));
    if (archive->loading)
        loss->kind = (hy_loss_kind)word;
    return hy_archive_check(archive, (word < HY_LOGISTIC_LOSS) == (target->task == HY_REGRESSION),
                            "loss");
}

const char *hy_score_name(hy_run *run, hy_arena *arena, hy_loss_kind loss, const hy_target *target,
                          size_t score) {
    hy_strings labels = target->labels;
    return !labels.count
               ? hy_format(run, arena, hy_has_log_link(loss) ? "log(%s)" : "%s", target->name)
           : labels.count > 2
               ? hy_format(run, arena, "score of %s", labels.items[score])
               : hy_format(run, arena, "log odds of %s", labels.items[labels.count - 1]);
}
