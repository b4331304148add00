/* Choosing among candidates by their paired differences, and racing them to save folds.
 *
 * Two models meet the same rows, so the noise that the rows bring cancels in their difference. Its
 * standard error is the greater of that over the rows (or groups), and that over the folds. */
#include "selection/evaluate.h"

/* An opaque model must be ahead by this many standard errors, and by this share of the loss. A
 * simpler one may be behind by the same share, and by one standard error, or by a trifle. */
#define CLEAR_Z 2.5
#define WORTHWHILE_SHARE 0.01
#define TRIFLING_SHARE 0.0025

enum { MIN_FOLDS_FOR_AN_ERROR = 3 };

/* The standard error of a sum of independent parts, whose expected sizes go by their `weights`. */
static double error_of_sum(const double *parts, const double *weights, size_t count) {
    double sum = 0, weight = 0, squares = 0, used = 0;
    for (size_t i = 0; i < count; i++) {
        sum += parts[i];
        weight += weights[i];
        used += weights[i] > 0;
    }
    for (size_t i = 0; i < count; i++)
        squares += pow(parts[i] - weights[i] * sum / weight, 2);
    return used > 1 ? sqrt(squares * used / (used - 1)) : INFINITY;
}

/* For a metric such as AUC, which no one row has a share of. */
static bool loss_in_fold(hy_run *run, const hy_evaluation *e, const hy_prediction *predicted,
                         size_t fold, double *loss) {
    hy_scores scores;
    HY_TRY(hy_compute_scores(run, &e->truth, predicted, e->folds.starts[fold],
                             e->folds.starts[fold + 1], &scores));
    *loss = 1 - scores.of[e->truth.metric];
    return true;
}

bool hy_compare_predictions(hy_run *run, const hy_evaluation *e, size_t folds,
                            const hy_prediction *one, const hy_prediction *other,
                            hy_shortfall *shortfall) {
    HY_SCRATCH(scratch);
    const hy_data *truth = &e->truth;
    size_t units = truth->policy.units ? truth->policy.n_units : e->folds.table_rows;
    double *parts = HY_NEW(run, &scratch, double, units + folds),
           *weights = HY_NEW(run, &scratch, double, units + folds), excess = 0, base = 0;
    HY_TRY(parts && weights);
    bool by_row = !isnan(hy_row_loss(truth, one, 0)) || !isnan(hy_row_loss(truth, other, 0));
    for (size_t fold = 0; fold < folds; fold++) {
        double losses[2] = {0}, weight = !by_row;
        HY_TRY(by_row || (loss_in_fold(run, e, one, fold, &losses[0]) &&
                          loss_in_fold(run, e, other, fold, &losses[1])));
        for (size_t row = e->folds.starts[fold]; by_row && row < e->folds.starts[fold + 1]; row++) {
            size_t unit =
                truth->policy.units ? (size_t)truth->policy.units[row] : e->folds.rows[row];
            double own = hy_weight_at(truth, row), a = own * hy_row_loss(truth, one, row),
                   b = own * hy_row_loss(truth, other, row);
            parts[unit] += a - b;
            weights[unit] += own;
            losses[0] += a;
            losses[1] += b;
            weight += own;
        }
        if (isnan(losses[0] - losses[1]))
            continue;
        excess += parts[units + fold] = losses[0] - losses[1];
        weights[units + fold] = weight;
        base += losses[1];
    }
    double error = by_row ? error_of_sum(parts, weights, units) : 0;
    if (folds >= MIN_FOLDS_FOR_AN_ERROR || !by_row)
        error = fmax(error, error_of_sum(parts + units, weights + units, folds));
    double share = excess == 0 ? 0 : excess / base;
    bool squared = truth->metric == HY_R2 || truth->metric == HY_RMSE || truth->metric == HY_SSE;
    *shortfall =
        (hy_shortfall){excess == 0 ? 0 : excess / error, squared ? sqrt(1 + share) - 1 : share};
    return true;
}

static bool is_opaque(const hy_result *result) {
    return result->spec->method->predictor->opaque;
}

static bool compare(hy_run *run, const hy_evaluation *e, size_t folds, const hy_result *one,
                    const hy_result *other, hy_shortfall *shortfall) {
    return hy_compare_predictions(run, e, folds, one->trial.predicted, other->trial.predicted,
                                  shortfall);
}

/* ---- Racing ---- */

