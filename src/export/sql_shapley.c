#include "export/sql_shapley.h"

#include "export/shapley_tour.h"
#include "export/sql_arrays.h"
#include "export/sql_names.h"

#define FIELDS \
    "player, input, slots, missing_first, number, from0, from1, to0, to1, gain0, gain1, place"
#define SO_FAR "ORDER BY place ROWS UNBOUNDED PRECEDING"

static void append_arrays(const hy_printer *p, const hy_shapley_tour *tour, hy_text *out) {
    for (size_t field = 0; field < HY_MOVE_FIELDS; field++) {
        hy_append(out, "\n      UNNEST(");
        hy_append_sql_array(p, tour->fields[field], tour->moves,
                            field < HY_MOVE_NUMBER ? "INTEGER" : "DOUBLE PRECISION", out);
        hy_append(out, "),");
    }
    hy_append_format(out, "\n      GENERATE_SERIES(1, %zu)", tour->moves);
}

/* As a list of VALUES, it would take SQLite some 10 kB of memory for each move to parse. */
static void append_json(const hy_printer *p, const hy_shapley_tour *tour, hy_text *out) {
    for (size_t field = 0; field < HY_MOVE_FIELDS; field++)
        hy_append_format(out, "\n      JSON_EXTRACT(value, '$[%zu]'),", field);
    hy_append(out, " key FROM JSON_EACH('[");
    for (size_t move = 0; move < tour->moves && hy_keep_going(p->run); move++) {
        hy_append(out, move ? ",\n      [" : "\n      [");
        for (size_t field = 0; field < HY_MOVE_FIELDS; field++) {
            double value = tour->fields[field][move];
            hy_append(out,
                      field == HY_MOVE_NUMBER ? hy_sql_number(p, value) : hy_exact(value).text);
            hy_append(out, field + 1 < HY_MOVE_FIELDS ? "," : "]");
        }
    }
    hy_append(out, "]')");
}

/* The row's number or slot for a move. Many are found in two steps, as branches are tried in turn.
 */
static void append_input(const hy_printer *p, const hy_term *term, hy_text *out) {
    size_t count = term->n_args, group = HY_MAX((size_t)sqrt((double)count), HY_FEW_BRANCHES);
    hy_append(out, count > group ? "CASE" : "");
    for (size_t first = 0; first < count; first += group) {
        size_t end = HY_MIN(first + group, count);
        if (count > group)
            hy_append_format(out, "\n      WHEN input < %zu THEN ", end);
        hy_append(out, "CASE input");
        for (size_t j = first; j < end; j++)
            hy_append_format(out, "\n        WHEN %zu THEN %s", j, p->texts[term->args[j]]);
        hy_append(out, " END");
    }
    hy_append(out, count > group ? " END" : "");
}

/* Whether a category's slot goes to the first child. */
static void append_slot_test(const hy_printer *p, const hy_flat_trees *trees, hy_text *out) {
    if (hy_is_postgres(p)) {
        hy_append(out, "(");
        hy_append_sql_array(p, trees->first_slots.items, trees->first_slots.count, "INTEGER", out);
        hy_append(out, ")[slots + x + 1] = 1");
        return;
    }
    hy_append(out, "SUBSTR(X'");
    for (size_t i = 0; i < trees->first_slots.count; i++)
        hy_append(out, trees->first_slots.items[i] != 0 ? "01" : "00");
    hy_append(out, "', slots + x + 1, 1) = X'01'");
}

/* Ends with the moves that are not dropped, as the row sees them. */
static void append_moves(const hy_printer *p, const hy_term *term, hy_text *out) {
    const char *fence = hy_sql_fence(p);
    hy_append(out, "\n    inputs AS (SELECT *, ");
    append_input(p, term, out);
    hy_append_format(
        out, " AS x FROM tour %s),\n    sides AS (SELECT *, CASE WHEN slots >= 0 THEN ", fence);
    append_slot_test(p, term->trees, out);
    hy_append_format(
        out,
        "\n      ELSE COALESCE(x <= number, missing_first = 1) END AS goes_first FROM inputs %s),"
        "\n    moves AS (SELECT place, player,"
        "\n      CASE WHEN goes_first THEN from0 ELSE from1 END AS from_lift,"
        "\n      CASE WHEN goes_first THEN to0 ELSE to1 END AS to_lift,"
        "\n      CASE WHEN goes_first THEN gain0 ELSE gain1 END AS gain FROM sides %s),"
        "\n    counted AS (SELECT *, SUM(CAST(to_lift = 0 AS INTEGER) - CAST(from_lift = 0 AS "
        "INTEGER))"
        "\n      OVER (PARTITION BY player " SO_FAR ") AS strays FROM moves),"
        "\n    kept AS (SELECT place, player, from_lift, to_lift, gain FROM counted"
        "\n      WHERE strays = CAST(to_lift = 0 AS INTEGER)),",
        fence, fence);
}

