#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/number.h"
#include "core/random.h"
#include "core/run.h"
#include "support/check.h"

static double parsed(const char *text) {
    double value;
    return hy_parse_number(text, strlen(text), &value) ? value : NAN;
}

static void writes_the_shortest_text(void **state) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "0"},
                 {0.1, "0.1"},
                 {-2.5, "-2.5"},
                 {1200, "1200"},
                 {1e15, "1000000000000000"},
                 {1e16, "1e16"},
                 {1e-5, "0.00001"},
                 {1.5e-6, "1.5e-6"},
                 {1 + DBL_EPSILON, "1.0000000000000002"},
                 {-DBL_MAX, "-1.7976931348623157e308"},
                 {DBL_TRUE_MIN, "5e-324"},
                 {-INFINITY, "-inf"},
                 {NAN, "nan"}};
    for (size_t i = 0; i < HY_COUNT(cases); i++)
        assert_string_equal(hy_exact(cases[i].value).text, cases[i].text);
}

static void rounds_with_carries(void **state) {
    assert_string_equal(hy_rounded(3.14159, 3).text, "3.14");
    assert_string_equal(hy_rounded(-0.99996, 4).text, "-1");
    assert_string_equal(hy_rounded(99999, 2).text, "100000");
    assert_string_equal(hy_rounded(0.1449, 2).text, "0.14");
    assert_string_equal(hy_rounded(9.6e-20, 1).text, "1e-19");
}

static void any_double_reads_back(void **state) {
    hy_random random = hy_random_new(1, 0);
    for (int i = 0; i < 50000; i++) {
        uint64_t bits = hy_random_bits(&random);
        double value;
        memcpy(&value, &bits, sizeof value);
        if (i % 2)
            value = hy_random_normal(&random) * pow(10, i % 30 - 10);
        assert_near(parsed(hy_exact(value).text), value, 0);
        assert_near(strtod(hy_exact(value).text, NULL), value, 0);
    }
}

static void parses_as_strtod_does(void **state) {
    hy_random random = hy_random_new(2, 0);
    for (int i = 0; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%+.*fe%d", i % 25, hy_random_normal(&random), i % 680 - 340);
        assert_near(parsed(text), strtod(text, NULL), 0);
    }
    const char *numbers[] = {".28", "5.", "+.5", "1E+3", "-inf", "Infinity", "1e999", "1e-999"};
    for (size_t i = 0; i < HY_COUNT(numbers); i++)
        assert_near(parsed(numbers[i]), strtod(numbers[i], NULL), 0);
}

static void refuses_all_but_one_whole_number(void **state) {
    const char *words[] = {"",   "+",  "-",   ".",    "+-1",   "++1", "1e",   "e5",
                           " 1", "1 ", "1,5", "0x10", "1.2.3", "nan", "info", "1_0"};
    double value;
    for (size_t i = 0; i < HY_COUNT(words); i++)
        assert_false(hy_parse_number(words[i], strlen(words[i]), &value));
}

static void plain_numbers_stop_at_anything_special(void **state) {
    const char *special[] = {"", "007", "+1", "inf", "nan", "1e999", " 1", "1x"};
    for (size_t i = 0; i < HY_COUNT(special); i++) {
        char text[32];
        uint32_t end = (uint32_t)snprintf(text, sizeof text, "0,-.5,%s,", special[i]) - 1;
        hy_span spans[] = {{0, 1}, {2, 5}, {6, end}};
        double values[3];
        assert_int_equal(hy_parse_plain_numbers(text, spans, 1, 3, false, values), 2);
        assert_true(values[0] == 0 && values[1] == -0.5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_the_shortest_text),
        cmocka_unit_test(rounds_with_carries),
        cmocka_unit_test(any_double_reads_back),
        cmocka_unit_test(parses_as_strtod_does),
        cmocka_unit_test(refuses_all_but_one_whole_number),
        cmocka_unit_test(plain_numbers_stop_at_anything_special),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
