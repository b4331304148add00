#include "trees/flatten.h"

#include "core/parallel.h"
#include "trees/ensemble.h"

bool hy_set_flat_test(const hy_test *test, hy_formula *f, hy_flat_trees *flat, hy_flat_node *node) {
    hy_symbol x = f->features.items[test->feature];
    node->feature = test->feature;
    node->slots = x.codes ? (int64_t)flat->first_slots.count : -1;
    node->missing_first = test->missing;
    node->number = x.codes ? 0 : test->at_most;
    for (size_t slot = 0; x.codes && slot < x.slots; slot++)
        HY_TRY(HY_PUSH(f->run, f->arena, flat->first_slots, hy_level_passes(test, x.codes[slot])));
    return true;
}

static bool describe_split(const hy_ensemble *ensemble, size_t tree, const hy_ensemble_node *node,
                           hy_formula *f, hy_flat_trees *flat, hy_flat_node *own) {
    HY_SCRATCH(scratch);
    hy_test test;
    return ensemble->test_child(f->run, &scratch, ensemble->self, tree, node->split, 0, &test) &&
           hy_set_flat_test(&test, f, flat, own);
}

typedef struct queued {
    const hy_ensemble_node *node;
    const struct queued *parent;
    size_t players; /* of the splits above it */
    double share;
} queued;

static bool has_new_player(const hy_formula *f, const queued *split) {
    size_t player = hy_term_of_feature(f, split->node->feature);
    const queued *above = split->parent;
    while (above && hy_term_of_feature(f, above->node->feature) != player)
        above = above->parent;
    return !above;
}

/* Breadth first, which leaves out the nodes that nothing leads to. */
static bool add_tree(const hy_ensemble *ensemble, size_t tree, const hy_ensemble_node *nodes,
                     size_t count, hy_formula *f, hy_flat_trees *flat) {
    HY_SCRATCH(scratch);
    queued *queue = hy_allocate(f->run, &scratch, count, sizeof *queue);
    HY_TRY(queue && HY_PUSH(f->run, f->arena, flat->roots, (double)flat->nodes.count));
    queue[0] = (queued){.node = nodes, .share = 1};
    for (queued *at = queue, *end = queue + 1; at < end; at++) {
        const hy_ensemble_node *node = at->node;
        hy_flat_node own = {.child = node->child ? (uint32_t)(end - at) : 0, .number = node->value};
        HY_TRY((!node->child || describe_split(ensemble, tree, node, f, flat, &own)) &&
               HY_PUSH(f->run, f->arena, flat->nodes, own) &&
               HY_PUSH(f->run, f->arena, flat->shares, at->share) &&
               HY_PUSH(f->run, f->arena, flat->means, node->value));
        size_t players = at->players + (node->child && has_new_player(f, at));
        for (size_t side = 0; node->child && side < 2; side++) {
            const hy_ensemble_node *child = &nodes[node->child + side];
            *end++ = (queued){child, at, players, child->weight / node->weight};
        }
        flat->players = HY_MAX(flat->players, players);
    }
    return true;
}

static bool add_shapley_values(hy_refs row, const hy_flat_trees *flat, hy_formula *f) {
    HY_SCRATCH(scratch);
    size_t terms = f->contributions->terms,
           points = hy_blocks(flat->players, 2); /* exact for the longest path */
    bool *plays = HY_NEW(f->run, &scratch, bool, terms);
    double *rule = HY_NEW(f->run, f->arena, double, 2 * points);
    HY_TRY(plays && rule);
    for (size_t i = 0; i < flat->nodes.count; i++)
        if (flat->nodes.items[i].child)
            plays[hy_term_of_feature(f, flat->nodes.items[i].feature)] = true;
    hy_legendre_rule(points, rule, rule + points);
    hy_ref values = hy_add_term(f, (hy_term){.operation = HY_SHAPLEY,
                                             .n_args = row.count,
                                             .args = row.items,
                                             .value = (double)points,
                                             .numbers = rule,
                                             .width = terms,
                                             .trees = flat});
    for (size_t term = 0; term < terms; term++)
        if (plays[term])
            hy_add_addend(f, term, flat->score, hy_with_value(f, HY_ITEM, values, (double)term), 1,
                          0);
    return hy_ok(f->run);
}

static hy_ref as_number(hy_formula *f, hy_symbol x) {
    double *slots = x.codes ? HY_NEW(f->run, f->arena, double, x.slots) : NULL;
    for (size_t slot = 0; slots && slot < x.slots; slot++)
        slots[slot] = (double)slot;
    return slots ? hy_table_lookup(f, x, slots) : x.ref;
}

/* Adds the trees that are only a leaf to `base`. */
static const hy_flat_trees *flatten(const hy_ensemble *ensemble, size_t score, double *base,
                                    hy_formula *f) {
    HY_SCRATCH(scratch);
    hy_ensemble_node *nodes = HY_NEW(f->run, &scratch, hy_ensemble_node, ensemble->max_nodes);
    hy_flat_trees *flat =
        HY_COPY(f->run, f->arena, hy_flat_trees, &(hy_flat_trees){.score = score}, 1);
    for (size_t tree = 0; tree < ensemble->trees && hy_keep_going(f->run); tree++) {
        size_t count = hy_list_ensemble_tree(ensemble, score, tree, nodes);
        if (nodes->child)
            add_tree(ensemble, tree, nodes, count, f, flat);
        else
            *base += nodes->value;
    }
    return flat;
}

void hy_fill_flat_row(const hy_flat_trees *flat, hy_refs row, hy_formula *f) {
    for (size_t i = 0; i < flat->nodes.count; i++) {
        const hy_flat_node *node = &flat->nodes.items[i];
        if (node->child && !row.items[node->feature])
            row.items[node->feature] = as_number(f, f->features.items[node->feature]);
    }
}

static hy_ref lower_score(const hy_flat_trees *flat, double base, hy_ref row, hy_formula *f) {
    if (!flat->roots.count)
        return hy_constant(f, base);
    return hy_affine(f, base, 1, hy_add_term(f, (hy_term){HY_TREES, 1, &row, .trees = flat}));
}

hy_refs hy_lower_to_tables(const hy_ensemble *ensemble, const double *bases, size_t count,
                           hy_formula *f) {
    HY_SCRATCH(scratch);
    const hy_flat_trees **flats = HY_NEW(f->run, &scratch, const hy_flat_trees *, count);
    double *constants = HY_COPY(f->run, &scratch, double, bases, count);
    hy_refs row = {HY_NEW(f->run, &scratch, hy_ref, f->features.count), f->features.count},
            scores = {0};
    for (size_t k = 0; k < count && hy_ok(f->run); k++) {
        flats[k] = flatten(ensemble, k, &constants[k], f);
        if (hy_ok(f->run))
            hy_fill_flat_row(flats[k], row, f);
    }
    hy_ref gathered = f->walks_tables ? hy_join_terms(f, HY_GATHER, row) : 0;
    for (size_t k = 0; k < count && hy_ok(f->run); k++) {
        if (f->walks_tables)
            hy_add_ref(f, &scores, lower_score(flats[k], constants[k], gathered, f));
        if (f->contributions && flats[k]->roots.count)
            add_shapley_values(row, flats[k], f);
    }
    return scores;
}
