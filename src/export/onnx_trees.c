#include "export/onnx_trees.h"

enum { BRANCH_LEQ = 0, BRANCH_GT = 3, BRANCH_EQ = 4 };

#define PUSH(vector, ...) HY_PUSH(t->formula->run, t->formula->arena, vector, __VA_ARGS__)

typedef struct {
    hy_ref feature;
    uint8_t mode;
    double threshold;
    bool missing_passes;
} split;

/* Where a node or a leaf is to be hung: side 1 of its parent is for rows that pass. */
typedef struct {
    size_t parent, side;
    size_t first, end; /* a case and its next argument, or a range of bins */
} branch;

#define ROOT SIZE_MAX

static const hy_term *term_at(const hy_onnx_trees *t, size_t ref) {
    return &t->formula->terms.items[ref];
}

static bool is_nested(const hy_onnx_trees *t, hy_ref ref) {
    return term_at(t, ref)->operation == HY_CASE && t->uses[ref] == 1;
}

static bool is_result(const hy_term *term, size_t argument) {
    return argument % 2 || argument + 1 == term->n_args;
}

bool hy_has_constant_leaves(const hy_onnx_trees *t, hy_ref root) {
    HY_SCRATCH(scratch);
    hy_refs cases = {0};
    HY_TRY(HY_PUSH(t->formula->run, &scratch, cases, root));
    while (cases.count) {
        const hy_term *term = term_at(t, cases.items[--cases.count]);
        for (size_t i = 0; i < term->n_args; i++)
            HY_TRY(!is_result(term, i) || term_at(t, term->args[i])->operation <= HY_OUTCOME ||
                   (is_nested(t, term->args[i]) &&
                    HY_PUSH(t->formula->run, &scratch, cases, term->args[i])));
    }
    return true;
}

/* Each truth is one node, as onnxruntime would copy a subtree that two nodes led to. One that is
 * more than a comparison is computed beforehand. */
static split split_for(const hy_onnx_trees *t, hy_ref truth) {
    const hy_term *term = term_at(t, truth);
    bool or_missing = term->operation == HY_ANY && term->n_args == 2 &&
                      term_at(t, term->args[1])->operation == HY_IS_MISSING &&
                      term_at(t, term->args[0])->n_args == 1 &&
                      *term_at(t, term->args[0])->args == *term_at(t, term->args[1])->args;
    term = or_missing ? term_at(t, term->args[0]) : term;
    switch (term->operation) {
    case HY_AT_MOST:
        return (split){*term->args, BRANCH_LEQ, term->value, or_missing};
    case HY_ABOVE:
        return (split){*term->args, BRANCH_GT, term->value, or_missing};
    case HY_EQUALS:
        return (split){*term->args, BRANCH_EQ, term->value, or_missing};
    case HY_IS_MISSING:
        return (split){*term->args, BRANCH_GT, INFINITY, true};
    default:
        return (split){truth, BRANCH_GT, 0.5, false};
    }
}

/* Tests for the same levels of one category are one feature, however many trees have them. */
static int64_t place_of_feature(hy_onnx_trees *t, hy_ref ref) {
    HY_SCRATCH(scratch);
    const hy_formula *f = t->formula;
    const hy_term *term = term_at(t, ref);
    bool among = term->operation == HY_AMONG;
    hy_text key = hy_text_new(f->run, &scratch);
    hy_append_format(&key, "%u ", among ? *term->args : ref);
    for (size_t slot = 0; among && slot < term->slots; slot++)
        hy_append(&key, hy_looked_up(term, slot) != 0 ? "1" : "0");
    int32_t place = hy_dictionary_add(f->run, f->arena, &t->feature_keys, hy_text_string(&key),
                                      key.bytes.count);
    if ((size_t)place == t->features.count)
        (void)PUSH(t->features, ref);
    return place;
}

static void hang(hy_onnx_trees *t, branch at, size_t index, bool is_leaf) {
    if (at.parent == ROOT) {
        (void)PUSH(t->roots, (int64_t)index);
        return;
    }
    t->children[at.side].items[at.parent] = (int64_t)index;
    t->to_leaves[at.side].items[at.parent] = is_leaf;
}

static bool add_node(hy_onnx_trees *t, branch at, split own) {
    hang(t, at, t->modes.count, false);
    int64_t feature = place_of_feature(t, own.feature);
    return PUSH(t->tested, feature) && PUSH(t->modes, own.mode) &&
           PUSH(t->thresholds, own.threshold) && PUSH(t->missing_passes, own.missing_passes) &&
           PUSH(t->children[0], 0) && PUSH(t->children[1], 0) && PUSH(t->to_leaves[0], 0) &&
           PUSH(t->to_leaves[1], 0);
}

