/* An additive model in pictures, which are the model itself: each curve and surface is drawn
 * exactly, in the user's units. */
#include "methods/additive/wording.h"

#include "core/sort.h"
#include "report/figure.h"

enum {
    MAX_TERMS_DRAWN = 120,
    MAX_SURFACES_IN_BRIEF = 3,
    MAX_SCORES_DRAWN = 6,
    MAX_LEVELS_DRAWN = 30
};

#define SPREAD "two standard deviations of the eight bags either way, not a confidence interval"

static const char *effect_name(const hy_wording *w, size_t score) {
    return hy_format(w->run, w->arena, "effect on %s",
                     hy_score_name(w->run, w->arena, w->model->loss.kind, w->self->target, score));
}

/* The scores in order of what the curve adds to them. */
static const hy_ranked *order_scores(const hy_wording *w, size_t index) {
    const hy_curve *curve = &w->model->curves[index];
    double *keys = HY_NEW(w->run, w->arena, double, w->scores);
    for (size_t at = 0; keys && at < hy_bin_count(&w->model->bins[index]) * w->scores; at++)
        keys[at % w->scores] -= curve->shares[at / w->scores] * fabs(curve->values[at]);
    return keys ? hy_rank_new(w->run, w->arena, keys, w->scores) : NULL;
}

/* A logarithmic axis, where half the rows would otherwise be in its first twentieth. */
static hy_axis_kind axis_kind(const hy_wording *w, size_t index, const double *edges) {
    size_t bins = w->model->bins[index].values, median = 0;
    for (double left = 0.5;
         median + 1 < bins && (left -= w->model->curves[index].shares[median]) > 0;)
        median++;
    return hy_is_curve_of_dates(w, index) ? HY_DATE_AXIS
           : edges[0] > 0 && edges[median + 1] - edges[0] < (edges[bins] - edges[0]) / 20
               ? HY_LOG_AXIS
               : HY_PLAIN_AXIS;
}

static void draw_curve(const hy_wording *w, size_t index, const char *name, hy_report *report) {
    const hy_bins *bins = &w->model->bins[index];
    const hy_curve *curve = &w->model->curves[index];
    size_t count = bins->values, lines = HY_MIN(w->scores, MAX_SCORES_DRAWN);
    double edges[HY_MAX_VALUE_BINS + 1], x[2 * HY_MAX_VALUE_BINS], y[2 * HY_MAX_VALUE_BINS],
        errors[2 * HY_MAX_VALUE_BINS];
    for (size_t k = 0; k <= count; k++)
        edges[k] = hy_in_users_units(w, index,
                                     !k           ? bins->low
                                     : k == count ? bins->high
                                                  : bins->edges[k - 1]);
    json_t *plot =
        hy_view_plot(w->run, report, name, (hy_axis){name, axis_kind(w, index, edges)},
                     (hy_axis){w->scores > 1 ? "effect on the score" : effect_name(w, 0)});
    const hy_ranked *order = order_scores(w, index);
    hy_plot_density(w->run, plot, edges, curve->shares, count);
    for (size_t line = 0; order && line < lines; line++) {
        size_t score = lines == w->scores ? line : order[line].index;
        for (size_t i = 0; i < 2 * count; i++) {
            x[i] = edges[(i + 1) / 2];
            y[i] = curve->values[i / 2 * w->scores + score];
            errors[i] = 2 * curve->spreads[i / 2 * w->scores + score];
        }
        hy_plot_line(w->run, plot,
                     (hy_line){.count = 2 * count,
                               .x = x,
                               .y = y,
                               .group = (int)line,
                               .name = w->scores > 1 ? w->self->target->labels.items[score] : NULL,
                               .errors = errors});
    }
    hy_caption(w->run, plot, "The band is " SPREAD ". Grey shows where the rows are.");
    if (lines < w->scores)
        hy_caption(w->run, plot, "These are the %zu classes that it matters most to.", lines);
    if (curve->shares[count] > 0 && w->scores == 1)
        hy_caption(w->run, plot, "Missing, in %s%% of rows, gives %s.",
                   hy_rounded(100 * curve->shares[count], 2).text,
                   hy_effect_text(w, curve->values[count]));
}

