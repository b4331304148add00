/* A tree as nested cases. Below the depth that a target allows, each leaf is one case of a flat
 * list. A large binary tree is a table instead, for a target that compiles its branches. */
#include "trees/flatten.h"
#include "trees/presenting.h"
#include "trees/rules/equation.h"

enum { MAX_NODES_AS_CASES = 1000 };

typedef struct {
    const hy_fitted *self;
    const hy_tree *tree;
    const hy_equation *equations;
    hy_formula *f;
    hy_ref *tests,
        *results; /* for each node: what leads to it, or 0 for a last branch; and its case */
    uint32_t *parents, *depths, *stack;
    bool numbers_leaves; /* a leaf gives its position among the nodes, not its prediction */
} lowering;

/* The branch that goes last and so needs no test: the one that takes most of what is odd. */
static uint32_t last_branch(const hy_node *node) {
    return !node->n_routes && node->missing_branch >= 0 ? (uint32_t)node->missing_branch
                                                        : node->default_branch;
}

static hy_ref lower_leaf(const lowering *l, size_t index) {
    if (l->numbers_leaves)
        return hy_constant(l->f, (double)index);
    const double *values = hy_node_values(l->tree, index);
    size_t classes = l->self->target->labels.count;
    double *outcome = classes ? HY_NEW(l->f->run, l->f->arena, double, classes) : NULL;
    for (size_t k = 0; outcome && k < classes; k++)
        outcome[k] = hy_node_output(l->self, index, k);
    return outcome ? hy_add_outcome(l->f, outcome, classes)
                   : hy_lower_equation(values[0],
                                       l->equations ? l->equations[index] : (hy_equation){0}, l->f);
}

/* The first case that holds wins, so a leaf needs no test for a last branch on its path. */
static hy_ref lower_flat(const lowering *l, uint32_t top) {
    hy_refs branches = {0};
    l->stack[0] = top;
    for (size_t height = 1; height && hy_keep_going(l->f->run);) {
        uint32_t index = l->stack[--height];
        const hy_node *node = &l->tree->nodes.items[index];
        hy_refs tests = {0};
        if (node->n_children)
            l->stack[height++] = node->first_child + last_branch(node);
        for (uint32_t branch = node->n_children; branch-- > 0;)
            if (branch != last_branch(node))
                l->stack[height++] = node->first_child + branch;
        for (uint32_t at = index; !node->n_children && at != top; at = l->parents[at])
            if (l->tests[at])
                hy_add_ref(l->f, &tests, l->tests[at]);
        if (tests.count)
            hy_add_ref(l->f, &branches, hy_join_terms(l->f, HY_ALL, tests));
        if (!node->n_children)
            hy_add_ref(l->f, &branches, lower_leaf(l, index));
    }
    return hy_join_terms(l->f, HY_CASE, branches);
}

static hy_ref lower_split(const lowering *l, const hy_node *node) {
    hy_refs branches = {0};
    for (uint32_t child = node->first_child; child < node->first_child + node->n_children;
         child++) {
        if (!l->tests[child])
            continue;
        hy_add_ref(l->f, &branches, l->tests[child]);
        hy_add_ref(l->f, &branches, l->results[child]);
    }
    hy_add_ref(l->f, &branches, l->results[node->first_child + last_branch(node)]);
    return hy_join_terms(l->f, HY_CASE, branches);
}

static hy_ref lower_nodes(const lowering *l) {
    for (uint32_t i = (uint32_t)l->tree->nodes.count; i-- > 0 && hy_ok(l->f->run);) {
        const hy_node *node = &l->tree->nodes.items[i];
        if (l->depths[i] < l->f->deepest)
            l->results[i] = !node->n_children || l->depths[i] + 1 == l->f->deepest
                                ? lower_flat(l, i)
                                : lower_split(l, node);
    }
    return hy_ok(l->f->run) ? l->results[0] : 0;
}

/* What one term's splits on the path to each node add to a score: see trees/contributions.c. */
static void add_path_addend(const lowering *l, hy_symbol leaf, size_t term, size_t score) {
    size_t output = score + (l->self->target->labels.count == 2);
    double *table = HY_NEW(l->f->run, l->f->arena, double, leaf.slots);
    bool used = false;
    for (size_t i = 1; table && i < l->tree->nodes.count; i++) {
        uint32_t parent = l->parents[i];
        table[i] = table[parent];
        if (hy_term_of_feature(l->f, l->tree->nodes.items[parent].feature) != term)
            continue;
        table[i] += hy_node_output(l->self, i, output) - hy_node_output(l->self, parent, output);
        used = true;
    }
    if (used)
        hy_add_addend(l->f, term, score, hy_table_lookup(l->f, leaf, table), 1, 0);
    else
        hy_release(l->f->arena, table);
}

/* What one term adds in the equation of the leaf that the row is in. */
static void add_equation_addend(const lowering *l, hy_ref leaf, size_t term) {
    hy_formula *f = l->f;
    hy_refs cases = {0};
    for (size_t i = 0; i < l->tree->nodes.count; i++) {
        hy_equation own = {0};
        for (size_t k = 0; !l->tree->nodes.items[i].n_children && k < l->equations[i].count; k++)
            if (hy_term_of_feature(f, l->equations[i].items[k].test.feature) == term)
                (void)HY_PUSH(f->run, f->arena, own, l->equations[i].items[k]);
        if (!own.count)
            continue;
        hy_add_ref(f, &cases, hy_with_value(f, HY_EQUALS, leaf, (double)i));
        hy_add_ref(f, &cases, hy_lower_equation(0, own, f));
    }
    hy_add_ref(f, &cases, 0);
    if (cases.count > 1)
        hy_add_addend(f, term, 0, hy_join_terms(f, HY_CASE, cases), 1, 0);
}

