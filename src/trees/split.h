/* The two things that growing does to a node: choose its split, and carry it out. */
#ifndef HY_TREES_SPLIT_H
#define HY_TREES_SPLIT_H

#include "trees/partition.h"

/* A leaf that may yet be split. */
typedef struct {
    uint32_t node, depth;
    hy_range range;
    size_t max_branches; /* that a limit on leaves has room for */
    double mean_rest;
    hy_bounds bounds;
    hy_candidate chosen; /* once it has been searched */
    hy_node split;       /* what the node becomes */
} hy_open_node;

typedef HY_VECTOR(hy_open_node) hy_open_nodes;

/* One thread's working space. */
typedef struct {
    hy_search_space search;
    hy_partition_space partition;
    hy_assignment assignment;
    uint32_t *slot_of_class;
    double *total, *centres;
    hy_range *children;
    hy_candidate *candidates; /* for each unit of a shared search */
    uint32_t *deck,
        *draws;     /* the columns, in order between searches; and the swaps that drew some */
    char apart[64]; /* from the next thread's cache line */
} hy_workspace;

/* Whatever is growing one tree or one branch of it. */
typedef struct {
    hy_arena *arena;
    const hy_lists *lists;
    hy_tree *tree;
    double root_weight;
    hy_workspace *spaces; /* its own first, then one for each other thread that may help */
    size_t shared_size;   /* nodes of this many rows have their columns shared among threads */
} hy_grower;

bool hy_make_workspace(hy_run *run, hy_arena *arena, const hy_lists *lists, hy_workspace *space);

/* Appends a leaf for the range, and adds it to `open` if the parameters let it be split. */
bool hy_add_leaf(hy_run *run, const hy_grower *grower, hy_range range, uint32_t depth,
                 hy_bounds bounds, hy_open_nodes *open);

/* Sets node->chosen, whose gain is negative if the node stays a leaf, and node->split. */
bool hy_choose_split(hy_run *run, const hy_grower *grower, hy_open_node *node);

/* Adds the children to the tree, and to `open` where they may be split in turn. */
bool hy_apply_split(hy_run *run, const hy_grower *grower, const hy_open_node *node,
                    hy_open_nodes *open);

#endif