static void draw_levels(const hy_wording *w, const hy_ranked_term *term, const char *name,
                        hy_report *report) {
    const hy_curve *curve = &w->model->curves[term->term];
    size_t count = w->model->bins[term->term].values + 1, present = 0;
    double keys[HY_MAX_VALUE_BINS + 1] = {0};
    for (size_t bin = 0; bin < count; bin++) {
        keys[bin] = -curve->shares[bin];
        present += curve->shares[bin] > 0;
    }
    const hy_ranked *common = hy_rank_new(w->run, w->arena, keys, count);
    size_t drawn = HY_MIN(present, MAX_LEVELS_DRAWN);
    for (size_t i = 0; common && i < drawn; i++)
        keys[i] = -curve->values[common[i].index * w->scores + term->score];
    const hy_ranked *order = common ? hy_rank_new(w->run, w->arena, keys, drawn) : NULL;
    json_t *bars =
        hy_view_bars(w->run, report, name, (hy_axis){effect_name(w, term->score)}, false);
    for (size_t i = 0; order && i < drawn; i++) {
        size_t bin = common[order[i].index].index, at = bin * w->scores + term->score;
        hy_add_bar(w->run, bars,
                   (hy_bar){.label = hy_format(
                                w->run, w->arena, "%s (%s%%)",
                                hy_bins_text(w, term->term, NULL, (int32_t)bin, (int32_t)bin),
                                hy_rounded(100 * curve->shares[bin], 2).text),
                            .value = curve->values[at],
                            .group = curve->values[at] < 0,
                            .low = curve->values[at] - 2 * curve->spreads[at],
                            .high = curve->values[at] + 2 * curve->spreads[at]});
    }
    hy_caption(w->run, bars, "The whiskers are " SPREAD ". In brackets is the share of rows.");
    if (drawn < present)
        hy_caption(w->run, bars, "These are the commonest %zu of %zu levels.", drawn, present);
}

/* The first side runs upwards, as on a plot. */
static void draw_surface(const hy_wording *w, const hy_ranked_term *term, const char *name,
                         hy_report *report) {
    const hy_surface *surface = &w->model->surfaces[term->term - w->model->n_curves];
    hy_heat heat = {.down = hy_additive_term_name(w->run, w->arena, w->self, surface->curves[0]),
                    .across = hy_additive_term_name(w->run, w->arena, w->self, surface->curves[1]),
                    .measure = effect_name(w, term->score),
                    .row_labels = hy_view_rows(w->run, report),
                    .column_labels = hy_view_rows(w->run, report),
                    .cells = hy_view_rows(w->run, report)};
    for (int32_t j = 0; (size_t)j < surface->sides[1]; j++)
        hy_put_string(w->run, heat.column_labels, NULL,
                      hy_bins_text(w, surface->curves[1], surface->places[1], j, j));
    for (size_t i = surface->sides[0]; i-- > 0;) {
        json_t *row = hy_put_array(w->run, heat.cells, NULL);
        hy_put_string(
            w->run, heat.row_labels, NULL,
            hy_bins_text(w, surface->curves[0], surface->places[0], (int32_t)i, (int32_t)i));
        for (size_t cell = i * surface->sides[1]; cell < (i + 1) * surface->sides[1]; cell++)
            hy_put_number(
                w->run, row, NULL,
                surface->shares[cell] > 0 ? surface->values[cell * w->scores + term->score] : NAN);
    }
    hy_caption(w->run, hy_view_heat(w->run, report, name, heat),
               "This is on top of the two columns' own effects. A blank had no training rows.");
}

void hy_draw_additive(const hy_wording *whole, const hy_ranked_term *ranked, const json_t *rows,
                      bool brief, hy_report *report) {
    size_t count = json_array_size(rows), surfaces = 0;
    size_t max_surfaces = brief ? MAX_SURFACES_IN_BRIEF : SIZE_MAX;
    json_t *bars = hy_view_bars_of(whole->run, report, "How much each term matters",
                                   "the mean size of its effect", rows, "term", "importance");
    size_t max_terms = brief ? HY_MAX_BARS : MAX_TERMS_DRAWN;
    if (count > max_terms)
        hy_caption(whole->run, bars, "The first %zu of %zu terms follow.", max_terms, count);
    if (whole->model->n_surfaces > max_surfaces)
        hy_caption(whole->run, bars, "The first %zu pairs follow, and `show` draws the rest.",
                   max_surfaces);
    for (const hy_ranked_term *term = ranked; term < ranked + HY_MIN(count, max_terms); term++) {
        HY_SCRATCH(scratch);
        hy_wording w = *whole;
        w.arena = &scratch;
        const char *name = hy_additive_term_name(w.run, w.arena, w.self, term->term);
        if (term->importance == 0)
            break;
        if (term->term >= w.model->n_curves && surfaces++ >= max_surfaces)
            continue;
        if (term->term >= w.model->n_curves)
            draw_surface(&w, term, name, report);
        else if (w.model->bins[term->term].of_level || w.model->bins[term->term].values <= 2)
            draw_levels(&w, term, name, report);
        else
            draw_curve(&w, term->term, name, report);
    }
}
