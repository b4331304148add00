#include <string.h>

#include "core/number.h"
#include "core/parallel.h"
#include "core/sort.h"
#include "decision/decision.h"
#include "table/numbers.h"

static bool derive_linear_form(hy_run *run, hy_arena *arena, hy_decision *decision) {
    const hy_kernel_form *form = &decision->kernel;
    const hy_matrix *coefficients = &form->coefficients;
    size_t functions = coefficients->rows, features = form->support.columns;
    HY_TRY(
        hy_new_linear_form(run, arena, &form->support, NULL, false, functions, &decision->linear));
    memcpy(decision->linear.centre, form->centre, features * sizeof(double));
    for (size_t f = 0; f < functions; f++) {
        int64_t first = coefficients->starts[f];
        hy_design design = {.kernels = hy_best_kernels(),
                            .x = form->support,
                            .rows = (const uint32_t *)coefficients->indices + first,
                            .count = (size_t)(coefficients->starts[f + 1] - first),
                            .centre = form->centre};
        decision->linear.bases[f] = form->intercepts[f];
        HY_TRY(hy_sum_rows(run, &design, coefficients->values + first, 1,
                           decision->linear.weights + f * features, features));
    }
    hy_set_intercepts(&decision->linear, functions, features);
    return true;
}

bool hy_assemble_kernel_form(hy_run *run, const hy_fitted *self, const hy_data *data,
                             const hy_matrix *x, const hy_expansion *expansions) {
    HY_SCRATCH(scratch);
    hy_decision *decision = self->state;
    hy_kernel_form *form = &decision->kernel;
    size_t functions = decision->scheme.n_functions, count = 0;
    int64_t *starts = HY_NEW(run, self->arena, int64_t, functions + 1);
    uint32_t *place_of = HY_NEW(run, &scratch, uint32_t, x->rows),
             *rows = HY_NEW(run, &scratch, uint32_t, x->rows);
    HY_TRY(starts && place_of && rows);
    for (size_t f = 0; f < functions; f++) {
        starts[f + 1] = starts[f] + (int64_t)expansions[f].count;
        for (size_t i = 0; i < expansions[f].count; i++)
            place_of[expansions[f].rows[i]] = 1;
    }
    for (uint32_t row = 0; row < x->rows; row++) {
        rows[count] = row;
        count += place_of[row];
        place_of[row] = (uint32_t)count - 1;
    }
    int32_t *indices = HY_NEW(run, self->arena, int32_t, (size_t)starts[functions]);
    double *values = HY_NEW(run, self->arena, double, (size_t)starts[functions]);
    form->rows = HY_NEW(run, self->arena, uint32_t, count);
    form->intercepts = HY_NEW(run, self->arena, double, functions);
    form->coefficients = (hy_matrix){.rows = functions,
                                     .columns = count,
                                     .values = values,
                                     .stride = 0,
                                     .starts = starts,
                                     .indices = indices};
    HY_TRY(hy_ok(run) && hy_copy_matrix(run, self->arena, x, rows, count, &form->support));
    for (size_t i = 0; i < count; i++)
        form->rows[i] = data->source_rows[rows[i]];
    for (size_t f = 0; f < functions; f++) {
        form->intercepts[f] = expansions[f].intercept;
        for (size_t i = 0; i < expansions[f].count; i++) {
            *indices++ = (int32_t)place_of[expansions[f].rows[i]];
            *values++ = expansions[f].coefficients[i];
        }
    }
    return form->kernel.kernel != HY_LINEAR_KERNEL ||
           derive_linear_form(run, self->arena, decision);
}

enum { SUPPORT_AT_ONCE = 128 };

typedef struct {
    const hy_kernel_form *form;
    const hy_matrix *x;
    size_t block;
    double *values;
} evaluating;

static bool evaluate_block(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const evaluating *e = job;
    const hy_kernel_form *form = e->form;
    const hy_matrix *coefficients = &form->coefficients;
    size_t first = task * e->block, count = HY_MIN(e->block, e->x->rows - first),
           functions = coefficients->rows;
    hy_design queries = hy_design_of(hy_row_range(e->x, first, count), form->centre);
    hy_packed packed;
    HY_TRY(hy_pack(run, &scratch, &queries, &packed));
    double *kernels = HY_NEW(run, &scratch, double, SUPPORT_AT_ONCE *packed.padded),
           *lines[SUPPORT_AT_ONCE];
    double *sums = hy_allocate(run, &scratch, functions, packed.padded * sizeof *sums);
    int64_t *next = HY_COPY(run, &scratch, int64_t, coefficients->starts, functions);
    HY_TRY(kernels && sums && next);
    for (size_t i = 0; i < SUPPORT_AT_ONCE; i++)
        lines[i] = kernels + i * packed.padded;
    for (size_t begin = 0; begin < form->support.rows; begin += SUPPORT_AT_ONCE) {
        size_t end = HY_MIN(begin + SUPPORT_AT_ONCE, form->support.rows);
        hy_design support =
            hy_design_of(hy_row_range(&form->support, begin, end - begin), form->centre);
        HY_TRY(hy_kernel_rows(run, &form->kernel, &support, &packed, lines));
        for (size_t f = 0; f < functions; f++) {
            const double *used[SUPPORT_AT_ONCE], *amounts = coefficients->values + next[f];
            size_t n_used = 0;
            for (; next[f] < coefficients->starts[f + 1] &&
                   (size_t)coefficients->indices[next[f]] < end;
                 next[f]++)
                used[n_used++] = lines[(size_t)coefficients->indices[next[f]] - begin];
            support.kernels->add_combination(sums + f * packed.padded, used, amounts, n_used,
                                             packed.padded);
        }
    }
    for (size_t i = 0; i < count; i++)
        for (size_t f = 0; f < functions; f++)
            e->values[(first + i) * functions + f] =
                sums[f * packed.padded + i] + form->intercepts[f];
    return true;
}

