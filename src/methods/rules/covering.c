/* The `rules` method: sequential covering with pruning, in the manner of RIPPER.
 *
 * Classes take turns, the rarest first. Each gets rules until they cost more bits to state than
 * they save in listing exceptions. Each rule is then regrown in the light of the others, twice. */
#include <string.h>

#include "methods/methods.h"
#include "methods/rules/grow.h"
#include "trees/rules/rule_list.h"

enum { SPARE_BITS = 64, MAX_FAILURES = 3, REVISIONS = 2, SPLITTING_STREAM = 7 };

typedef struct {
    int64_t min_support;
} rules_params;

static const hy_param params[] = {
    {HY_PARAM(rules_params, min_support, HY_INTEGER), "2", .min = 1,
     .help = "The fewest training rows that a rule must decide"},
    {0},
};

/* One class's turn. */
typedef struct {
    hy_rule_grower g;
    hy_random random;
    double possible_tests;
    uint32_t *rows, *hits; /* those that earlier classes have left, and how many rules cover each */
    size_t count;
    HY_VECTOR(hy_draft) rules;
    double total[2], covered[2], rule_bits; /* weights of negatives and positives */
    uint32_t *growing, *pruning, *listed;
    size_t n_growing, n_pruning;
} turn;

/* To say which `some` of `all`. */
static double subset_bits(double all, double some) {
    return some > 1e-9 && all - some > 1e-9
               ? some * log2(all / some) + (all - some) * log2(all / (all - some))
               : 0;
}

/* Many tests say much the same, so the bits are halved for a class of up to 100 rows. They count in
 * full by 10,000, where a search finds more by chance. */
static double bits_of(const turn *t, const hy_draft *rule) {
    double tests = (double)rule->count,
           bits = log2(tests + 1) + subset_bits(fmax(t->possible_tests, 2 * tests), tests);
    for (size_t i = 0; i < rule->count; i++)
        if (rule->tests[i].n_levels > 1)
            bits += subset_bits((double)t->g.x->columns.items[rule->tests[i].feature].levels.count,
                                (double)rule->tests[i].n_levels - 1);
    return bits * fmin(fmax(log10(t->total[1] + 1) / 4, 0.5), 1);
}

/* Errors of both kinds are listed together, so that fewer always take fewer bits. */
static double description_length(const turn *t) {
    double errors = t->covered[0] + t->total[1] - t->covered[1];
    return t->rule_bits + subset_bits(t->total[0] + t->total[1] + errors, errors);
}

/* Counts a rule in with +1, or out with -1. */
static void count_rule(turn *t, const hy_draft *rule, int sign) {
    size_t count = hy_cover(t->g.x, rule, t->rows, t->count, t->listed);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = t->listed[i];
        if (sign > 0 ? !t->hits[row]++ : !--t->hits[row])
            t->covered[t->g.positive[row]] += sign * hy_grower_weight(&t->g, row);
    }
    t->rule_bits += sign * bits_of(t, rule);
}

/* The length if the rule were added, or infinity if most of what it adds would be wrong. */
static double length_with(turn *t, const hy_draft *rule) {
    turn with = *t;
    size_t count = hy_cover(t->g.x, rule, t->rows, t->count, t->listed);
    for (size_t i = 0; i < count; i++)
        with.covered[t->g.positive[t->listed[i]]] +=
            t->hits[t->listed[i]] ? 0 : hy_grower_weight(&t->g, t->listed[i]);
    with.rule_bits += bits_of(t, rule);
    double right = with.covered[1] - t->covered[1], wrong = with.covered[0] - t->covered[0];
    return rule->count && right > wrong && right + wrong >= t->g.min_support
               ? description_length(&with)
               : INFINITY;
}

/* Splits the uncovered rows: of each three of a class, one at random goes to pruning. With `all`,
 * or too few positives to spare any, all go to growing. */
