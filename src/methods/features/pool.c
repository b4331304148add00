/* The `pool` step: merges the rare levels of a many-level category into one, so that a method
 * cannot just memorise them. */
#include <string.h>

#include "core/sort.h"
#include "method/streaming.h"
#include "methods/methods.h"
#include "table/levels.h"

#define RARE "(rare)"
#define AS_TEXT(number) #number
#define VALUE_AS_TEXT(macro) AS_TEXT(macro)

typedef struct {
    int64_t min_rows, max_levels;
} pool_params;

typedef struct {
    uint32_t *pooled; /* a flag for each level of each input column in turn */
} pool_state;

static const hy_param params[] = {
    {HY_PARAM(pool_params, min_rows, HY_INTEGER), "10", .least = 1,
     .help = "A level with fewer rows than this is rare"},
    {HY_PARAM(pool_params, max_levels, HY_INTEGER), VALUE_AS_TEXT(HY_FEW_LEVELS),
     .help = "A column with at most this many levels is left as it is"},
    {0},
};

static size_t count_levels(const hy_table *inputs) {
    size_t levels = 0;
    for (size_t j = 0; j < inputs->columns.count; j++)
        levels += inputs->columns.items[j].levels.count;
    return levels;
}

static size_t count_flags(const uint32_t *flags, size_t count) {
    size_t set = 0;
    for (size_t i = 0; i < count; i++)
        set += flags[i] != 0;
    return set;
}

/* Rows times their Gini impurity or variance. `rows` are in order of class. */
static double scatter(const hy_data *data, const hy_ranked *rows, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0, alike = 0; i < count; i++) {
        if (data->classes) {
            bool same = i && data->classes[rows[i].index] == data->classes[rows[i - 1].index];
            alike = same ? alike + 1 : 0;
            squares += 2 * (double)alike + 1;
        } else {
            double value = data->values[rows[i].index] - data->values[rows[0].index];
            sum += value;
            squares += value * value;
        }
    }
    return data->classes ? (double)count - squares / (double)count
                         : squares - sum * sum / (double)count;
}

/* The same sums from a digest: within the levels that are counted, and over all their rows. */
static bool scatter_of_tallies(hy_run *run, const hy_data *data, const hy_column *column,
                               const size_t *counts, size_t min_rows, double shared, double *within,
                               double *all) {
    HY_SCRATCH(scratch);
    const hy_margin *margin = hy_margin_named(data, column->name);
    double *classes = HY_NEW(run, &scratch, double, hy_output_width(&data->target));
    bool classifies = data->target.task == HY_CLASSIFICATION;
    hy_moments targets = {0};
    HY_TRY(classes);
    for (const hy_tally *t = margin->tallies.items;
         t < margin->tallies.items + margin->tallies.count; t++) {
        size_t count = counts[column->codes[t->item]];
        if (count < 2 || count >= min_rows)
            continue;
        *within += classifies ? t->rows - t->rows * t->rows / (double)count : t->values.squares;
        classes[t->group] += t->rows;
        hy_merge_moments(&targets, t->values);
    }
    *all = classifies ? shared : targets.squares;
    for (size_t k = 0; k < data->target.labels.count; k++)
        *all -= classes[k] * classes[k] / shared;
    return true;
}

/* Whether rows that share a rare level agree on the target ten times better than those that do not.
 * Then the levels predict rather than memorise. Every pair of rows counts, so their order does not.
 */
static bool rare_levels_agree(hy_run *run, const hy_data *data, const hy_column *column,
                              const size_t *counts, size_t min_rows) {
    enum { FEWEST_REPEATS = 30 };
    HY_SCRATCH(scratch);
    size_t rows = data->x->rows, shared = 0, repeats = 0;
    for (size_t level = 0; level < column->levels.count; level++) {
        if (counts[level] > 1 && counts[level] < min_rows) {
            shared += counts[level];
            repeats += counts[level] - 1;
        }
    }
    HY_TRY(repeats >= FEWEST_REPEATS && data->target.task != HY_NO_TARGET);
    double within = 0, all;
    if (data->stand_in)
        return scatter_of_tallies(run, data, column, counts, min_rows, (double)shared, &within,
                                  &all) &&
               10 * within / (double)repeats < all / (double)(shared - 1);
    /* The other rows get no key, and so sort last. */
    double *class_keys = HY_NEW(run, &scratch, double, rows);
    double *level_keys = HY_NEW(run, &scratch, double, rows);
    HY_TRY(class_keys && level_keys);
    for (size_t row = 0; row < rows; row++) {
        int32_t level = column->codes[row];
        bool counted = level >= 0 && counts[level] > 1 && counts[level] < min_rows;
        class_keys[row] = !counted ? NAN : data->classes ? (double)data->classes[row] : 0;
        level_keys[row] = (double)level * HY_MOST_CLASSES + class_keys[row];
    }
    const hy_ranked *by_class = hy_rank_new(run, &scratch, class_keys, rows);
    const hy_ranked *by_level = hy_rank_new(run, &scratch, level_keys, rows);
    HY_TRY(by_class && by_level);
    for (size_t begin = 0, count; begin < shared; begin += count) {
        count = counts[column->codes[by_level[begin].index]];
        within += scatter(data, by_level + begin, count);
    }
    return 10 * within / (double)repeats < scatter(data, by_class, shared) / (double)(shared - 1);
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const pool_params *chosen = self->params;
    uint32_t *pooled = HY_NEW(run, self->pool, uint32_t, count_levels(self->inputs));
    ((pool_state *)self->state)->pooled = pooled;
    HY_TRY(pooled);
    for (size_t j = 0; j < data->x->columns.count;
         pooled += self->inputs->columns.items[j++].levels.count) {
        const hy_column *column = &data->x->columns.items[j];
        size_t levels = column->levels.count, min_rows = (size_t)chosen->min_rows;
        if (column->type != HY_CATEGORY || levels <= (size_t)chosen->max_levels)
            continue;
        const size_t *counts = hy_data_level_counts(run, &scratch, data, j);
        HY_TRY(counts);
        if (rare_levels_agree(run, data, column, counts, min_rows))
            min_rows = 2;
        for (size_t level = 0; level < levels; level++)
            pooled[level] =
                counts[level] < min_rows || strcmp(column->levels.items[level], RARE) == 0;
        if (count_flags(pooled, levels) < 2)
            memset(pooled, 0, levels * sizeof *pooled);
        else
            hy_note(run,
                    "column '%.80s': pooled %zu of its %zu levels as " RARE ", each having fewer "
                    "than %zu rows (--no-pool keeps them apart)",
                    column->name, count_flags(pooled, levels), levels, min_rows);
    }
    return hy_ok(run);
}

