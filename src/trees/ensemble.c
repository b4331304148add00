#include "trees/ensemble.h"

#include "report/figure.h"

size_t hy_list_ensemble_tree(const hy_ensemble *ensemble, size_t score, size_t tree,
                             hy_ensemble_node *nodes) {
    size_t count = ensemble->list_nodes(ensemble->self, score, tree, nodes);
    for (hy_ensemble_node *node = nodes + count; node-- > nodes;) {
        const hy_ensemble_node *a = &nodes[node->child], *b = a + 1;
        if (!node->child)
            continue;
        node->weight = a->weight + b->weight;
        node->value = a->value + (b->value - a->value) * (b->weight / node->weight);
        if (!a->child && !b->child && a->value == b->value)
            node->child = 0;
    }
    return count;
}

bool hy_add_mean_leaves(hy_run *run, const hy_ensemble *ensemble, hy_score_list *scores) {
    HY_SCRATCH(scratch);
    hy_ensemble_node *nodes = HY_NEW(run, &scratch, hy_ensemble_node, ensemble->max_nodes);
    for (size_t score = 0; nodes && score < scores->names.count; score++)
        for (size_t tree = 0; tree < ensemble->trees; tree++) {
            hy_list_ensemble_tree(ensemble, score, tree, nodes);
            scores->bases[score] += nodes->value;
        }
    return nodes != NULL;
}

/* Only the branch that nests less is nested, and the other goes on in the same case. So a tree of n
 * leaves nests at most log2(n) deep, which is its Strahler number. */
static hy_ref lower_tree(const hy_ensemble *ensemble, size_t tree, const hy_ensemble_node *nodes,
                         size_t count, hy_formula *f) {
    HY_SCRATCH(scratch);
    struct {
        uint8_t nesting, nested; /* the second is the child that is */
        bool opens;              /* it is the root or a nested branch */
        hy_ref result;
    } *plans = hy_allocate(f->run, &scratch, count, sizeof *plans);
    if (!plans)
        return 0;
    for (size_t i = count; i-- > 0;) {
        uint32_t child = nodes[i].child;
        plans[i].nested = child && plans[child + 1].nesting < plans[child].nesting;
        plans[i].nesting = child ? (uint8_t)HY_MAX(plans[child + plans[i].nested].nesting + 1,
                                                   plans[child + !plans[i].nested].nesting)
                                 : 0;
    }
    plans[0].opens = true;
    for (size_t i = 0; i < count; i++)
        for (size_t at = i; plans[i].opens && nodes[at].child;
             at = nodes[at].child + !plans[at].nested)
            plans[nodes[at].child + plans[at].nested].opens = true;
    for (size_t i = count; i-- > 0 && hy_ok(f->run);) {
        hy_refs branches = {0};
        hy_test test;
        size_t at = i;
        if (!plans[i].opens)
            continue;
        for (; nodes[at].child && ensemble->test_child(f->run, &scratch, ensemble->self, tree,
                                                       nodes[at].split, plans[at].nested, &test);
             at = nodes[at].child + !plans[at].nested) {
            hy_add_ref(f, &branches, hy_lower_test(&test, f));
            hy_add_ref(f, &branches, plans[nodes[at].child + plans[at].nested].result);
        }
        hy_add_ref(f, &branches, hy_constant(f, nodes[at].value));
        plans[i].result = hy_join_terms(f, HY_CASE, branches);
        hy_release(f->arena, branches.items);
    }
    return plans[0].result;
}

static hy_ref lower_to_cases(const hy_ensemble *ensemble, size_t score, double base,
                             hy_formula *f) {
    HY_SCRATCH(scratch);
    hy_ensemble_node *nodes = HY_NEW(f->run, &scratch, hy_ensemble_node, ensemble->max_nodes);
    hy_refs trees = {0};
    for (size_t tree = 0; tree < ensemble->trees && hy_keep_going(f->run); tree++) {
        size_t count = hy_list_ensemble_tree(ensemble, score, tree, nodes);
        if (nodes->child)
            hy_add_ref(f, &trees, lower_tree(ensemble, tree, nodes, count, f));
        else
            base += nodes->value;
    }
    return hy_weighted_sum(f, base, trees, NULL, NULL);
}

hy_refs hy_lower_ensemble(const hy_ensemble *ensemble, const double *bases, size_t count,
                          hy_formula *f) {
    hy_refs scores = {0};
    if (f->walks_tables || f->contributions)
        scores = hy_lower_to_tables(ensemble, bases, count, f);
    for (size_t k = 0; !f->walks_tables && k < count && hy_ok(f->run); k++)
        hy_add_ref(f, &scores, lower_to_cases(ensemble, k, bases[k], f));
    return scores;
}

void hy_view_gains(hy_run *run, const hy_fitted *self, const double *gains,
                   const uint32_t *features, size_t count, const hy_show_options *options,
                   hy_report *report, json_t *object) {
    enum { MAX_IN_BRIEF = 10 };
    HY_SCRATCH(scratch);
    double total = 0;
    double *keys = HY_NEW(run, &scratch, double, count);
    /* The first of a run of one feature stands for it. */
    for (size_t i = 0, first = 0; keys && i < count; i++) {
        first = features[i] == features[first] ? first : i;
        keys[i] = i == first ? 0 : NAN;
        keys[first] -= gains[i];
        total += gains[i];
    }
    const hy_ranked *order = keys ? hy_rank_new(run, &scratch, keys, count) : NULL;
    json_t *importances = hy_put_object(run, object, "importances"),
           *rows = hy_view_rows(run, report);
    for (size_t i = 0; order && i < count && !isnan(keys[order[i].index]); i++) {
        double share = total > 0 ? fabs(keys[order[i].index]) / total : 0;
        const char *name = hy_feature_name(run, &scratch, self->inputs, features[order[i].index]);
        hy_put_number(run, importances, name, share);
        if (share > 0 && (!options->brief || i < MAX_IN_BRIEF)) {
            json_t *row = hy_put_object(run, rows, NULL);
            hy_put_string(run, row, "column", name);
            hy_put_number(run, row, "importance", share);
        }
    }
    hy_view_table(run, report, "Importance: each column's share of what splits gained in training",
                  rows, "column|importance");
    hy_view_as_detail(run, report);
    hy_view_bars_of(run, report, "The columns that the trees use most",
                    "share of the gain, in training", rows, "column", "importance");
}
