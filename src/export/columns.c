#include "export/columns.h"

#include "export/export.h"
#include "methods/methods.h"
#include "pipeline/output_stages.h"
#include "pipeline/predict.h"

static void add_column(hy_formula *f, hy_output_columns *columns, const char *name, hy_ref ref,
                       hy_strings words) {
    (void)HY_PUSH(f->run, f->arena, columns->all, (hy_output_column){name, ref, words});
}

/* In pairs, so that the nesting grows only as the logarithm of their number. */
static hy_ref greatest_of(hy_formula *f, hy_refs refs) {
    hy_ref *rest = HY_COPY(f->run, f->arena, hy_ref, refs.items, refs.count);
    for (size_t step = 1; rest && step < refs.count; step *= 2)
        for (size_t i = 0; i + step < refs.count; i += 2 * step)
            rest[i] = hy_binary(f, HY_MAXIMUM, rest[i], rest[i + step]);
    return rest && refs.count ? rest[0] : 0;
}

/* The position of the first of the greatest, or -1 if that is missing or at most `least`. */
static hy_ref position_of_greatest(hy_formula *f, hy_refs refs, double least) {
    hy_ref greatest = greatest_of(f, refs), none = hy_constant(f, -1);
    hy_refs cases = {0};
    if (least > -INFINITY) {
        hy_add_ref(f, &cases, hy_with_value(f, HY_AT_MOST, greatest, least));
        hy_add_ref(f, &cases, none);
    }
    for (size_t i = 0; i < refs.count; i++) {
        hy_ref gap = hy_binary(f, HY_MINUS, refs.items[i], greatest);
        hy_add_ref(f, &cases, hy_with_value(f, HY_EQUALS, gap, 0));
        hy_add_ref(f, &cases, hy_constant(f, (double)i));
    }
    hy_add_ref(f, &cases, none);
    return hy_join_terms(f, HY_CASE, cases);
}

static hy_refs each_scaled(hy_formula *f, hy_refs refs, const double *factors, double otherwise) {
    hy_refs scaled = {0};
    for (size_t k = 0; k < refs.count; k++)
        hy_add_ref(f, &scaled, hy_affine(f, 0, factors ? factors[k] : otherwise, refs.items[k]));
    return scaled;
}

static hy_refs softmax(hy_formula *f, hy_refs logs) {
    hy_ref greatest = greatest_of(f, logs);
    hy_refs shares = {0};
    for (size_t k = 0; k < logs.count; k++)
        hy_add_ref(f, &shares,
                   hy_unary(f, HY_EXP, hy_binary(f, HY_MINUS, logs.items[k], greatest)));
    hy_ref total = hy_weighted_sum(f, 0, shares, NULL, NULL);
    for (size_t k = 0; k < shares.count; k++)
        shares.items[k] = hy_binary(f, HY_OVER, shares.items[k], total);
    return shares;
}

/* The label and probabilities of the outcome that a tree or a list of rules comes to. */
static hy_ref look_up_outcome(hy_formula *f, size_t classes, hy_refs *probabilities) {
    size_t count = f->outcomes.count / classes;
    hy_symbol outcome = hy_new_category(f, (hy_term){HY_SLOT, 1, f->results.items}, count);
    for (size_t k = 0; k < classes && hy_ok(f->run); k++) {
        double *table = HY_NEW(f->run, f->arena, double, outcome.slots);
        for (size_t i = 0; table && i < count; i++)
            table[i] = f->outcomes.items[i * classes + k];
        hy_add_ref(f, probabilities, hy_table_lookup(f, outcome, table));
    }
    double *labels = HY_NEW(f->run, f->arena, double, outcome.slots);
    for (size_t i = 0; hy_ok(f->run) && i < count; i++)
        labels[i] = (double)hy_decide(f->rule, f->outcomes.items + i * classes, classes);
    return hy_table_lookup(f, outcome, labels);
}

/* hy_decide as a formula. */
static hy_ref decide(hy_formula *f, hy_refs outputs) {
    const hy_decision_rule *rule = f->rule;
    if (!rule || rule->costs)
        return position_of_greatest(f, each_scaled(f, outputs, rule ? rule->costs : NULL, 1),
                                    -INFINITY);
    hy_ref p = outputs.items[rule->positive];
    hy_ref cases[] = {hy_with_value(f, HY_ABOVE, p, nextafter(rule->threshold, 0)),
                      hy_constant(f, (double)rule->positive), hy_unary(f, HY_IS_PRESENT, p),
                      hy_constant(f, 1 - (double)rule->positive), hy_constant(f, -1)};
    return hy_join_terms(f, HY_CASE, (hy_refs){cases, HY_COUNT(cases)});
}

static bool add_classes(hy_formula *f, hy_strings labels, bool proba, hy_output_columns *columns) {
    hy_refs outputs = f->gives == HY_GIVES_OUTCOME             ? (hy_refs){0}
                      : f->gives == HY_GIVES_LOG_PROBABILITIES ? softmax(f, f->results)
                                                               : f->results;
    HY_TRY(hy_ok(f->run) && (outputs.items || f->gives == HY_GIVES_OUTCOME));
    add_column(f, columns, "prediction",
               f->gives == HY_GIVES_OUTCOME ? look_up_outcome(f, labels.count, &outputs)
                                            : decide(f, outputs),
               labels);
    for (size_t k = 0; proba && k < outputs.count; k++)
        add_column(f, columns, hy_format(f->run, f->arena, "p_%s", labels.items[k]),
                   outputs.items[k], (hy_strings){0});
    return hy_ok(f->run);
}

