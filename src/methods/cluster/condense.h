/* A hierarchy condensed to its clusters of some least size, and the most stable of those. */
#ifndef HY_METHODS_CLUSTER_CONDENSE_H
#define HY_METHODS_CLUSTER_CONDENSE_H

#include "methods/cluster/dendrogram.h"

/* The root comes first, and then children in pairs, from the greatest distance down. */
typedef struct {
    uint32_t parent, size;
    int32_t label;   /* of the chosen cluster that it is or lies in, or HY_NOISE */
    double birth;    /* the distance at which it parts from its sibling */
    double tightest; /* the least at which anything leaves it */
} hy_branch;

typedef struct {
    size_t count, chosen;
    hy_branch *branches;
} hy_condensed_tree;

typedef struct {
    size_t min_size, max_size;
    double epsilon; /* a chosen branch that is born at less gives way to the first above it that is
                       not */
    bool leaves;    /* are chosen, and not the branches of most stability */
} hy_selection;

/* Writes each row's label, which is unsorted, and the distance at which it leaves its last branch.
 * The root is never chosen. */
bool hy_condense(hy_run *run, hy_arena *arena, const hy_dendrogram *hierarchy,
                 hy_selection selection, hy_condensed_tree *tree, int32_t *labels, double *exits);

static inline bool hy_is_chosen(const hy_condensed_tree *tree, size_t index) {
    return tree->branches[index].label != tree->branches[tree->branches[index].parent].label;
}

bool hy_archive_condensed(const hy_archive *archive, size_t clusters, hy_condensed_tree *tree);

/* Draws its first splits. */
void hy_view_condensed(hy_run *run, const hy_condensed_tree *tree, hy_report *report);

#endif
