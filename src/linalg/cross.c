/* The dot products of long rows, block by block. Each task packs a stretch of both its sets of
 * rows, which then stays in the cache while they are multiplied. */
#include "core/parallel.h"
#include "linalg/matrix.h"

#include <string.h>

enum { MAX_BLOCK = 7 * 2 * HY_PANEL, DEPTH = HY_DEPTH_AT_ONCE };

typedef struct {
    const hy_design *a, *b;
    size_t block, across; /* the rows in a block, and the blocks of `b` */
    double *out;
} crossing;

/* A stretch of one row, less the centre. */
static const double *stretch_of(const hy_design *design, size_t position, size_t first,
                                size_t depth, double *spare) {
    const double *cells = hy_row(&design->x, hy_design_row(design, position)) + first;
    if (design->centre)
        design->kernels->centre(spare, cells, design->centre + first, 1, depth);
    else
        memcpy(spare, cells, depth * sizeof *spare);
    return spare;
}

static bool multiply_blocks(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const crossing *c = job;
    const hy_kernels *kernels = c->a->kernels;
    size_t top = task / c->across * c->block, left = task % c->across * c->block,
           panel = kernels->panel, rows = HY_MIN(c->block, c->a->count - top),
           columns = HY_MIN(c->block, c->b->count - left);
    bool symmetric = c->a == c->b, diagonal = symmetric && left == top;
    if (symmetric && left < top)
        return true;
    double *down = HY_NEW(run, &scratch, double, rows *DEPTH),
           *spare = HY_NEW(run, &scratch, double, panel *DEPTH),
           *turned = HY_NEW(run, &scratch, double, panel *DEPTH),
           *sums = HY_NEW(run, &scratch, double, rows * c->block);
    for (size_t first = 0; first < c->a->x.columns && hy_keep_going(run); first += DEPTH) {
        size_t depth = HY_MIN(DEPTH, c->a->x.columns - first);
        for (size_t i = 0; i < rows; i++)
            stretch_of(c->a, top + i, first, depth, down + i * DEPTH);
        for (size_t j = 0; j < columns; j += panel) {
            const double *lines[2 * HY_PANEL];
            size_t width = HY_MIN(panel, columns - j);
            for (size_t k = 0; k < width; k++)
                lines[k] = diagonal
                               ? down + (j + k) * DEPTH
                               : stretch_of(c->b, left + j + k, first, depth, spare + k * DEPTH);
            kernels->turn_lines(lines, width, depth, turned, panel);
            kernels->multiply(&(hy_product){.a = down,
                                            .a_row = DEPTH,
                                            .a_step = 1,
                                            .b = turned,
                                            .b_step = panel,
                                            .c = sums + j,
                                            .c_row = c->block,
                                            .rows = diagonal ? j + width : rows,
                                            .columns = hy_round_up(width, 4),
                                            .depth = depth,
                                            .accumulate = true});
        }
    }
    for (size_t i = 0; hy_ok(run) && i < rows; i++)
        for (size_t j = diagonal ? i : 0; j < columns; j++) {
            c->out[(top + i) * c->b->count + left + j] = sums[i * c->block + j];
            if (symmetric)
                c->out[(left + j) * c->b->count + top + i] = sums[i * c->block + j];
        }
    return hy_ok(run);
}

bool hy_cross_products(hy_run *run, const hy_design *a, const hy_design *b, double *out) {
    size_t longer = HY_MAX(a->count, b->count),
           block = hy_round_up(hy_blocks(longer, HY_MAX(hy_blocks(longer, MAX_BLOCK), 2)),
                               2 * (size_t)HY_PANEL);
    crossing c = {a, b, block, hy_blocks(b->count, block), out};
    return hy_parallel(run, NULL, hy_blocks(a->count, block) * c.across, multiply_blocks, &c);
}