/* Each point of the quadrature has columns of its own. PostgreSQL makes an error of underflow. */
static void append_credits(const hy_printer *p, const hy_term *term, hy_text *out) {
    size_t points = (size_t)term->value;
    hy_append(out, "\n    factors AS (SELECT *");
    for (size_t k = 0; k < points; k++) {
        const char *t = hy_real_literal(p, term->numbers[k]),
                   *rest = hy_real_literal(p, 1 - term->numbers[k]);
        hy_append_format(out, ",\n      %s + %s * from_lift AS a%zu, %s + %s * to_lift AS b%zu",
                         rest, t, k, rest, t, k);
    }
    hy_append(out, " FROM kept),\n    worths AS (SELECT *");
    for (size_t k = 0; k < points; k++)
        hy_append_format(out,
                         ",\n      gain * to_lift / b%zu * EXP(%s(SUM(LN(b%zu / a%zu)) OVER "
                         "so_far, -200)) AS worth%zu",
                         k, hy_sql_greatest(p), k, k, k);
    hy_append(out, "\n      FROM factors WINDOW so_far AS (" SO_FAR
                   ")),\n    credits AS (SELECT player, 0");
    for (size_t k = 0; k < points; k++)
        hy_append_format(out,
                         "\n      + %s / b%zu * (worth%zu + %s * (from_lift - to_lift) / a%zu * "
                         "(SUM(worth%zu) OVER so_far - worth%zu))",
                         hy_real_literal(p, term->numbers[points + k]), k, k,
                         hy_real_literal(p, term->numbers[k]), k, k, k);
    hy_append(out, " AS credit\n      FROM worths WINDOW so_far AS (" SO_FAR ")),");
}

void hy_spell_sql_shapley(const hy_printer *p, const hy_term *term, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_shapley_tour tour;
    if (!hy_plan_shapley_tour(p->formula, &scratch, term->trees, &tour))
        return;
    hy_append(out, "(WITH tour(" FIELDS ") AS MATERIALIZED (SELECT");
    (hy_is_postgres(p) ? append_arrays : append_json)(p, &tour, out);
    hy_append(out, "),");
    append_moves(p, term, out);
    append_credits(p, term, out);
    hy_append_format(
        out,
        "\n    totals AS (SELECT player, SUM(credit) AS total FROM credits GROUP BY player)"
        "\n    SELECT %s(CAST(player AS TEXT), total) FROM totals)",
        hy_is_postgres(p) ? "JSONB_OBJECT_AGG" : "JSON_GROUP_OBJECT");
}

void hy_spell_sql_item(const hy_printer *p, const hy_term *term, hy_text *out) {
    const char *object = p->texts[*term->args];
    if (hy_is_postgres(p))
        hy_append_format(out, "CAST(%s ->> '%zu' AS DOUBLE PRECISION)", object,
                         (size_t)term->value);
    else
        hy_append_format(out, "JSON_EXTRACT(%s, '$.%zu')", object, (size_t)term->value);
}

void hy_note_slow_reasons(const hy_formula *f) {
    enum { FEW_SPLITS = 1000 };
    size_t splits = 0;
    for (const hy_term *term = f->terms.items; term < f->terms.items + f->terms.count; term++)
        if (term->operation == HY_SHAPLEY)
            splits += (term->trees->nodes.count - term->trees->roots.count) / 2;
    if (splits > FEW_SPLITS)
        hy_note(f->run,
                "these reasons visit all %zu splits for each row, which is slow in a database; "
                "query only the rows that need them, or export [[to=c]] or onnx, or fit with "
                "[[model=additive]]",
                splits);
}
