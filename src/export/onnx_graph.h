/* Building an ONNX graph in protobuf-c's structures. A *value* is the name of a tensor. After a
 * failed allocation the functions do nothing, so check hy_ok() at the end. */
#ifndef HY_EXPORT_ONNX_GRAPH_H
#define HY_EXPORT_ONNX_GRAPH_H

#include <onnx.pb-c.h>

#include "core/text.h"

typedef enum {
    HY_ONNX_BOOL = ONNX__TENSOR_PROTO__DATA_TYPE__BOOL,
    HY_ONNX_UINT8 = ONNX__TENSOR_PROTO__DATA_TYPE__UINT8,
    HY_ONNX_INT64 = ONNX__TENSOR_PROTO__DATA_TYPE__INT64,
    HY_ONNX_STRING = ONNX__TENSOR_PROTO__DATA_TYPE__STRING,
    HY_ONNX_DOUBLE = ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE
} hy_onnx_type;

typedef struct {
    hy_run *run;
    hy_arena *arena;
    const char *prefix; /* of our own values, with which no input or output starts */
    size_t named;
    HY_VECTOR(Onnx__NodeProto *) nodes;
    HY_VECTOR(Onnx__TensorProto *) constants;
    HY_VECTOR(Onnx__ValueInfoProto *) inputs, outputs;
    HY_VECTOR(Onnx__AttributeProto *) attributes; /* for the next node */
} hy_onnx_graph;

/* A tensor borrows its cells, which for strings are pointers. With 0 `columns` it is a list. */
Onnx__TensorProto *hy_onnx_tensor(hy_onnx_graph *g, hy_onnx_type type, const void *cells,
                                  size_t rows, size_t columns);
const char *hy_onnx_constant(hy_onnx_graph *g, Onnx__TensorProto *tensor);
const char *hy_onnx_matrix(hy_onnx_graph *g, const double *cells, size_t rows, size_t columns);
const char *hy_onnx_number(hy_onnx_graph *g, double value);        /* as a 1 by 1 matrix */
const char *hy_onnx_whole_number(hy_onnx_graph *g, int64_t value); /* as a list of one */

/* These give the next node an attribute, whose arrays are borrowed. */
void hy_onnx_set_integer(hy_onnx_graph *g, const char *name, int64_t value);
void hy_onnx_set_integers(hy_onnx_graph *g, const char *name, const int64_t *values, size_t count);
void hy_onnx_set_string(hy_onnx_graph *g, const char *name, const char *value);
void hy_onnx_set_strings(hy_onnx_graph *g, const char *name, hy_strings values);
void hy_onnx_set_tensor(hy_onnx_graph *g, const char *name, Onnx__TensorProto *tensor);

/* Adds a node and gives its first output. An operator of ai.onnx.ml is written as "ml.Name". */
const char *hy_onnx_node(hy_onnx_graph *g, const char *type, hy_strings inputs, size_t outputs);

#define HY_ONNX(g, type, ...) hy_onnx_node(g, type, HY_STRINGS(__VA_ARGS__), 1)

const char *hy_onnx_cast(hy_onnx_graph *g, const char *value, hy_onnx_type type);

typedef struct {
    const char *matrix, *turn, *row;
    size_t first_node;
} hy_onnx_loop;

/* The nodes that are added between these two calls run once for each row of `matrix`, which they
 * read as the list `row`. Each `result` is a list, and becomes a row of the value that is given. */
hy_onnx_loop hy_onnx_start_loop(hy_onnx_graph *g, const char *matrix);
const char *hy_onnx_end_loop(hy_onnx_graph *g, hy_onnx_loop loop, const char *result,
                             size_t length);

/* The graph's inputs and outputs are lists with an item for each row. */
void hy_onnx_input(hy_onnx_graph *g, const char *name, hy_onnx_type type);
void hy_onnx_output(hy_onnx_graph *g, const char *name, hy_onnx_type type, const char *value);

/* Appends the model's file. */
bool hy_onnx_pack(hy_onnx_graph *g, const char *name, hy_text *out);

#endif
