/* A tree as rules that predict the same in any order: they cover every row and never disagree. */
#include "trees/presenting.h"
#include "trees/rules/rule_list.h"

/* Widening takes time in the square of the rules. */
enum { MAX_WIDENED = 1000, MIXED = -1 };

/* The class that every leaf under each node predicts, or MIXED. */
static int32_t *find_verdicts(hy_run *run, hy_arena *arena, const hy_tree *tree, bool classes) {
    int32_t *verdicts = HY_NEW(run, arena, int32_t, tree->nodes.count);
    for (size_t i = verdicts ? tree->nodes.count : 0; i-- > 0;) {
        const hy_node *node = &tree->nodes.items[i];
        verdicts[i] = !node->n_children ? (int32_t)hy_argmax(hy_node_values(tree, i), tree->width)
                      : classes         ? verdicts[node->first_child]
                                        : MIXED;
        for (size_t c = node->first_child; c < node->first_child + node->n_children; c++)
            verdicts[i] = verdicts[c] == verdicts[i] ? verdicts[i] : MIXED;
    }
    return verdicts;
}

static bool list_paths(hy_run *run, hy_arena *arena, const hy_fitted *self,
                       const hy_equation *equations, hy_rule_list *list) {
    HY_SCRATCH(scratch);
    const hy_tree *tree = self->state;
    bool classes = self->target->task == HY_CLASSIFICATION;
    const int32_t *verdicts = find_verdicts(run, &scratch, tree, classes);
    hy_tests *paths = HY_NEW(run, &scratch, hy_tests, tree->nodes.count);
    uint32_t *stack = HY_NEW(run, &scratch, uint32_t, tree->nodes.count);
    for (size_t height = 1; height && hy_keep_going(run);) {
        uint32_t index = stack[--height];
        const hy_node *node = &tree->nodes.items[index];
        double *values = hy_node_values(tree, index);
        if (verdicts[index] != MIXED) {
            HY_TRY(HY_PUSH(run, arena, *list,
                           (hy_rule){paths[index], values,
                                     equations ? equations[index] : (hy_equation){0}, node->rows,
                                     classes ? values[verdicts[index]] / node->weight
                                             : hy_node_deviation(self, node)}));
            continue;
        }
        for (uint32_t branch = node->n_children; branch-- > 0;) {
            hy_tests *path = &paths[stack[height++] = node->first_child + branch];
            hy_test test;
            HY_TRY(path->items =
                       HY_NEW(run, arena, hy_test, path->capacity = paths[index].count + 1));
            for (; path->count < paths[index].count; path->count++)
                path->items[path->count] = paths[index].items[path->count];
            HY_TRY(hy_branch_test(run, arena, self->inputs, tree, node, branch, &test) &&
                   hy_add_test(run, arena, path, &test));
        }
    }
    return hy_ok(run);
}

static bool agree(const hy_rule *a, const hy_rule *b, size_t classes) {
    return hy_argmax(a->values, classes) == hy_argmax(b->values, classes);
}

static bool meets_another_class(const hy_fitted *self, const hy_rule_list *list,
                                const hy_rule *own) {
    for (size_t r = 0; r < list->count; r++)
        if (!agree(own, &list->items[r], self->target->labels.count) &&
            hy_regions_meet(self->inputs, own->tests, list->items[r].tests))
            return true;
    return false;
}

/* Drops each test that keeps out no row of another class. */
static void widen(const hy_fitted *self, const hy_rule_list *list, hy_rule *rule) {
    size_t kept = 0;
    for (size_t i = 0; i < rule->tests.count; i++) {
        hy_test test = rule->tests.items[i];
        rule->tests.items[i] = hy_any_value(test.feature);
        if (meets_another_class(self, list, rule))
            rule->tests.items[i] = test;
        else
            rule->tests.items[i].feature = UINT32_MAX;
    }
    for (size_t i = 0; i < rule->tests.count; i++)
        kept += (rule->tests.items[kept] = rule->tests.items[i]).feature != UINT32_MAX;
    rule->tests.count = kept;
}

/* A rule that lies inside another gives that its rows. */
static void absorb(const hy_fitted *self, hy_rule_list *list) {
    for (size_t r = list->count; r-- > 0;) {
        for (size_t other = 0; other < list->count; other++) {
            hy_rule *outer = &list->items[other], *inner = &list->items[r];
            if (other == r || !hy_region_holds_all(self->inputs, outer->tests, inner->tests))
                continue;
            outer->fit =
                (outer->fit * (double)outer->support + inner->fit * (double)inner->support) /
                (double)(outer->support + inner->support);
            outer->support += inner->support;
            for (list->count--; inner < list->items + list->count; inner++)
                inner[0] = inner[1];
            break;
        }
    }
}

void hy_view_tree_as_rules(hy_run *run, const hy_fitted *self, const hy_equation *equations,
                           hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    hy_rule_list list = {0};
    if (!list_paths(run, &scratch, self, equations, &list))
        return;
    if (self->target->task == HY_CLASSIFICATION && list.count <= MAX_WIDENED) {
        for (size_t r = 0; r < list.count && hy_keep_going(run); r++)
            widen(self, &list, &list.items[r]);
        absorb(self, &list);
    }
    hy_put_rules(run, self, &list, SIZE_MAX, report, object);
}