static bool pool_column(hy_run *run, hy_pool *pool, const uint32_t *pooled, size_t rows,
                        hy_column *column) {
    size_t levels = column->levels.count;
    int32_t rare = (int32_t)(levels - count_flags(pooled, levels)), kept = 0;
    if ((size_t)rare == levels)
        return true;
    int32_t *map = HY_NEW(run, pool, int32_t, levels);
    const char **names = HY_NEW(run, pool, const char *, (size_t)rare + 1);
    HY_TRY(map && names);
    for (size_t level = 0; level < levels; level++) {
        map[level] = pooled[level] ? rare : kept++;
        names[map[level]] = pooled[level] ? RARE : column->levels.items[level];
    }
    column->levels = (hy_strings){names, (size_t)rare + 1};
    column->pooled = true;
    column->codes = hy_recode(run, pool, column->codes, rows, map, rare);
    return column->codes != NULL;
}

static bool transform(hy_run *run, const hy_fitted *self, const hy_table *x, hy_pool *pool,
                      hy_table *out) {
    const uint32_t *pooled = ((const pool_state *)self->state)->pooled;
    out->sparse = x->sparse;
    for (size_t j = 0; j < x->columns.count;
         pooled += self->inputs->columns.items[j++].levels.count) {
        hy_column column = x->columns.items[j];
        HY_TRY(!hy_has_levels(&column) || pool_column(run, pool, pooled, x->rows, &column));
        HY_TRY(HY_PUSH(run, pool, out->columns, column));
    }
    return true;
}

static bool lower(const hy_fitted *self, hy_formula *f) {
    const uint32_t *pooled = ((const pool_state *)self->state)->pooled;
    for (size_t j = 0; j < self->inputs->columns.count;
         pooled += self->inputs->columns.items[j++].levels.count) {
        hy_symbol *x = &f->features.items[j];
        hy_column column = self->inputs->columns.items[j];
        column.codes = x->codes;
        HY_TRY(!x->codes || pool_column(f->run, f->pool, pooled, x->slots, &column));
        x->codes = column.codes;
    }
    return true;
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    return hy_archive_array(archive, "pooled", HY_U32, &((pool_state *)self->state)->pooled,
                            count_levels(self->inputs));
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const uint32_t *pooled = ((const pool_state *)self->state)->pooled;
    json_t *rows = hy_put_array(run, object, "columns");
    for (size_t j = 0; j < self->inputs->columns.count; j++) {
        const hy_column *column = &self->inputs->columns.items[j];
        size_t merged = count_flags(pooled, column->levels.count);
        pooled += column->levels.count;
        if (!merged)
            continue;
        json_t *row = hy_put_object(run, rows, NULL);
        hy_put_string(run, row, "column", column->name);
        hy_put_count(run, row, "levels", column->levels.count);
        hy_put_count(run, row, "pooled", merged);
    }
    hy_view_step(run, options, report, "Rare and unseen levels are pooled as " RARE, rows,
                 "column|levels|pooled");
}

const hy_method hy_pool_method = {
    .name = "pool",
    .purpose = "Merges the rare levels of a many-level category",
    .details =
        "It comes first in every model that has such a column, unless --no-pool is given. Levels "
        "that were not seen in training join the pool. Where rows that share a rare level agree "
        "on the target ten times better than other rows do, only levels of one row are pooled.",
    .params = params,
    .params_size = sizeof(pool_params),
    .state_size = sizeof(pool_state),
    .fit = fit,
    .streaming = &(const hy_streaming){.columnwise = true},
    .archive = archive_state,
    .lower = lower,
    .summarise = summarise,
    .transform = transform,
};