/* Finds the best of those still running, and the best readable one, over the first folds. */
static bool find_leaders(hy_run *run, const hy_evaluation *e, size_t folds,
                         const hy_result *leaders[2]) {
    double scores[2] = {NAN, NAN};
    hy_metric metric = e->truth.metric;
    for (const hy_result *result = e->results; result < e->results + e->count; result++) {
        hy_scores own;
        if (result->dropped_after)
            continue;
        HY_TRY(hy_compute_scores(run, &e->truth, result->trial.predicted, 0, e->folds.starts[folds],
                                 &own));
        for (size_t readable = 0; readable <= !is_opaque(result); readable++) {
            if (!leaders[readable] || hy_is_better(metric, own.of[metric], scores[readable])) {
                leaders[readable] = result;
                scores[readable] = own.of[metric];
            }
        }
    }
    return true;
}

/* A readable model has to keep up only with the best readable one, which is wanted in any case to
 * say what reading costs. An opaque one has to get clearly ahead of them all. */
static bool drop_hopeless(hy_run *run, hy_evaluation *e, size_t folds) {
    const hy_result *leaders[2] = {NULL, NULL};
    HY_TRY(find_leaders(run, e, folds, leaders));
    for (hy_result *result = e->results; result < e->results + e->count; result++) {
        const hy_result *leader = leaders[!is_opaque(result)];
        hy_shortfall behind;
        if (result->dropped_after || !leader || result == leader)
            continue;
        HY_TRY(compare(run, e, folds, result, leader, &behind));
        /* The later it is, the less the remaining folds can change. */
        double hopeless =
            (is_opaque(result) ? 1.5 : 2.5) * (1 - (double)folds / (double)e->folds.count);
        bool dropped =
            behind.z > hopeless && (is_opaque(result) || behind.share > WORTHWHILE_SHARE);
        result->dropped_after = dropped ? folds : 0;
        result->trial.seconds *= dropped ? (double)e->folds.count / (double)folds : 1;
    }
    return true;
}

bool hy_race(hy_run *run, hy_arena *arena, const hy_problem *problem, hy_evaluation *e) {
    enum { MIN_ROWS_TO_JUDGE = 100, MIN_FOLDS = 4 };
    HY_SCRATCH(scratch);
    HY_TRY(hy_plan_evaluation(run, arena, problem, e));
    size_t count = e->folds.count;
    bool races =
             !problem->options.model.count && !problem->options.importance && count >= MIN_FOLDS,
         *skipped = HY_NEW(run, &scratch, bool, count);
    for (size_t done = 0, next; skipped && done < count; done = next) {
        next = done + HY_MAX(done, 1);
        /* Neighbouring times err alike, so it takes several periods to judge by. */
        while (next < count &&
               (e->folds.starts[next] < MIN_ROWS_TO_JUDGE ||
                (e->folds.policy.kind == HY_FORWARD && next < MIN_FOLDS_FOR_AN_ERROR)))
            next++;
        next = races && 3 * next <= 2 * count ? next : count;
        for (size_t fold = 0; fold < count; fold++)
            skipped[fold] = fold < done || fold >= next;
        for (size_t i = 0; i < e->count; i++)
            e->results[i].trial.skipped = skipped;
        HY_TRY(hy_try_candidates(run, arena, problem, e) &&
               (next == count || drop_hopeless(run, e, next)));
    }
    for (size_t i = 0; i < e->count; i++)
        e->results[i].trial.skipped = NULL;
    return skipped && hy_score_trials(run, arena, problem, e);
}

/* ---- Choosing ---- */

typedef struct {
    hy_run *run;
    hy_arena *arena;
    hy_metric metric;
} wording;

static const char *with_score(const wording *w, const hy_result *result) {
    return hy_format(w->run, w->arena, "%s by %s", hy_rounded(result->pooled.of[w->metric], 4).text,
                     result->spec->text);
}

/* The price of readability. */
static const char *price_of(const wording *w, const hy_result *readable, const hy_result *best,
                            hy_shortfall behind) {
    bool in_percent = !hy_metrics[w->metric].higher_is_better && isfinite(behind.share);
    return hy_format(
        w->run, w->arena, "%s is %s against %s%s", hy_metrics[w->metric].name,
        with_score(w, readable), with_score(w, best),
        in_percent
            ? hy_format(
                  w->run, w->arena, ", which is %s%% more",
                  hy_rounded(
                      100 * (readable->pooled.of[w->metric] / best->pooled.of[w->metric] - 1), 2)
                      .text)
            : "");
}

