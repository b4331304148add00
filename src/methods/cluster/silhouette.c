/* How well rows sit in their clusters (Rousseeuw's silhouette), and choosing their number by that.
 */

#include <string.h>

#include "core/parallel.h"
#include "core/random.h"
#include "methods/cluster/clustering.h"

enum { SAMPLE = 2000, MIN_SAMPLED = 10, ROWS_AT_ONCE = 32 };

typedef struct {
    const hy_space *space;
    hy_members sample;
    hy_targets targets;
    const double *rdists;         /* among the sampled rows, if they are all measured already */
    double *inside, *silhouettes; /* for each sampled row */
} judging;

/* Each cluster has its share, and no small one is missed. */
static bool draw_sample(hy_run *run, hy_arena *arena, const hy_members *all, size_t clusters,
                        hy_members *sample) {
    size_t rows = all->starts[all->count], count = 0;
    hy_random random = hy_random_new(0, 0);
    *sample =
        (hy_members){clusters, HY_NEW(run, arena, size_t, clusters + 1),
                     HY_NEW(run, arena, uint32_t, HY_MIN(rows, SAMPLE + clusters * MIN_SAMPLED))};
    for (size_t c = 0; hy_ok(run) && c < clusters; sample->starts[++c] = count) {
        size_t size = all->starts[c + 1] - all->starts[c],
               wanted = HY_MIN(size, HY_MAX(size * SAMPLE / rows, MIN_SAMPLED));
        for (size_t i = 0; i < wanted; i++) {
            size_t first = size * i / wanted;
            sample->rows[count++] =
                all->rows[all->starts[c] + first +
                          hy_random_below(&random, size * (i + 1) / wanted - first)];
        }
    }
    return hy_ok(run);
}

static bool judge_rows(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const judging *j = job;
    const size_t *starts = j->sample.starts;
    hy_rows rows = hy_some_rows(j->targets.rows, task * ROWS_AT_ONCE, ROWS_AT_ONCE);
    double *rdists = HY_NEW(run, &scratch, double, rows.count * j->targets.padded);
    HY_TRY(rdists);
    if (j->rdists)
        memcpy(rdists, j->rdists + task * ROWS_AT_ONCE * j->targets.padded,
               rows.count * j->targets.padded * sizeof *rdists);
    else
        hy_measure(j->space, rows, &j->targets, rdists, j->targets.padded);
    hy_to_distances(j->space->distance, rdists, rows.count * j->targets.padded);
    for (size_t i = task * ROWS_AT_ONCE; i < task * ROWS_AT_ONCE + rows.count;
         i++, rdists += j->targets.padded) {
        double inside = 0, outside = INFINITY;
        bool alone = false;
        rdists[i] = 0;
        for (size_t c = 0; c < j->sample.count; c++) {
            double sum = 0, size = (double)(starts[c + 1] - starts[c]);
            for (size_t k = starts[c]; k < starts[c + 1]; k++)
                sum += rdists[k];
            if (i < starts[c] || i >= starts[c + 1])
                outside = fmin(outside, sum / size);
            else if (!(alone = size == 1))
                inside = sum / (size - 1);
        }
        j->inside[i] = inside;
        /* A row with missing values seems near to many, and makes a poor example. */
        for (size_t k = 0; j->space->distance == HY_GOWER && k < j->space->points.columns; k++)
            j->inside[i] += isnan(hy_row(&j->space->points, j->sample.rows[i])[k]) ? 1 : 0;
        j->silhouettes[i] =
            alone || inside == outside ? 0 : (outside - inside) / fmax(inside, outside);
    }
    return true;
}