static void deal(turn *t, bool all) {
    size_t seen[2] = {0, 0}, spared[2] = {0, 0};
    all |= t->total[1] - t->covered[1] < 3 * t->g.min_support;
    t->n_growing = t->n_pruning = 0;
    for (size_t i = 0; i < t->count; i++) {
        uint32_t row = t->rows[i];
        bool side = t->g.positive[row];
        if (t->hits[row])
            continue;
        spared[side] = all || seen[side] % 3 ? spared[side] : hy_random_below(&t->random, 3);
        if (!all && seen[side]++ % 3 == spared[side])
            t->pruning[t->n_pruning++] = row;
        else
            t->growing[t->n_growing++] = row;
    }
}

/* Keeps the first tests that do best on the pruning rows: by their precision, or by how many more
 * rows they get right than wrong. */
static void prune(turn *t, hy_draft *rule, bool by_precision) {
    size_t count = t->n_pruning, best = rule->count;
    double best_worth = -INFINITY;
    for (size_t i = 0; t->n_pruning && i < rule->count; i++) {
        double passed[2] = {0, 0};
        count =
            hy_keep_passing(&rule->tests[i], t->g.x, i ? t->listed : t->pruning, count, t->listed);
        for (size_t k = 0; k < count; k++)
            passed[t->g.positive[t->listed[k]]] += hy_grower_weight(&t->g, t->listed[k]);
        double worth =
            by_precision ? (passed[1] + 1) / (passed[0] + passed[1] + 2) : passed[1] - passed[0];
        best = worth > best_worth + 1e-9 ? i + 1 : best;
        best_worth = fmax(worth, best_worth);
    }
    rule->count = best;
}

/* Drops any test, not only the last, that does not pay for itself. Gives the length with what is
 * left. */
static double shorten(turn *t, hy_draft *rule) {
    double min = length_with(t, rule);
    for (size_t i = rule->count; i-- > 0 && isfinite(min);) {
        hy_draft shorter = *rule;
        memmove(shorter.tests + i, shorter.tests + i + 1,
                (--shorter.count - i) * sizeof *shorter.tests);
        double length = length_with(t, &shorter);
        *rule = length <= min ? shorter : *rule;
        min = fmin(min, length);
    }
    return min;
}

static bool add_rules(hy_run *run, turn *t) {
    double min = description_length(t);
    for (int failures = 0; failures < MAX_FAILURES && t->total[1] - t->covered[1] > 1e-6;) {
        hy_draft rule = {0};
        deal(t, false);
        HY_TRY(hy_grow_rule(run, &t->g, t->growing, t->n_growing, &rule));
        hy_draft whole = rule;
        prune(t, &rule, true);
        double length = shorten(t, &rule);
        if (isinf(length)) {
            rule = whole;
            length = shorten(t, &rule);
        }
        /* One unlucky split should not end the search. */
        failures += length > min + SPARE_BITS;
        if (length > min + SPARE_BITS)
            continue;
        min = fmin(min, length);
        count_rule(t, &rule, 1);
        HY_TRY(HY_PUSH(run, t->g.arena, t->rules, rule));
    }
    return true;
}

/* Its rivals are a new rule, itself grown further and pruned, and the best of those grown on all
 * the rows. */
static bool revise(hy_run *run, turn *t, hy_draft *rule) {
    count_rule(t, rule, -1);
    double min = shorten(t, rule);
    hy_draft old = *rule;
    for (int way = 0; way < 3; way++) {
        hy_draft rival = !way ? (hy_draft){0} : way == 1 ? old : *rule;
        if (way != 1)
            deal(t, way == 2);
        HY_TRY(hy_grow_rule(run, &t->g, t->growing, t->n_growing, &rival));
        prune(t, &rival, false);
        double length = shorten(t, &rival);
        *rule = length < min ? rival : *rule;
        min = fmin(min, length);
    }
    count_rule(t, rule, 1);
    return true;
}

static void drop_idle_rules(turn *t) {
    for (size_t r = t->rules.count; r-- > 0;) {
        hy_draft *rule = &t->rules.items[r];
        count_rule(t, rule, -1);
        if (length_with(t, rule) < description_length(t))
            count_rule(t, rule, 1);
        else
            memmove(rule, rule + 1, (--t->rules.count - r) * sizeof *rule);
    }
}

