/* The one parallel-for. */
#ifndef HY_CORE_PARALLEL_H
#define HY_CORE_PARALLEL_H

#include "core/run.h"
#include <math.h>

/* `worker` is below hy_workers() and no two running tasks share one, so it may index scratch space.
 * Which worker gets which task varies: results must not depend on it. */
typedef bool (*hy_task)(hy_run *run, void *job, size_t task, size_t worker);

/* Starts tasks 0 to count - 1 in order and stops at the first failure. Reports progress as `stage`
 * unless that is NULL. Parallel work inside a task stays on its thread, unless it is the only task.
 */
bool hy_parallel(hy_run *run, const char *stage, size_t count, hy_task task, void *job);

/* hy_parallel for long tasks that have parallel work of their own, such as the fits of folds.
 * Threads that have no task, or none left, help with the work inside the others. */
bool hy_parallel_nested(hy_run *run, const char *stage, size_t count, hy_task task, void *job);

/* hy_parallel one task at a time, each with all the threads, for tasks too large to hold side by
 * side.
 */
bool hy_one_by_one(hy_run *run, const char *stage, size_t count, hy_task task, void *job);

static inline size_t hy_workers(const hy_run *run, size_t tasks) {
    return HY_MAX(HY_MIN((size_t)run->threads, tasks), 1);
}

static inline size_t hy_blocks(size_t count, size_t block) {
    return (count + block - 1) / block;
}

/* The rows of this many cells that are worth a task of their own. */
static inline size_t hy_rows_in_a_task(size_t cells) {
    return (1 << 16) / (cells + 1) + 1;
}

/* How many chunks a sum over `work` items is split into, where fewer than `grain` are not worth a
 * chunk. It depends on the data alone, so the sum is the same at any thread count. Past 16 it grows
 * as the root of the work, so that adding up the chunks' own sums costs an ever smaller share. */
static inline size_t hy_chunk_count(size_t work, size_t grain) {
    size_t grains = work / grain + 1;
    return grains <= 16 ? grains : 4 * (size_t)sqrt((double)grains);
}

#endif
