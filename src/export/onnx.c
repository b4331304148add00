/* A model as an ONNX graph. Each term is a matrix with a row for each row: of doubles, of booleans
 * for a truth, or of integers for a source of slots. A term that is the same for all rows has one.
 */
#include "export/onnx_inputs.h"
#include "export/onnx_shapley.h"
#include "export/onnx_trees.h"

/* Runtimes walk trees by recursion when they load them. */
enum { DEEPEST = 200, MAX_PLAIN_BRANCHES = 5, MAX_POINTS_SUBTRACTED = 64 };

typedef struct {
    hy_onnx_graph *g;
    const hy_model *model;
    const hy_formula *f;
    const char **inputs, *shape; /* the second is that of a full column, once it is needed */
    /* For each term: */
    uint32_t *uses;
    bool *needed, *varies; /* it has a value of its own; that differs from row to row */
    hy_onnx_trees *
        *trees; /* those that compute it, or for a sum the part of it that is not needed */
    const char **values;
} emitter;

static const hy_term *term_at(const emitter *e, hy_ref ref) {
    return &e->f->terms.items[ref];
}

/* ---- Planning ---- */

static bool is_tree(const emitter *e, hy_ref ref) {
    const hy_term *term = term_at(e, ref);
    bool large = term->n_args > MAX_PLAIN_BRANCHES;
    for (size_t i = 0; term->operation == HY_CASE && i < term->n_args; i++)
        large |= term_at(e, term->args[i])->operation == HY_CASE && e->uses[term->args[i]] == 1;
    return term->operation == HY_CASE && large;
}

static bool joins_ensemble(const emitter *e, const hy_term *sum, size_t i) {
    hy_ref ref = sum->args[i];
    return term_at(e, ref)->operation == HY_CASE && e->uses[ref] == 1 &&
           hy_has_constant_leaves(&(hy_onnx_trees){e->f, e->uses}, ref);
}

static void need_all(const emitter *e, const hy_ref *refs, size_t count) {
    for (size_t i = 0; i < count; i++)
        e->needed[refs[i]] = true;
}

static bool plan_term(const emitter *e, hy_ref ref) {
    const hy_term *term = term_at(e, ref);
    hy_onnx_trees trees = {e->f, e->uses};
    if (term->operation == HY_BIN)
        HY_TRY(hy_add_bin_tree(&trees, term));
    else if (is_tree(e, ref))
        HY_TRY(hy_add_case_tree(&trees, ref, 1, !hy_has_constant_leaves(&trees, ref)));
    else if (term->operation != HY_SUM)
        need_all(e, term->args, term->n_args);
    for (size_t i = 0; term->operation == HY_SUM && i < term->n_args; i++) {
        if (joins_ensemble(e, term, i))
            HY_TRY(hy_add_case_tree(&trees, term->args[i], term->numbers[i], false));
        else
            e->needed[term->args[i]] = true;
    }
    need_all(e, trees.features.items, trees.features.count);
    need_all(e, trees.choices.items, trees.choices.count);
    return !trees.roots.count ||
           (e->trees[ref] = HY_COPY(e->g->run, e->g->arena, hy_onnx_trees, &trees, 1));
}

static bool plan_terms(const emitter *e, const hy_output_columns *columns) {
    for (size_t i = 0; i < columns->all.count; i++) {
        e->uses[columns->all.items[i].ref]++;
        e->needed[columns->all.items[i].ref] = true;
    }
    for (hy_ref ref = (hy_ref)e->f->terms.count; ref-- > 0;)
        for (size_t i = 0; e->uses[ref] && i < term_at(e, ref)->n_args; i++)
            e->uses[term_at(e, ref)->args[i]]++;
    for (hy_ref ref = (hy_ref)e->f->terms.count; ref-- > 0 && hy_keep_going(e->g->run);)
        HY_TRY(!e->needed[ref] || plan_term(e, ref));
    return hy_ok(e->g->run);
}

/* ---- Terms ---- */

/* A term as doubles, with a row for each row even if it is the same for all. */
static const char *full_column(emitter *e, hy_ref ref) {
    hy_onnx_graph *g = e->g;
    hy_operation operation = term_at(e, ref)->operation;
    const char *value = operation >= HY_LEVEL && operation <= HY_ANY && operation != HY_LOOKUP
                            ? hy_onnx_cast(g, e->values[ref], HY_ONNX_DOUBLE)
                            : e->values[ref];
    if (e->varies[ref])
        return value;
    if (!e->shape) {
        const char *column = HY_ONNX(g, "Unsqueeze", e->inputs[0], hy_onnx_whole_number(g, 1));
        e->shape = HY_ONNX(g, "Shape", column);
    }
    return HY_ONNX(g, "Expand", value, e->shape);
}

