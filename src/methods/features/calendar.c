/* The `calendar` step: a date's weekday, month, day of the month, day of the year and hour. */
#include "methods/features/calendar.h"

#include "estimator/step_columns.h"
#include "methods/methods.h"
#include "stats/binning.h"

#include <string.h>

enum { WEEKDAY, MONTH, HOUR, DAY, DAY_OF_YEAR, N_PARTS };

static const char *weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                 "Friday", "Saturday", "Sunday"},
                  *months[] = {"January",   "February", "March",    "April",
                               "May",       "June",     "July",     "August",
                               "September", "October",  "November", "December"},
                  *hours[] = {"0",  "1",  "2",  "3",  "4",  "5",  "6",  "7",
                              "8",  "9",  "10", "11", "12", "13", "14", "15",
                              "16", "17", "18", "19", "20", "21", "22", "23"};

static const struct {
    const char *name;
    hy_strings levels; /* none for a number */
    double cycle;      /* in days */
} parts[N_PARTS] = {{"weekday", {weekdays, 7}, 7},
                    {"month", {months, 12}, 364},
                    {"hour", {hours, 24}, 1},
                    {"day", {0}, 30},
                    {"day_of_year", {0}, 364}};

/* Days are counted as in a leap year, so that a holiday keeps its number. */
static const double month_ends[12] = {31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366};

/* The Gregorian calendar repeats every 400 years. From a March 1st, a leap day ends its year. */
#define DAYS_IN_AN_ERA 146097.0
#define DAYS_FROM_MARCH_OF_YEAR_0 719468.0

/* A time that is given to the second may fall a hair short of its hour. */
#define HAIR 1e-9

typedef struct {
    hy_strings columns;
} calendar_params;

static const hy_param params[] = {HY_COLUMNS_PARAM(calendar_params), {0}};

static double modulo(double value, double period) {
    return value - period * floor(value / period);
}

static double day_of_year(double day) {
    double of_era = modulo(day + DAYS_FROM_MARCH_OF_YEAR_0, DAYS_IN_AN_ERA),
           year = floor(
               (of_era - floor(of_era / 1460) + floor(of_era / 36524) - floor(of_era / 146096)) /
               365);
    return modulo(of_era - 365 * year - floor(year / 4) + floor(year / 100) + 60, 366) + 1;
}

/* A level's position, or a number. NaN stays NaN. */
static double part_of(size_t part, double days) {
    double day = floor(days + HAIR);
    if (!(fabs(days) < 1e9))
        return NAN;
    if (part == WEEKDAY)
        return modulo(day + 3, 7);
    if (part == HOUR)
        return fmin(floor(24 * (days + HAIR - day)), 23);
    double of_year = day_of_year(day);
    size_t month = hy_bin_of(month_ends, 11, of_year);
    return part == MONTH          ? (double)month
           : part == DAY && month ? of_year - month_ends[month - 1]
                                  : of_year;
}

/* A bit for each part that varies, and whose cycle the dates span twice. Less than that would only
 * restate the date, and new dates would have levels that were never seen. */
static uint32_t varying_parts(const hy_column *column, size_t rows) {
    double low = INFINITY, high = -INFINITY;
    uint32_t found = 0;
    for (size_t row = 0; row < rows; row++) {
        low = fmin(low, hy_number_at(column, row));
        high = fmax(high, hy_number_at(column, row));
    }
    for (size_t part = 0; part < N_PARTS; part++) {
        double first = part_of(part, low);
        for (size_t row = 0;
             high - low >= 1.9 * parts[part].cycle && !(found >> part & 1) && row < rows; row++)
            found |= (uint32_t)(fabs(part_of(part, hy_number_at(column, row)) - first) > 0) << part;
    }
    /* Monthly dates have no weekly rhythm, whatever days they fall on. */
    return high - low >= 1.9 * parts[DAY].cycle && !(found & (1U << DAY | 1U << HOUR))
               ? found & 1U << MONTH
               : found;
}

