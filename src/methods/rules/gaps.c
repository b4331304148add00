/* Searching for what no rule covers, which is as hard as satisfiability and so is bounded.
 *
 * A region is split by a test of the rule that is nearest to covering it, until a rule covers each
 * part or none meets it. */
#include "methods/rules/written.h"

enum { MOST_GAPS = 20, MOST_WORK = 40000000 };

typedef struct {
    hy_test *region;
    uint32_t *rules; /* that may meet it */
    size_t count;
} part;

typedef struct {
    hy_run *run;
    hy_pool *pool;
    const hy_written_rules *written;
    HY_VECTOR(part) parts;
    size_t work;
} searching;

/* Keeps the rules that meet the region. Gives the test to split by, or NULL with `covered` set or
 * none left. */
static const hy_test *narrow(searching *s, part *own, bool *covered) {
    const hy_table *inputs = s->written->inputs;
    const hy_test *best = NULL;
    size_t kept = 0, fewest = SIZE_MAX;
    for (size_t i = 0; i < own->count && fewest; i++) {
        hy_tests tests = s->written->rules.items[own->rules[i]].tests;
        const hy_test *first = NULL;
        size_t open = 0, k = 0;
        for (; k < tests.count &&
               hy_tests_meet(inputs, &tests.items[k], &own->region[tests.items[k].feature]);
             k++) {
            s->work += 1 + tests.items[k].n_levels + own->region[tests.items[k].feature].n_levels;
            if (!hy_test_holds_all(inputs, &tests.items[k], &own->region[tests.items[k].feature]) &&
                !open++)
                first = &tests.items[k];
        }
        s->work++;
        if (k < tests.count)
            continue;
        own->rules[kept++] = own->rules[i];
        best = open < fewest ? first : best;
        fewest = HY_MIN(open, fewest);
    }
    own->count = kept;
    *covered = !fewest;
    return best;
}

static bool add_part(searching *s, const part *from, hy_test test) {
    size_t columns = s->written->inputs->columns.count;
    HY_TRY(hy_intersect_tests(s->run, s->pool, &from->region[test.feature], &test, &test));
    if (!hy_is_possible(s->written->inputs, &test))
        return true;
    part own = {HY_COPY(s->run, s->pool, hy_test, from->region, columns),
                HY_COPY(s->run, s->pool, uint32_t, from->rules, from->count), from->count};
    HY_TRY(own.region && own.rules);
    own.region[test.feature] = test;
    s->work += 4 * columns + from->count + test.n_levels + 20;
    return HY_PUSH(s->run, s->pool, s->parts, own);
}

/* What fails the test goes on top, as that is where the gaps are. */
static bool split(searching *s, const part *own, hy_test test) {
    HY_TRY(add_part(s, own, test));
    if (hy_splits_levels(s->written->inputs, test.feature))
        return add_part(s, own,
                        (hy_test){test.feature, !test.missing, !test.negated, .levels = test.levels,
                                  .n_levels = test.n_levels});
    bool none = test.above >= test.at_most;
    return (test.missing || add_part(s, own, hy_only_missing(test.feature))) &&
           add_part(s, own,
                    (hy_test){test.feature, .above = none ? -INFINITY : test.at_most,
                              .at_most = INFINITY}) &&
           (none ||
            add_part(s, own, (hy_test){test.feature, .above = -INFINITY, .at_most = test.above}));
}

bool hy_find_gaps(hy_run *run, hy_pool *pool, const hy_written_rules *written,
                  const hy_test *domain, hy_regions *gaps, bool *stopped) {
    searching s = {run, pool, written};
    part all = {HY_COPY(run, pool, hy_test, domain, written->inputs->columns.count),
                HY_NEW(run, pool, uint32_t, written->rules.count), written->rules.count};
    HY_TRY(hy_ok(run) && HY_PUSH(run, pool, s.parts, all));
    for (uint32_t r = 0; r < all.count; r++)
        all.rules[r] = r;
    while (s.parts.count && gaps->count < MOST_GAPS && s.work < MOST_WORK) {
        part own = s.parts.items[--s.parts.count];
        bool covered;
        const hy_test *test = narrow(&s, &own, &covered);
        HY_TRY(hy_keep_going(run) &&
               (test ? split(&s, &own, *test) : covered || HY_PUSH(run, pool, *gaps, own.region)));
        hy_release(pool, own.rules);
        hy_release(pool, test || covered ? own.region : NULL);
    }
    *stopped = s.parts.count > 0;
    return true;
}