static const char *side_by_side(emitter *e, const hy_ref *refs, size_t count) {
    hy_strings columns = {HY_NEW(e->g->run, e->g->arena, const char *, count), count};
    if (!columns.items)
        return "";
    for (size_t i = 0; i < count; i++)
        columns.items[i] = full_column(e, refs[i]);
    if (count == 1)
        return columns.items[0];
    hy_onnx_set_integer(e->g, "axis", 1);
    return hy_onnx_node(e->g, "Concat", columns, 1);
}

static const char *emit_trees(emitter *e, const hy_onnx_trees *trees) {
    hy_onnx_graph *g = e->g;
    const char *leaf =
        hy_emit_trees(g, trees, side_by_side(e, trees->features.items, trees->features.count));
    if (!trees->choices.count)
        return leaf;
    const char *choices = side_by_side(e, trees->choices.items, trees->choices.count),
               *chosen = hy_onnx_cast(g, leaf, HY_ONNX_INT64);
    hy_onnx_set_integer(g, "axis", 1);
    return HY_ONNX(g, "GatherElements", choices, chosen);
}

static const char *emit_sum(emitter *e, hy_ref ref) {
    hy_onnx_graph *g = e->g;
    const hy_term *term = term_at(e, ref);
    const char *sum = term->value != 0 ? hy_onnx_number(g, term->value) : NULL;
    for (size_t i = 0; i <= term->n_args; i++) {
        const char *part = i < term->n_args ? e->values[term->args[i]]
                           : e->trees[ref]  ? emit_trees(e, e->trees[ref])
                                            : NULL;
        if (part && i < term->n_args && term->numbers[i] != 1)
            part = HY_ONNX(g, "Mul", part, hy_onnx_number(g, term->numbers[i]));
        if (part)
            sum = sum ? HY_ONNX(g, "Add", sum, part) : part;
    }
    return sum ? sum : hy_onnx_number(g, 0);
}

static const char *emit_lookup(const emitter *e, const hy_term *term) {
    hy_onnx_graph *g = e->g;
    double *table = HY_NEW(g->run, g->arena, double, term->slots);
    for (size_t slot = 0; table && slot < term->slots; slot++)
        table[slot] = hy_looked_up(term, slot);
    const char *found =
        HY_ONNX(g, "Gather", hy_onnx_matrix(g, table, term->slots, 0), e->values[*term->args]);
    return term->operation == HY_AMONG ? HY_ONNX(g, "Greater", found, hy_onnx_number(g, 0)) : found;
}

static const char *emit_truths(const emitter *e, const hy_term *term) {
    hy_onnx_graph *g = e->g;
    bool all = term->operation == HY_ALL;
    if (!term->n_args) {
        const char *zero = hy_onnx_number(g, 0);
        return HY_ONNX(g, all ? "Equal" : "Greater", zero, zero);
    }
    const char *truth = e->values[term->args[0]];
    for (size_t i = 1; i < term->n_args; i++)
        truth = HY_ONNX(g, all ? "And" : "Or", truth, e->values[term->args[i]]);
    return truth;
}

static const char *emit_branches(const emitter *e, const hy_term *term) {
    const char *result = e->values[term->args[term->n_args - 1]];
    for (size_t i = term->n_args - 1; i; i -= 2)
        result = HY_ONNX(e->g, "Where", e->values[term->args[i - 2]], e->values[term->args[i - 1]],
                         result);
    return result;
}

/* The term's matrix, dense and with a column for each of its rows. */
static double *transposed(const emitter *e, const hy_matrix *m) {
    double *cells = hy_allocate(e->g->run, e->g->arena, m->columns, m->rows * sizeof *cells);
    for (size_t i = 0; cells && i < m->rows; i++) {
        for (size_t j = 0; !m->starts && j < m->columns; j++)
            cells[j * m->rows + i] = hy_row(m, i)[j];
        for (int64_t k = m->starts ? m->starts[i] : 0; m->starts && k < m->starts[i + 1]; k++)
            cells[(size_t)m->indices[k] * m->rows + i] += m->values[k];
    }
    return cells;
}

