/* Checks of the columns that a model learns from: one that gives the target away, one that only
 * numbers the rows, a code for missing that is taken as a value, and two that say the same. */
#include "core/number.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/sort.h"
#include "inspect/cautions.h"
#include "pipeline/disclosure.h"
#include "report/sentences.h"
#include "simd/kernels.h"

enum {
    MAX_ROWS = 2000,
    MIN_ROWS = 200,
    MAX_CELLS = 50000,
    MAX_COLUMNS = 1000,
    MAX_NAMED = 3,
    MAX_GROUPS = 64
};

typedef struct {
    double skill;  /* the share of the target's variation that it predicts alone, out of sample */
    double code;   /* that looks like one for missing, or NaN */
    double lowest; /* if that is negative and repeats, and otherwise NaN */
    bool counts_rows;
} verdict;

typedef struct {
    hy_data sample;
    double *target_ranks; /* of a regression, so that a few large values do not decide */
    verdict *verdicts;
} checking;

/* Each row's group: its level, or one of about equal ranges that keep ties together. */
static size_t group_rows(const hy_column *column, size_t rows, const hy_ranked *order,
                         size_t *group_of) {
    size_t wanted = (size_t)fmin(fmax(sqrt((double)rows), 2), MAX_GROUPS / 2.0), group = 0,
           filled = 0;
    for (size_t row = 0; hy_has_levels(column) && row < rows; row++)
        group_of[row] = (size_t)((int64_t)column->codes[row] + 2);
    for (size_t i = 0, end; order && i < rows; i = end) {
        bool missing = hy_is_missing(column, order[i].index);
        for (end = i; end < rows && (missing || order[end].rank == order[i].rank);)
            end++;
        if (filled && (missing || filled * wanted >= rows || (end - i) * wanted >= rows)) {
            group++;
            filled = 0;
        }
        for (size_t at = i; at < end; at++, filled++)
            group_of[order[at].index] = group;
    }
    return order ? group + 1 : column->levels.count + 2;
}

/* Predicts each row by the others in its group, and compares the squared error with the variance.
 */
static double skill_of(hy_run *run, const checking *c, const size_t *group_of, size_t groups) {
    enum { MAX_SUMS = 1 << 16 };
    HY_SCRATCH(scratch);
    const hy_data *data = &c->sample;
    size_t rows = data->x->rows, width = hy_output_width(&data->target);
    double *sums = groups * width <= MAX_SUMS
                       ? HY_NEW(run, &scratch, double, (groups + 1) * (width + 2))
                       : NULL;
    if (!sums)
        return 0;
    /* For each group and then for all: the sums of the target's indicators, its rows, and its
     * squares. */
    double *all = sums + groups * (width + 2), errors[2] = {0};
    for (size_t row = 0; row < rows; row++) {
        double value = data->classes ? 1 : c->target_ranks[row];
        for (double *own = sums + group_of[row] * (width + 2); own; own = own == all ? NULL : all) {
            own[data->classes ? data->classes[row] : 0] += value;
            own[width]++;
            own[width + 1] += value * value;
        }
    }
    double loners = 0;
    for (const double *own = sums; own <= all; own += width + 2) {
        double count = own[width];
        loners += count == 1;
        if (count > 1)
            errors[own == all] +=
                (own[width + 1] - hy_best_kernels()->dot(own, own, width) / count) *
                pow(count / (count - 1), 2);
    }
    return errors[1] > 0 ? 1 - errors[0] / errors[1] - loners / (double)rows : 0;
}

static bool is_all_nines(double value) {
    double digits = log10(fabs(value) + 1);
    return digits >= 1 && pow(10, rint(digits)) == fabs(value) + 1;
}

/* A whole number at one end that repeats, and stands apart from the rest. */
static void look_for_codes(const hy_column *column, const hy_ranked *order, size_t rows,
                           verdict *found) {
    size_t present = rows, low = 0, high = 0;
    while (present && hy_is_missing(column, order[present - 1].index))
        present--;
    if (!present || column->type == HY_DATE || order[present - 1].rank < 4)
        return;
#define VALUE(place) hy_number_at(column, order[place].index)
    while (order[low].rank == 0)
        low++;
    while (order[present - 1 - high].rank == order[present - 1].rank)
        high++;
    size_t rest = present - low - high;
    double least = VALUE(0), greatest = VALUE(present - 1), next = VALUE(low),
           spread = VALUE(low + 9 * rest / 10) - VALUE(low + rest / 10);
    bool round = is_all_nines(least) || fmod(least, 100) == 0 || least == -1;
    found->lowest =
        least < 0 && least == rint(least) && low > 1 && next - least > spread / 20 ? least : NAN;
    if (least < 0 && round && (low > 1 || least <= -99) &&
        (least == -1 ? next >= 0 && spread >= 20 && 20 * low >= present
                     : next >= 0 || next - least > spread))
        found->code = least;
    else if (greatest >= 99 && is_all_nines(greatest) && high > 1 &&
             greatest > 2 * fabs(VALUE(present - 1 - high)))
        found->code = greatest;
#undef VALUE
}

