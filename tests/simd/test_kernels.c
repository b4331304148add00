#include <stdlib.h>

#include "core/number.h"
#include "core/random.h"
#include "core/run.h"
#include "simd/kernels.h"
#include "support/check.h"

enum { LONGEST = 300 };

static const char *const table_names[] = {"portable", "avx2", "avx512"};
enum { TABLES = HY_COUNT(table_names) };

/* A table that the processor cannot run gives way to the best that it can. */
static const hy_kernels *table_number(size_t index) {
    setenv("HYALO_SIMD", table_names[index], true);
    const hy_kernels *table = hy_best_kernels();
    unsetenv("HYALO_SIMD");
    return table;
}

/* The padding is filled too: a kernel may read it, but must not count it. */
static void fill_text(hy_random *random, char *text, size_t trial) {
    static const char alphabet[] = ",;\t\r\n\r\na\x80\xac\x8a\xff\"";
    size_t choices = sizeof alphabet - 1 - (trial % 2), sparseness = 1 + trial % 7 * 4;
    for (size_t i = 0; i < LONGEST + HY_SIMD_PADDING; i++)
        text[i] = (char)(hy_random_below(random, sparseness)
                             ? 'x'
                             : alphabet[hy_random_below(random, choices)]);
}

static void text_kernels_match_a_byte_loop(void **state) {
    hy_random random = hy_random_new(6, 0);
    for (size_t trial = 0; trial < 3000; trial++) {
        char text[LONGEST + HY_SIMD_PADDING], separator = ",;\t"[trial % 3];
        uint32_t expected[LONGEST], found[LONGEST + HY_SIMD_PADDING];
        size_t length = hy_random_below(&random, LONGEST + 1), marks = 0, lines = 0;
        fill_text(&random, text, trial);
        bool odd = false;
        for (uint32_t i = 0; i < length; i++) {
            odd |= text[i] == '"' || (i && text[i - 1] == '\r' && text[i] != '\n');
            if (text[i] == separator || strchr("\"\r\n", text[i]))
                expected[marks++] = i;
            lines += text[i] == '\r' || (text[i] == '\n' && (!i || text[i - 1] != '\r'));
        }
        for (size_t t = 0; t < TABLES; t++) {
            bool needs_scan;
            assert_int_equal(table_number(t)->find_marks(text, length, separator, found), marks);
            assert_memory_equal(found, expected, marks * sizeof *found);
            assert_int_equal(table_number(t)->count_lines(text, length, &needs_scan), lines);
            assert_int_equal(needs_scan, odd);
        }
    }
}

static void short_decimals_match_the_general_parser(void **state) {
    static const char alphabet[] = "00123456789987654321..-e ,\xff:/";
    hy_random random = hy_random_new(4, 0);
    size_t parsed = 0;
    for (size_t trial = 0; trial < 300000; trial++) {
        char text[128] = "        1 -2.5 0.125";
        for (size_t i = 21; i < sizeof text; i++)
            text[i] = alphabet[hy_random_below(&random, trial % 2 ? 23 : sizeof alphabet - 1)];
        uint32_t end = 24 + (uint32_t)hy_random_below(&random, 20);
        hy_span spans[] = {{8, 9}, {10, 14}, {15, 20}, {24, end}};
        text[end] = ";\n\".7"[trial % 5];
        double quick[4], general[4];
        size_t count = table_number(trial % TABLES)
                           ->parse_short_decimals(text, (const uint32_t *)spans, 1, 4, '.', quick);
        assert_in_range(count, 3, hy_parse_plain_numbers(text, spans, 1, 4, false, general));
        assert_memory_equal(quick, general, count * sizeof *quick);
        parsed += count == 4;
    }
    assert_true(parsed > 30000);
}

enum { BINS = 40, WIDEST = 32 };

/* Adds in the kernels' order: four running sums, then two pairs. */
static hy_cut_sums naive_cut(const double *left, const double *total, size_t width) {
    double sums[3][4] = {{0}}, whole[3];
    for (size_t k = 0; k < width; k++) {
        sums[0][k % 4] += left[k];
        sums[1][k % 4] += left[k] * left[k];
        sums[2][k % 4] += (total[k] - left[k]) * (total[k] - left[k]);
    }
    for (size_t i = 0; i < 3; i++)
        whole[i] = (sums[i][0] + sums[i][1]) + (sums[i][2] + sums[i][3]);
    return (hy_cut_sums){whole[0], whole[1], whole[2]};
}

static void class_sweeps_match_a_plain_loop_to_the_bit(void **state) {
    hy_random random = hy_random_new(7, 0);
    for (size_t trial = 0; trial < 64; trial++) {
        size_t width = 4 * (1 + trial / 2 % (WIDEST / 4));
        double histogram[BINS * WIDEST], total[WIDEST] = {0};
        double left[WIDEST] = {0}, naive_left[WIDEST] = {0};
        uint8_t bins[BINS / 2];
        hy_cut_sums cuts[BINS / 2];
        for (size_t i = 0; i < HY_COUNT(histogram); i++)
            histogram[i] = exp(4 * hy_random_normal(&random));
        for (size_t i = 0; i < BINS * width; i++)
            total[i % width] += histogram[i];
        for (size_t i = 0; i < BINS / 2; i++)
            bins[i] = (uint8_t)(2 * i + hy_random_below(&random, 2));
        table_number(trial % 2)->sweep_classes(histogram, bins, BINS / 2, width, total, left, cuts);
        for (size_t i = 0; i < BINS / 2; i++) {
            for (size_t k = 0; k < width; k++)
                naive_left[k] += histogram[bins[i] * width + k];
            hy_cut_sums expected = naive_cut(naive_left, total, width);
            assert_memory_equal(&cuts[i], &expected, offsetof(hy_cut_sums, unused));
        }
        assert_memory_equal(left, naive_left, sizeof left);
    }
}