static const char *sum_of_squares(hy_onnx_graph *g, const char *x, bool keeps_axis) {
    const char *squares = HY_ONNX(g, "Mul", x, x), *axis = hy_onnx_whole_number(g, 1);
    hy_onnx_set_integer(g, "keepdims", keeps_axis);
    return HY_ONNX(g, "ReduceSum", squares, axis);
}

/* Differences take memory for every row, point and column at once. So for many points, which are a
 * kernel's and are centred, distances come from products. */
static const char *emit_matrix(const emitter *e, const hy_term *term) {
    hy_onnx_graph *g = e->g;
    const hy_matrix *m = &term->matrix;
    double *cells = transposed(e, m), *lengths = HY_NEW(g->run, g->arena, double, m->rows);
    const char *x = e->values[*term->args], *points = hy_onnx_matrix(g, cells, m->columns, m->rows);
    if (term->operation == HY_DISTANCES && m->rows <= MAX_POINTS_SUBTRACTED) {
        const char *upright = HY_ONNX(g, "Unsqueeze", x, hy_onnx_whole_number(g, 2));
        return sum_of_squares(g, HY_ONNX(g, "Sub", upright, points), false);
    }
    const char *product = HY_ONNX(g, "MatMul", x, points);
    if (term->operation == HY_PRODUCT)
        return term->numbers
                   ? HY_ONNX(g, "Add", product, hy_onnx_matrix(g, term->numbers, 1, m->rows))
                   : product;
    for (size_t i = 0; hy_ok(g->run) && i < m->rows * m->columns; i++)
        lengths[i % m->rows] += cells[i] * cells[i];
    const char *own = sum_of_squares(g, x, true),
               *both = HY_ONNX(g, "Add", own, hy_onnx_matrix(g, lengths, 1, m->rows));
    return HY_ONNX(g, "Sub", both, HY_ONNX(g, "Add", product, product));
}

static const char *emit_arithmetic(const emitter *e, const hy_term *term) {
    static const char *const operators[] = {[HY_IS_MISSING] = "IsNaN",
                                            [HY_AT_MOST] = "LessOrEqual",
                                            [HY_ABOVE] = "Greater",
                                            [HY_EQUALS] = "Equal",
                                            [HY_MINUS] = "Sub",
                                            [HY_TIMES] = "Mul",
                                            [HY_OVER] = "Div",
                                            [HY_POWER] = "Pow",
                                            [HY_MAXIMUM] = "Max",
                                            [HY_MINIMUM] = "Min",
                                            [HY_EXP] = "Exp",
                                            [HY_LOG] = "Log",
                                            [HY_SQRT] = "Sqrt",
                                            [HY_ABS] = "Abs",
                                            [HY_HYPERBOLIC_TANGENT] = "Tanh",
                                            [HY_FLOOR] = "Floor"};
    hy_onnx_graph *g = e->g;
    const char *x = e->values[*term->args];
    switch (term->operation) {
    case HY_SLOT:
        return hy_onnx_cast(g, x, HY_ONNX_INT64);
    case HY_IS_PRESENT:
        return HY_ONNX(g, "Not", HY_ONNX(g, "IsNaN", x));
    case HY_AT_MOST:
    case HY_ABOVE:
    case HY_EQUALS:
        return HY_ONNX(g, operators[term->operation], x, hy_onnx_number(g, term->value));
    case HY_FILL: {
        const char *missing = HY_ONNX(g, "IsNaN", x);
        return HY_ONNX(g, "Where", missing, hy_onnx_number(g, term->value), x);
    }
    case HY_SQUARE:
        return HY_ONNX(g, "Mul", x, x);
    case HY_EXPM1: {
        const char *power = HY_ONNX(g, "Exp", x);
        return HY_ONNX(g, "Sub", power, hy_onnx_number(g, 1));
    }
    case HY_LOG1P:
        return HY_ONNX(g, "Log", HY_ONNX(g, "Add", x, hy_onnx_number(g, 1)));
    case HY_ITEM: {
        const char *item = hy_onnx_whole_number(g, (int64_t)term->value);
        hy_onnx_set_integer(g, "axis", 1);
        return HY_ONNX(g, "Gather", x, item);
    }
    default:
        return term->n_args == 1
                   ? HY_ONNX(g, operators[term->operation], x)
                   : HY_ONNX(g, operators[term->operation], x, e->values[term->args[1]]);
    }
}

