/* Compiles every kernel for the instruction set of the file that includes this. */
#include "simd/array_kernels.h"
#include "simd/bag_kernels.h"
#include "simd/decimal_kernels.h"
#include "simd/dual_kernels.h"
#include "simd/force_kernels.h"
#include "simd/geometry_kernels.h"
#include "simd/histogram_kernels.h"
#include "simd/product_kernels.h"
#include "simd/shapley_kernels.h"
#include "simd/step_kernels.h"
#include "simd/text_kernels.h"
#include "simd/tree_kernels.h"
#include "simd/vector_kernels.h"

#define KERNEL_TABLE(table_name, product, panel_width)                                            \
    {                                                                                             \
        .name = (table_name), .find_marks = find_marks, .count_lines = count_lines,               \
        .parse_short_decimals = parse_short_decimals, .sweep_classes = sweep_classes,             \
        .multiply = (product), .panel = (panel_width), .dot = dot, .centred_dot = centred_dot,    \
        .squared_distance = squared_distance, .add_scaled = add_scaled,                           \
        .add_combination = add_combination, .centre = centre, .exponentials = exponentials,       \
        .gaussians = gaussians, .adam_step = adam_step, .short_products = short_products,         \
        .first_within = first_within, .extreme_slopes = extreme_slopes, .move_pairs = move_pairs, \
        .reflect_row = reflect_row, .measure_rdists = measure_rdists, .lanes_below = lanes_below, \
        .relax = relax, .square = square, .square_roots = square_roots,                           \
        .compare_distances = compare_distances, .attract = attract, .repel = repel,               \
        .widen = widen, .narrow = narrow, .turn_lines = turn_lines, .any_beyond = any_beyond,     \
        .add_deviations = add_deviations, .count_missing = count_missing,                         \
        .fill_missing = fill_missing, .sum_columns = sum_columns,                                 \
        .square_columns = square_columns, .squared_distances = squared_distances,                 \
        .boosting = {.refresh_bags = refresh_bags,                                                \
                     .pass_bags = pass_bags,                                                      \
                     .curve_step = curve_step,                                                    \
                     .surface_step = surface_step,                                                \
                     .add_bags = add_bags},                                                       \
        .ensembles = {.find_slopes = find_slopes,                                                 \
                      .normalise = normalise,                                                     \
                      .pack_slopes = pack_slopes,                                                 \
                      .fill_lines = fill_lines,                                                   \
                      .merge_lines = merge_lines,                                                 \
                      .find_cuts = find_cuts,                                                     \
                      .route_rows = route_rows,                                                   \
                      .descend = descend,                                                         \
                      .ascend = ascend,                                                           \
                      .visit_leaf = visit_leaf},                                                  \
    }