static bool add_leaf(hy_onnx_trees *t, branch at, double value) {
    hang(t, at, t->leaves.count, true);
    return PUSH(t->leaves, value);
}

bool hy_add_case_tree(hy_onnx_trees *t, hy_ref root, double weight, bool chooses) {
    HY_SCRATCH(scratch);
    hy_run *run = t->formula->run;
    HY_VECTOR(branch) waiting = {0};
    HY_TRY(HY_PUSH(run, &scratch, waiting, (branch){ROOT, 0, root, 0}));
    while (waiting.count) {
        branch at = waiting.items[--waiting.count];
        const hy_term *term = term_at(t, at.first);
        hy_ref next = term->args[at.end];
        size_t node = t->modes.count;
        if (!is_result(term, at.end))
            HY_TRY(add_node(t, at, split_for(t, next)) &&
                   HY_PUSH(run, &scratch, waiting, (branch){node, 0, at.first, at.end + 2}) &&
                   HY_PUSH(run, &scratch, waiting, (branch){node, 1, at.first, at.end + 1}));
        else if (is_nested(t, next))
            HY_TRY(HY_PUSH(run, &scratch, waiting, (branch){at.parent, at.side, next, 0}));
        else if (chooses)
            HY_TRY(add_leaf(t, at, (double)t->choices.count) && PUSH(t->choices, next));
        else
            HY_TRY(add_leaf(t, at, weight * term_at(t, next)->value));
    }
    return hy_ok(run);
}

bool hy_add_bin_tree(hy_onnx_trees *t, const hy_term *bin) {
    HY_SCRATCH(scratch);
    hy_run *run = t->formula->run;
    HY_VECTOR(branch) waiting = {0};
    size_t top = t->modes.count;
    HY_TRY(add_node(t, (branch){ROOT}, (split){*bin->args, BRANCH_LEQ, INFINITY}) &&
           add_leaf(t, (branch){top, 0}, (double)bin->slots - 1) &&
           HY_PUSH(run, &scratch, waiting, (branch){top, 1, 0, bin->slots - 2}));
    while (waiting.count) {
        branch at = waiting.items[--waiting.count];
        size_t middle = (at.first + at.end) / 2, node = t->modes.count;
        if (middle == at.first)
            HY_TRY(add_leaf(t, at, (double)middle));
        else
            HY_TRY(add_node(t, at, (split){*bin->args, BRANCH_LEQ, bin->numbers[middle - 1]}) &&
                   HY_PUSH(run, &scratch, waiting, (branch){node, 0, middle, at.end}) &&
                   HY_PUSH(run, &scratch, waiting, (branch){node, 1, at.first, middle}));
    }
    return hy_ok(run);
}

const char *hy_emit_trees(hy_onnx_graph *g, const hy_onnx_trees *t, const char *features) {
    size_t nodes = t->modes.count, leaves = t->leaves.count;
    hy_onnx_set_integer(g, "n_targets", 1);
    hy_onnx_set_integers(g, "tree_roots", t->roots.items, t->roots.count);
    hy_onnx_set_integers(g, "nodes_featureids", t->tested.items, nodes);
    hy_onnx_set_tensor(g, "nodes_modes",
                       hy_onnx_tensor(g, HY_ONNX_UINT8, t->modes.items, nodes, 0));
    hy_onnx_set_tensor(g, "nodes_splits",
                       hy_onnx_tensor(g, HY_ONNX_DOUBLE, t->thresholds.items, nodes, 0));
    hy_onnx_set_integers(g, "nodes_missing_value_tracks_true", t->missing_passes.items, nodes);
    hy_onnx_set_integers(g, "nodes_falsenodeids", t->children[0].items, nodes);
    hy_onnx_set_integers(g, "nodes_truenodeids", t->children[1].items, nodes);
    hy_onnx_set_integers(g, "nodes_falseleafs", t->to_leaves[0].items, nodes);
    hy_onnx_set_integers(g, "nodes_trueleafs", t->to_leaves[1].items, nodes);
    hy_onnx_set_integers(g, "leaf_targetids", HY_NEW(g->run, g->arena, int64_t, leaves), leaves);
    hy_onnx_set_tensor(g, "leaf_weights",
                       hy_onnx_tensor(g, HY_ONNX_DOUBLE, t->leaves.items, leaves, 0));
    return HY_ONNX(g, "ml.TreeEnsemble", features);
}
