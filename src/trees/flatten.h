/* Trees as tables in a formula. */
#ifndef HY_TREES_FLATTEN_H
#define HY_TREES_FLATTEN_H

#include "trees/rules/test.h"

/* Gives a node the test that leads to its first child. */
bool hy_set_flat_test(const hy_test *test, hy_formula *f, hy_flat_trees *flat, hy_flat_node *node);

/* Puts in `row` the numbers and slots that the trees read. Any other feature stays 0, so that a
 * query does not need its column. */
void hy_fill_flat_row(const hy_flat_trees *flat, hy_refs row, hy_formula *f);

#endif
