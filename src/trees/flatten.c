/* An ensemble, and its Shapley values, as tables in a formula. */
#include "core/parallel.h"
#include "trees/ensemble.h"

static bool describe_split(const hy_ensemble *ensemble, size_t tree, const hy_ensemble_node *node,
                           hy_formula *f, hy_flat_trees *flat, hy_flat_node *own) {
    HY_SCRATCH(scratch);
    hy_test test;
    hy_symbol x = f->features.items[node->feature];
    HY_TRY(ensemble->test_child(f->run, &scratch, ensemble->self, tree, node->split, 0, &test));
    own->feature = node->feature;
    own->slots = x.codes ? (int64_t)flat->first_slots.count : -1;
    own->missing_first = test.missing;
    own->number = x.codes ? 0 : test.at_most;
    for (size_t slot = 0; x.codes && slot < x.slots; slot++)
        HY_TRY(HY_PUSH(f->run, f->arena, flat->first_slots, hy_level_passes(&test, x.codes[slot])));
    return true;
}

/* Breadth first, which leaves out the nodes that nothing leads to. */
static bool add_tree(const hy_ensemble *ensemble, size_t tree, const hy_ensemble_node *nodes,
                     size_t count, hy_formula *f, hy_flat_trees *flat) {
    HY_SCRATCH(scratch);
    struct queued {
        const hy_ensemble_node *node;
        size_t depth;
        double share;
    } *queue = hy_allocate(f->run, &scratch, count, sizeof *queue);
    HY_TRY(queue && HY_PUSH(f->run, f->arena, flat->roots, (double)flat->nodes.count));
    queue[0] = (struct queued){nodes, 0, 1};
    for (size_t at = 0, end = 1; at < end; at++) {
        const hy_ensemble_node *node = queue[at].node;
        hy_flat_node own = {.child = node->child ? (uint32_t)(end - at) : 0, .number = node->value};
        HY_TRY((!node->child || describe_split(ensemble, tree, node, f, flat, &own)) &&
               HY_PUSH(f->run, f->arena, flat->nodes, own) &&
               HY_PUSH(f->run, f->arena, flat->shares, queue[at].share));
        for (size_t side = 0; node->child && side < 2; side++) {
            const hy_ensemble_node *child = &nodes[node->child + side];
            queue[end++] =
                (struct queued){child, queue[at].depth + 1, child->weight / node->weight};
        }
        flat->deepest = HY_MAX(flat->deepest, queue[at].depth);
    }
    return true;
}

static bool add_shapley_values(hy_ref row, hy_ref sum, size_t score, hy_formula *f) {
    HY_SCRATCH(scratch);
    const hy_flat_trees *flat = f->terms.items[sum].trees;
    size_t terms = f->contributions->terms,
           points = hy_blocks(HY_MIN(flat->deepest, terms), 2); /* exact for the longest path */
    bool *plays = HY_NEW(f->run, &scratch, bool, terms);
    double *rule = HY_NEW(f->run, f->arena, double, 2 * points);
    HY_TRY(plays && rule);
    for (size_t i = 0; i < flat->nodes.count; i++)
        if (flat->nodes.items[i].child)
            plays[hy_term_of_feature(f, flat->nodes.items[i].feature)] = true;
    hy_legendre_rule(points, rule, rule + points);
    hy_ref values = hy_add_term(f, (hy_term){.operation = HY_SHAPLEY,
                                             .n_args = 2,
                                             .args = (hy_ref[]){row, sum},
                                             .value = (double)points,
                                             .numbers = rule,
                                             .width = terms});
    for (size_t term = 0; term < terms; term++)
        if (plays[term])
            hy_add_addend(f, term, score, hy_with_value(f, HY_ITEM, values, (double)term), 1, 0);
    return hy_ok(f->run);
}

static hy_ref as_number(hy_formula *f, hy_symbol x) {
    double *slots = x.codes ? HY_NEW(f->run, f->arena, double, x.slots) : NULL;
    for (size_t slot = 0; slots && slot < x.slots; slot++)
        slots[slot] = (double)slot;
    return slots ? hy_table_lookup(f, x, slots) : x.ref;
}

/* A feature that no tree reads is 0, so that a query does not need its column. */
static hy_ref gather_row(const hy_ensemble *ensemble, size_t scores, hy_ensemble_node *nodes,
                         hy_formula *f) {
    HY_SCRATCH(scratch);
    hy_refs row = {HY_NEW(f->run, &scratch, hy_ref, f->features.count), f->features.count};
    for (size_t i = 0; i < scores * ensemble->trees && hy_keep_going(f->run); i++) {
        size_t count = hy_list_ensemble_tree(ensemble, i % scores, i / scores, nodes);
        for (const hy_ensemble_node *node = nodes; node < nodes + count; node++)
            if (node->child && !row.items[node->feature])
                row.items[node->feature] = as_number(f, f->features.items[node->feature]);
    }
    return hy_join_terms(f, HY_GATHER, row);
}

static hy_ref lower_score(const hy_ensemble *ensemble, size_t score, double base, hy_ref row,
                          hy_ensemble_node *nodes, hy_formula *f) {
    hy_flat_trees *flat = HY_NEW(f->run, f->arena, hy_flat_trees, 1);
    for (size_t tree = 0; tree < ensemble->trees && hy_keep_going(f->run); tree++) {
        size_t count = hy_list_ensemble_tree(ensemble, score, tree, nodes);
        if (nodes->child)
            add_tree(ensemble, tree, nodes, count, f, flat);
        else
            base += nodes->value;
    }
    if (!hy_ok(f->run) || !flat->roots.count)
        return hy_constant(f, base);
    hy_ref sum = hy_add_term(f, (hy_term){HY_TREES, 1, &row, .trees = flat});
    if (f->contributions && hy_ok(f->run))
        add_shapley_values(row, sum, score, f);
    return hy_affine(f, base, 1, sum);
}

hy_refs hy_lower_to_tables(const hy_ensemble *ensemble, const double *bases, size_t count,
                           hy_formula *f) {
    HY_SCRATCH(scratch);
    hy_ensemble_node *nodes = HY_NEW(f->run, &scratch, hy_ensemble_node, ensemble->max_nodes);
    hy_ref row = gather_row(ensemble, count, nodes, f);
    hy_refs scores = {0};
    for (size_t k = 0; k < count && hy_ok(f->run); k++)
        hy_add_ref(f, &scores, lower_score(ensemble, k, bases[k], row, nodes, f));
    return scores;
}
