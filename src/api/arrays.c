/* The public calls on whole arrays. Rows go through a model in blocks that stay in the cache, so
 * each array crosses the memory bus once. */
#include "core/parallel.h"
#include "hyalo/serve.h"
#include "pipeline/model.h"
#include "pipeline/output_stages.h"
#include "table/numbers.h"

#include <string.h>

/* A block also pays for each column, so a wide one needs rows enough to share that. */
enum { CELLS_IN_A_BLOCK = 1 << 15, MIN_ROWS = 48, LINES_AT_ONCE = 8 };

static hy_array part_of(hy_array array, size_t first, size_t count) {
    array.cells =
        (char *)array.cells + (ptrdiff_t)first * array.row_stride *
                                  (ptrdiff_t)(array.floats ? sizeof(float) : sizeof(double));
    array.rows = HY_MIN(count, array.rows - first);
    return array;
}

static hy_array packed(const double *cells, size_t rows, size_t columns) {
    return (hy_array){(double *)cells, rows, columns, (ptrdiff_t)columns, 1};
}

static void copy_line(hy_array from, hy_array to, size_t count) {
    const hy_kernels *kernels = hy_best_kernels();
    bool in_order = from.column_stride == 1 && to.column_stride == 1;
    if (in_order && from.floats == to.floats)
        memcpy(to.cells, from.cells, count * (from.floats ? sizeof(float) : sizeof(double)));
    else if (in_order && from.floats)
        kernels->widen(to.cells, from.cells, count);
    else if (in_order)
        kernels->narrow(to.cells, from.cells, count);
    for (ptrdiff_t i = 0; !in_order && i < (ptrdiff_t)count; i++) {
        double value = from.floats ? ((const float *)from.cells)[i * from.column_stride]
                                   : ((const double *)from.cells)[i * from.column_stride];
        if (to.floats)
            ((float *)to.cells)[i * to.column_stride] = (float)value;
        else
            ((double *)to.cells)[i * to.column_stride] = value;
    }
}

static hy_array turned(hy_array a) {
    return (hy_array){a.cells, a.columns, a.rows, a.column_stride, a.row_stride, a.floats};
}

static bool has_no_gaps(hy_array a) {
    return a.column_stride == 1 && a.row_stride == (ptrdiff_t)a.columns;
}

static void copy_cells(hy_array from, hy_array to) {
    if (from.columns == 1 || (from.rows > 1 && from.column_stride != 1)) {
        from = turned(from);
        to = turned(to);
    }
    if (has_no_gaps(from) && has_no_gaps(to)) {
        copy_line(from, to, from.rows * from.columns);
        return;
    }
    bool turns = !from.floats && !to.floats && from.column_stride == 1 && to.row_stride == 1 &&
                 to.column_stride > 1;
    for (size_t i = 0; turns && i < from.rows; i += LINES_AT_ONCE) {
        const double *lines[LINES_AT_ONCE];
        size_t count = HY_MIN(LINES_AT_ONCE, from.rows - i);
        for (size_t k = 0; k < count; k++)
            lines[k] = part_of(from, i + k, 1).cells;
        hy_best_kernels()->turn_lines(lines, count, from.columns, part_of(to, i, 1).cells,
                                      (size_t)to.column_stride);
    }
    for (size_t i = 0; !turns && i < from.rows; i++)
        copy_line(part_of(from, i, 1), part_of(to, i, 1), from.columns);
}

typedef struct {
    const hy_model *model;
    hy_result_kind giving;
    hy_array rows, results;
    size_t block;
    struct room {
        hy_column *columns;
        double *cells;
    } * rooms; /* for each worker */
} applying;

static bool copy_block(hy_run *run, void *job, size_t task, size_t worker) {
    const applying *a = job;
    copy_cells(part_of(a->rows, task * a->block, a->block),
               part_of(a->results, task * a->block, a->block));
    return true;
}

static bool write_results(hy_run *run, hy_array made, hy_array results) {
    HY_REQUIRE(made.columns == results.columns, run, HY_BAD_USAGE,
               "the model gives %zu numbers for a row, and the results have room for %zu",
               made.columns, results.columns);
    copy_cells(made, results);
    return true;
}

static bool write_table(hy_run *run, hy_arena *arena, const hy_table *x, hy_array results) {
    HY_TRY(x = hy_spread_sparse(run, arena, x));
    const hy_column *columns = x->columns.items;
    if (hy_lies_in_rows(x) || x->columns.count != results.columns)
        return write_results(run,
                             (hy_array){x->columns.count ? (double *)columns->numbers : NULL,
                                        x->rows, x->columns.count,
                                        x->columns.count ? columns->stride : 0, 1},
                             results);
    for (size_t j = 0, count; j < x->columns.count; j += count) {
        HY_REQUIRE(!hy_has_levels(&columns[j]), run, HY_BAD_USAGE,
                   "the model makes strings of column '%.80s'", columns[j].name);
        /* Columns that follow each other in one block are turned together. */
        for (count = 1; columns[j].stride == 1 && j + count < x->columns.count &&
                        columns[j + count].stride == 1 &&
                        columns[j + count].numbers == columns[j].numbers + count * x->rows &&
                        !hy_has_levels(&columns[j + count]);)
            count++;
        copy_cells((hy_array){(double *)columns[j].numbers, x->rows, count, columns[j].stride,
                              (ptrdiff_t)x->rows},
                   turned(part_of(turned(results), j, count)));
    }
    return true;
}

static bool write_scores(hy_run *run, hy_arena *arena, const hy_model *model, const hy_table *x,
                         hy_array results) {
    size_t width;
    const double *scores = hy_predict_scores(run, arena, model, x, &width);
    return scores && write_results(run, packed(scores, x->rows, width), results);
}

