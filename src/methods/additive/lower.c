/* An additive model as a formula: a sum of lookups. */
#include "methods/additive/additive.h"

/* For each of the category's slots, values[code * stride]. */
static hy_ref look_up(hy_formula *f, hy_symbol x, const double *values, size_t stride) {
    double *table = HY_NEW(f->run, f->arena, double, x.slots);
    for (size_t slot = 0; table && slot < x.slots; slot++)
        table[slot] = x.codes[slot] < 0 ? 0 : values[(size_t)x.codes[slot] * stride];
    return hy_table_lookup(f, x, table);
}

/* The surface's cell as a category. Each side has one more place, for bins that add nothing. */
static hy_symbol lower_cells(hy_formula *f, const hy_additive *model, const hy_surface *surface,
                             const hy_symbol *bins) {
    size_t across = surface->sides[1] + 1, cells = (surface->sides[0] + 1) * across;
    hy_ref parts[2];
    for (size_t side = 0; side < 2; side++) {
        double offsets[HY_MAX_VALUE_BINS + 2];
        for (size_t bin = 0; bin < hy_bin_count(&model->bins[surface->curves[side]]); bin++) {
            int32_t place = surface->places[side][bin];
            offsets[bin] =
                (double)((place < 0 ? surface->sides[side] : (size_t)place) * (side ? 1 : across));
        }
        parts[side] = look_up(f, bins[surface->curves[side]], offsets, 1);
    }
    hy_ref sum = hy_ok(f->run) ? hy_weighted_sum(f, 0, (hy_refs){parts, 2}, NULL, NULL) : 0;
    hy_symbol cell =
        hy_new_category(f, (hy_term){.operation = HY_SLOT, .n_args = 1, .args = &sum}, cells);
    int32_t *codes = (int32_t *)cell.codes;
    for (size_t slot = 0; codes && slot < cells; slot++)
        codes[slot] = slot / across == surface->sides[0] || slot % across == surface->sides[1]
                          ? HY_MISSING
                          : (int32_t)(slot - slot / across);
    return cell;
}

bool hy_lower_additive(const hy_fitted *self, hy_formula *f) {
    const hy_additive *model = self->state;
    size_t curves = model->n_curves, terms = curves + model->n_surfaces,
           count = hy_score_count(self->target);
    hy_symbol *sources = HY_NEW(f->run, f->arena, hy_symbol, terms);
    for (size_t term = 0; term < terms && hy_ok(f->run); term++)
        sources[term] =
            term < curves
                ? hy_lower_bins(f, f->features.items[model->bins[term].feature], &model->bins[term])
                : lower_cells(f, model, &model->surfaces[term - curves], sources);
    hy_refs scores = {0};
    for (size_t k = 0; k < count && hy_ok(f->run); k++) {
        hy_refs parts = {0};
        for (size_t term = 0; term < terms; term++)
            hy_add_ref(f, &parts,
                       look_up(f, sources[term],
                               (term < curves ? model->curves[term].values
                                              : model->surfaces[term - curves].values) +
                                   k,
                               count));
        for (size_t term = 0; f->contributions && term < parts.count; term++)
            hy_add_addend(f,
                          term < curves ? hy_term_of_feature(f, model->bins[term].feature)
                                        : f->contributions->first_joint + term - curves,
                          k, parts.items[term], 1, 0);
        hy_ref score = hy_plain_sum(f, model->bases[k], parts, NULL);
        if (hy_ok(f->run) && f->terms.items[score].operation == HY_SUM)
            f->terms.items[score].name =
                hy_score_name(f->run, f->arena, model->loss.kind, self->target, k);
        hy_add_ref(f, &scores, score);
    }
    return hy_lower_link(f, model->loss.kind, self->target, scores);
}