static double naive_cell(const hy_product *p, size_t i, size_t j) {
    double cell = p->accumulate ? p->c[i * p->c_row + j] : 0, sum = 0;
    for (size_t k = 0; k < p->depth; k++) {
        sum = fma(p->a[i * p->a_row + k * p->a_step], p->b[k * p->b_step + j], sum);
        if ((k + 1) % HY_DEPTH_AT_ONCE == 0 || k + 1 == p->depth) {
            cell += sum;
            sum = 0;
        }
    }
    return cell;
}

/* Every shape of tile, with cells beside and below the product that must stay as they are. */
static void products_match_a_plain_loop_to_the_bit(void **state) {
    enum { ROWS = 19, COLUMNS = 60, DEPTH = 2 * HY_DEPTH_AT_ONCE + 3, C_ROW = COLUMNS + 5 };
    static double a[ROWS * DEPTH], b[DEPTH * COLUMNS];
    double c[(ROWS + 1) * C_ROW], expected[HY_COUNT(c)];
    hy_random random = hy_random_new(8, 0);
    for (size_t i = 0; i < HY_COUNT(a); i++)
        a[i] = hy_random_normal(&random);
    for (size_t i = 0; i < HY_COUNT(b); i++)
        b[i] = hy_random_normal(&random);
    for (size_t trial = 0; trial < (size_t)TABLES * ROWS * COLUMNS / 4; trial++) {
        size_t shape = trial / TABLES, rows = 1 + shape % ROWS, columns = 4 * (1 + shape / ROWS);
        size_t depth = 1 + hy_random_below(&random, DEPTH);
        bool turned = hy_random_below(&random, 2), accumulate = hy_random_below(&random, 2);
        const hy_product p = {
            a,     turned ? 1 : depth, turned ? rows : 1, b, columns, c, C_ROW, rows, columns,
            depth, accumulate};
        for (size_t i = 0; i < HY_COUNT(c); i++)
            expected[i] = c[i] = (double)i;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                expected[i * C_ROW + j] = naive_cell(&p, i, j);
        table_number(trial % TABLES)->multiply(&p);
        assert_memory_equal(c, expected, sizeof c);
    }
}

static void array_kernels_match_plain_loops(void **state) {
    enum { MOST = 37, LINES = 7 };
    hy_random random = hy_random_new(9, 0);
    for (size_t trial = 0; trial < 600; trial++) {
        const hy_kernels *table = table_number(trial % TABLES);
        size_t count = hy_random_below(&random, MOST + 1), n_lines = 1 + trial % LINES;
        double values[LINES][MOST], out[MOST * LINES], holed[MOST], filled[MOST];
        const double *lines[LINES];
        float narrow[MOST];
        uint32_t missing[MOST] = {0};
        bool beyond = false;
        for (size_t i = 0; i < LINES; i++) {
            lines[i] = values[i];
            for (size_t j = 0; j < MOST; j++)
                values[i][j] = hy_random_normal(&random);
        }
        for (size_t j = 0; j < count; j++) {
            holed[j] = values[1][j] > 0.5 ? NAN : values[0][j];
            beyond |= holed[j] < -2 || holed[j] > 1.5;
        }
        assert_int_equal(table->any_beyond(holed, count, -2, 1.5), beyond);
        table->count_missing(missing, holed, count);
        table->fill_missing(filled, holed, values[2], count);
        table->narrow(narrow, values[0], count);
        table->widen(out, narrow, count);
        for (size_t j = 0; j < count; j++) {
            assert_int_equal(missing[j], values[1][j] > 0.5);
            assert_true(filled[j] == values[missing[j] ? 2 : 0][j]);
            assert_true(out[j] == (double)(float)values[0][j]);
        }
        table->turn_lines(lines, n_lines, count, out, LINES);
        for (size_t i = 0; i < n_lines; i++)
            for (size_t j = 0; j < count; j++)
                assert_true(out[j * LINES + i] == values[i][j]);
        table->squared_distances(values[6], values[0], 5, count, out);
        for (size_t i = 0; i < 5; i++) {
            double sum = 0;
            for (size_t j = 0; j < count; j++)
                sum +=
                    pow(values[6][j] - values[(i * count + j) / MOST][(i * count + j) % MOST], 2);
            assert_true(fabs(out[i] - sum) <= 1e-14 * sum);
        }
    }
}

static void the_environment_can_ask_for_a_lesser_table(void **state) {
    size_t best = 0;
    while (best + 1 < TABLES && strcmp(table_names[best], table_number(TABLES - 1)->name) != 0)
        best++;
    for (size_t t = 0; t < TABLES; t++)
        assert_string_equal(table_number(t)->name, table_names[HY_MIN(t, best)]);
    assert_string_equal(hy_best_kernels()->name, table_names[best]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_kernels_match_a_byte_loop),
        cmocka_unit_test(short_decimals_match_the_general_parser),
        cmocka_unit_test(class_sweeps_match_a_plain_loop_to_the_bit),
        cmocka_unit_test(products_match_a_plain_loop_to_the_bit),
        cmocka_unit_test(array_kernels_match_plain_loops),
        cmocka_unit_test(the_environment_can_ask_for_a_lesser_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
