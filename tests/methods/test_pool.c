/* The pool step. */
#include "support/learning.h"
#include "support/sample.h"

#define TREE "target=y", "model=tree:prune=none"

/* Levels 0 and 1 have 20 rows each, and then come `rare` levels of `each` rows. The target is
 * noise. */
static sample tickets(size_t rare, size_t each, size_t classes) {
    sample s = {
        .rows = 40 + rare * each, .classes = classes, .columns = {{SAMPLE_CATEGORY, 2 + rare}}};
    sample_draw(&s, 0);
    hy_random random = hy_random_new(1, 0);
    for (size_t row = 0; row < s.rows; row++) {
        s.columns[0].values[row] = (double)(row < 40 ? row % 2 : 2 + (row - 40) % rare);
        s.target[row] = (double)hy_random_below(&random, 2);
    }
    return s;
}

static const hy_table *finish(sample s) {
    const hy_table *table = held_table(sample_table(&s));
    sample_free(&s);
    return table;
}

/* NaN if the column was left alone. */
static double pooled(const hy_table *table, hy_options options) {
    return hy_report_number(shown(fitted(table, options)), "steps.0.columns.0.pooled");
}

static void rare_levels_are_pooled_with_a_note(void **state) {
    const hy_table *table = finish(tickets(30, 3, 2));
    assert_near(pooled(table, HY_OPTIONS(TREE)), 30, 0);
    assert_contains(notes_so_far(), "pooled 30 of its 32 levels");
    assert_near(pooled(table, HY_OPTIONS(TREE, "pool=false")), NAN, 0);
    assert_near(pooled(table, HY_OPTIONS(TREE, "step=pool:min_rows=3")), NAN, 0);
    assert_near(pooled(table, HY_OPTIONS(TREE, "step=pool:min_rows=21")), 32, 0);
}

static void twenty_levels_are_few(void **state) {
    assert_near(pooled(finish(tickets(18, 1, 2)), HY_OPTIONS(TREE)), NAN, 0);
    assert_near(pooled(finish(tickets(19, 1, 2)), HY_OPTIONS(TREE)), 19, 0);
}

static void unseen_levels_join_the_pool_and_missing_ones_do_not(void **state) {
    sample s = tickets(25, 1, 3);
    for (size_t row = 0; row < s.rows; row++)
        s.target[row] = row >= 40;
    s.columns[0].values[0] = NAN;
    s.target[0] = 2;
    const hy_model *model = reloaded(fitted(finish(s), HY_OPTIONS(TREE)));
    const hy_table *predictions =
        predicted(model, csv("x0,z\nL001,0\nL020,0\nnew,0\nNA,0\n"), NULL);
    static const char *const expected[] = {"L000", "L001", "L001", "L002"};
    for (size_t row = 0; row < HY_COUNT(expected); row++)
        assert_string_equal(label_in(predictions, "prediction", row), expected[row]);
}

/* Some of these are near the line between agreeing and not, where order must still not matter. */
static void levels_that_predict_are_kept_in_any_order(void **state) {
    enum { RARE = 24, ROWS = 40 + 3 * RARE };
    for (size_t classes = 0; classes <= 2; classes += 2) {
        for (size_t dissenters = 0; dissenters < 5; dissenters++) {
            sample s = tickets(RARE, 3, classes);
            for (size_t row = 40; row < ROWS; row++)
                s.target[row] = (double)(row % 2 ^ (row - 40 < dissenters));
            for (uint64_t seed = 0; seed < 6; seed++) {
                uint32_t order[ROWS];
                hy_random random = hy_random_new(seed, 0);
                hy_random_order(&random, order, ROWS);
                assert_near(pooled(finish(sample_take(&s, order, ROWS)),
                                   HY_OPTIONS(TREE, classes ? NULL : "task=regression")),
                            dissenters < 2 ? NAN : RARE, 0);
            }
            sample_free(&s);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(rare_levels_are_pooled_with_a_note),
        learning_test(twenty_levels_are_few),
        learning_test(unseen_levels_join_the_pool_and_missing_ones_do_not),
        learning_test(levels_that_predict_are_kept_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
