#include "export/sql_arrays.h"

#include "export/sql_names.h"

enum { LINE = 100 };

void hy_append_sql_array(const hy_printer *p, const double *values, size_t count, const char *type,
                         hy_text *out) {
    hy_append(out, "CAST('{");
    for (size_t i = 0, line = out->bytes.count; i < count && hy_keep_going(p->run); i++) {
        bool breaks = out->bytes.count > line + LINE;
        line = breaks ? out->bytes.count : line;
        hy_append_format(out, "%s%s%s", i ? "," : "", breaks ? "\n      " : "",
                         isnan(values[i])   ? "NULL"
                         : isinf(values[i]) ? (values[i] > 0 ? "Infinity" : "-Infinity")
                                            : hy_exact(values[i]).text);
    }
    hy_append_format(out, "}' AS %s[])", type);
}

/* WIDTH_BUCKET counts the edges at or below a number, and a bin counts those strictly below. So
 * both are negated. */
void hy_spell_array_bin(const hy_printer *p, const hy_term *term, hy_text *out) {
    HY_SCRATCH(scratch);
    size_t edges = term->slots - 3;
    double *negated = HY_NEW(p->run, &scratch, double, edges);
    if (!negated)
        return;
    for (size_t k = 0; k < edges; k++)
        negated[k] = -term->numbers[edges - 1 - k];
    hy_append_format(out, "%zu - WIDTH_BUCKET(-CAST(%s AS DOUBLE PRECISION), ", edges,
                     p->texts[term->args[0]]);
    hy_append_sql_array(p, negated, edges, "DOUBLE PRECISION", out);
    hy_append(out, ")");
}

void hy_spell_array_lookup(const hy_printer *p, const hy_term *term, hy_text *out) {
    HY_SCRATCH(scratch);
    const hy_term *source = hy_term_at(p, term->args[0]);
    const char *slot = p->texts[term->args[0]];
    size_t count = term->slots - 1; /* the last of these is for an unseen level */
    double *values = HY_NEW(p->run, &scratch, double, count);
    if (!values)
        return;
    for (size_t i = 0; i < count; i++)
        values[i] = hy_looked_up(term, i);
    hy_append_format(out, "CASE WHEN %s IS NULL THEN %s ELSE (", slot,
                     hy_sql_number(p, hy_looked_up(term, count)));
    hy_append_sql_array(p, values, count, "DOUBLE PRECISION", out);
    if (source->operation == HY_LEVEL)
        hy_append_format(
            out, ")[COALESCE(ARRAY_POSITION(ARRAY[%s], %s), %zu)] END",
            hy_sql_strings(p, p->model->inputs->columns.items[(size_t)source->value].levels), slot,
            count);
    else
        hy_append_format(out, ")[%s + 1] END", slot);
}

void hy_spell_array_gather(const hy_printer *p, const hy_term *term, hy_text *out) {
    hy_append(out, "CAST(ARRAY[");
    for (size_t i = 0; i < term->n_args; i++)
        hy_append_format(out, "%s\n      %s", i ? "," : "", p->texts[term->args[i]]);
    hy_append(out, "] AS DOUBLE PRECISION[])");
}

/* Positions count from 1. */
static void append_nodes(const hy_printer *p, const hy_flat_trees *flat, hy_text *out) {
    static const char *const names[] = {"number", "child", "input", "slots", "missing_first"};
    HY_SCRATCH(scratch);
    double *values = HY_NEW(p->run, &scratch, double, flat->nodes.count);
    for (size_t field = 0; values && field < HY_COUNT(names); field++) {
        for (size_t i = 0; i < flat->nodes.count; i++) {
            const hy_flat_node *node = &flat->nodes.items[i];
            values[i] = (double[]){node->number, node->child, node->feature + 1,
                                   (double)node->slots + 1, node->missing_first}[field];
        }
        hy_append_sql_array(p, values, flat->nodes.count, field ? "INTEGER" : "DOUBLE PRECISION",
                            out);
        hy_append_format(out, " AS %s,\n    ", names[field]);
    }
}

/* All the trees are walked side by side, a level in each step of the recursion. */
void hy_spell_array_trees(const hy_printer *p, const hy_term *term, hy_text *out) {
    const hy_flat_trees *flat = term->trees;
    hy_append(out, "(SELECT (WITH RECURSIVE walk(n) AS (\n"
                   "      SELECT UNNEST(roots) + 1\n"
                   "      UNION ALL\n"
                   "      SELECT n + child[n] + CASE WHEN slots[n] > 0\n"
                   "          THEN 1 - first_slots[slots[n] + x[input[n]]]\n"
                   "          ELSE COALESCE(CAST(x[input[n]] > number[n] AS INTEGER), 1 - "
                   "missing_first[n]) END\n"
                   "      FROM walk WHERE child[n] > 0)\n"
                   "    SELECT SUM(number[n]) FROM walk WHERE child[n] = 0)\n"
                   "  FROM (SELECT\n    ");
    append_nodes(p, flat, out);
    hy_append_sql_array(p, flat->first_slots.items, flat->first_slots.count, "INTEGER", out);
    hy_append(out, " AS first_slots,\n    ");
    hy_append_sql_array(p, flat->roots.items, flat->roots.count, "INTEGER", out);
    hy_append_format(out, " AS roots,\n    %s AS x OFFSET 0) AS trees)", p->texts[term->args[0]]);
}
