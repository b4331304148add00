/* The query does not know its columns' types. In PostgreSQL all types can be cast to text, and
 * little else, so values go that way; it also gives a real its shortest decimal, as a file would.
 */
#include "export/sql_inputs.h"

#include <string.h>

#include "core/date.h"
#include "export/spellings.h"
#include "export/sql_arrays.h"
#include "export/sql_names.h"
#include "io/infer/amount.h"

#define FORMAT(...) hy_format(p->run, p->arena, __VA_ARGS__)
#define NEXT "\n      "

static const char *as_text(const hy_printer *p, const char *column) {
    return FORMAT("TRIM(CAST(%s AS TEXT))", column);
}

static const char *is_text(const hy_printer *p, const char *column) {
    return hy_is_postgres(p) ? FORMAT("pg_typeof(%s) IN ('text', 'varchar', 'bpchar')", column)
                             : FORMAT("TYPEOF(%s) = 'text'", column);
}

/* The level that `key` is a spelling of, or else itself. */
static const char *respelt(const hy_printer *p, hy_strings levels,
                           const hy_level_spellings *spellings, const char *key) {
    hy_strings from = {HY_NEW(p->run, p->arena, const char *, spellings->keys.count), 0},
               to = {HY_NEW(p->run, p->arena, const char *, spellings->keys.count), 0};
    for (size_t i = 0; i < spellings->keys.count && hy_ok(p->run); i++)
        if (strcmp(spellings->keys.items[i], levels.items[spellings->levels[i]]) != 0) {
            from.items[from.count++] = spellings->keys.items[i];
            to.items[to.count++] = levels.items[spellings->levels[i]];
        }
    if (hy_is_postgres(p) && from.count > HY_FEW_BRANCHES)
        return FORMAT("COALESCE((ARRAY[%s])[" NEXT "  ARRAY_POSITION(ARRAY[%s], %s)], %s)",
                      hy_sql_strings(p, to), hy_sql_strings(p, from), key, key);
    hy_text cases = hy_text_new(p->run, p->arena);
    for (size_t i = 0; i < from.count; i++)
        hy_append_format(&cases, NEXT "  WHEN %s THEN %s", hy_sql_string(p, from.items[i]),
                         hy_sql_string(p, to.items[i]));
    return from.count ? FORMAT("CASE %s%s" NEXT "  ELSE %s END", key, hy_text_string(&cases), key)
                      : key;
}

static const char *read_level(const hy_printer *p, size_t feature, const char *column) {
    hy_strings levels = p->model->inputs->columns.items[feature].levels;
    hy_level_spellings spellings;
    if (!hy_list_level_spellings(p, feature, &spellings))
        return "";
    const char *text = spellings.trims ? as_text(p, column) : FORMAT("CAST(%s AS TEXT)", column);
    if (spellings.has_numbers && hy_is_postgres(p)) /* a numeric keeps its trailing zeros */
        text =
            FORMAT("CASE WHEN pg_typeof(%s) = 'numeric'::regtype THEN CAST(TRIM_SCALE(CAST(%s AS "
                   "NUMERIC)) AS TEXT) ELSE %s END",
                   column, text, text);
    const char *key = !spellings.folds    ? text
                      : hy_is_postgres(p) ? FORMAT("LOWER(%s COLLATE \"C\")", text)
                                          : FORMAT("LOWER(%s)", text);
    const char *level = respelt(p, levels, &spellings, key);
    return spellings.missing.count ? FORMAT("CASE WHEN %s IN (%s) THEN NULL" NEXT "ELSE %s END",
                                            text, hy_sql_strings(p, spellings.missing), level)
                                   : level;
}

static const char *replaced(const hy_printer *p, const char *text, const char *old,
                            const char *new) {
    return FORMAT("REPLACE(%s, %s, '%s')", text, hy_sql_string(p, old), new);
}

/* The text without the unit and the grouping that training had, and with a decimal point. */
static const char *as_numeral(const hy_printer *p, const hy_column_notation *own,
                              const char *column) {
    const hy_notation *all = p->model->inputs->notation;
    size_t mark = own->mark || !all ? own->mark : all->mark;
    const char *text = as_text(p, column);
    if (*own->unit && strcmp(own->unit, HY_CLOCK_UNIT) != 0)
        text = replaced(p, replaced(p, text, " ", ""), own->unit,
                        strcmp(own->unit, "%") == 0 ? "e-2" : "");
    if (mark != 1 + HY_COMMA)
        return mark || *own->unit ? replaced(p, text, ",", "") : text;
    return FORMAT(
        "CASE WHEN %s AND (%s LIKE '%%,%%' OR (%s LIKE '%%_.___' AND %s NOT LIKE '0.%%'))" NEXT
        "    THEN %s ELSE %s END",
        is_text(p, column), text, text, text, replaced(p, replaced(p, text, ".", ""), ",", "."),
        text);
}

static const char *read_duration(const hy_printer *p, const char *text) {
    if (hy_is_postgres(p))
        return FORMAT(NEXT "WHEN %s ~ '[0-9]:[0-9]{2}:|[0-9] day' THEN CAST(EXTRACT(EPOCH FROM "
                           "CAST(%s AS INTERVAL)) AS DOUBLE PRECISION)",
                      text, text);
    return FORMAT(
        NEXT
        "WHEN %s GLOB '[0-9]*:[0-5][0-9]:[0-5][0-9]*' AND %s NOT GLOB '*[^0-9:.]*' THEN 3600 * "
        "CAST(%s AS INTEGER)" NEXT
        "  + 60 * SUBSTR(%s, INSTR(%s, ':') + 1, 2) + CAST(SUBSTR(%s, INSTR(%s, ':') + 4) AS REAL)",
        text, text, text, text, text, text, text);
}