bool hy_measure_silhouettes(hy_run *run, hy_arena *arena, const hy_space *space,
                            const hy_members *members, hy_cluster_profile *profile) {
    HY_SCRATCH(scratch);
    size_t rows = members->starts[members->count],
           count = profile->count = HY_MIN(members->count, HY_MAX_PROFILED);
    judging j = {space};
    profile->sizes = HY_NEW(run, arena, uint32_t, count);
    profile->typical_rows = HY_NEW(run, arena, uint32_t, count);
    profile->silhouettes = HY_NEW(run, arena, double, count);
    HY_TRY(draw_sample(run, &scratch, members, rows <= SAMPLE ? members->count : count, &j.sample));
    size_t sampled = j.sample.starts[j.sample.count];
    profile->sampled = space->points.values ? sampled : 0;
    j.inside = HY_NEW(run, &scratch, double, sampled);
    j.silhouettes = HY_NEW(run, &scratch, double, sampled);
    j.targets = (hy_targets){.rows = {j.sample.rows, 0, sampled}, .padded = sampled};
    HY_TRY(
        hy_measure_if_wide(run, &scratch, space, j.sample.rows, sampled, &j.rdists) &&
        (j.rdists || hy_pack_targets(run, &scratch, space, j.targets.rows, &j.targets)) &&
        hy_parallel(run, "silhouettes", hy_blocks(profile->sampled, ROWS_AT_ONCE), judge_rows, &j));
    bool defined = profile->sampled && j.sample.count == members->count && members->count > 1;
    profile->silhouette = count ? 0 : NAN;
    for (size_t c = 0; c < j.sample.count; c++) {
        size_t first = j.sample.starts[c], end = j.sample.starts[c + 1], central = first,
               size = members->starts[c + 1] - members->starts[c];
        double mean = defined ? 0 : NAN;
        for (size_t i = first; i < end; i++) {
            mean += j.silhouettes[i] / (double)(end - first);
            central = j.inside[i] < j.inside[central] ? i : central;
        }
        profile->silhouette += mean * (double)size / (double)(rows - members->starts[0]);
        if (c >= count)
            continue;
        profile->sizes[c] = (uint32_t)size;
        profile->silhouettes[c] = mean;
        profile->typical_rows[c] = size ? j.sample.rows[central] : 0;
    }
    return true;
}

/* Outliers stand well apart, so the best silhouette is often that of a few rows against the rest.
 */
typedef enum { LOPSIDED, SPLINTERED, SEGMENTS } division;

static division division_of(const hy_cluster_profile *trial, size_t rows) {
    /* In integers, as GCC 12 for aarch64 crashes on fmin and fmax of them in one loop. */
    uint32_t largest = 0, smallest = UINT32_MAX;
    for (size_t c = 0; c < trial->count; c++) {
        largest = HY_MAX(largest, trial->sizes[c]);
        smallest = HY_MIN(smallest, trial->sizes[c]);
    }
    if (largest > (trial->silhouette >= 0.5 ? 0.95 : 0.8) * (double)rows)
        return LOPSIDED;
    return smallest < fmax(0.02 * (double)rows, 2) ? SPLINTERED : SEGMENTS;
}

bool hy_choose_clusters(hy_run *run, const hy_fitted *self, const hy_space *space,
                        hy_labeller label, void *job, hy_cluster_profile *profile,
                        size_t *clusters) {
    size_t rows = space->points.rows;
    profile->n_tried = rows < 3 ? 0 : HY_MIN(rows - 1, HY_MAX_AUTO_CLUSTERS) - 1;
    HY_TRY(profile->tried = HY_NEW(run, self->arena, double, profile->n_tried));
    division best = LOPSIDED;
    *clusters = 1;
    for (size_t i = 0; i < profile->n_tried; i++) {
        HY_SCRATCH(scratch);
        hy_run quiet = hy_quietly(run);
        hy_members members;
        hy_cluster_profile trial;
        int32_t *labels = HY_NEW(run, &scratch, int32_t, rows);
        hy_progress(run, "trying numbers of clusters", (double)i / (double)profile->n_tried);
        HY_TRY(labels && label(&quiet, job, i + 2, labels) &&
               hy_list_members(run, &scratch, labels, rows, i + 2, &members) &&
               hy_measure_silhouettes(&quiet, &scratch, space, &members, &trial));
        profile->tried[i] = trial.silhouette;
        division own = division_of(&trial, rows);
        if (!i || own > best || (own == best && trial.silhouette > profile->tried[*clusters - 2])) {
            best = own;
            *clusters = i + 2;
        }
    }
    return true;
}