/* Whole numbers that rise or fall by one with each row of the table, and seldom start again. */
static bool counts_rows(const hy_data *sample, const hy_column *column) {
    enum { MIN_COUNTED = 20 };
    size_t rows = sample->x->rows, in_step = 0;
    for (size_t i = 1; column->type == HY_NUMBER && i < rows; i++)
        in_step += fabs(hy_number_at(column, i) - hy_number_at(column, i - 1)) ==
                   (double)sample->source_rows[i] - (double)sample->source_rows[i - 1];
    double low = INFINITY, high = -INFINITY;
    HY_TRY(rows >= MIN_COUNTED && 20 * in_step >= 19 * (rows - 1));
    for (size_t i = 0; i < rows; i++) {
        low = fmin(low, hy_number_at(column, i));
        high = fmax(high, hy_number_at(column, i));
    }
    return 4 * (high - low) >= (double)sample->source_rows[rows - 1];
}

static bool check_column(hy_run *run, void *job, size_t j, size_t worker) {
    HY_SCRATCH(scratch);
    const checking *c = job;
    size_t rows = c->sample.x->rows, *group_of = HY_NEW(run, &scratch, size_t, rows);
    const hy_column *column = &c->sample.x->columns.items[j];
    verdict *found = &c->verdicts[j];
    *found = (verdict){.code = NAN, .lowest = NAN};
    if (column->type == HY_TEXT)
        return true;
    hy_column numbers;
    const hy_ranked *order = NULL;
    HY_TRY(group_of && (hy_has_levels(column) ||
                        (hy_copy_column(run, &scratch, column, NULL, rows, &numbers) &&
                         (order = hy_rank_new(run, &scratch, numbers.numbers, rows)))));
    if (order)
        look_for_codes(column, order, rows, found);
    found->counts_rows = counts_rows(&c->sample, column);
    if (c->sample.target.task)
        found->skill = skill_of(run, c, group_of, group_rows(column, rows, order, group_of));
    return hy_ok(run);
}

static const char *name_of(hy_run *run, hy_arena *arena, const checking *c, size_t j) {
    return hy_quoted(run, arena, c->sample.x->columns.items[j].name);
}

/* Two classes are more often decided by one column than many are, or than a number is. */
static bool name_leaks(hy_run *run, const checking *c, json_t *cautions) {
    HY_SCRATCH(scratch);
    size_t classes = c->sample.target.labels.count, named = 0;
    double suspect = classes == 2 ? 0.87 : classes ? 0.96 : 0.98;
    for (size_t j = 0; j < c->sample.x->columns.count && named < MAX_NAMED; j++)
        if (c->verdicts[j].skill >= suspect && ++named)
            hy_add_sentence(run, cautions,
                            "A possible leak: %s alone %sgives %s away. If you would not have it "
                            "when you predict, the score is too good." HY_ADVISE_IGNORING,
                            name_of(run, &scratch, c, j),
                            c->verdicts[j].skill < 0.995 ? "nearly " : "",
                            hy_quoted(run, &scratch, c->sample.target.name));
    return named > 0;
}

static void name_identifiers(hy_run *run, const hy_table *whole, const checking *c,
                             json_t *cautions) {
    HY_SCRATCH(scratch);
    for (size_t j = 0, named = 0; j < c->sample.x->columns.count && named < MAX_NAMED; j++) {
        hy_column column = whole->columns.items[j];
        column.declared = false;
        bool counts = c->verdicts[j].counts_rows;
        if ((counts || hy_is_identifying(run, whole, &column)) && ++named)
            hy_add_sentence(run, cautions,
                            "%s: %s is used to predict, but new rows will have other values of it. "
                            "That does no good unless it measures something." HY_ADVISE_IGNORING,
                            counts ? "A row number" : "An identifier",
                            name_of(run, &scratch, c, j));
    }
}

static void name_codes(hy_run *run, const checking *c, json_t *cautions) {
    HY_SCRATCH(scratch);
    size_t columns = c->sample.x->columns.count;
    bool *said = HY_NEW(run, &scratch, bool, columns);
    for (size_t j = 0, named = 0; said && j < columns && named < MAX_NAMED; j++) {
        const verdict *own = &c->verdicts[j];
        double code = isnan(own->code) && own->lowest <= -9 ? own->lowest : own->code;
        HY_VECTOR(const char *) names = {0};
        for (size_t k = j; !said[j] && !isnan(code) && k < columns; k++)
            if (c->verdicts[k].code == code || c->verdicts[k].lowest == code)
                (void)HY_PUSH(run, &scratch, names, name_of(run, &scratch, c, k));
        /* A number of no special form is suspect only as the least of several columns. */
        if (names.count < (isnan(own->code) ? 3 : 1))
            continue;
        for (size_t k = j; k < columns; k++)
            said[k] |= c->verdicts[k].code == code || c->verdicts[k].lowest == code;
        hy_text list = hy_text_new(run, &scratch);
        hy_append_list(&list, (hy_strings){names.items, names.count}, MAX_NAMED);
        hy_add_sentence(run, cautions,
                        "A likely code for missing: %s in %s is taken as a value." HY_ADVISE_NA,
                        hy_exact(code).text, hy_text_string(&list));
        named++;
    }
}

