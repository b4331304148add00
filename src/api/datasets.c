/* The built-in examples. All but the fruit table are synthetic. */
#include <string.h>

#include "core/names.h"
#include "core/params.h"
#include "core/random.h"
#include "report/report.h"
#include "table/table.h"

enum { MAX_COLUMNS = 6 };

typedef struct {
    const char *name;
    const char *levels; /* separated by |; NULL for a number */
    bool is_date;
} column_plan;

typedef struct {
    const char *name, *about;
    size_t rows;
    bool synthetic;
    column_plan columns[MAX_COLUMNS];
    /* Fills one row: a number, or the position of a level. */
    void (*fill)(size_t row, hy_random *random, double *cells);
    /* Optional: writes a text for the first column, to suit the other cells. */
    void (*compose)(hy_random *random, const double *cells, hy_text *text);
} dataset;

/* From S. Agarwal, "Machine Learning: A very quick introduction", 2013. */
static void fill_fruit(size_t row, hy_random *random, double *cells) {
    static const double fruit[][3] = {
        {147, 0.90, 0}, {159, 0.70, 0}, {170, 0.77, 0}, {163, 0.17, 1}, {151, 0.13, 1},
        {104, 0.10, 2}, {119, 0.15, 2}, {113, 0.34, 2}, {122, 0.23, 2}, {125, 0.30, 2}};
    memcpy(cells, fruit[row], sizeof fruit[row]);
}

static void fill_binary_fruit(size_t row, hy_random *random, double *cells) {
    fill_fruit(row, random, cells);
    cells[2] = cells[2] == 2;
}

static double around(hy_random *random, double mean, double deviation, double steps_in_one) {
    return rint((mean + deviation * hy_random_normal(random)) * steps_in_one) / steps_in_one;
}

static void fill_orchard(size_t row, hy_random *random, double *cells) {
    static const struct {
        double weight, colour, length, waxy;
    } kinds[] = {
        {160, 0.78, 7.5, 0.8}, {155, 0.20, 7.4, 0.8}, {118, 0.25, 17, 0.05}, {175, 0.28, 10, 0.15}};
    size_t kind = hy_random_below(random, HY_COUNT(kinds));
    cells[0] = around(random, kinds[kind].weight, 16, 1);
    cells[1] = fmin(fmax(around(random, kinds[kind].colour, 0.12, 100), 0), 1);
    cells[2] = hy_random_uniform(random) < 0.04
                   ? NAN
                   : around(random, kinds[kind].length, kinds[kind].length / 9, 10);
    cells[3] = hy_random_uniform(random) < kinds[kind].waxy;
    cells[4] = (double)hy_random_below(random, 3);
    cells[5] = (double)kind;
}

static void fill_swiss_roll(size_t row, hy_random *random, double *cells) {
    double angle = 1.5 * M_PI * (1 + 2 * hy_random_uniform(random));
    cells[0] = angle * cos(angle);
    cells[1] = 21 * hy_random_uniform(random);
    cells[2] = angle * sin(angle);
}

static void fill_blobs(size_t row, hy_random *random, double *cells) {
    static const double centres[][2] = {{0, 0}, {8, 1}, {3, 8}};
    size_t blob = hy_random_below(random, HY_COUNT(centres));
    cells[0] = around(random, centres[blob][0], 1, 1e4);
    cells[1] = around(random, centres[blob][1], 1, 1e4);
    cells[2] = (double)blob;
}

/* A machine is idle, cutting or has a worn bearing, and is not labelled. */
static void fill_sensors(size_t row, hy_random *random, double *cells) {
    static const double usual[][5] = {{300, 2, 35, 0.4, 52},
                                      {1450, 14, 62, 1.6, 74},
                                      {1380, 16, 81, 5.5, 88}},
                        deviations[] = {90, 1.2, 4, 0.3, 3};
    double lot = hy_random_uniform(random), load = hy_random_normal(random);
    size_t state = lot < 0.3 ? 0 : lot < 0.9 ? 1 : 2;
    for (size_t j = 0; j < HY_COUNT(deviations); j++)
        cells[j] = fabs(
            around(random, usual[state][j] + 0.6 * load * deviations[j], 0.8 * deviations[j], 100));
}