static bool take_turn(hy_run *run, turn *t, const hy_data *data, size_t own) {
    t->rules.count = 0;
    t->total[0] = t->total[1] = t->covered[0] = t->covered[1] = t->rule_bits = 0;
    for (size_t i = 0; i < t->count; i++) {
        uint32_t row = t->rows[i];
        t->total[t->g.positive[row] = (size_t)data->classes[row] == own] +=
            hy_grower_weight(&t->g, row);
    }
    for (int pass = 0; pass <= REVISIONS; pass++) {
        for (size_t r = 0; pass && r < t->rules.count; r++)
            HY_TRY(revise(run, t, &t->rules.items[r]));
        HY_TRY(add_rules(run, t));
        drop_idle_rules(t);
    }
    size_t kept = 0;
    for (size_t i = 0; i < t->count; i++)
        kept += !t->hits[t->rows[kept] = t->rows[i]];
    t->count = kept;
    return true;
}

static bool start(hy_run *run, hy_arena *arena, const hy_fitted *self, const hy_data *data,
                  turn *t) {
    size_t rows = data->x->rows;
    *t = (turn){.random = hy_random_new(data->seed, SPLITTING_STREAM),
                .rows = HY_NEW(run, arena, uint32_t, rows),
                .hits = HY_NEW(run, arena, uint32_t, rows),
                .count = rows,
                .growing = HY_NEW(run, arena, uint32_t, rows),
                .pruning = HY_NEW(run, arena, uint32_t, rows),
                .listed = HY_NEW(run, arena, uint32_t, rows)};
    HY_TRY(hy_ok(run) &&
           hy_start_rule_grower(run, arena, data,
                                (double)((const rules_params *)self->params)->min_support, &t->g));
    for (uint32_t row = 0; row < rows; row++)
        t->rows[row] = row;
    t->possible_tests = hy_count_possible_tests(&t->g);
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    hy_rule_list *list = self->state;
    size_t classes = data->target.labels.count,
           min = (size_t)((const rules_params *)self->params)->min_support;
    const double *prior = hy_prior(run, &scratch, data);
    const hy_ranked *order = prior ? hy_rank_new(run, &scratch, prior, classes) : NULL;
    turn t;
    HY_TRY(order && start(run, &scratch, self, data, &t));
    for (size_t place = 0; place + 1 < classes; place++) {
        hy_progress(run, "learning rules", (double)place / (double)(classes - 1));
        HY_TRY(take_turn(run, &t, data, order[place].index));
        for (size_t r = 0; r < t.rules.count; r++)
            HY_TRY(hy_add_class_rule(run, self->arena, list,
                                     (hy_tests){t.rules.items[r].tests, t.rules.items[r].count},
                                     order[place].index, classes));
    }
    HY_TRY(hy_add_class_rule(run, self->arena, list, (hy_tests){0}, order[classes - 1].index,
                             classes) &&
           hy_measure_rules(run, data, false, list));
    /* Those that remain can only gain rows by it. */
    size_t kept = 0;
    for (size_t r = 0; r < list->count; r++)
        kept += (list->items[kept] = list->items[r]).support >= min || r + 1 == list->count;
    list->count = kept;
    return hy_measure_rules(run, data, true, list);
}

static double cost(hy_shape shape) {
    return shape.rows * (shape.columns + shape.entries) * log2(shape.rows + 2) *
           (3e-8 + 7e-9 * shape.classes);
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION,
    .cost = cost,
    HY_RULE_LIST_FUNCTIONS,
};

const hy_method hy_rules_method = {
    .name = "rules",
    .title = "list of rules",
    .purpose = "A short ordered list of if-then rules",
    .details = "Rules are grown on two thirds of the rows and pruned on the rest, for the rarest "
               "class first, and the commonest class is the default. A rule stays only if it is "
               "shorter to state than the exceptions that it removes. `show` with [[rules=true]] "
               "prints them in the form that the verb `rules` reads.",
    .params = params,
    .params_size = sizeof(rules_params),
    .state_size = sizeof(hy_rule_list),
    .fit = fit,
    .archive = hy_archive_rule_list,
    .summarise = hy_summarise_rules,
    .lower = hy_lower_rules,
    .predictor = &predictor,
};