/* Whatever is not a number is missing, as a stray word in a file is. */
static const char *read_number(const hy_printer *p, const hy_column_notation *own,
                               const char *column) {
    const char *
        text = as_text(p, column),
       *numeral = as_numeral(p, own, column),
       *number =
           hy_is_postgres(p)
               ? FORMAT("WHEN %s ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$'" NEXT
                        "  THEN CAST(%s AS DOUBLE PRECISION)",
                        numeral, numeral)
               : FORMAT(
                     "WHEN TYPEOF(%s) <> 'text' THEN CAST(%s AS REAL)" NEXT
                     "WHEN %s GLOB '*[0-9]*' AND %s NOT GLOB '*[^0-9.eE+-]*' THEN CAST(%s AS REAL)",
                     column, column, numeral, numeral, numeral);
    const char *read = FORMAT(
        "CASE %s%s" NEXT "ELSE CASE LOWER(%s) WHEN 'true' THEN 1.0 WHEN 'false' THEN 0.0 END END",
        number, strcmp(own->unit, HY_CLOCK_UNIT) == 0 ? read_duration(p, text) : "", text);
    hy_missing_numbers missing = hy_list_missing_numbers(p->run, p->arena, p->model->inputs);
    for (size_t i = 0; i < missing.count; i++)
        read = FORMAT("NULLIF(%s, %s)", read, hy_sql_number(p, missing.items[i]));
    return read;
}

/* Text in training's order of day and month, with its year in full, is turned into ISO's. */
static const char *as_iso(const hy_printer *p, const hy_column_notation *own, const char *column) {
    const char *text = as_text(p, column);
    bool day_first = own->date_order == 1 + HY_DAY_FIRST;
    if (!day_first && own->date_order != 1 + HY_MONTH_FIRST)
        return text;
    if (hy_is_postgres(p))
        return FORMAT("CASE WHEN %s THEN REGEXP_REPLACE(%s," NEXT
                      "    '^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})', %s) ELSE %s END",
                      is_text(p, column), text,
                      hy_sql_string(p, day_first ? "\\3-\\2-\\1" : "\\3-\\1-\\2"), text);
    const char *second = FORMAT("SUBSTR(LTRIM(%s, '0123456789'), 2)", text),
               *rest = FORMAT("SUBSTR(LTRIM(%s, '0123456789'), 2)", second);
    return FORMAT(
        "CASE WHEN %s GLOB '[0-9][0-9][0-9]*' THEN %s ELSE PRINTF('%%.4s-%%02d-%%02d%%s', %s," NEXT
        "    %s, %s, SUBSTR(%s, 5)) END",
        text, text, rest, day_first ? second : text, day_first ? text : second, rest);
}

/* A time without a zone is in UTC, whatever the session's zone is. */
static const char *read_date(const hy_printer *p, const hy_column_notation *own,
                             const char *column) {
    const char *text = as_text(p, column), *iso = as_iso(p, own, column);
    if (!hy_is_postgres(p))
        return FORMAT("ROUND((JULIANDAY(CASE WHEN LENGTH(%s) = 8 AND %s NOT GLOB '*[^0-9]*'" NEXT
                      "  THEN PRINTF('%%.4s-%%.2s-%%s', %s, SUBSTR(%s, 5), SUBSTR(%s, 7))" NEXT
                      "  WHEN %s GLOB '*[0-9][-/.]*[-/.][0-9]*' THEN %s END) - 2440587.5) * "
                      "86400000) / 86400000.0",
                      text, text, text, text, text, text, iso);
    return FORMAT("CAST(1000000 * CASE WHEN pg_typeof(%s) = 'timestamptz'::regtype OR %s ~ "
                  "':[0-9.]+ ?(Z|[-+][0-9:]+)$'" NEXT
                  "  THEN EXTRACT(EPOCH FROM CAST(%s AS TIMESTAMPTZ))" NEXT
                  "WHEN %s ~ '[0-9]{4}' THEN EXTRACT(EPOCH FROM CAST(%s AS TIMESTAMP))" NEXT
                  "END AS DOUBLE PRECISION) / 86400000000",
                  column, text, iso, text, iso);
}

const char *hy_sql_input(const hy_printer *p, size_t feature, const char *column) {
    const hy_table *inputs = p->model->inputs;
    const hy_column *input =
        feature < inputs->columns.count ? &inputs->columns.items[feature] : NULL;
    const hy_column_notation *own =
        hy_notation_of(input ? inputs->notation : NULL, input ? input->name : "");
    if (input && hy_has_levels(input))
        return read_level(p, feature, column);
    if (!input || input->type != HY_DATE)
        return read_number(p, own, column);
    const char *date = read_date(p, own, column);
    hy_strings missing = inputs->notation ? inputs->notation->na : (hy_strings){0};
    return missing.count ? FORMAT("CASE WHEN %s NOT IN (%s) THEN %s END", as_text(p, column),
                                  hy_sql_strings(p, missing), date)
                         : date;
}
