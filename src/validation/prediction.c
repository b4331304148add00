#include "validation/prediction.h"

#include <string.h>

hy_prediction *hy_new_prediction(hy_run *run, hy_arena *arena, hy_output_kind kind, size_t rows,
                                 size_t width) {
    bool classes = kind == HY_PROBABILITIES || kind == HY_SCORES;
    hy_prediction prediction = {.kind = kind,
                                .rows = rows,
                                .width = width,
                                .outputs = hy_allocate(run, arena, rows, width * sizeof(double)),
                                .labels = classes ? HY_NEW(run, arena, int32_t, rows) : NULL};
    return hy_ok(run) ? HY_COPY(run, arena, hy_prediction, &prediction, 1) : NULL;
}

hy_prediction *hy_blank_prediction(hy_run *run, hy_arena *arena, hy_output_kind kind, size_t rows,
                                   size_t width) {
    hy_prediction *blank = hy_new_prediction(run, arena, kind, rows, width);
    for (size_t at = 0; blank && at < rows * width; at++)
        blank->outputs[at] = NAN;
    for (size_t row = 0; blank && blank->labels && row < rows; row++)
        blank->labels[row] = HY_MISSING;
    return blank;
}

const hy_prediction *hy_constant_prediction(hy_run *run, hy_arena *arena, const hy_target *target,
                                            const double *prior) {
    hy_output_kind kind = target->task == HY_CLASSIFICATION ? HY_PROBABILITIES : HY_VALUES;
    hy_prediction *baseline =
        prior ? hy_new_prediction(run, arena, kind, 1, hy_output_width(target)) : NULL;
    if (baseline) {
        memcpy(baseline->outputs, prior, baseline->width * sizeof *prior);
        hy_label_most_probable(baseline);
        baseline->constant = true;
    }
    return baseline;
}

const hy_prediction *hy_baseline_prediction(hy_run *run, hy_arena *arena, const hy_target *target,
                                            const double *prior, const hy_data *rows) {
    if (!prior || !rows->exposures) {
        const hy_prediction *constant = hy_constant_prediction(run, arena, target, prior);
        if (constant && rows->costs)
            hy_label_by_rule(&(hy_decision_rule){rows->costs}, (hy_prediction *)constant);
        return constant;
    }
    hy_prediction *baseline = hy_new_prediction(run, arena, HY_VALUES, rows->x->rows, 1);
    for (size_t row = 0; baseline && row < baseline->rows; row++)
        baseline->outputs[row] = *prior * rows->exposures[row];
    return baseline;
}

/* An answer saves the expected cost of missing its own class, so the best saves most. */
size_t hy_decide(const hy_decision_rule *rule, const double *probabilities, size_t classes) {
    if (!rule)
        return hy_argmax(probabilities, classes);
    if (!rule->costs)
        return probabilities[rule->positive] >= rule->threshold ? rule->positive
                                                                : 1 - rule->positive;
    size_t best = 0;
    for (size_t k = 1; k < classes; k++)
        best =
            rule->costs[k] * probabilities[k] > rule->costs[best] * probabilities[best] ? k : best;
    return best;
}

void hy_label_by_rule(const hy_decision_rule *rule, hy_prediction *prediction) {
    for (size_t row = 0; prediction->labels && row < prediction->rows; row++)
        prediction->labels[row] =
            (int32_t)hy_decide(rule, hy_outputs_at(prediction, row), prediction->width);
}

void hy_label_most_probable(hy_prediction *prediction) {
    hy_label_by_rule(NULL, prediction);
}

void hy_copy_predicted_rows(hy_prediction *to, size_t to_row, const hy_prediction *from,
                            size_t from_row, size_t count) {
    memcpy(to->outputs + to_row * to->width, from->outputs + from_row * to->width,
           count * to->width * sizeof(double));
    if (to->labels)
        memcpy(to->labels + to_row, from->labels + from_row, count * sizeof(int32_t));
}

hy_prediction *hy_take_predicted_rows(hy_run *run, hy_arena *arena, const hy_prediction *from,
                                      const uint32_t *rows, size_t count) {
    hy_prediction *part = hy_new_prediction(run, arena, from->kind, count, from->width);
    for (size_t i = 0; part && i < count; i++)
        hy_copy_predicted_rows(part, i, from, rows[i], 1);
    return part;
}

const hy_prediction *hy_widen_prediction(hy_run *run, hy_arena *arena,
                                         const hy_prediction *prediction, size_t width) {
    if (!prediction || width <= prediction->width)
        return prediction;
    hy_prediction wider = *prediction;
    wider.width = width;
    wider.outputs = hy_allocate(run, arena, wider.rows, width * sizeof(double));
    for (size_t row = 0; wider.outputs && row < wider.rows; row++)
        for (size_t k = 0; k < width; k++)
            wider.outputs[row * width + k] = k < prediction->width
                                                 ? hy_outputs_at(prediction, row)[k]
                                             : wider.kind == HY_SCORES ? -INFINITY
                                                                       : 0;
    return wider.outputs ? HY_COPY(run, arena, hy_prediction, &wider, 1) : NULL;
}

void hy_softmax(double *values, size_t count) {
    double top = values[hy_argmax(values, count)], sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += values[k] = isinf(values[k] - top) ? 0 : exp(fmax(values[k] - top, -700));
    for (size_t k = 0; k < count; k++)
        values[k] /= sum;
}
