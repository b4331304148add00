/* Every method meets an odd table with an answer or a clear error. */
#include "support/method_table.h"

static bool answered(hy_status status) {
    if (status != HY_OK) {
        assert_true(status == HY_BAD_DATA || status == HY_BAD_USAGE);
        assert_true(strlen(error.message) > 10);
    }
    return status == HY_OK;
}

static void assert_usable(const method_case *c, const hy_model *model, const hy_table *table) {
    const hy_table *outputs = outputs_of(c, model, table);
    for (size_t j = c->classes ? 1 : 0; j < hy_table_columns(outputs); j++)
        for (size_t row = 0; row < hy_table_rows(table); row++)
            assert_true(isfinite(number_in(outputs, hy_table_name(outputs, j), row)));
    assert_contains(rendered(shown(model), "text"), "Model: ");
    assert_contains(rendered(explained(model, table), "text"), "Row 1");
    for (size_t to = 0; to < 2; to++) {
        char *text;
        answered(hy_export(NULL, model, to ? HY_OPTIONS("to=c") : HY_OPTIONS("to=sql", "table=t"),
                           &text, &error));
        hy_text_free(text);
    }
    if (!c->is_clustering)
        assert_near(hy_report_number(scored(model, table, NULL), "rows"),
                    (double)hy_table_rows(table), 0);
}

/* Frees the sample. */
static void try_sample(const method_case *c, sample s) {
    const hy_table *table = held_table(sample_table(&s));
    hy_options ways[] = {bare_options(c, c->row->spec, &s), usual_options(c, &s, NULL)};
    sample_free(&s);
    for (size_t i = 0; i < HY_COUNT(ways); i++) {
        hy_model *model;
        hy_report *report;
        if (answered(hy_fit(NULL, table, ways[i], &model, NULL, NULL, &error)))
            assert_usable(c, reloaded(held_model(model)), table);
        if (!c->is_clustering &&
            answered(hy_cv(noting_context(), table, ways[i], &report, NULL, &error)))
            assert_contains(rendered(drawn(report), "text"), "baseline");
    }
}

static sample with_cells(sample s, size_t columns, double even, double odd) {
    for (size_t j = 0; j < columns; j++)
        for (size_t row = 0; row < s.rows; row++)
            s.columns[j].values[row] = row % 2 ? odd : even;
    return s;
}

static void check_few_rows(const method_case *c) {
    for (size_t rows = 0; rows < 4; rows++)
        try_sample(c, sample_for(c, rows, 0));
    sample wide = {.rows = 5, .classes = c->classes};
    for (size_t j = 0; j < 40; j++)
        wide.columns[j].distinct = 100;
    sample_draw(&wide, 0);
    try_sample(c, wide);

    sample s = sample_for(c, 20, 0), none = sample_for(c, 0, 0);
    const hy_model *model = fitted(held_table(sample_table(&s)), usual_options(c, &s, NULL));
    assert_int_equal(hy_table_rows(outputs_of(c, model, held_table(sample_table(&none)))), 0);
    sample_free(&s);
    sample_free(&none);
}

static void check_little_variety(const method_case *c) {
    sample s = sample_for(c, 12, 0);
    try_sample(c, sample_take(&s, (const uint32_t[]){0, 1, 0, 1, 0, 1, 0, 0}, 8));
    memset(s.target, 0, s.rows * sizeof *s.target);
    try_sample(c, s);
    try_sample(c, with_cells(sample_for(c, 12, 0), 1, 0.1, 0.1));
    try_sample(c, with_cells(sample_for(c, 12, 0), s.n_columns, 0, 0));
    try_sample(c, with_cells(sample_for(c, 12, 0), 3, NAN, NAN));
    for (size_t second = 0; second < 2; second++) {
        sample narrow = {
            .rows = 12, .classes = c->classes, .columns = {{.distinct = 9}, {.distinct = second}}};
        sample_draw(&narrow, 0);
        try_sample(c, narrow);
    }
}

static void check_extremes(const method_case *c) {
    try_sample(c, with_cells(sample_for(c, 12, 0), 2, -1.7e308, 1.7e308));
    try_sample(c, with_cells(sample_for(c, 12, 0), 2, 0, 5e-324));
    sample s = sample_for(c, 24, 0);
    s.weighted = true;
    for (size_t row = 0; row < s.rows; row++) {
        s.weights[row] = row % 3 ? 1e-30 : 1e30;
        s.target[row] *= c->classes ? 1 : 1e99;
    }
    try_sample(c, s);
}

static void check_infinity(const method_case *c) {
    for (size_t rows = 12; rows < 1000; rows *= 50) {
        sample s = sample_for(c, rows, 0);
        s.columns[0].values[7] = -INFINITY;
        hy_model *model;
        const hy_table *table = held_table(sample_table(&s));
        hy_options options = usual_options(c, &s, NULL);
        sample_free(&s);
        assert_fails(hy_fit(NULL, table, options, &model, NULL, NULL, &error), HY_BAD_DATA,
                     "row 8");
    }
}

static void few_rows(void **state) {
    for_each_method(0, check_few_rows);
}

static void duplicates_one_class_constants_and_one_column(void **state) {
    for_each_method(0, check_little_variety);
}

static void extreme_numbers(void **state) {
    for_each_method(0, check_extremes);
}

static void infinity_is_refused_by_its_place(void **state) {
    for_each_method(0, check_infinity);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(few_rows),
        learning_test(duplicates_one_class_constants_and_one_column),
        learning_test(extreme_numbers),
        learning_test(infinity_is_refused_by_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
