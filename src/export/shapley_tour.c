#include "export/shapley_tour.h"

/* Keeps the lifts of a very long path, and their products, finite. */
#define LEAST_COVER 1e-100

enum { NO_CHILD = 2 };

typedef struct {
    size_t node, side; /* the second is the child that the tour is in */
    double cover;      /* its share of the tree's training weight */
    double lift;       /* of its player, above it */
} visit;

typedef struct {
    const hy_formula *f;
    const hy_flat_trees *trees;
    double *lifts; /* for each player, of a row that has come this way */
    visit *path;
    hy_shapley_tour *tour;
} planner;

static size_t child_of(const planner *p, const visit *at, size_t side) {
    return at->node + p->trees->nodes.items[at->node].child + side;
}

static size_t player_of(const planner *p, size_t node) {
    return hy_term_of_feature(p->f, p->trees->nodes.items[node].feature);
}

static double share_of(const planner *p, const visit *at, size_t side) {
    return fmax(p->trees->shares.items[child_of(p, at, side)], LEAST_COVER / at->cover);
}

/* In the child `side`, for a row that goes to the child `taken`. */
static double lift_in(const planner *p, const visit *at, size_t side, size_t taken) {
    return side == NO_CHILD ? at->lift : side == taken ? at->lift / share_of(p, at, side) : 0;
}

static void add_move(const planner *p, const visit *at, size_t next) {
    const hy_flat_node *node = &p->trees->nodes.items[at->node];
    const double *means = p->trees->means.items;
    double move[HY_MOVE_FIELDS] = {(double)player_of(p, at->node), node->feature,
                                   (double)node->slots, node->missing_first, node->number};
    for (size_t taken = 0; taken < 2; taken++) {
        move[HY_MOVE_FROM + taken] = lift_in(p, at, at->side, taken);
        move[HY_MOVE_TO + taken] = lift_in(p, at, next, taken);
        if (next == NO_CHILD)
            move[HY_MOVE_GAIN + taken] =
                at->cover * (means[child_of(p, at, taken)] - means[at->node]);
    }
    for (size_t field = 0; field < HY_MOVE_FIELDS; field++)
        p->tour->fields[field][p->tour->moves] = move[field];
    p->tour->moves++;
}

static void tour_tree(const planner *p, size_t root) {
    p->path[0] = (visit){root, NO_CHILD, 1, 1};
    for (size_t height = 1; height;) {
        visit *at = &p->path[height - 1];
        size_t next = at->side == NO_CHILD ? 0 : at->side + 1;
        while (next != NO_CHILD && !p->trees->nodes.items[child_of(p, at, next)].child)
            next++;
        add_move(p, at, next);
        at->side = next;
        p->lifts[player_of(p, at->node)] = lift_in(p, at, next, next);
        if (next == NO_CHILD) {
            height--;
            continue;
        }
        size_t child = child_of(p, at, next);
        p->path[height++] = (visit){child, NO_CHILD, at->cover * share_of(p, at, next),
                                    p->lifts[player_of(p, child)]};
    }
}

bool hy_plan_shapley_tour(const hy_formula *f, hy_arena *arena, const hy_flat_trees *trees,
                          hy_shapley_tour *tour) {
    HY_SCRATCH(scratch);
    size_t nodes = trees->nodes.count; /* more than twice the splits, and so than the moves */
    planner p = {.f = f,
                 .trees = trees,

                 .lifts = HY_NEW(f->run, &scratch, double, f->contributions->terms),
                 .path = HY_NEW(f->run, &scratch, visit, nodes),
                 .tour = tour};
    tour->moves = 0;
    for (size_t field = 0; field < HY_MOVE_FIELDS; field++)
        tour->fields[field] = HY_NEW(f->run, arena, double, nodes);
    HY_TRY(hy_ok(f->run));
    for (size_t player = 0; player < f->contributions->terms; player++)
        p.lifts[player] = 1;
    for (size_t i = 0; i < trees->roots.count; i++)
        tour_tree(&p, (size_t)trees->roots.items[i]);
    return true;
}