static bool add_features(hy_formula *f, const hy_fitted *step, hy_output_columns *columns) {
    const hy_table *schema = hy_apply_step(f->run, f->arena, step, step->inputs, false);
    for (size_t j = 0; schema && j < f->results.count; j++)
        add_column(f, columns, hy_feature_name(f->run, f->arena, schema, j), f->results.items[j],
                   (hy_strings){0});
    return hy_ok(f->run);
}

static bool add_bounds(hy_formula *f, const hy_model *model, double level,
                       hy_output_columns *columns) {
    const hy_fitted *stage = hy_find_output_stage(model, &hy_intervals_method);
    hy_ref lower, upper;
    HY_TRY(stage->method->output_stage->lower_bounds(stage, f, level, &lower, &upper));
    add_column(f, columns, "lower", lower, (hy_strings){0});
    add_column(f, columns, "upper", upper, (hy_strings){0});
    return hy_ok(f->run);
}

/* Each term's support (pipeline/top_reasons.h) for the predicted `label`. */
static hy_refs lower_supports(hy_formula *f, const hy_output_columns *columns, size_t classes,
                              hy_ref label) {
    size_t scores = columns->plan.terms.scores.names.count;
    hy_refs supports = {0};
    for (size_t term = 0; term < columns->plan.names.count; term++) {
        hy_refs own = {columns->amounts.items + term * scores, scores}, cases = {0};
        for (size_t k = 0; k < classes; k++) {
            if (k + 1 < classes)
                hy_add_ref(f, &cases, hy_with_value(f, HY_EQUALS, label, (double)k));
            hy_add_ref(f, &cases, hy_plain_sum(f, 0, own, columns->plan.sides + k * scores));
        }
        hy_add_ref(f, &supports,
                   classes ? hy_join_terms(f, HY_CASE, cases) : hy_unary(f, HY_ABS, *own.items));
    }
    return supports;
}

/* A selection sort: each reason is the greatest support that is left. */
static bool add_reasons(hy_formula *f, size_t classes, size_t count, hy_output_columns *columns) {
    hy_refs all = lower_supports(f, columns, classes, columns->all.items[0].ref), supports = {0};
    hy_strings names = {HY_NEW(f->run, f->arena, const char *, all.count + 1), 0};
    /* A term that the model does not use is never a reason. */
    size_t scores = columns->plan.terms.scores.names.count;
    for (size_t term = 0; term < all.count && hy_ok(f->run); term++) {
        bool used = false;
        for (size_t s = 0; s < scores; s++)
            used |= columns->amounts.items[term * scores + s] != 0;
        if (!used && (names.count || term + 1 < all.count))
            continue;
        names.items[names.count++] = columns->plan.names.items[term];
        hy_add_ref(f, &supports, all.items[term]);
    }
    for (size_t place = 0; place < count && hy_ok(f->run); place++) {
        hy_ref chosen = position_of_greatest(f, supports, columns->plan.least_support);
        add_column(f, columns, hy_format(f->run, f->arena, "reason_%zu", place + 1), chosen, names);
        for (size_t i = 0; i < supports.count; i++)
            supports.items[i] =
                hy_either(f, hy_with_value(f, HY_EQUALS, chosen, (double)i), 0, supports.items[i]);
    }
    return hy_ok(f->run);
}

static bool ask_for_amounts(const hy_model *model, hy_formula *f, hy_reason_plan *plan) {
    HY_TRY(hy_plan_reasons(f->run, f->arena, model, plan));
    f->contributions = &plan->terms.array;
    f->addends = hy_allocate(f->run, f->arena, plan->terms.array.terms,
                             plan->terms.array.scores * sizeof *f->addends);
    return hy_ok(f->run);
}

bool hy_lower_columns(const hy_model *model, const char *purpose, hy_wanted_columns wanted,
                      hy_formula *f, hy_output_columns *columns) {
    const hy_fitted *last = hy_final_stage(model);
    bool amounts = wanted.reasons || wanted.amounts;
    *columns = (hy_output_columns){0};
    HY_TRY(!(wanted.proba || wanted.interval > 0) ||
           (hy_require_predictor(f->run, model) &&
            hy_check_outputs_asked(f->run, model, wanted.proba, false, wanted.interval > 0)));
    HY_TRY((!amounts || ask_for_amounts(model, f, &columns->plan)) &&
           hy_lower_model(model, purpose, f));
    if (f->gives == HY_GIVES_FEATURES)
        add_features(f, last, columns);
    else if (f->gives == HY_GIVES_VALUE)
        add_column(f, columns, "prediction", f->results.items[0], (hy_strings){0});
    else if (f->gives == HY_GIVES_DISTANCES)
        add_column(
            f, columns, "prediction",
            hy_affine(f, 1, 1,
                      position_of_greatest(f, each_scaled(f, f->results, NULL, -1), -INFINITY)),
            (hy_strings){0});
    else
        add_classes(f, model->target.labels, wanted.proba, columns);
    columns->first_detail = columns->all.count;
    for (size_t i = 0; amounts && i < f->contributions->terms * f->contributions->scores; i++)
        hy_add_ref(f, &columns->amounts, hy_sum_addends(f, &f->addends[i]));
    return hy_ok(f->run) &&
           (wanted.interval == 0 || add_bounds(f, model, wanted.interval, columns)) &&
           (!wanted.reasons ||
            add_reasons(f, model->target.labels.count, (size_t)wanted.reasons, columns));
}