bool hy_kernel_values(hy_run *run, const hy_decision *decision, const hy_matrix *x,
                      double *values) {
    /* Narrow rows take small blocks, whose sums stay in cache. Wide ones need more to pay for
     * loading. */
    evaluating e = {&decision->kernel, x,
                    HY_PANEL * (size_t)(x->starts          ? 128
                                        : x->columns < 100 ? 16
                                                           : 32),
                    values};
    return hy_parallel(run, "predicting", hy_blocks(x->rows, e.block), evaluate_block, &e);
}

bool hy_archive_kernel_form(const hy_archive *archive, const hy_fitted *self) {
    hy_decision *decision = self->state;
    hy_kernel_form *form = &decision->kernel;
    size_t features = hy_feature_count(self->inputs), functions = decision->scheme.n_functions;
    size_t kernel = (size_t)form->kernel.kernel, degree = (size_t)form->kernel.degree;
    HY_TRY(
        hy_archive_word(archive, "kernel", hy_kernel_names, HY_PRECOMPUTED_KERNEL, &kernel) &&
        hy_archive_size(archive, "degree", &degree, 100) &&
        hy_archive_real(archive, "gamma", &form->kernel.gamma) &&
        hy_archive_real(archive, "coef0", &form->kernel.coef0) &&
        hy_archive_matrix(archive, "support", features, hy_makes_sparse_matrix(self->inputs),
                          &form->support) &&
        hy_archive_matrix(archive, "coefficients", form->support.rows, true, &form->coefficients) &&
        hy_archive_check(archive, form->coefficients.rows == functions && form->kernel.gamma > 0,
                         "coefficients"));
    if (archive->loading) {
        form->kernel.kernel = (int)kernel;
        form->kernel.degree = (int64_t)degree;
    }
    return hy_archive_array(archive, "rows", HY_U32, &form->rows, form->support.rows) &&
           hy_archive_finite(archive, "centre", &form->centre, features) &&
           hy_archive_finite(archive, "intercepts", &form->intercepts, functions);
}

/* The few support rows that add most either way, and the rest together. */
static bool put_influences(hy_run *run, const hy_kernel_form *form, size_t function,
                           const double *kernels, json_t *entry) {
    enum { MAX_NAMED = 5 };
    HY_SCRATCH(scratch);
    int64_t first = form->coefficients.starts[function];
    size_t count = (size_t)(form->coefficients.starts[function + 1] - first);
    const int32_t *indices = form->coefficients.indices + first;
    const double *coefficients = form->coefficients.values + first;
    double *sizes = HY_NEW(run, &scratch, double, count), rest = 0;
    for (size_t i = 0; sizes && i < count; i++)
        sizes[i] = -fabs(coefficients[i] * kernels[indices[i]]);
    const hy_ranked *order = sizes ? hy_rank_new(run, &scratch, sizes, count) : NULL;
    json_t *reasons = json_object_get(entry, "reasons");
    for (size_t i = 0; order && i < count; i++) {
        size_t index = (size_t)indices[order[i].index];
        double amount = coefficients[order[i].index] * kernels[index];
        if (i >= MAX_NAMED) {
            rest += amount;
            continue;
        }
        json_t *reason = hy_put_object(run, reasons, NULL);
        hy_put_string(run, reason, "text",
                      hy_format(run, &scratch, "training row %zu, at a similarity of %s",
                                (size_t)form->rows[index] + 1, hy_rounded(kernels[index], 3).text));
        hy_put_count(run, reason, "training_row", (size_t)form->rows[index] + 1);
        hy_put_number(run, reason, "amount", amount);
    }
    if (count > MAX_NAMED) {
        json_t *reason = hy_put_object(run, reasons, NULL);
        hy_put_string(run, reason, "text",
                      hy_format(run, &scratch, "%zu other training row%s", count - MAX_NAMED,
                                hy_plural(count - MAX_NAMED)));
        hy_put_number(run, reason, "amount", rest);
    }
    hy_put_number(run, entry, "base", form->intercepts[function]);
    hy_put_string(run, entry, "base_is", "the intercept");
    return hy_ok(run);
}

bool hy_explain_kernel(hy_run *run, const hy_fitted *self, const hy_matrix *x,
                       const size_t *functions, json_t *cases) {
    HY_SCRATCH(scratch);
    const hy_kernel_form *form = &((const hy_decision *)self->state)->kernel;
    hy_design support = hy_design_of(form->support, form->centre);
    hy_packed packed;
    HY_TRY(hy_pack(run, &scratch, &support, &packed));
    double *kernels = HY_NEW(run, &scratch, double, packed.padded);
    for (size_t row = 0; row < x->rows; row++) {
        hy_design query = hy_design_of(hy_row_range(x, row, 1), form->centre);
        HY_TRY(hy_keep_going(run) &&
               hy_kernel_rows(run, &form->kernel, &query, &packed, &kernels) &&
               put_influences(run, form, functions[row], kernels, json_array_get(cases, row)));
    }
    return true;
}