/* A chi-squared test, of the target's means or of the first few classes' shares. */
static bool goes_with_target(const hy_data *data, const hy_column *column, size_t part) {
    enum { MAX_ROWS = 20000, MAX_CLASSES = 8, SURPRISE = 7 };
    size_t rows = data->x->rows, step = rows / MAX_ROWS + 1, classes = data->target.labels.count,
           width = classes > 2 ? HY_MIN(classes, MAX_CLASSES) : 1;
    double counts[24] = {0}, sums[MAX_CLASSES][24] = {0}, squares[MAX_CLASSES] = {0}, count = 0,
           statistic = 0, freedom = 0;
    for (size_t first = 0; first < rows; first += step) {
        size_t row = HY_MIN(first + hy_scramble(first) % step, rows - 1);
        double level = part_of(part, hy_number_at(column, row));
        for (size_t k = 0; !isnan(level) && k < width; k++) {
            double value = data->classes ? (size_t)data->classes[row] == k
                                         : data->values[row] - data->values[0];
            sums[k][(size_t)level] += value;
            squares[k] += value * value;
            counts[(size_t)level] += !k;
            count += !k;
        }
    }
    for (size_t k = 0; k < width; k++) {
        double sum = 0, between = 0;
        for (size_t level = 0; level < parts[part].levels.count; level++) {
            sum += sums[k][level];
            between += counts[level] > 0 ? sums[k][level] * sums[k][level] / counts[level] : 0;
            freedom += counts[level] > 0;
        }
        double total = squares[k] - sum * sum / count;
        statistic += total > 0 ? count * (between - sum * sum / count) / total : 0;
        freedom--;
    }
    return statistic > freedom + 2 * sqrt(freedom * SURPRISE) + 2 * SURPRISE;
}

const bool *hy_dates_for_calendar(hy_run *run, hy_arena *arena, const hy_data *data,
                                  const char *time) {
    const hy_table *x = data->x;
    bool *wanted = NULL;
    for (size_t j = 0; (data->classes || data->values) && !data->stand_in && j < x->columns.count;
         j++) {
        const hy_column *column = &x->columns.items[j];
        uint32_t varying = column->type == HY_DATE ? varying_parts(column, x->rows) : 0;
        bool helps = varying && time && strcmp(column->name, time) == 0;
        for (size_t part = 0; part <= HOUR; part++)
            helps = helps || (varying >> part & 1 && goes_with_target(data, column, part));
        if (helps && (wanted || (wanted = HY_NEW(run, arena, bool, x->columns.count))))
            wanted[j] = true;
    }
    return wanted;
}

/* The state is a set of parts for each column. */
static uint32_t *parts_of(const hy_fitted *self) {
    return *(uint32_t **)self->state;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    hy_strings names = ((const calendar_params *)self->params)->columns;
    const hy_table *x = data->x;
    const bool *wanted = hy_chosen_columns(run, &scratch, self, names);
    HY_TRY(wanted &&
           (*(uint32_t **)self->state = HY_NEW(run, self->arena, uint32_t, x->columns.count)));
    for (size_t j = 0; j < x->columns.count; j++) {
        HY_REQUIRE(!names.count || !wanted[j] || hy_holds_dates(x, j), run, HY_BAD_USAGE,
                   "calendar: column '%.80s' holds no dates ([[date]] reads it as such)",
                   x->columns.items[j].name);
        parts_of(self)[j] =
            wanted[j] && hy_holds_dates(x, j) ? varying_parts(&x->columns.items[j], x->rows) : 0;
    }
    return true;
}

static bool add_part(hy_run *run, hy_arena *arena, const hy_column *dates, size_t part,
                     hy_table *out) {
    const char *name = hy_format(run, arena, "%s(%s)", parts[part].name, dates->name);
    int32_t *codes = parts[part].levels.count ? HY_NEW(run, arena, int32_t, out->rows) : NULL;
    double *numbers = parts[part].levels.count ? NULL : HY_NEW(run, arena, double, out->rows);
    HY_TRY(codes || numbers);
    for (size_t row = 0; row < out->rows; row++) {
        double value = part_of(part, hy_number_at(dates, row));
        if (codes)
            codes[row] = isnan(value) ? HY_MISSING : (int32_t)value;
        else
            numbers[row] = value;
    }
    hy_column column = codes ? hy_category_column(name, codes, parts[part].levels)
                             : hy_number_column(name, numbers);
    column.origin = dates->origin ? dates->origin : dates->name;
    return HY_PUSH(run, arena, out->columns, column);
}

static bool transform(hy_run *run, const hy_fitted *self, const hy_table *x, hy_arena *arena,
                      hy_table *out) {
    out->sparse = x->sparse;
    for (size_t j = 0; j < x->columns.count; j++) {
        HY_TRY(HY_PUSH(run, arena, out->columns, x->columns.items[j]));
        for (size_t part = 0; part < N_PARTS; part++)
            HY_TRY(!(parts_of(self)[j] >> part & 1) ||
                   add_part(run, arena, &x->columns.items[j], part, out));
    }
    return true;
}

static hy_ref quotient(hy_formula *f, hy_ref x, double divisor) {
    return hy_unary(f, HY_FLOOR, hy_with_constant(f, HY_OVER, x, divisor));
}

static hy_ref sum_of(hy_formula *f, double constant, size_t count, hy_ref *refs,
                     const double *weights) {
    return hy_weighted_sum(f, constant, (hy_refs){refs, count}, weights, NULL);
}

static hy_ref lower_modulo(hy_formula *f, hy_ref x, double period) {
    return sum_of(f, 0, 2, (hy_ref[]){x, quotient(f, x, period)}, (double[]){1, -period});
}

