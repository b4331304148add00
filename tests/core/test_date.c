#include <time.h>

#include "core/date.h"
#include "core/random.h"
#include "support/harness.h"

static void agrees_with_the_c_library(void **state) {
    static const char *const formats[] = {"%FT%TZ", "%Y/%m/%d %T", "%d %b %Y %T",
                                          "%A, %B %d, %Y %I:%M:%S %p", "%a, %d-%b-%Y %T +0000"};
    hy_random random = hy_random_new(1, 0);
    for (size_t i = 0; i < 20000; i++) {
        time_t seconds = (time_t)hy_random_below(&random, 1U << 20) * 200003 - 30000000000;
        struct tm parts;
        char text[80];
        double days;
        gmtime_r(&seconds, &parts);
        strftime(text, sizeof text, formats[i % HY_COUNT(formats)], &parts);
        assert_true(hy_parse_plain_date(text, &days));
        assert_near(days, (double)seconds / HY_SECONDS_IN_A_DAY, 1e-10);
        strftime(text, sizeof text, seconds % 86400 ? "%F %T" : "%F", &parts);
        assert_string_equal(hy_date_text(days).text, text);
    }
}

static void reads_each_form(void **state) {
    const char *const cases[][2] = {
        {"2024-01-05T01:30:00.25+02:00", "2024-01-04 23:30:00.250"},
        {"2024-01-05 12:00:00.000001 UTC", "2024-01-05 12:00:00.000001"},
        {"Sept. 5th, 2024", "2024-09-05"},
        {"05JAN69", "1969-01-05"},
        {"5-Jan-68 12:05 am", "2068-01-05 00:05:00"},
        {"2024-02", "2024-02-01"},
        {"March 2024", "2024-03-01"},
        {"2024年1月5日", "2024-01-05"},
        {"2000-02-29", "2000-02-29"}};
    const char *others[] = {"1900-02-29",  "2024-13-01", "2024-01/05", "2024-01-05 25:00",
                            "2024-01-05x", "May",        "May 5",      "1-2",
                            "1 2 2024",    "2019-20",    "01/02/2024"};
    double days;
    for (size_t i = 0; i < HY_COUNT(cases); i++) {
        assert_true(hy_parse_plain_date(cases[i][0], &days));
        assert_string_equal(hy_date_text(days).text, cases[i][1]);
    }
    for (size_t i = 0; i < HY_COUNT(others); i++)
        assert_false(hy_parse_plain_date(others[i], &days));
}

static void counts_days_as_spreadsheets_do(void **state) {
    assert_string_equal(hy_date_text(hy_date_of_serial(59, false)).text, "1900-02-28");
    assert_string_equal(hy_date_text(hy_date_of_serial(61, false)).text, "1900-03-01");
    assert_string_equal(hy_date_text(hy_date_of_serial(45296.333333333336, false)).text,
                        "2024-01-05 08:00:00");
    assert_string_equal(hy_date_text(hy_date_of_serial(0, true)).text, "1904-01-01");
}

static void a_threshold_is_as_round_as_it_can_be(void **state) {
    assert_near(hy_round_date_between(10, 11), 10, 0);
    assert_near(hy_round_date_between(10, 20), 15, 0);
    assert_string_equal(hy_date_text(hy_round_date_between(0.26, 0.3)).text, "1970-01-01 07:00:00");
}

int main(void) {
    const struct CMUnitTest tests[] = {HARNESS_TEST(agrees_with_the_c_library),
                                       HARNESS_TEST(reads_each_form),
                                       HARNESS_TEST(counts_days_as_spreadsheets_do),
                                       HARNESS_TEST(a_threshold_is_as_round_as_it_can_be)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
