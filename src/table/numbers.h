/* Moving numbers between columns, the sparse block and matrices. */
#ifndef HY_TABLE_NUMBERS_H
#define HY_TABLE_NUMBERS_H

#include "table/table.h"

/* The table with its sparse features as ordinary columns. */
const hy_table *hy_spread_sparse(hy_run *run, hy_pool *pool, const hy_table *table);

/* All of a table's features, which must be numbers with none missing, as one unnamed sparse block.
 */
bool hy_compress(hy_run *run, hy_pool *pool, const hy_table *table, hy_sparse *block);

#endif