static hy_symbol as_category(const lowering *l, hy_ref position) {
    return hy_new_category(l->f, (hy_term){HY_SLOT, 1, &position}, l->tree->nodes.count);
}

static void add_addends(const lowering *l, hy_ref position, hy_symbol leaf) {
    const hy_contribution_array *array = l->f->contributions;
    for (size_t term = 0; term < array->terms && hy_keep_going(l->f->run); term++) {
        for (size_t score = 0; score < array->scores; score++)
            add_path_addend(l, leaf, term, score);
        if (l->equations)
            add_equation_addend(l, position, term);
    }
}

static bool suits_a_table(const lowering *l) {
    HY_TRY(l->f->walks_tables && !l->equations && l->tree->nodes.count > MAX_NODES_AS_CASES);
    for (size_t i = 0; i < l->tree->nodes.count; i++)
        HY_TRY(l->tree->nodes.items[i].n_children == 0 || l->tree->nodes.items[i].n_children == 2);
    return true;
}

/* The position of the row's leaf among the nodes. */
static hy_ref walk_table(const lowering *l) {
    HY_SCRATCH(scratch);
    hy_formula *f = l->f;
    hy_flat_trees *flat = HY_NEW(f->run, f->arena, hy_flat_trees, 1);
    hy_refs row = {HY_NEW(f->run, &scratch, hy_ref, f->features.count), f->features.count};
    for (uint32_t i = 0; i < l->tree->nodes.count && hy_keep_going(f->run); i++) {
        const hy_node *node = &l->tree->nodes.items[i];
        hy_flat_node own = {.child = node->n_children ? node->first_child - i : 0, .number = i};
        hy_test test;
        if (own.child && hy_branch_test(f->run, &scratch, l->self->inputs, l->tree, node, 0, &test))
            hy_set_flat_test(&test, f, flat, &own);
        (void)HY_PUSH(f->run, f->arena, flat->nodes, own);
    }
    if (!hy_ok(f->run) || !HY_PUSH(f->run, f->arena, flat->roots, 0))
        return 0;
    hy_fill_flat_row(flat, row, f);
    hy_ref gathered = hy_join_terms(f, HY_GATHER, row);
    return hy_add_term(f, (hy_term){HY_TREES, 1, &gathered, .trees = flat});
}

static bool give_by_table(const lowering *l) {
    hy_formula *f = l->f;
    size_t classes = l->self->target->labels.count;
    hy_ref position = walk_table(l);
    hy_symbol leaf = as_category(l, position);
    if (f->contributions)
        add_addends(l, position, leaf);
    for (size_t k = 0; k < HY_MAX(classes, 1) && hy_ok(f->run); k++) {
        double *outputs = HY_NEW(f->run, f->arena, double, leaf.slots);
        for (size_t i = 0; outputs && i < l->tree->nodes.count; i++)
            outputs[i] = l->tree->nodes.items[i].n_children ? 0 : hy_node_output(l->self, i, k);
        hy_give(f, classes ? HY_GIVES_PROBABILITIES : HY_GIVES_VALUE,
                hy_table_lookup(f, leaf, outputs));
    }
    return hy_ok(f->run);
}

static bool give_by_cases(const lowering *l) {
    if (l->f->contributions) {
        lowering numbering = *l;
        numbering.numbers_leaves = true;
        hy_ref position = lower_nodes(&numbering);
        add_addends(l, position, as_category(l, position));
    }
    return hy_ok(l->f->run) &&
           hy_give(l->f,
                   l->self->target->task == HY_CLASSIFICATION ? HY_GIVES_OUTCOME : HY_GIVES_VALUE,
                   lower_nodes(l));
}

bool hy_lower_tree(const hy_fitted *self, const hy_equation *equations, hy_formula *f) {
    HY_SCRATCH(scratch);
    hy_run *run = f->run;
    const hy_tree *tree = self->state;
    size_t count = tree->nodes.count;
    lowering l = {.self = self,
                  .tree = tree,
                  .equations = equations,
                  .f = f,
                  .tests = HY_NEW(run, &scratch, hy_ref, count),
                  .results = HY_NEW(run, &scratch, hy_ref, count),
                  .parents = HY_NEW(run, &scratch, uint32_t, count),
                  .depths = HY_NEW(run, &scratch, uint32_t, count),
                  .stack = HY_NEW(run, &scratch, uint32_t, count)};
    bool as_table = suits_a_table(&l);
    for (uint32_t i = 0; i < count && hy_keep_going(run); i++) {
        const hy_node *node = &tree->nodes.items[i];
        for (uint32_t branch = 0, child = node->first_child; branch < node->n_children;
             branch++, child++) {
            hy_test test;
            l.parents[child] = i;
            l.depths[child] = l.depths[i] + 1;
            if (!as_table && branch != last_branch(node) &&
                hy_branch_test(run, &scratch, self->inputs, tree, node, branch, &test))
                l.tests[child] = hy_lower_test(&test, f);
        }
    }
    return hy_ok(run) && (as_table ? give_by_table(&l) : give_by_cases(&l));
}
