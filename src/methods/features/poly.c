/* The `poly` step: powers and products of number columns. */
#include "estimator/step_columns.h"
#include "estimator/streaming.h"
#include "methods/methods.h"
#include "simd/kernels.h"

enum { HIGHEST_DEGREE = 20, MAX_PRODUCTS = 1000000 };

typedef struct {
    hy_strings columns;
    int64_t degree, min_degree;
    bool interaction_only, include_bias;
} poly_params;

typedef struct {
    uint32_t *used; /* a flag for each column */
} poly_state;

static const hy_param params[] = {
    HY_COLUMNS_PARAM(poly_params),
    {HY_PARAM(poly_params, degree, HY_INTEGER), "2", .max = HIGHEST_DEGREE,
     .help = "The most factors in a product"},
    {HY_PARAM(poly_params, min_degree, HY_INTEGER), "1", .min = 1, .max = HIGHEST_DEGREE,
     .help = "The fewest; above 1 the columns themselves are left out"},
    {HY_PARAM(poly_params, interaction_only, HY_BOOL), "false",
     .help = "Whether to leave out powers"},
    {HY_PARAM(poly_params, include_bias, HY_BOOL), "false",
     .help = "Whether to start with a column of ones"},
    {0},
};

static bool keeps_degree(const poly_params *chosen, size_t degree) {
    return (int64_t)degree >= chosen->min_degree && (int64_t)degree <= chosen->degree;
}

static bool keeps_column(const hy_fitted *self, size_t j) {
    return !((const poly_state *)self->state)->used[j] || keeps_degree(self->params, 1);
}

/* Of two factors or more. Those below the least degree are still made on the way. */
static double count_products(const hy_fitted *self, int64_t min_degree) {
    const poly_params *chosen = self->params;
    double used = 0, of_degree = 1, total = 0;
    for (size_t j = 0; j < self->inputs->columns.count; j++)
        used += ((const poly_state *)self->state)->used[j] != 0;
    for (int64_t before = 0; before < chosen->degree; before++) {
        of_degree = of_degree *
                    fmax(used + (double)(chosen->interaction_only ? -before : before), 0) /
                    (double)(before + 1);
        total += before && before + 1 >= min_degree ? of_degree : 0;
    }
    return total;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const bool *wanted =
        hy_chosen_numbers(run, &scratch, self, ((const poly_params *)self->params)->columns);
    uint32_t *used = ((poly_state *)self->state)->used =
        HY_NEW(run, self->arena, uint32_t, data->x->columns.count);
    HY_TRY(wanted && used);
    for (size_t j = 0; j < data->x->columns.count; j++)
        used[j] = wanted[j];
    double count = count_products(self, 2);
    HY_REQUIRE(count <= MAX_PRODUCTS, run, HY_BAD_DATA,
               "poly would make %.0f columns, and the limit is %d; lower the degree, or narrow it "
               "with columns=a+b",
               count, MAX_PRODUCTS);
    return hy_afford(run, count * (double)(data->x->rows * sizeof(double)),
                     hy_format(run, &scratch, "poly, with %.0f more columns,", count),
                     "lower the degree, or narrow it with columns=a+b");
}

/* A product, whose factors ascend. */
typedef struct {
    hy_column column;
    size_t last, power; /* its last factor, and how often it has that */
    const char *stem;   /* the name of the factors before those, with a * */
} product;

static bool multiply(hy_run *run, hy_arena *arena, const hy_table *x, const product *from, size_t j,
                     double **room, product *to) {
    const hy_column *factor = &x->columns.items[j];
    double *values = *room;
    *room += x->rows;
    *to = (product){hy_number_column("", values), j, j == from->last ? from->power + 1 : 1,
                    from->stem};
    if (!x->nameless) {
        to->stem = j == from->last ? from->stem : hy_format(run, arena, "%s*", from->column.name);
        to->column.name = to->power > 1
                              ? hy_format(run, arena, "%s%s^%zu", to->stem, factor->name, to->power)
                              : hy_format(run, arena, "%s%s", to->stem, factor->name);
        to->column.origin = *to->stem ? NULL : hy_feature_origin(run, arena, x, j);
        HY_TRY(hy_keep_going(run));
    }
    for (size_t row = 0; row < x->rows; row++)
        values[row] = hy_number_at(&from->column, row) * hy_number_at(factor, row);
    double sum = hy_best_kernels()->dot(values, values, x->rows);
    for (size_t row = 0; !isfinite(sum) && row < x->rows; row++)
        if (isinf(values[row]))
            return hy_refuse_cell(run, x, factor, row,
                                  "is too large to multiply; scale the columns first");
    return true;
}

