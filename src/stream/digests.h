/* Making, merging and saving digests. */
#ifndef HY_STREAM_DIGESTS_H
#define HY_STREAM_DIGESTS_H

#include "stream/plan.h"

enum {
    HY_MOST_SCATTERED_LEVELS = 1024, /* a column with more waits for a pass after pooling */
    HY_NUMBERS_TO_IDENTIFY = 1 << 16 /* the rows that tell whether numbers are identifiers */
};

/* ---- digest_rows.c ---- */

/* Of some rows, to be merged at once: it borrows from them. Declared texts are still levels. */
bool hy_digest_rows(hy_run *run, hy_pool *pool, const hy_stream_plan *plan, const hy_data *data,
                    hy_digest *digest);

/* ---- digest_scatter.c ---- */

/* For a batch that has its margins. One that would be too wide is left without columns. */
bool hy_digest_scatter(hy_run *run, const hy_data *data, hy_digest *digest);

/* ---- digest_merge.c ---- */

/* Gives a digest that has only its pool the margins for a table's columns. */
bool hy_start_digest(hy_run *run, hy_digest *digest, const hy_table *columns);

/* Fails, changing nothing, unless their columns agree. `title` names the other's rows. */
bool hy_check_digests(hy_run *run, const hy_digest *digest, const hy_digest *other,
                      hy_sameness sameness, const char *title);

/* If it is `closed`, the digest already has every column, level and class that it is to have. The
 * other's are matched to those, and its other columns are left out. */
bool hy_merge_digests(hy_run *run, const hy_stream_plan *plan, hy_digest *digest,
                      const hy_digest *other, hy_sameness sameness, bool closed);

/* Adds to the tally of the same item and group. */
bool hy_add_tally(hy_run *run, hy_pool *pool, hy_margin *margin, const hy_tally *tally);

/* The rows that have each item. */
size_t *hy_item_counts(hy_run *run, hy_pool *pool, const hy_margin *margin, size_t *present);

/* ---- digest_file.c ---- */

bool hy_archive_digest(const hy_archive *archive, hy_digest *digest);

#endif