/* Few customers leave: mostly new ones on a monthly contract who have had to call. */
static void fill_customers(size_t row, hy_random *random, double *cells) {
    static const double by_contract[] = {0.9, -0.3, -1.2};
    size_t contract = hy_random_below(random, HY_COUNT(by_contract));
    double months = (double)(1 + hy_random_below(random, 72)), fee = around(random, 55, 12, 10),
           calls = floor(-1.3 * log(1 - hy_random_uniform(random))),
           odds = exp(-4.4 + by_contract[contract] + 2.4 * exp(-months / 9) + 0.5 * fmin(calls, 5) +
                      0.07 * fmax(fee - 60, 0));
    cells[0] = (double)row + 1;
    cells[1] = months;
    cells[2] = (double)contract;
    cells[3] = hy_random_uniform(random) < 0.03 ? NAN : fee;
    cells[4] = calls;
    cells[5] = hy_random_uniform(random) < odds / (1 + odds);
}

/* Daily sales from a Monday, which follow the week, the weather and promotions. */
static void fill_demand(size_t row, hy_random *random, double *cells) {
    enum { FIRST_DAY = 18995 }; /* 2022-01-03 */
    static const double by_weekday[] = {-12, -15, -10, -4, 12, 38, 22};
    cells[0] = FIRST_DAY + (double)row;
    cells[1] = around(random, 12 - 9 * cos(2 * M_PI * ((double)row - 15) / 365.25), 3, 10);
    cells[2] = hy_random_uniform(random) < 0.15;
    cells[3] = around(random,
                      120 + by_weekday[row % 7] + 4 * fmax(cells[1] - 10, 0) + 30 * cells[2], 9, 1);
}

static void fill_review(size_t row, hy_random *random, double *cells) {
    cells[1] = (double)hy_random_below(random, 2);
}

/* Most remarks agree with the verdict, and some do so by denying its opposite. */
static void compose_review(hy_random *random, const double *cells, hy_text *text) {
    static const char *const things[] = {"food",   "service", "room",   "view",
                                         "coffee", "music",   "garden", "breakfast"},
                             *const degrees[] = {"", "", "very ", "quite ", "really "},
                             *const opinions[][6] = {
                                 {"bad", "dull", "awful", "poor", "dreadful", "disappointing"},
                                 {"good", "lovely", "great", "pleasant", "excellent", "wonderful"}};
    for (size_t i = 0, count = 2 + hy_random_below(random, 3); i < count; i++) {
        bool praises = (hy_random_uniform(random) < 0.88) == (cells[1] == 1),
             denies = hy_random_uniform(random) < 0.4;
        const char *thing = things[hy_random_below(random, HY_COUNT(things))],
                   *degree = degrees[hy_random_below(random, HY_COUNT(degrees))];
        hy_append_format(text, "%sThe %s was %s%s%s.", i ? " " : "", thing, denies ? "not " : "",
                         degree,
                         opinions[praises != denies][hy_random_below(random, HY_COUNT(*opinions))]);
    }
}

static const dataset datasets[] = {
    {"fruit",
     "Ten apples and bananas by weight and colour, from S. Agarwal, 2013",
     10,
     false,
     {{"weight"}, {"colour"}, {"kind", "red apple|green apple|banana"}},
     fill_fruit},
    {"fruit-binary",
     "The same as apple or banana",
     10,
     false,
     {{"weight"}, {"colour"}, {"kind", "apple|banana"}},
     fill_binary_fruit},
    {"orchard",
     "Synthetic: four kinds of fruit, with mixed columns, missing values and a useless column",
     600,
     true,
     {{"weight"},
      {"colour"},
      {"length"},
      {"skin", "matt|waxy"},
      {"farm", "north|river|hill"},
      {"kind", "red apple|green apple|banana|pear"}},
     fill_orchard},
    {"customers",
     "Synthetic: subscribers, of whom a few leave",
     5000,
     true,
     {{"customer_id"},
      {"months"},
      {"contract", "monthly|yearly|two years"},
      {"fee"},
      {"calls"},
      {"left", "no|yes"}},
     fill_customers},
    {"demand",
     "Synthetic: a shop's daily sales, with the weather and promotions",
     1096,
     true,
     {{"day", .is_date = true}, {"temperature"}, {"promotion", "no|yes"}, {"units"}},
     fill_demand},
    {"swiss-roll",
     "Synthetic: a sheet rolled up in three dimensions",
     1000,
     true,
     {{"x"}, {"y"}, {"z"}},
     fill_swiss_roll},
    {"blobs",
     "Synthetic: three round clusters in the plane",
     300,
     true,
     {{"x"}, {"y"}, {"blob", "a|b|c"}},
     fill_blobs},
    {"sensors",
     "Synthetic: five readings from a machine in three unlabelled states",
     1000,
     true,
     {{"speed"}, {"current"}, {"temperature"}, {"vibration"}, {"noise"}},
     fill_sensors},
    {"reviews",
     "Synthetic: short reviews of a hotel, made from a few phrases",
     2000,
     true,
     {{"review", ""}, {"verdict", "negative|positive"}},
     fill_review,
     compose_review},
};