static bool write_predictions(hy_run *run, hy_arena *arena, const applying *a, const hy_table *x,
                              hy_array results) {
    const hy_prediction *predicted =
        (a->giving == HY_AS_LABELS ? hy_predict_labels : hy_predict_prepared)(run, arena, a->model,
                                                                              x);
    HY_TRY(predicted);
    for (size_t row = 0; a->giving == HY_AS_LABELS && predicted->labels && row < x->rows; row++)
        predicted->outputs[row] = predicted->labels[row];
    return write_results(
        run, packed(predicted->outputs, x->rows, a->giving == HY_AS_LABELS ? 1 : predicted->width),
        results);
}

static bool apply_block(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const applying *a = job;
    const struct room *room = &a->rooms[worker];
    size_t first = task * a->block;
    hy_array rows = part_of(a->rows, first, a->block),
             results = part_of(a->results, first, a->block);
    if (room->cells) {
        copy_cells(rows, packed(room->cells, rows.rows, rows.columns));
        rows = packed(room->cells, rows.rows, rows.columns);
    }
    for (size_t j = 0; j < rows.columns; j++) {
        room->columns[j].numbers = (double *)rows.cells + j;
        room->columns[j].stride = rows.row_stride;
    }
    const hy_table *x = &(hy_table){.rows = rows.rows,
                                    .columns = {.items = room->columns, .count = rows.columns},
                                    .lines = {.items = &(hy_line_mark){0, first + 1}, .count = 1},
                                    .nameless = a->model->stages.count == 1};
    const hy_fitted *stage = a->model->stages.items, *last = hy_final_stage(a->model);
    /* A method that takes only complete numbers checks them itself. */
    HY_TRY((stage == last && hy_needs_of(last) & HY_NEEDS_NUMBERS) || hy_check_finite(run, x));
    for (; stage <= last && stage->method->step; stage++)
        HY_TRY(x = hy_apply_step(run, &scratch, stage, x, false));
    return stage > last ? write_table(run, &scratch, x, results)
           : a->giving == HY_AS_SCORES && hy_model_gives(a->model) != HY_SCORES
               ? write_scores(run, &scratch, a->model, x, results)
               : write_predictions(run, &scratch, a, x, results);
}

static bool has_result(const hy_model *model, hy_result_kind giving) {
    const hy_method *method = hy_final_stage(model)->method;
    if (method->clusterer)
        return giving == HY_AS_LABELS || (giving == HY_AS_SCORES && method->clusterer->distances);
    if (!method->predictor || hy_model_gives(model) == HY_VALUES)
        return giving == HY_AS_OUTPUTS;
    return hy_model_gives(model) == HY_SCORES ? giving != HY_AS_OUTPUTS
                                              : giving != HY_AS_SCORES || method->predictor->decide;
}

static bool apply(hy_run *run, applying *a) {
    HY_SCRATCH(scratch);
    const hy_table *inputs = a->model->inputs;
    size_t columns = a->rows.columns, tasks = hy_blocks(a->rows.rows, a->block),
           workers = hy_workers(run, tasks);
    HY_REQUIRE(!inputs->sparse.width && columns == inputs->columns.count &&
                   a->rows.rows == a->results.rows,
               run, HY_BAD_USAGE,
               "the model needs %zu dense columns, and a row of results for each row",
               inputs->columns.count);
    HY_REQUIRE(has_result(a->model, a->giving), run, HY_BAD_USAGE, "%s gives no such result",
               hy_final_stage(a->model)->method->name);
    for (size_t j = 0; j < columns; j++)
        HY_REQUIRE(!hy_has_levels(&inputs->columns.items[j]), run, HY_BAD_USAGE,
                   "the model needs strings in column '%.80s'", inputs->columns.items[j].name);
    bool as_it_is = !a->rows.floats && a->rows.column_stride == 1 && a->rows.row_stride > 0;
    HY_TRY(a->rooms = HY_NEW(run, &scratch, struct room, workers));
    for (size_t i = 0; i < workers; i++)
        a->rooms[i] = (struct room){
            HY_COPY(run, &scratch, hy_column, inputs->columns.items, columns),
            as_it_is ? NULL
                     : hy_allocate_unset(run, &scratch, HY_MIN(a->block, a->rows.rows),
                                         columns * sizeof(double))};
    return hy_ok(run) && hy_parallel(run, "predicting", tasks, apply_block, a);
}

hy_status hy_apply(const hy_context *context, const hy_model *model, const hy_array *rows,
                   hy_result_kind giving, const hy_array *results, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error), quiet = hy_quietly(&run);
    size_t widest = HY_MAX(HY_MAX(rows->columns, results->columns), 1);
    /* An embedding lays out its weights for each block, which costs as much as a few rows for each
     * dimension. */
    size_t least = MIN_ROWS + (hy_final_stage(model)->method->embedder ? 8 * results->columns : 0);
    apply(&quiet,
          &(applying){model, giving, *rows, *results, HY_MAX(CELLS_IN_A_BLOCK / widest, least)});
    return hy_run_end(&run);
}

hy_status hy_copy_array(const hy_context *context, const hy_array *from, const hy_array *to,
                        hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    applying a = {
        .rows = *from, .results = *to, .block = CELLS_IN_A_BLOCK / (from->columns + 1) + 8};
    if (from->rows != to->rows || from->columns != to->columns)
        hy_set_error(&run, HY_BAD_USAGE, "the two arrays differ in shape");
    else
        hy_parallel(&run, NULL, hy_blocks(from->rows, a.block), copy_block, &a);
    return hy_run_end(&run);
}
