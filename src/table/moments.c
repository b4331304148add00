/* The mean, deviation and extremes of each column. Each block of rows is summarised while it is in
 * the cache, and the summaries are merged in order (Chan's update), so there is one pass over the
 * table and the result does not depend on the threads. */
#include "core/parallel.h"
#include "table/numbers.h"

enum { ROWS_AT_ONCE = 256, COLUMNS_AT_ONCE = 64 };

/* `mean` is about `origin`, a value of the column, so that a constant column gives exactly 0.
 * `squares` is in units of `unit`, so that a tiny or huge one neither underflows nor overflows. */
typedef struct {
    double weight, origin, mean, squares, unit, least, greatest;
} summary;

typedef struct {
    const hy_table *table;
    const double *weights;
    bool deviations;
    bool in_rows;
    const hy_kernels *kernels;
    size_t chunks;
    summary *summaries; /* [chunk][column] */
} measuring;

static double unit_for(double least, double greatest) {
    double reach = greatest / 2 - least / 2;
    return reach > 1e-100 && reach < 1e100 ? 1 : ldexp(1, ilogb(fmax(reach, 1e-300)));
}

static void merge(summary *all, const summary *part) {
    if (!(part->weight > 0) || !(all->weight > 0)) {
        *all = part->weight > 0 ? *part : *all;
        return;
    }
    all->least = HY_MIN(all->least, part->least);
    all->greatest = HY_MAX(all->greatest, part->greatest);
    double apart = part->origin - all->origin + part->mean - all->mean,
           share = part->weight / (all->weight + part->weight),
           unit = unit_for(all->least, all->greatest), old = all->unit / unit,
           own = part->unit / unit;
    all->squares = all->squares * old * old + part->squares * own * own +
                   all->weight * share * (apart / unit) * (apart / unit);
    all->unit = unit;
    all->mean += share * apart;
    all->weight += part->weight;
}

/* Up to four columns from `left`. Those that do not lie in rows are turned into `spare`. */
static hy_column_block block_of(const measuring *m, size_t left, size_t first, size_t rows,
                                double *spare) {
    const hy_column *columns = m->table->columns.items + left;
    size_t count = HY_MIN(4, m->table->columns.count - left);
    hy_column_block block = {spare, m->weights ? m->weights + first : NULL, rows, 4};
    const double *lines[4];
    bool in_columns = count == 4;
    if (m->in_rows && count == 4)
        return (hy_column_block){columns->numbers + (ptrdiff_t)first * columns->stride,
                                 block.weights, rows, (size_t)columns->stride};
    for (size_t j = 0; j < count; j++) {
        in_columns &= !hy_has_levels(&columns[j]) && columns[j].stride == 1;
        lines[j] = in_columns ? columns[j].numbers + first : NULL;
    }
    if (in_columns)
        m->kernels->turn_lines(lines, 4, rows, spare, 4);
    for (size_t j = 0; !in_columns && j < 4; j++)
        for (size_t row = 0; row < rows; row++)
            spare[4 * row + j] = j < count && !hy_has_levels(&columns[j])
                                     ? hy_number_at(&columns[j], first + row)
                                     : NAN;
    return block;
}

static void add_block(const measuring *m, const hy_column_block *block, size_t count,
                      summary *all) {
    hy_column_sums sums = {0};
    for (size_t j = 0; j < count; j++) {
        size_t row = 0;
        while (row + 1 < block->rows && isnan(block->cells[row * block->stride + j]))
            row++;
        sums.origin[j] = block->cells[row * block->stride + j];
    }
    m->kernels->sum_columns(block, &sums);
    for (size_t j = 0; j < 4; j++)
        sums.unit[j] = sums.weight[j] > 0 ? unit_for(sums.least[j], sums.greatest[j]) : 1;
    if (m->deviations)
        m->kernels->square_columns(block, &sums);
    for (size_t j = 0; j < count; j++)
        merge(&all[j], &(summary){sums.weight[j], sums.origin[j], sums.mean[j], sums.squares[j],
                                  sums.unit[j], sums.least[j], sums.greatest[j]});
}

static bool measure_part(hy_run *run, void *job, size_t task, size_t worker) {
    const measuring *m = job;
    size_t columns = m->table->columns.count, chunk = task % m->chunks,
           left = task / m->chunks * COLUMNS_AT_ONCE,
           end = m->table->rows * (chunk + 1) / m->chunks;
    double spare[4 * ROWS_AT_ONCE];
    for (size_t first = m->table->rows * chunk / m->chunks; first < end; first += ROWS_AT_ONCE) {
        for (size_t j = left; j < HY_MIN(left + COLUMNS_AT_ONCE, columns); j += 4) {
            hy_column_block block = block_of(m, j, first, HY_MIN(ROWS_AT_ONCE, end - first), spare);
            add_block(m, &block, HY_MIN(4, columns - j), m->summaries + chunk * columns + j);
        }
    }
    return true;
}

static const summary *measure(hy_run *run, hy_arena *arena, measuring m) {
    size_t columns = m.table->columns.count;
    m.in_rows = hy_lies_in_rows(m.table);
    m.kernels = hy_best_kernels();
    m.chunks = hy_chunk_count(m.table->rows, 16 * (size_t)ROWS_AT_ONCE);
    m.summaries = hy_allocate(run, arena, m.chunks, columns * sizeof *m.summaries);
    if (!hy_parallel(run, NULL, m.chunks * hy_blocks(columns, COLUMNS_AT_ONCE), measure_part, &m) ||
        !hy_ok(run))
        return NULL;
    for (size_t at = columns; at < m.chunks * columns; at++)
        merge(&m.summaries[at % columns], &m.summaries[at]);
    return m.summaries;
}

bool hy_table_moments(hy_run *run, const hy_table *table, const double *weights, double *means,
                      double *deviations) {
    HY_SCRATCH(scratch);
    const hy_sparse *block = &table->sparse;
    size_t dense = table->columns.count;
    hy_design sparse = hy_design_of((hy_matrix){.rows = table->rows,
                                                .columns = block->width,
                                                .values = block->values,
                                                .starts = block->starts,
                                                .indices = block->indices},
                                    NULL);
    HY_TRY(!block->width || hy_column_moments(run, &sparse, weights, means + dense,
                                              deviations ? deviations + dense : NULL));
    for (size_t j = dense; deviations && j < dense + block->width; j++)
        deviations[j] = sqrt(deviations[j]);
    const summary *of = measure(run, &scratch, (measuring){table, weights, deviations != NULL});
    for (size_t j = 0; of && j < dense; j++) {
        means[j] = of[j].weight > 0 ? of[j].origin + of[j].mean : NAN;
        if (deviations)
            deviations[j] = isinf(of[j].greatest - of[j].least)
                                ? INFINITY
                                : sqrt(of[j].squares / of[j].weight) * of[j].unit;
    }
    return of != NULL;
}

bool hy_table_extremes(hy_run *run, const hy_table *table, double *least, double *greatest) {
    HY_SCRATCH(scratch);
    const summary *of = measure(run, &scratch, (measuring){table});
    for (size_t j = 0; of && j < table->columns.count; j++) {
        least[j] = of[j].weight > 0 ? of[j].least : NAN;
        greatest[j] = of[j].weight > 0 ? of[j].greatest : NAN;
    }
    return of != NULL;
}
