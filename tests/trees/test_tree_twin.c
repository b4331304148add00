/* The fast tree equals its naive twin on random tables, along every search path. */
#include "support/learning.h"
#include "support/naive_tree.h"
#include "trees/encode.h"

static const char *random_spec(hy_random *random, size_t classes, size_t turn) {
    static const char *const limits[] = {"",
                                         ",min_samples_leaf=4",
                                         ",min_weight_fraction_leaf=0.0317",
                                         ",max_depth=3",
                                         ",max_leaf_nodes=7",
                                         ",min_samples_split=12",
                                         ",min_impurity_decrease=0.004",
                                         ",multiway=true",
                                         ",multiway=true,max_leaf_nodes=6",
                                         ",multiway=true,min_samples_leaf=3",
                                         ",min_samples_leaf=9,max_leaf_nodes=12",
                                         ""};
    static const char *const class_weights[] = {
        "none", "none", "none", "balanced", "L000:2.5+L001:0.3", "L001:0"};
    const char *limit = limits[turn % HY_COUNT(limits)];
    if (!classes)
        return held_text("tree:prune=none%s", limit);
    const char *criterion = hy_random_below(random, 3) ? "gini" : "entropy";
    return held_text(
        "tree:prune=none%s,criterion=%s,class_weight=%s", limit, criterion,
        class_weights[hy_random_below(random, classes > 9 ? 4 : HY_COUNT(class_weights))]);
}

static void compare(sample *s, uint64_t seed, const char *spec) {
    sample_draw(s, seed);
    hy_data data = sample_data(s);
    sample_free(s);
    assert_equals_naive_tree(&data, fit_bare_tree(&data, spec));
    release_held(NULL);
}

/* Each turn has its own classes, weights, holes and parameters. */
static void compare_many(const sample *shape, size_t turns) {
    static const size_t classes[] = {0, 2, 3, 0, 2, 6, 14};
    for (size_t turn = 0; turn < turns; turn++) {
        hy_random random = hy_random_new(turn, shape->rows);
        sample s = *shape;
        s.classes = shape->classes ? shape->classes : classes[turn % HY_COUNT(classes)];
        s.weighted = hy_random_below(&random, 3) == 0;
        for (sample_column *column = s.columns; column->distinct; column++)
            if (column->kind != SAMPLE_SPARSE && hy_random_below(&random, 3) == 0)
                column->missing = 0.12;
        compare(&s, turn, random_spec(&random, s.classes, turn));
    }
}

static hy_encoded encoding_of(sample s) {
    sample_draw(&s, 0);
    hy_data data = sample_data(&s);
    sample_free(&s);
    static hy_tree_params params;
    hy_encoded encoded;
    assert_true(hy_encode_for_trees(fresh_run(), held_arena(), &(hy_fitted){.params = &params},
                                    &data, &encoded));
    return encoded;
}

static void binned_columns(void **state) {
    sample shape = {.rows = 90};
    for (size_t j = 0; j < 10; j++)
        shape.columns[j].distinct = j == 1 ? 200 : 1 + j * 7 % 11;
    assert_int_equal(encoding_of(shape).groups.count, 2);
    compare_many(&shape, 77);
}

static void sorted_columns(void **state) {
    sample shape = {.rows = 360,
                    .columns = {{.distinct = 1500}, {.distinct = 5}, {.distinct = 1200}}};
    assert_int_equal(encoding_of(shape).sorted.count, 2);
    compare_many(&shape, 44);
}

/* These sort even the columns that are full of ties. */
static void more_classes_than_a_histogram_holds(void **state) {
    sample shape = {.rows = 260,
                    .classes = 75,
                    .columns = {{.distinct = 40}, {.distinct = 3}, {.distinct = 12}}};
    assert_int_equal(encoding_of(shape).sorted.count, 3);
    compare_many(&shape, 22);
}

static void a_column_that_outgrows_its_bins_late(void **state) {
    sample s = {.rows = 1400, .classes = 3, .columns = {{.distinct = 300}, {.distinct = 4}}};
    sample_draw(&s, 1);
    for (size_t row = 0; row < 1024; row++)
        s.columns[0].values[row] = floor(s.columns[0].values[row] * 8) / 8;
    for (size_t row = 1024; row < s.rows; row++)
        s.columns[0].values[row] += (double)row / 0x1p20;
    hy_data data = sample_data(&s);
    sample_free(&s);
    assert_equals_naive_tree(&data, fit_bare_tree(&data, "tree:prune=none,max_depth=4"));
}

static void sparse_columns(void **state) {
    sample shape = {.rows = 80,
                    .columns = {{.distinct = 3},
                                {SAMPLE_CATEGORY, 3},
                                {SAMPLE_SPARSE, 9, 0.6},
                                {SAMPLE_SPARSE, 100, 0.8},
                                {SAMPLE_SPARSE, 2, 0},
                                {SAMPLE_SPARSE, 50, 0.97}}};
    assert_true(encoding_of(shape).sparse.count > 0);
    compare_many(&shape, 77);
}

static void categories(void **state) {
    compare_many(&(sample){.rows = 70,
                           .columns = {{SAMPLE_CATEGORY, 7},
                                       {.distinct = 4},
                                       {SAMPLE_CATEGORY, 2},
                                       {SAMPLE_CATEGORY, 4}}},
                 154);
}

/* Twelve levels are the most that are enumerated. Two classes and regression are exact beyond. */
static void many_levels(void **state) {
    static const size_t classes[] = {0, 2, 4};
    for (size_t turn = 0; turn < 12; turn++) {
        sample s = {.rows = 70, .classes = classes[turn % 3], .weighted = turn % 2};
        s.columns[0] = (sample_column){SAMPLE_CATEGORY, s.classes > 2 ? 11 : 13, 0.1};
        compare(&s, turn, "tree:prune=none,max_depth=2");
    }
}

static void tiny_tables(void **state) {
    for (size_t turn = 0; turn < 300; turn++) {
        sample s = {.rows = 1 + turn % 11,
                    .classes = turn % 4,
                    .columns = {{SAMPLE_NUMBER, 2, 0.3},
                                {SAMPLE_CATEGORY, 3, 0.3},
                                {SAMPLE_SPARSE, 3, 0.3}}};
        compare(&s, turn, turn % 3 ? "tree:prune=none" : "tree:prune=none,min_samples_leaf=2");
    }
}

/* Rows times columns is about twice the size at which threads share a node's columns. */
static void columns_shared_among_threads(void **state) {
    static const char *const specs[] = {"tree:prune=none,max_depth=3",
                                        "tree:prune=none,max_leaf_nodes=8,multiway=true"};
    for (size_t turn = 0; turn < HY_COUNT(specs); turn++) {
        sample s = {.rows = 2400,
                    .classes = turn ? 0 : 3,
                    .columns = {{SAMPLE_NUMBER, 280},
                                {SAMPLE_CATEGORY, 4},
                                {SAMPLE_SPARSE, 5, 0.3},
                                {SAMPLE_NUMBER, 3, 0.1},
                                {SAMPLE_NUMBER, 270}}};
        for (size_t j = 5; j < 130; j++)
            s.columns[j].distinct = 2;
        compare(&s, turn, specs[turn]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(binned_columns),
        learning_test(sorted_columns),
        learning_test(more_classes_than_a_histogram_holds),
        learning_test(a_column_that_outgrows_its_bins_late),
        learning_test(sparse_columns),
        learning_test(categories),
        learning_test(many_levels),
        learning_test(tiny_tables),
        learning_test(columns_shared_among_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
