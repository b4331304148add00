/* However its rows are divided, a stream gives the model that memory gives. */
#include "support/streaming.h"

enum { ROWS = 240 };

static void assert_same_outputs(const method_case *c, hy_options options, const sample *s,
                                double tolerance) {
    /* The first parts are too small to have every level or class, and two are empty. */
    static const size_t cuts[] = {0, 0, 1, 3, 40, 40, 170, ROWS};
    const hy_table *whole = rows_of(s, 0, ROWS), *parts[HY_COUNT(cuts) - 1];
    for (size_t i = 0; i < HY_COUNT(parts); i++)
        parts[i] = rows_of(s, cuts[i], cuts[i + 1]);
    const hy_table *expected = outputs_of(c, fitted(whole, options), whole);
    for (size_t way = 0; way < 3; way++) {
        hy_model *model;
        assert_ok(fit_in_parts(NULL, options, way ? parts : &whole, way ? HY_COUNT(parts) : 1,
                               way == 2, &model));
        const hy_table *found = outputs_of(c, reloaded(held_model(model)), whole);
        assert_contains(rendered(shown(model), "text"), "Model: ");
        assert_int_equal(found->columns.count, expected->columns.count);
        for (size_t j = c->classes ? 1 : 0; j < found->columns.count; j++)
            for (size_t row = 0; row < ROWS; row++) {
                const char *name = hy_table_name(expected, j);
                double wanted = number_in(expected, name, row);
                assert_near(number_in(found, name, row), wanted, tolerance * (1 + fabs(wanted)));
            }
    }
}

static bool iterates(const method_case *c) {
    return c->is_step ? c->classes == 3 : strcmp(c->name, "logistic") == 0;
}

/* The steps that a method needs are added, so every method gets every kind of column. */
static sample mixed_sample(const method_case *c, uint64_t seed) {
    method_row row = *c->row;
    row.flags |= c->is_step ? 0 : TAKES_ANYTHING;
    return sample_for(&(method_case){&row, .classes = c->classes}, ROWS, seed);
}

static void check_parts(const method_case *c) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        sample s = seed < 2 ? sample_for(c, ROWS, seed) : mixed_sample(c, seed);
        s.weighted = seed % 2;
        s.weights[5] = 0;
        hy_options options = streaming_options(c, &s);
        if (options)
            assert_same_outputs(c, options, &s, iterates(c) ? 1e-5 : 1e-9);
        else
            assert_fails(
                hy_accumulator_new(usual_options(c, &s, NULL), &(hy_accumulator *){0}, &error),
                HY_BAD_USAGE, "all its rows at once");
        sample_free(&s);
    }
}

static void check_offset(const method_case *c) {
    sample s = sample_for(c, ROWS, 0);
    hy_options options = streaming_options(c, &s);
    for (size_t row = 0; row < ROWS; row++)
        s.columns[0].values[row] += 1e9;
    /* A mean of that size is itself known only to 1e-7. */
    if (options)
        assert_same_outputs(c, options, &s, iterates(c) ? 1e-5 : 1e-6);
    sample_free(&s);
}

static void check_few_rows(const method_case *c) {
    for (size_t rows = 0; rows < 4; rows++) {
        sample s = sample_for(c, rows, 0);
        hy_options options = streaming_options(c, &s);
        const hy_table *table = rows_of(&s, 0, rows);
        hy_model *in_memory, *streamed;
        sample_free(&s);
        if (!options)
            return;
        hy_status status = hy_fit(NULL, table, options, &in_memory, NULL, NULL, &error);
        assert_fails(fit_in_parts(NULL, options, &table, 1, true, &streamed), status, "");
        held_model(in_memory);
        if (held_model(streamed))
            assert_int_equal(hy_table_rows(outputs_of(c, reloaded(streamed), table)), rows);
    }
}

static void parts_give_the_model_of_the_whole(void **state) {
    for_each_method(0, check_parts);
}

static void an_offset_loses_nothing(void **state) {
    for_each_method(COLUMN_OFFSET, check_offset);
}

static void few_rows_are_answered_as_in_memory(void **state) {
    for_each_method(0, check_few_rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(parts_give_the_model_of_the_whole),
        learning_test(an_offset_loses_nothing),
        learning_test(few_rows_are_answered_as_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
