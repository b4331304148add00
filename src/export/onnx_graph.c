#include "export/onnx_graph.h"

#include <string.h>

/* The earliest that have TreeEnsemble and StringSplit. */
enum { IR_VERSION = 10, OPSET = 21, ML_OPSET = 5 };

#define ML_DOMAIN "ai.onnx.ml"

static ProtobufCBinaryData bytes_of(const char *text) {
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static ProtobufCBinaryData *list_bytes(hy_onnx_graph *g, const char *const *texts, size_t count) {
    ProtobufCBinaryData *list = HY_NEW(g->run, g->arena, ProtobufCBinaryData, count);
    for (size_t i = 0; list && i < count; i++)
        list[i] = bytes_of(texts[i]);
    return list;
}

static char *new_name(hy_onnx_graph *g) {
    return (char *)hy_format(g->run, g->arena, "%s%zu", g->prefix, g->named++);
}

Onnx__TensorProto *hy_onnx_tensor(hy_onnx_graph *g, hy_onnx_type type, const void *cells,
                                  size_t rows, size_t columns) {
    Onnx__TensorProto *tensor = HY_NEW(g->run, g->arena, Onnx__TensorProto, 1);
    int64_t sizes[] = {(int64_t)rows, (int64_t)columns};
    size_t count = rows * HY_MAX(columns, 1);
    if (!tensor)
        return NULL;
    onnx__tensor_proto__init(tensor);
    tensor->dims = HY_COPY(g->run, g->arena, int64_t, sizes, tensor->n_dims = columns ? 2 : 1);
    tensor->has_data_type = true;
    tensor->data_type = (int32_t)type;
    if (type == HY_ONNX_STRING) {
        tensor->string_data = list_bytes(g, cells, tensor->n_string_data = count);
    } else {
        tensor->has_raw_data = true;
        tensor->raw_data =
            (ProtobufCBinaryData){count * (type == HY_ONNX_UINT8 ? 1 : 8), (uint8_t *)cells};
    }
    return tensor;
}

const char *hy_onnx_constant(hy_onnx_graph *g, Onnx__TensorProto *tensor) {
    return tensor && HY_PUSH(g->run, g->arena, g->constants, tensor) ? tensor->name = new_name(g)
                                                                     : "";
}

const char *hy_onnx_matrix(hy_onnx_graph *g, const double *cells, size_t rows, size_t columns) {
    return hy_onnx_constant(g, hy_onnx_tensor(g, HY_ONNX_DOUBLE, cells, rows, columns));
}

/* Not a scalar, which onnxruntime would fold into a product of matrices as a float. */
const char *hy_onnx_number(hy_onnx_graph *g, double value) {
    return hy_onnx_matrix(g, HY_COPY(g->run, g->arena, double, &value, 1), 1, 1);
}

const char *hy_onnx_whole_number(hy_onnx_graph *g, int64_t value) {
    return hy_onnx_constant(
        g, hy_onnx_tensor(g, HY_ONNX_INT64, HY_COPY(g->run, g->arena, int64_t, &value, 1), 1, 0));
}

static Onnx__AttributeProto attribute(const char *name, Onnx__AttributeProto__AttributeType type) {
    Onnx__AttributeProto own = ONNX__ATTRIBUTE_PROTO__INIT;
    own.name = (char *)name;
    own.has_type = true;
    own.type = type;
    return own;
}

static void set(hy_onnx_graph *g, const Onnx__AttributeProto *own) {
    Onnx__AttributeProto *kept = HY_COPY(g->run, g->arena, Onnx__AttributeProto, own, 1);
    (void)HY_PUSH(g->run, g->arena, g->attributes, kept);
}

void hy_onnx_set_integer(hy_onnx_graph *g, const char *name, int64_t value) {
    Onnx__AttributeProto own = attribute(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
    own.has_i = true;
    own.i = value;
    set(g, &own);
}

void hy_onnx_set_integers(hy_onnx_graph *g, const char *name, const int64_t *values, size_t count) {
    Onnx__AttributeProto own = attribute(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
    own.ints = (int64_t *)values;
    own.n_ints = count;
    set(g, &own);
}

void hy_onnx_set_string(hy_onnx_graph *g, const char *name, const char *value) {
    Onnx__AttributeProto own = attribute(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING);
    own.has_s = true;
    own.s = bytes_of(value);
    set(g, &own);
}

void hy_onnx_set_strings(hy_onnx_graph *g, const char *name, hy_strings values) {
    Onnx__AttributeProto own = attribute(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS);
    own.strings = list_bytes(g, values.items, own.n_strings = values.count);
    set(g, &own);
}

void hy_onnx_set_tensor(hy_onnx_graph *g, const char *name, Onnx__TensorProto *tensor) {
    Onnx__AttributeProto own = attribute(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR);
    own.t = tensor;
    set(g, &own);
}

const char *hy_onnx_node(hy_onnx_graph *g, const char *type, hy_strings inputs, size_t outputs) {
    Onnx__NodeProto *node = HY_NEW(g->run, g->arena, Onnx__NodeProto, 1);
    char **names = HY_NEW(g->run, g->arena, char *, outputs);
    bool is_ml = strncmp(type, "ml.", 3) == 0;
    if (!hy_ok(g->run) || !HY_PUSH(g->run, g->arena, g->nodes, node))
        return "";
    onnx__node_proto__init(node);
    for (size_t i = 0; i < outputs; i++)
        names[i] = new_name(g);
    node->op_type = (char *)type + (is_ml ? 3 : 0);
    node->domain = is_ml ? ML_DOMAIN : NULL;
    node->input = HY_COPY(g->run, g->arena, char *, (char **)inputs.items, inputs.count);
    node->n_input = inputs.count;
    node->output = names;
    node->n_output = outputs;
    node->attribute =
        HY_COPY(g->run, g->arena, Onnx__AttributeProto *, g->attributes.items, g->attributes.count);
    node->n_attribute = g->attributes.count;
    g->attributes.count = 0;
    return names[0];
}

const char *hy_onnx_cast(hy_onnx_graph *g, const char *value, hy_onnx_type type) {
    hy_onnx_set_integer(g, "to", type);
    return HY_ONNX(g, "Cast", value);
}

enum { SCALAR = -2, ROWS = -1 };

/* A list of that `length`, or with an item for each of the ROWS, or a SCALAR. */
static Onnx__ValueInfoProto *describe(hy_onnx_graph *g, const char *name, hy_onnx_type type,
                                      int64_t length) {
    struct parts {
        Onnx__ValueInfoProto value;
        Onnx__TypeProto type;
        Onnx__TypeProto__Tensor tensor;
        Onnx__TensorShapeProto shape;
        Onnx__TensorShapeProto__Dimension length, *dimensions;
    } *p = HY_NEW(g->run, g->arena, struct parts, 1);
    if (!p)
        return NULL;
    *p = (struct parts){ONNX__VALUE_INFO_PROTO__INIT,
                        ONNX__TYPE_PROTO__INIT,
                        ONNX__TYPE_PROTO__TENSOR__INIT,
                        ONNX__TENSOR_SHAPE_PROTO__INIT,
                        ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT,
                        &p->length};
    if (length == ROWS) {
        p->length.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        p->length.dim_param = "rows";
    } else {
        p->length.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        p->length.dim_value = length;
    }
    p->shape.n_dim = length != SCALAR;
    p->shape.dim = &p->dimensions;
    p->tensor.has_elem_type = true;
    p->tensor.elem_type = (int32_t)type;
    p->tensor.shape = &p->shape;
    p->type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    p->type.tensor_type = &p->tensor;
    p->value.name = (char *)name;
    p->value.type = &p->type;
    return &p->value;
}

hy_onnx_loop hy_onnx_start_loop(hy_onnx_graph *g, const char *matrix) {
    hy_onnx_loop loop = {.matrix = matrix, .turn = new_name(g), .first_node = g->nodes.count};
    loop.row = HY_ONNX(g, "Gather", matrix, loop.turn);
    return loop;
}

/* Not a Scan, which onnxruntime refuses for a matrix of no rows. */
const char *hy_onnx_end_loop(hy_onnx_graph *g, hy_onnx_loop loop, const char *result,
                             size_t length) {
    const char *going = new_name(g), *still_going = HY_ONNX(g, "Identity", going);
    Onnx__ValueInfoProto *inputs[] = {describe(g, loop.turn, HY_ONNX_INT64, SCALAR),
                                      describe(g, going, HY_ONNX_BOOL, SCALAR)},
                         *outputs[] = {describe(g, still_going, HY_ONNX_BOOL, SCALAR),
                                       describe(g, result, HY_ONNX_DOUBLE, (int64_t)length)};
    Onnx__GraphProto body = ONNX__GRAPH_PROTO__INIT;
    body.name = new_name(g);
    body.n_node = g->nodes.count - loop.first_node;
    body.node =
        HY_COPY(g->run, g->arena, Onnx__NodeProto *, g->nodes.items + loop.first_node, body.n_node);
    body.input =
        HY_COPY(g->run, g->arena, Onnx__ValueInfoProto *, inputs, body.n_input = HY_COUNT(inputs));
    body.output = HY_COPY(g->run, g->arena, Onnx__ValueInfoProto *, outputs,
                          body.n_output = HY_COUNT(outputs));
    g->nodes.count = loop.first_node;

    hy_onnx_set_integer(g, "end", 1);
    const char *rows = HY_ONNX(g, "Squeeze", HY_ONNX(g, "Shape", loop.matrix));
    Onnx__AttributeProto own = attribute("body", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH);
    own.g = HY_COPY(g->run, g->arena, Onnx__GraphProto, &body, 1);
    set(g, &own);
    return HY_ONNX(g, "Loop", rows, "");
}

void hy_onnx_input(hy_onnx_graph *g, const char *name, hy_onnx_type type) {
    Onnx__ValueInfoProto *input = describe(g, name, type, ROWS);
    (void)HY_PUSH(g->run, g->arena, g->inputs, input);
}

void hy_onnx_output(hy_onnx_graph *g, const char *name, hy_onnx_type type, const char *value) {
    Onnx__ValueInfoProto *output = describe(g, name, type, ROWS);
    HY_ONNX(g, "Squeeze", value, hy_onnx_whole_number(g, 1));
    if (hy_ok(g->run) && HY_PUSH(g->run, g->arena, g->outputs, output))
        g->nodes.items[g->nodes.count - 1]->output[0] = (char *)name;
}

bool hy_onnx_pack(hy_onnx_graph *g, const char *name, hy_text *out) {
    Onnx__OperatorSetIdProto plain = ONNX__OPERATOR_SET_ID_PROTO__INIT, ml = plain;
    plain.has_version = ml.has_version = true;
    plain.domain = "";
    plain.version = OPSET;
    ml.domain = ML_DOMAIN;
    ml.version = ML_OPSET;

    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = (char *)name;
    graph.node = g->nodes.items;
    graph.n_node = g->nodes.count;
    graph.initializer = g->constants.items;
    graph.n_initializer = g->constants.count;
    graph.input = g->inputs.items;
    graph.n_input = g->inputs.count;
    graph.output = g->outputs.items;
    graph.n_output = g->outputs.count;

    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = IR_VERSION;
    model.opset_import = (Onnx__OperatorSetIdProto *[]){&plain, &ml};
    model.n_opset_import = 2;
    model.producer_name = "hyalo";
    model.producer_version = HY_VERSION;
    model.graph = &graph;

    HY_TRY(hy_ok(g->run));
    size_t size = onnx__model_proto__get_packed_size(&model);
    HY_REQUIRE(size <= INT32_MAX, g->run, HY_BAD_USAGE,
               "this model is larger than the 2 GiB that an ONNX file holds; fit a smaller one");
    uint8_t *bytes = hy_allocate_unset(g->run, g->arena, size, 1);
    HY_TRY(bytes);
    hy_append_bytes(out, (const char *)bytes, onnx__model_proto__pack(&model, bytes));
    return hy_ok(g->run);
}
