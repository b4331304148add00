/* An ONNX model's inputs: one for each column, read by the model's notation. */
#ifndef HY_EXPORT_ONNX_INPUTS_H
#define HY_EXPORT_ONNX_INPUTS_H

#include "export/export.h"
#include "export/onnx_graph.h"

/* Declares them and gives their names, and sets the graph's prefix. A column gives way to an output
 * of the same name, as in `predict`. NULL on failure. */
const char **hy_declare_onnx_inputs(hy_onnx_graph *g, const hy_table *inputs,
                                    const hy_output_columns *columns);

/* A term of HY_INPUT as a column of doubles, or one of HY_LEVEL as a column of slots. */
const char *hy_read_onnx_input(hy_onnx_graph *g, const hy_model *model, const hy_term *term,
                               const char *name);

#endif