static const char *emit_term(emitter *e, hy_ref ref) {
    const hy_term *term = term_at(e, ref);
    switch (term->operation) {
    case HY_CONSTANT:
    case HY_OUTCOME:
        return hy_onnx_number(e->g, term->value);
    case HY_INPUT:
    case HY_LEVEL:
        return hy_read_onnx_input(e->g, e->model, term, e->inputs[(size_t)term->value]);
    case HY_BIN:
        return hy_onnx_cast(e->g, emit_trees(e, e->trees[ref]), HY_ONNX_INT64);
    case HY_LOOKUP:
    case HY_AMONG:
        return emit_lookup(e, term);
    case HY_ALL:
    case HY_ANY:
        return emit_truths(e, term);
    case HY_CASE:
        return e->trees[ref] ? emit_trees(e, e->trees[ref]) : emit_branches(e, term);
    case HY_SUM:
        return emit_sum(e, ref);
    case HY_GATHER:
        return side_by_side(e, term->args, term->n_args);
    case HY_PRODUCT:
    case HY_DISTANCES:
        return emit_matrix(e, term);
    case HY_SHAPLEY:
        return hy_emit_shapley(e->g, e->f, term, side_by_side(e, term->args, term->n_args));
    default:
        return emit_arithmetic(e, term);
    }
}

/* The position -1 counts from the end, where an empty word stands for none. */
static void emit_column(emitter *e, const hy_output_column *column) {
    hy_onnx_graph *g = e->g;
    size_t count = column->words.count;
    const char *value = full_column(e, column->ref),
               **words = HY_NEW(g->run, g->arena, const char *, count + 1);
    for (size_t i = 0; words && i <= count; i++)
        words[i] = i < count ? column->words.items[i] : "";
    if (count || e->f->gives == HY_GIVES_DISTANCES)
        value = hy_onnx_cast(g, value, HY_ONNX_INT64);
    if (count && words)
        value = HY_ONNX(g, "Gather",
                        hy_onnx_constant(g, hy_onnx_tensor(g, HY_ONNX_STRING, words, count + 1, 0)),
                        value);
    hy_onnx_output(g, column->name,
                   count                               ? HY_ONNX_STRING
                   : e->f->gives == HY_GIVES_DISTANCES ? HY_ONNX_INT64
                                                       : HY_ONNX_DOUBLE,
                   value);
}

bool hy_write_onnx(const hy_model *model, const hy_export_options *options, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_run *run = out->run;
    hy_formula f = {run, &scratch, DEEPEST};
    hy_onnx_graph g = {run, &scratch};
    hy_output_columns columns;
    HY_TRY(hy_lower_columns(model, "exported to ONNX", options->wanted, &f, &columns));
    HY_REQUIRE(hy_feature_count(model->inputs), run, HY_BAD_USAGE,
               "this model reads no column, and an ONNX graph needs one to count the rows");
    size_t count = f.terms.count;
    emitter e = {.g = &g,
                 .model = model,
                 .f = &f,
                 .inputs = hy_declare_onnx_inputs(&g, model->inputs, &columns),
                 .uses = HY_NEW(run, &scratch, uint32_t, count),
                 .needed = HY_NEW(run, &scratch, bool, count),
                 .varies = HY_NEW(run, &scratch, bool, count),
                 .trees = HY_NEW(run, &scratch, hy_onnx_trees *, count),
                 .values = HY_NEW(run, &scratch, const char *, count)};
    HY_TRY(hy_ok(run) && plan_terms(&e, &columns));
    for (hy_ref ref = 0; ref < count && hy_keep_going(run); ref++) {
        const hy_term *term = term_at(&e, ref);
        e.varies[ref] = term->operation == HY_INPUT || term->operation == HY_LEVEL ||
                        term->operation == HY_GATHER || e.trees[ref];
        for (size_t i = 0; i < term->n_args; i++)
            e.varies[ref] |= e.varies[term->args[i]];
        if (e.needed[ref])
            e.values[ref] = emit_term(&e, ref);
    }
    for (size_t i = 0; i < columns.all.count && hy_ok(run); i++)
        emit_column(&e, &columns.all.items[i]);
    return hy_onnx_pack(&g, hy_final_stage(model)->method->name, out);
}