typedef struct {
    int64_t rows, seed;
} dataset_options;

static const hy_param dataset_params[] = {
    {HY_PARAM(dataset_options, rows, HY_INTEGER), .min = 1, .max = HY_MAX_ROWS},
    {HY_PARAM(dataset_options, seed, HY_INTEGER)},
    {0},
};

static bool add_text(hy_run *run, const dataset *plan, hy_random *random, hy_arena *arena,
                     hy_dictionary *texts, double *cells) {
    hy_text text = hy_text_new(run, arena);
    plan->compose(random, cells, &text);
    cells[0] = hy_dictionary_add(run, arena, texts, hy_text_string(&text), text.bytes.count);
    hy_release(arena, text.bytes.items);
    return hy_ok(run);
}

static bool generate(hy_run *run, const dataset *plan, uint64_t seed, hy_table *table) {
    HY_SCRATCH(scratch);
    hy_arena *arena = &table->arena;
    hy_dictionary texts = {0};
    for (size_t j = 0; j < MAX_COLUMNS && plan->columns[j].name; j++) {
        hy_column column = hy_number_column(plan->columns[j].name, NULL);
        if (plan->columns[j].levels) {
            column = hy_category_column(column.name, HY_NEW(run, arena, int32_t, table->rows),
                                        column.levels);
            hy_split_text(run, arena, plan->columns[j].levels, "|", 0, &column.levels);
        } else {
            column.type = plan->columns[j].is_date ? HY_DATE : HY_NUMBER;
            column.numbers = HY_NEW(run, arena, double, table->rows);
        }
        HY_TRY(hy_ok(run) && HY_PUSH(run, arena, table->columns, column));
    }
    hy_random random = hy_random_new(seed, 0);
    for (size_t row = 0; row < table->rows; row++) {
        double cells[MAX_COLUMNS] = {0};
        HY_TRY(row % 65536 || hy_keep_going(run));
        plan->fill(row, &random, cells);
        HY_TRY(!plan->compose || add_text(run, plan, &random, &scratch, &texts, cells));
        for (size_t j = 0; j < table->columns.count; j++) {
            if (table->columns.items[j].codes)
                ((int32_t *)table->columns.items[j].codes)[row] = (int32_t)cells[j];
            else
                ((double *)table->columns.items[j].numbers)[row] = cells[j];
        }
    }
    return !plan->compose ||
           hy_dictionary_strings(run, arena, &texts, &table->columns.items->levels);
}

static bool make_dataset(hy_run *run, const char *name, hy_options options, hy_table *table) {
    HY_SCRATCH(scratch);
    dataset_options chosen = {0};
    const char *names[HY_COUNT(datasets)];
    size_t index;
    for (size_t i = 0; i < HY_COUNT(datasets); i++)
        names[i] = datasets[i].name;
    HY_TRY(table &&
           hy_look_up(run, "data set", (hy_strings){names, HY_COUNT(names)}, name, &index) &&
           hy_parse_options(run, &scratch, dataset_params, options, &chosen));
    const dataset *plan = &datasets[index];
    table->rows = chosen.rows ? (size_t)chosen.rows : plan->rows;
    HY_REQUIRE(plan->synthetic || table->rows <= plan->rows, run, HY_BAD_USAGE,
               "%s has only %zu rows; orchard comes in any size", name, plan->rows);
    return generate(run, plan, (uint64_t)chosen.seed, table);
}

hy_status hy_dataset(const hy_context *context, const char *name, hy_options options,
                     hy_table **table, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    *table = hy_handle_new(&run, sizeof **table);
    make_dataset(&run, name, options, *table);
    hy_drop_table_if_failed(&run, table);
    return hy_run_end(&run);
}

hy_status hy_dataset_list(hy_report **report, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    if ((*report = hy_report_new(&run))) {
        json_t *rows = hy_put_array(&run, (*report)->data, "datasets");
        for (size_t i = 0; i < HY_COUNT(datasets); i++) {
            json_t *row = hy_put_object(&run, rows, NULL);
            hy_put_string(&run, row, "name", datasets[i].name);
            hy_put_count(&run, row, "rows", datasets[i].rows);
            hy_put_string(&run, row, "about", datasets[i].about);
        }
        hy_view_table(&run, *report, NULL, rows, "name|rows|about");
    }
    return hy_run_end_with_report(&run, report);
}