static bool transform(hy_run *run, const hy_fitted *self, const hy_table *x, hy_arena *arena,
                      hy_table *out) {
    static const double one = 1;
    HY_SCRATCH(scratch);
    const poly_params *chosen = self->params;
    HY_VECTOR(product) products = {0};
    size_t count = (size_t)count_products(self, 2);
    double *room = hy_allocate_unset(run, arena, count, x->rows * sizeof *room);
    HY_TRY(room && HY_RESERVE(run, &scratch, products, count + x->columns.count) &&
           HY_RESERVE(run, arena, out->columns, count + x->columns.count + 1));
    out->sparse = x->sparse;
    HY_TRY(
        !chosen->include_bias ||
        HY_PUSH(run, arena, out->columns, (hy_column){"1", HY_NUMBER, &one, 0, .indicator = true}));
    for (size_t j = 0; j < x->columns.count; j++)
        HY_TRY((!keeps_column(self, j) || HY_PUSH(run, arena, out->columns, x->columns.items[j])) &&
               (!((const poly_state *)self->state)->used[j] ||
                HY_PUSH(run, &scratch, products, (product){x->columns.items[j], j, 1, ""})));
    size_t factors = products.count;
    for (size_t degree = 1, begin = 0; degree < (size_t)chosen->degree; degree++) {
        for (size_t end = products.count; begin < end; begin++) {
            for (size_t i = 0; i < factors; i++) {
                product made;
                size_t j = products.items[i].last;
                HY_TRY(j < products.items[begin].last + chosen->interaction_only ||
                       (multiply(run, arena, x, &products.items[begin], j, &room, &made) &&
                        HY_PUSH(run, &scratch, products, made) &&
                        (!keeps_degree(chosen, degree + 1) ||
                         HY_PUSH(run, arena, out->columns, made.column))));
            }
        }
    }
    return true;
}

/* In the order of transform. */
static bool lower(const hy_fitted *self, hy_formula *f) {
    typedef struct {
        hy_ref ref;
        size_t last;
    } factors;
    const poly_params *chosen = self->params;
    size_t columns = self->inputs->columns.count;
    HY_VECTOR(factors) products = {0};
    hy_features out = {0};
    HY_TRY(!chosen->include_bias || HY_PUSH(f->run, f->arena, out, (hy_symbol){hy_constant(f, 1)}));
    for (size_t j = 0; j < columns; j++)
        HY_TRY((!keeps_column(self, j) || HY_PUSH(f->run, f->arena, out, f->features.items[j])) &&
               (!((const poly_state *)self->state)->used[j] ||
                HY_PUSH(f->run, f->arena, products, (factors){f->features.items[j].ref, j})));
    for (size_t degree = 1, begin = 0, singles = products.count; degree < (size_t)chosen->degree;
         degree++) {
        for (size_t end = products.count; begin < end; begin++) {
            for (size_t i = 0; i < singles; i++) {
                if (products.items[i].last < products.items[begin].last + chosen->interaction_only)
                    continue;
                factors made = {
                    hy_binary(f, HY_TIMES, products.items[begin].ref, products.items[i].ref),
                    products.items[i].last};
                HY_TRY(HY_PUSH(f->run, f->arena, products, made) &&
                       (!keeps_degree(chosen, degree + 1) ||
                        HY_PUSH(f->run, f->arena, out, (hy_symbol){made.ref})));
            }
        }
    }
    return hy_replace_columns(f, columns, out);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    return hy_archive_number_flags(archive, "used", self, &((poly_state *)self->state)->used) &&
           hy_archive_check(archive, count_products(self, 2) <= MAX_PRODUCTS, "used");
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const poly_params *chosen = self->params;
    size_t count = (size_t)count_products(self, chosen->min_degree);
    hy_put_count(run, object, "products", count);
    hy_view_text(run, report, "Added %zu %sproduct%s, up to degree %d.", count,
                 chosen->interaction_only ? ""
                 : count == 1             ? "power or "
                                          : "powers and ",
                 hy_plural(count), (int)chosen->degree);
}

const hy_method hy_poly_method = {
    .name = "poly",
    .purpose = "Adds powers and products of number columns",
    .details = "They are named as in weight^2 and weight*height, and are missing where a factor "
               "is. Sparse columns are left alone, and so are 0/1 columns from other steps unless "
               "they are named.",
    .params = params,
    .params_size = sizeof(poly_params),
    .state_size = sizeof(poly_state),
    .fit = fit,
    .streaming = &(const hy_streaming){HY_READS_MARGINALS},
    .archive = archive_state,
    .lower = lower,
    .summarise = summarise,
    .step = &(const hy_step){.transform = transform},
};
