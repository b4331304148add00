/* Ensembles of trees in exported C: their tables, and the functions that walk them. The Shapley
 * values are by the method of trees/shapley.c. In the templates, $ is the name. */
#include "export/c_terms.h"

const char hy_c_tree_functions[] =
    "typedef struct {\n"
    "    double number; /* a threshold, or a leaf's value */\n"
    "    long child;    /* how far on the first of its two children is; 0 for a leaf */\n"
    "    long slots;    /* where a category's levels start in `first_slots`; -1 for a number */\n"
    "    int input, missing_first;\n"
    "} $_node;\n\n"
    "typedef struct {\n"
    "    const $_node *nodes;\n"
    "    const long *roots, *first_slots;\n"
    "    long count;\n"
    "} $_trees;\n\n"
    "/* 0 if the row goes to a node's first child, and 1 for its second. */\n"
    "static inline int $_side(const $_trees *trees, const $_node *node, const double *row) {\n"
    "    const double x = row[node->input];\n"
    "    if (node->slots >= 0)\n"
    "        return !trees->first_slots[node->slots + (long)x];\n"
    "    return isnan(x) ? !node->missing_first : x > node->number;\n"
    "}\n\n"
    "static inline double $_sum(const $_trees *trees, const double *row) {\n"
    "    double sum = 0;\n"
    "    for (long i = 0; i < trees->count; i++) {\n"
    "        const $_node *node = trees->nodes + trees->roots[i];\n"
    "        while (node->child)\n"
    "            node += node->child + $_side(trees, node, row);\n"
    "        sum += node->number;\n"
    "    }\n"
    "    return sum;\n"
    "}\n\n";

const char hy_c_shapley_functions[] =
    "/* Each column is known with the chance `point`. Of its splits on the way down, `follows` is\n"
    " * 1 if the row takes them all, and `covers` is the share of the training rows that do. */\n"
    "typedef struct {\n"
    "    const $_trees *trees;\n"
    "    const long *players;  /* for each input, the column that it comes from */\n"
    "    const double *shares; /* for each node, of its parent's training rows */\n"
    "    const double *row;\n"
    "    double *values, point, weight, follows[$_players], covers[$_players];\n"
    "} $_tour;\n\n"
    "/* Credits the splits below a node. Gives the sum of its leaves, each times its chance. */\n"
    "static inline double $_visit($_tour *tour, long at, double chance) {\n"
    "    const $_node *node = tour->trees->nodes + at;\n"
    "    if (!node->child)\n"
    "        return chance * node->number;\n"
    "    const long p = tour->players[node->input];\n"
    "    const int taken = $_side(tour->trees, node, tour->row);\n"
    "    const double t = tour->point, followed = tour->follows[p], covered = tour->covers[p];\n"
    "    const double before = t * followed + (1 - t) * covered;\n"
    "    double sum = 0;\n"
    "    for (int side = 0; side < 2; side++) {\n"
    "        const long child = at + node->child + side;\n"
    "        const double follows = tour->follows[p] = side == taken ? followed : 0;\n"
    "        const double covers = tour->covers[p] = fmax(covered * tour->shares[child], 1e-300);\n"
    "        const double factor = t * follows + (1 - t) * covers;\n"
    "        const double below = $_visit(tour, child, chance * (factor / before));\n"
    "        const double rate = (follows - covers) / factor - (followed - covered) / before;\n"
    "        tour->values[p] += tour->weight * below * rate;\n"
    "        sum += below;\n"
    "    }\n"
    "    tour->follows[p] = followed;\n"
    "    tour->covers[p] = covered;\n"
    "    return sum;\n"
    "}\n\n"
    "/* Adds each column's exact Shapley value (path-dependent TreeSHAP). `rule` has the points of "
    "a\n"
    " * Gauss-Legendre quadrature, and then their weights. */\n"
    "static inline void $_shapley(const $_trees *trees, const long *players, const double "
    "*shares,\n"
    "        const double *rule, int points, const double *row, double *values) {\n"
    "    $_tour tour = {trees, players, shares, row, values, 0, 0, {0}, {0}};\n"
    "    for (long p = 0; p < $_players; p++)\n"
    "        tour.follows[p] = tour.covers[p] = 1;\n"
    "    for (int k = 0; k < points; k++) {\n"
    "        tour.point = rule[k];\n"
    "        tour.weight = rule[points + k];\n"
    "        for (long i = 0; i < trees->count; i++)\n"
    "            $_visit(&tour, trees->roots[i], 1);\n"
    "    }\n"
    "}\n\n";

void hy_spell_c_trees(hy_printer *p, hy_ref ref, hy_text *out) {
    hy_c_code *code = p->own;
    const hy_term *term = hy_term_at(p, ref);
    const hy_flat_trees *flat = term->trees;
    const char *name = p->options->name,
               *roots = hy_c_table_for(p, ref, "roots", flat->roots.items, flat->roots.count, 0),
               *slots = hy_c_table_for(p, ref, "first_slots", flat->first_slots.items,
                                       flat->first_slots.count, 0);
    hy_append_format(&code->tables, "static const %s_node %s_nodes%u[] = {\n", name, name, ref);
    for (size_t i = 0; i < flat->nodes.count && hy_keep_going(p->run); i++) {
        const hy_flat_node *node = &flat->nodes.items[i];
        hy_append_format(&code->tables, "    {%s, %u, %lld, %u, %d},\n", p->number(p, node->number),
                         node->child, (long long)node->slots, node->feature, node->missing_first);
    }
    hy_append_format(&code->tables,
                     "};\n\nstatic const %s_trees %s_trees%zu = {%s_nodes%u, %s, %s, %zu};\n\n",
                     name, name, flat->score, name, ref, roots, slots, flat->roots.count);
    hy_append_format(out, "%s_sum(&%s_trees%zu, v%u)", name, name, flat->score, term->args[0]);
    code->walks_trees = true;
}

static bool add_players(hy_printer *p) {
    HY_SCRATCH(scratch);
    size_t count = p->formula->features.count;
    double *players = HY_NEW(p->run, &scratch, double, count);
    for (size_t j = 0; players && j < count; j++)
        players[j] = (double)hy_term_of_feature(p->formula, j);
    return players && hy_c_table(p, "player_of", players, count, 0);
}

void hy_spell_c_shapley(hy_printer *p, hy_ref ref, hy_text *out) {
    hy_c_code *code = p->own;
    const hy_term *term = hy_term_at(p, ref);
    const hy_flat_trees *flat = term->trees;
    size_t points = (size_t)term->value, count = flat->shares.count;
    if (!code->players && !add_players(p))
        return;
    const char *name = p->options->name,
               *shares = hy_c_table_for(p, ref, "shares", flat->shares.items, count, count),
               *rule = hy_c_table_for(p, ref, "rule", term->numbers, 2 * points, points);
    hy_append_format(
        out, "    double v%u[%s_players] = {0};\n    if (details) {\n        const double x[] = {",
        ref, name);
    for (size_t i = 0; i < term->n_args; i++)
        hy_append_format(out, "\n            %s,", p->texts[term->args[i]]);
    hy_append_format(out,
                     "\n        };\n        %s_shapley(&%s_trees%zu, %s_player_of, %s, %s, %zu, x, "
                     "v%u);\n    }\n",
                     name, name, flat->score, name, shares, rule, points, ref);
    code->players = term->width;
}