static hy_ref lower_day_of_year(hy_formula *f, hy_ref day) {
    hy_ref of_era =
               lower_modulo(f, hy_affine(f, DAYS_FROM_MARCH_OF_YEAR_0, 1, day), DAYS_IN_AN_ERA),
           plain[] = {of_era, quotient(f, of_era, 1460), quotient(f, of_era, 36524),
                      quotient(f, of_era, 146096)},
           year = quotient(f, sum_of(f, 0, 4, plain, (double[]){1, -1, 1, -1}), 365),
           terms[] = {of_era, year, quotient(f, year, 4), quotient(f, year, 100)};
    return hy_affine(f, 1, 1,
                     lower_modulo(f, sum_of(f, 60, 4, terms, (double[]){1, -365, -1, 1}), 366));
}

static hy_symbol lower_levels(hy_formula *f, hy_ref x, const double *edges, size_t levels) {
    return hy_new_category(
        f, (hy_term){.operation = HY_BIN, .n_args = 1, .args = &x, .numbers = edges}, levels);
}

/* The formula follows part_of. */
static void lower_parts(hy_formula *f, hy_ref days, hy_symbol symbols[N_PARTS]) {
    static const double steps[23] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                     12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22},
                        earlier[14] = {0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335};
    hy_ref moment = hy_affine(f, HAIR, 1, days), day = hy_unary(f, HY_FLOOR, moment),
           of_year = lower_day_of_year(f, day);
    symbols[WEEKDAY] = lower_levels(f, lower_modulo(f, hy_affine(f, 3, 1, day), 7), steps, 7);
    symbols[HOUR] = lower_levels(
        f, hy_unary(f, HY_FLOOR, hy_affine(f, 0, 24, hy_binary(f, HY_MINUS, moment, day))), steps,
        24);
    symbols[MONTH] = lower_levels(f, of_year, month_ends, 12);
    hy_ref before = hy_table_lookup(f, (hy_symbol){symbols[MONTH].ref, HY_COUNT(earlier)}, earlier);
    symbols[DAY] = (hy_symbol){hy_binary(f, HY_MINUS, of_year, before)};
    symbols[DAY_OF_YEAR] = (hy_symbol){of_year};
}

static bool lower(const hy_fitted *self, hy_formula *f) {
    hy_features columns = {0};
    for (size_t j = 0; j < self->inputs->columns.count; j++) {
        hy_symbol symbols[N_PARTS] = {0};
        if (parts_of(self)[j])
            lower_parts(f, f->features.items[j].ref, symbols);
        HY_TRY(HY_PUSH(f->run, f->arena, columns, f->features.items[j]));
        for (size_t part = 0; part < N_PARTS; part++)
            HY_TRY(!(parts_of(self)[j] >> part & 1) ||
                   HY_PUSH(f->run, f->arena, columns, symbols[part]));
    }
    return hy_replace_columns(f, self->inputs->columns.count, columns);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    HY_TRY(hy_archive_array(archive, "parts", HY_U32, self->state, self->inputs->columns.count));
    bool valid = true;
    for (size_t j = 0; j < self->inputs->columns.count; j++)
        valid &= parts_of(self)[j] < (hy_holds_dates(self->inputs, j) ? 1U << N_PARTS : 1);
    return hy_archive_check(archive, valid, "parts");
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    json_t *rows = hy_put_array(run, object, "columns");
    for (size_t j = 0; j < self->inputs->columns.count; j++) {
        hy_text names = hy_text_new(run, &scratch);
        for (size_t part = 0; part < N_PARTS; part++)
            if (parts_of(self)[j] >> part & 1)
                hy_append_format(&names, "%s%s", names.bytes.count ? ", " : "", parts[part].name);
        if (!parts_of(self)[j])
            continue;
        json_t *row = hy_put_object(run, rows, NULL);
        hy_put_string(run, row, "column", self->inputs->columns.items[j].name);
        hy_put_string(run, row, "parts", hy_text_string(&names));
    }
    hy_view_step(run, options, report, "Given their calendar parts", rows, "column|parts");
}

const hy_method hy_calendar_method = {
    .name = "calendar",
    .purpose = "Adds a date's weekday, month, hour, day of the month and day of the year",
    .details =
        "A part is added if it varies and the dates span its cycle about twice. Times are in "
        "UTC, and days of the year are counted as in a leap year. It is added by itself for "
        "the column of times, and for any date whose weekday, month or hour clearly goes "
        "with the target.",
    .params = params,
    .params_size = sizeof(calendar_params),
    .state_size = sizeof(uint32_t *),
    .fit = fit,
    .archive = archive_state,
    .lower = lower,
    .summarise = summarise,
    .step = &(const hy_step){.transform = transform},
};