/* Centred and of length 1, with 0 for missing. */
static bool standardise(const hy_column *column, size_t rows, size_t step, double *out) {
    double sum = 0, present = 0, squares = 0;
    for (size_t i = 0; i < rows; i++) {
        out[i] = hy_number_at(column, i * step);
        sum += isnan(out[i]) ? 0 : out[i];
        present += !isnan(out[i]);
    }
    for (size_t i = 0; i < rows; i++) {
        out[i] = isnan(out[i]) ? 0 : out[i] - sum / present;
        squares += out[i] * out[i];
    }
    for (size_t i = 0; i < rows; i++)
        out[i] /= sqrt(squares);
    return squares > 0 && isfinite(squares);
}

/* A correlation that rests on a row or two says nothing of the rest. */
static bool is_broadly_based(const double *a, const double *b, size_t rows) {
    double greatest = 0;
    for (size_t i = 0; i < rows; i++)
        greatest = fmax(greatest, fabs(a[i] * b[i]));
    return greatest < 0.3;
}

static void name_collinear(hy_run *run, const checking *c, json_t *cautions) {
    enum { MAX_COMPARED = 100, ROWS_COMPARED = 500, MIN_ROWS_COMPARED = 20 };
    HY_SCRATCH(scratch);
    const hy_table *x = c->sample.x;
    size_t step = hy_blocks(x->rows, ROWS_COMPARED), rows = x->rows / step, kept[MAX_COMPARED],
           count = 0, pairs = 0, best[2] = {0};
    double *values = HY_NEW(run, &scratch, double, HY_MIN(x->columns.count, MAX_COMPARED) * rows),
           strongest = 0;
    for (size_t j = 0;
         values && rows >= MIN_ROWS_COMPARED && j < x->columns.count && count < MAX_COMPARED; j++) {
        double *own = values + count * rows;
        if (hy_has_levels(&x->columns.items[j]) ||
            !standardise(&x->columns.items[j], rows, step, own))
            continue;
        for (size_t k = 0; k < count; k++) {
            double size = fabs(hy_best_kernels()->dot(own, values + k * rows, rows));
            if (size < 0.95 || !is_broadly_based(own, values + k * rows, rows))
                continue;
            pairs++;
            best[0] = size > strongest ? kept[k] : best[0];
            best[1] = size > strongest ? j : best[1];
            strongest = fmax(strongest, size);
        }
        kept[count++] = j;
    }
    if (pairs)
        hy_add_sentence(
            run, cautions,
            "Collinear columns: %s and %s say nearly the same%s. Such columns share their "
            "importance, so each can seem to matter less than it does, or to act the other way.",
            name_of(run, &scratch, c, best[0]), name_of(run, &scratch, c, best[1]),
            pairs > 1 ? hy_format(run, &scratch, ", and so %s %zu more pair%s",
                                  pairs == 2 ? "does" : "do", pairs - 1, hy_plural(pairs - 1))
                      : "");
}

static bool take_sample(hy_run *run, hy_arena *arena, const hy_data *data, checking *c) {
    hy_data first_columns = *data;
    hy_table x = {.rows = data->x->rows, .columns = data->x->columns};
    x.columns.count = HY_MIN(x.columns.count, MAX_COLUMNS);
    first_columns.x = &x;
    size_t rows =
        HY_MIN(x.rows, HY_MAX(HY_MIN(MAX_CELLS / (x.columns.count + 1), MAX_ROWS), MIN_ROWS));
    uint32_t *picked = HY_NEW(run, arena, uint32_t, rows);
    hy_random random = hy_random_new(0, rows);
    for (size_t i = 0; picked && i < rows; i++)
        picked[i] = (uint32_t)(i * x.rows / rows + hy_random_below(&random, x.rows / rows));
    HY_TRY(picked && hy_take_data(run, arena, &first_columns, picked, rows, true, &c->sample) &&
           (c->verdicts = HY_NEW(run, arena, verdict, x.columns.count)) &&
           (c->target_ranks = HY_NEW(run, arena, double, rows)));
    const hy_ranked *order = data->values ? hy_rank_new(run, arena, c->sample.values, rows) : NULL;
    for (size_t i = 0, first = 0; order && i < rows; i++) {
        first = order[i].rank == order[first].rank ? first : i;
        c->target_ranks[order[i].index] = (double)first;
    }
    return hy_ok(run);
}

void hy_check_columns(hy_run *run, const hy_data *data, json_t *cautions, bool *leaks) {
    enum { MIN_ROWS_FOR_A_LEAK = 20 };
    HY_SCRATCH(scratch);
    checking c;
    if (!take_sample(run, &scratch, data, &c) ||
        !hy_parallel(run, NULL, c.sample.x->columns.count, check_column, &c))
        return;
    *leaks = data->x->rows >= MIN_ROWS_FOR_A_LEAK && name_leaks(run, &c, cautions);
    if (data->target.task)
        name_identifiers(run, data->x, &c, cautions);
    name_codes(run, &c, cautions);
    if (data->target.task)
        name_collinear(run, &c, cautions);
}