static const char *reason_for(const wording *w, const hy_result *chosen, const hy_result *readable,
                              const hy_result *best, hy_shortfall behind) {
    const char *name = hy_metrics[w->metric].name, *own = chosen->spec->text;
    if (is_opaque(chosen))
        return hy_format(w->run, w->arena,
                         "Chose %s, which cannot be read as a whole: it is clearly better than any "
                         "model that can. "
                         "The price of reading one: %s ([[model=%s]] fits it).",
                         own, price_of(w, readable, best, behind), readable->spec->text);
    const char *first =
        chosen != readable ? hy_format(w->run, w->arena,
                                       "Chose %s: it is the simplest model that does about as well "
                                       "as any readable one, with a %s of %s against %s.",
                                       own, name, hy_rounded(chosen->pooled.of[w->metric], 4).text,
                                       with_score(w, readable))
                           : hy_format(w->run, w->arena, "Chose %s: it has the best %s%s, %s.", own,
                                       name, readable == best ? "" : " of the readable models",
                                       hy_rounded(chosen->pooled.of[w->metric], 4).text);
    return readable == best
               ? hy_format(w->run, w->arena,
                           "%s Reading costs nothing here, as no opaque model did better.", first)
               : hy_format(w->run, w->arena,
                           "%s The price of reading it is slight or may be chance: %s.", first,
                           price_of(w, chosen, best, behind));
}

const hy_result *hy_choose_result(hy_run *run, hy_arena *arena, const hy_problem *problem,
                                  const hy_evaluation *e, const char **why) {
    const wording w = {run, arena, problem->data.metric};
    const hy_result *best = e->results, *readable = best, *end = best + e->count;
    while (readable < end && is_opaque(readable))
        readable++;
    *why = NULL;
    if (problem->options.model.count || readable == end || e->count == 1) {
        if (e->count > 1)
            *why =
                hy_format(run, arena, "Chose %s: it has the best %s, %s.", best->spec->text,
                          hy_metrics[w.metric].name, hy_rounded(best->pooled.of[w.metric], 4).text);
        return best;
    }
    const hy_result *chosen = readable;
    hy_shortfall behind;
    for (const hy_result *result = readable; result < end && !result->dropped_after; result++) {
        if (result->spec >= chosen->spec || isnan(result->pooled.of[w.metric]))
            continue;
        if (!compare(run, e, e->folds.count, result, readable, &behind))
            return NULL;
        chosen =
            behind.share <= (behind.z <= 1 ? WORTHWHILE_SHARE : TRIFLING_SHARE) ? result : chosen;
    }
    if (!compare(run, e, e->folds.count, readable, best, &behind))
        return NULL;
    /* Where both are all but perfect, a share of the loss is still nothing. */
    double gain = fabs(best->pooled.of[w.metric] - readable->pooled.of[w.metric]),
           gain_on_guessing = fabs(best->pooled.of[w.metric] - e->baseline.of[w.metric]);
    chosen = behind.z > CLEAR_Z && behind.share > WORTHWHILE_SHARE &&
                     !(gain < WORTHWHILE_SHARE * gain_on_guessing)
                 ? best
                 : chosen;
    *why = reason_for(&w, chosen, readable, best, behind);
    return chosen;
}

/* A sign test at two standard deviations. Seasons can make the size of a lead vary so much between
 * folds that its mean seems to be chance, though it is there in all of them. */
static bool wins_most_folds(hy_run *run, const hy_evaluation *e, const hy_result *result) {
    double folds = (double)e->folds.per_repeat, wins = 0;
    hy_metric metric = e->truth.metric;
    for (size_t fold = 0; fold < e->folds.per_repeat; fold++) {
        hy_scores baseline;
        HY_TRY(hy_compute_scores(run, &e->truth, e->prior, e->folds.starts[fold],
                                 e->folds.starts[fold + 1], &baseline));
        wins += hy_is_better(metric, result->by_fold[fold].of[metric], baseline.of[metric]);
    }
    return wins > folds / 2 + sqrt(folds);
}

/* With a single fold and no loss for each row, there is no error to go by. */
bool hy_beats_baseline(hy_run *run, const hy_evaluation *e, const hy_result *result) {
    hy_shortfall behind;
    return hy_compare_predictions(run, e, e->folds.count, e->prior, result->trial.predicted,
                                  &behind) &&
           (behind.z > 2 || (behind.z == 0 && behind.share > 0) ||
            (e->truth.policy.kind == HY_FORWARD && behind.share > 0 &&
             wins_most_folds(run, e, result)));
}
