/* Shapley values of trees in ONNX: the steps of shapley_tour.h, by cumulative sums. They run for
 * one row at a time, so that memory does not grow as the rows times the splits. */
#ifndef HY_EXPORT_ONNX_SHAPLEY_H
#define HY_EXPORT_ONNX_SHAPLEY_H

#include "estimator/formula.h"
#include "export/onnx_graph.h"

/* A term of HY_SHAPLEY, given the matrix of its arguments. */
const char *hy_emit_shapley(hy_onnx_graph *g, const hy_formula *f, const hy_term *term,
                            const char *rows);

#endif
