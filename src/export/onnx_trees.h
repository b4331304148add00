/* Nested cases and bins as ONNX's TreeEnsemble, which costs a row a tree's depth and not its size.
 */
#ifndef HY_EXPORT_ONNX_TREES_H
#define HY_EXPORT_ONNX_TREES_H

#include "core/dictionary.h"
#include "estimator/formula.h"
#include "export/onnx_graph.h"

typedef HY_VECTOR(int64_t) hy_onnx_integers;

/* Starts with its formula and `uses`, and otherwise zeroed. */
typedef struct {
    const hy_formula *formula;
    const uint32_t *uses; /* of each term. A case with just one becomes part of the tree above it */
    hy_refs features;     /* the terms that it reads: numbers, and truths as 0 or 1 */
    hy_refs choices;      /* for trees that are not constant: the terms that their leaves number */
    hy_dictionary feature_keys;
    hy_onnx_integers roots, tested, missing_passes, children[2], to_leaves[2];
    HY_VECTOR(uint8_t) modes;
    HY_VECTOR(double) thresholds, leaves;
} hy_onnx_trees;

/* Whether every leaf of a case's tree is a constant. */
bool hy_has_constant_leaves(const hy_onnx_trees *trees, hy_ref root);

/* Adds a case's tree. Its leaves are `weight` times their constants, or if `chooses`, positions
 * among the choices. */
bool hy_add_case_tree(hy_onnx_trees *trees, hy_ref root, double weight, bool chooses);

/* Adds the binary search that gives the slot of a term of HY_BIN. */
bool hy_add_bin_tree(hy_onnx_trees *trees, const hy_term *bin);

/* The sum of the trees, given the matrix of their features. */
const char *hy_emit_trees(hy_onnx_graph *g, const hy_onnx_trees *trees, const char *features);

#endif
