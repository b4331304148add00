/* Shapley values of trees as running sums over one table, for SQL and ONNX, which have no recursive
 * functions. They are those of trees/shapley.c, with the sum taken over splits instead of leaves.
 *
 * The table is an Euler tour of the splits. Each *move* goes from a split into a child, from one
 * child to the other, or back; children that are leaves are skipped. A player's *lift* is 1 over
 * the share of the training weight that follows its splits on the way down, or 0 once the row has
 * left that way. A move changes only the lift of its split's player: it is `from` before, and `to`
 * after.
 *
 * 1. Drop the moves of splits where the player's lift was 0 already. A running count of its moves
 *    to 0, less those from 0, tells which.
 * 2. At each point t of the quadrature, let a = 1 - t + t from, and b = 1 - t + t to. The running
 *    product of b / a is how much likelier the row is to get here than a training row.
 * 3. A split's last move carries its `gain`: the mean of the row's child less its own, times its
 *    share of the training weight. Let worth = gain × product × to / b.
 * 4. The move credits its player with worth / b + t (from - to) / (a b) × the worth of all earlier
 *    moves, times the point's weight. */
#ifndef HY_EXPORT_SHAPLEY_TOUR_H
#define HY_EXPORT_SHAPLEY_TOUR_H

#include "estimator/formula.h"

/* The split's fields are those of hy_flat_node. Each of the last three comes twice: for a row that
 * goes to the first child, and to the second. */
enum {
    HY_MOVE_PLAYER,
    HY_MOVE_INPUT,
    HY_MOVE_SLOTS,
    HY_MOVE_MISSING_FIRST,
    HY_MOVE_NUMBER,
    HY_MOVE_FROM,
    HY_MOVE_TO = HY_MOVE_FROM + 2,
    HY_MOVE_GAIN = HY_MOVE_TO + 2,
    HY_MOVE_FIELDS = HY_MOVE_GAIN + 2
};

typedef struct {
    size_t moves;
    double *fields[HY_MOVE_FIELDS];
} hy_shapley_tour;

bool hy_plan_shapley_tour(const hy_formula *f, hy_arena *arena, const hy_flat_trees *trees,
                          hy_shapley_tour *tour);

#endif
