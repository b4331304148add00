/* A tensor here has a column for each move, and one row or a row for each point of the quadrature.
 */
#include "export/onnx_shapley.h"

#include "core/sort.h"
#include "export/shapley_tour.h"

typedef struct {
    const char *players, *from, *to, *gain;
} moves;

static const char *field_of(hy_onnx_graph *g, const hy_shapley_tour *tour, size_t field) {
    return hy_onnx_matrix(g, tour->fields[field], 1, tour->moves);
}

static const char *along_rows(hy_onnx_graph *g, const char *type, const char *values,
                              const char *chosen) {
    hy_onnx_set_integer(g, "axis", 1);
    return HY_ONNX(g, type, values, chosen);
}

static const char *running_sum(hy_onnx_graph *g, const char *values) {
    return HY_ONNX(g, "CumSum", values, HY_ONNX(g, "Squeeze", hy_onnx_whole_number(g, 1)));
}

/* Whether each split sends the row to its first child. */
static const char *emit_sides(hy_onnx_graph *g, const hy_shapley_tour *tour,
                              const hy_flat_trees *trees, const char *row) {
    const char *zero = hy_onnx_number(g, 0),
               *x = HY_ONNX(g, "Gather", row,
                            hy_onnx_cast(g, field_of(g, tour, HY_MOVE_INPUT), HY_ONNX_INT64)),
               *at_most = HY_ONNX(g, "LessOrEqual", x, field_of(g, tour, HY_MOVE_NUMBER)),
               *missing = HY_ONNX(g, "IsNaN", x),
               *missing_first =
                   HY_ONNX(g, "Greater", field_of(g, tour, HY_MOVE_MISSING_FIRST), zero),
               *by_number = HY_ONNX(g, "Or", at_most, HY_ONNX(g, "And", missing, missing_first));
    if (!trees->first_slots.count)
        return by_number;
    const char *slots = field_of(g, tour, HY_MOVE_SLOTS),
               *is_number = HY_ONNX(g, "Less", slots, zero),
               *slot = hy_onnx_cast(
                   g, HY_ONNX(g, "Where", is_number, zero, HY_ONNX(g, "Add", slots, x)),
                   HY_ONNX_INT64),
               *by_slot = HY_ONNX(
                   g, "Gather",
                   hy_onnx_matrix(g, trees->first_slots.items, trees->first_slots.count, 0), slot),
               *first = HY_ONNX(g, "Where", is_number, hy_onnx_cast(g, by_number, HY_ONNX_DOUBLE),
                                by_slot);
    return HY_ONNX(g, "Greater", first, zero);
}

static const char *field_for(hy_onnx_graph *g, const hy_shapley_tour *tour, size_t field,
                             const char *goes_first) {
    const char *first = field_of(g, tour, field), *second = field_of(g, tour, field + 1);
    return HY_ONNX(g, "Where", goes_first, first, second);
}

static const char *is_zero(hy_onnx_graph *g, const char *values) {
    return hy_onnx_cast(g, HY_ONNX(g, "Equal", values, hy_onnx_number(g, 0)), HY_ONNX_DOUBLE);
}

/* Each player's steps add up to 0, so one running sum serves all when they are put in order. */
static const char *running_sum_by_player(hy_onnx_graph *g, const hy_shapley_tour *tour,
                                         const char *steps) {
    HY_SCRATCH(scratch);
    size_t count = tour->moves;
    const hy_ranked *ranked = hy_rank_new(g->run, &scratch, tour->fields[HY_MOVE_PLAYER], count);
    int64_t *order = HY_NEW(g->run, g->arena, int64_t, count),
            *places = HY_NEW(g->run, g->arena, int64_t, count);
    for (size_t i = 0; hy_ok(g->run) && i < count; i++)
        places[order[i] = ranked[i].index] = (int64_t)i;
    const char *sums = running_sum(
        g, along_rows(g, "Gather", steps,
                      hy_onnx_constant(g, hy_onnx_tensor(g, HY_ONNX_INT64, order, count, 0))));
    return along_rows(g, "Gather", sums,
                      hy_onnx_constant(g, hy_onnx_tensor(g, HY_ONNX_INT64, places, count, 0)));
}

/* The moves that are not dropped, as the row sees them. */
static moves emit_moves(hy_onnx_graph *g, const hy_shapley_tour *tour, const char *goes_first) {
    const char *players = hy_onnx_cast(g, field_of(g, tour, HY_MOVE_PLAYER), HY_ONNX_INT64),
               *from = field_for(g, tour, HY_MOVE_FROM, goes_first),
               *to = field_for(g, tour, HY_MOVE_TO, goes_first),
               *gain = field_for(g, tour, HY_MOVE_GAIN, goes_first), *to_zero = is_zero(g, to),
               *strays =
                   running_sum_by_player(g, tour, HY_ONNX(g, "Sub", to_zero, is_zero(g, from))),
               *same = HY_ONNX(g, "Equal", strays, to_zero),
               *kept = HY_ONNX(g, "Squeeze", same, hy_onnx_whole_number(g, 0));
    players = along_rows(g, "Compress", players, kept);
    from = along_rows(g, "Compress", from, kept);
    to = along_rows(g, "Compress", to, kept);
    gain = along_rows(g, "Compress", gain, kept);
    return (moves){players, from, to, gain};
}

static const char *emit_credits(hy_onnx_graph *g, const hy_term *term, moves kept) {
    size_t points = (size_t)term->value;
    const char *t = hy_onnx_matrix(g, term->numbers, points, 1),
               *rest = HY_ONNX(g, "Sub", hy_onnx_number(g, 1), t),
               *a = HY_ONNX(g, "Add", rest, HY_ONNX(g, "Mul", t, kept.from)),
               *b = HY_ONNX(g, "Add", rest, HY_ONNX(g, "Mul", t, kept.to)),
               *product =
                   HY_ONNX(g, "Exp", running_sum(g, HY_ONNX(g, "Log", HY_ONNX(g, "Div", b, a)))),
               *scaled = HY_ONNX(g, "Mul", product, HY_ONNX(g, "Mul", kept.gain, kept.to)),
               *worth = HY_ONNX(g, "Div", scaled, b),
               *earlier = HY_ONNX(g, "Sub", running_sum(g, worth), worth),
               *rate = HY_ONNX(g, "Div", HY_ONNX(g, "Sub", a, b), a),
               *credits =
                   HY_ONNX(g, "Div", HY_ONNX(g, "Add", worth, HY_ONNX(g, "Mul", rate, earlier)), b);
    return HY_ONNX(g, "MatMul", hy_onnx_matrix(g, term->numbers + points, 1, points), credits);
}

const char *hy_emit_shapley(hy_onnx_graph *g, const hy_formula *f, const hy_term *term,
                            const char *rows) {
    hy_shapley_tour tour;
    if (!hy_plan_shapley_tour(f, g->arena, term->trees, &tour))
        return "";
    hy_onnx_loop loop = hy_onnx_start_loop(g, rows);
    moves kept = emit_moves(g, &tour, emit_sides(g, &tour, term->trees, loop.row));
    const char *credits = emit_credits(g, term, kept),
               *zeros =
                   hy_onnx_matrix(g, HY_NEW(g->run, g->arena, double, term->width), 1, term->width);
    hy_onnx_set_integer(g, "axis", 1);
    hy_onnx_set_string(g, "reduction", "add");
    const char *totals = HY_ONNX(g, "ScatterElements", zeros, kept.players, credits);
    return hy_onnx_end_loop(g, loop, HY_ONNX(g, "Squeeze", totals, hy_onnx_whole_number(g, 0)),
                            term->width);
}
