/* Going down a hierarchy, a split whose sides are both large enough makes two branches, and any
 * other only sheds rows. A branch's *stability* is the sum over its rows of the density, one over
 * the distance, at which each leaves it, less that at which it was born. It is chosen if it is at
 * least as stable as the best choice below it (excess of mass). */
#include "methods/cluster/condense.h"

#include "report/colouring.h"

typedef struct {
    uint32_t branch;
    bool shed; /* and then: */
    double exit;
} merge_fate;

/* Copies have no distance, and must still have a finite density. */
static double density_at(double distance) {
    return 1 / fmax(distance, 1e-150);
}

static void descend(const hy_dendrogram *hierarchy, size_t min_size, merge_fate *fates,
                    hy_condensed_tree *tree, double *stabilities, int32_t *branch_of,
                    double *exits) {
    size_t rows = hierarchy->rows;
    for (size_t i = rows - 1; i-- > 0;) {
        const uint32_t *children = hierarchy->children + 2 * i;
        uint32_t sizes[2], parent = fates[i].branch;
        double height = hierarchy->heights[i];
        for (size_t side = 0; side < 2; side++)
            sizes[side] = children[side] < rows ? 1 : hierarchy->sizes[children[side] - rows];
        bool splits = !fates[i].shed && HY_MIN(sizes[0], sizes[1]) >= min_size;
        for (size_t side = 0; side < 2; side++) {
            merge_fate fate = fates[i];
            if (!fate.shed && (splits || sizes[side] < min_size)) {
                stabilities[parent] +=
                    sizes[side] * (density_at(height) - density_at(tree->branches[parent].birth));
                tree->branches[parent].tightest = height;
                fate = (merge_fate){splits ? (uint32_t)tree->count : parent, !splits, height};
            }
            if (splits)
                tree->branches[tree->count++] = (hy_branch){parent, sizes[side], .birth = height};
            if (children[side] >= rows) {
                fates[children[side] - rows] = fate;
                continue;
            }
            branch_of[children[side]] = (int32_t)fate.branch;
            exits[children[side]] = fate.exit;
        }
    }
}

bool hy_condense(hy_run *run, hy_arena *arena, const hy_dendrogram *hierarchy,
                 hy_selection selection, hy_condensed_tree *tree, int32_t *labels, double *exits) {
    HY_SCRATCH(scratch);
    size_t rows = hierarchy->rows, min_size = selection.min_size, room = 2 * (rows / min_size) + 1;
    merge_fate *fates = HY_NEW(run, &scratch, merge_fate, rows);
    double *stabilities = HY_NEW(run, &scratch, double, room),
           *below = HY_NEW(run, &scratch, double, room);
    bool *divides = HY_NEW(run, &scratch, bool, room), *wanted = HY_NEW(run, &scratch, bool, room);
    *tree = (hy_condensed_tree){.count = 1, .branches = HY_NEW(run, &scratch, hy_branch, room)};
    HY_TRY(hy_ok(run));
    tree->branches[0] = (hy_branch){.size = (uint32_t)rows, .label = HY_NOISE, .birth = INFINITY};
    descend(hierarchy, min_size, fates, tree, stabilities, labels, exits);
    for (size_t i = tree->count; i-- > 1;) {
        stabilities[i] = tree->branches[i].size > selection.max_size ? -1 : stabilities[i];
        below[tree->branches[i].parent] += fmax(stabilities[i], below[i]);
        divides[tree->branches[i].parent] = true;
        bool chosen = selection.leaves ? !divides[i] : stabilities[i] >= below[i];
        wanted[i] |= chosen;
        if (wanted[i] && tree->branches[i].birth < selection.epsilon)
            wanted[tree->branches[i].parent] = true;
    }
    for (size_t i = 1; i < tree->count; i++) {
        hy_branch *own = &tree->branches[i];
        own->label = tree->branches[own->parent].label;
        if (own->label == HY_NOISE && wanted[i])
            own->label = (int32_t)tree->chosen++;
    }
    for (size_t row = 0; row < rows; row++)
        labels[row] = tree->branches[labels[row]].label;
    return (tree->branches = HY_COPY(run, arena, hy_branch, tree->branches, tree->count)) != NULL;
}

bool hy_archive_condensed(const hy_archive *archive, size_t clusters, hy_condensed_tree *tree) {
    HY_TRY(hy_archive_count(archive, "n_branches", &tree->count) &&
           hy_archive_check(archive, tree->count % 2, "n_branches") &&
           (!archive->loading ||
            (tree->branches = HY_NEW(archive->run, archive->arena, hy_branch, tree->count))));
    hy_branch *all = tree->branches;
    size_t count = tree->count;
    HY_TRY(hy_archive_member(archive, "parents", HY_U32, &all->parent, sizeof *all, count) &&
           hy_archive_member(archive, "branch_sizes", HY_U32, &all->size, sizeof *all, count) &&
           hy_archive_member(archive, "branch_labels", HY_I32, &all->label, sizeof *all, count) &&
           hy_archive_member(archive, "births", HY_F64, &all->birth, sizeof *all, count) &&
           hy_archive_member(archive, "tightest", HY_F64, &all->tightest, sizeof *all, count));
    bool valid = true;
    for (size_t i = 0; i < count; i++)
        valid &= all[i].label >= HY_NOISE && all[i].label < (int64_t)clusters &&
                 all[i].tightest >= 0 &&
                 (i ? all[i].parent + (i + 1) % 2 < i &&
                          (i % 2 || all[i].parent == all[i - 1].parent) && isfinite(all[i].birth)
                    : !all->parent);
    return hy_archive_check(archive, valid, "parents");
}

void hy_view_condensed(hy_run *run, const hy_condensed_tree *tree, hy_report *report) {
    enum { MAX_DRAWN = 59 };
    HY_SCRATCH(scratch);
    size_t count = HY_MIN(tree->count, MAX_DRAWN), first_child[MAX_DRAWN] = {0},
           places[MAX_DRAWN] = {0}, stack[2 * MAX_DRAWN] = {0};
    json_t *nodes = hy_view_rows(run, report);
    for (size_t i = 1; i < count; i += 2)
        first_child[tree->branches[i].parent] = i;
    for (size_t height = count > 1; height;) {
        size_t i = stack[--height];
        if (first_child[i]) {
            stack[height++] = first_child[i] + 1;
            stack[height++] = first_child[i];
            continue;
        }
        places[i] = json_array_size(nodes);
        json_t *leaf = hy_put_object(run, nodes, NULL);
        hy_put_string(run, leaf, "label",
                      hy_format(run, &scratch, "%u rows", tree->branches[i].size));
        hy_put_number(run, leaf, "group", tree->branches[i].label);
    }
    for (size_t i = count; i-- > 0;) {
        if (!first_child[i])
            continue;
        places[i] = json_array_size(nodes);
        json_t *merge = hy_put_object(run, nodes, NULL);
        hy_put_number(run, merge, "height", tree->branches[first_child[i]].birth);
        hy_put_number(run, merge, "group", tree->branches[i].label);
        hy_put_numbers(
            run, merge, "children",
            (double[]){(double)places[first_child[i]], (double)places[first_child[i] + 1]}, 2);
    }
    if (count > 1)
        hy_caption(run,
                   hy_view_dendrogram(run, report, "distance at which they part", nodes, INFINITY),
                   "The condensed tree%s: only splits into two large enough parts are drawn. "
                   "Colours are the chosen clusters.",
                   count < tree->count ? ", down to its 29th split" : "");
}
