#include <math.h>
#include <string.h>

#include "core/number.h"
#include "render/present.h"

const char *hy_number_text(hy_run *run, hy_arena *arena, double value) {
    double size = fabs(value);
    if (value == rint(value) && size < 1e15)
        return hy_copy_string(run, arena, hy_exact(value).text);
    /* Large numbers keep a decimal, so that an offset does not hide what differs. */
    int digits = size >= 1000 && size < 1e15 ? (int)log10(size) + 2 : 4;
    return hy_copy_string(run, arena, hy_rounded(value, digits).text);
}

/* The greatest first. */
static const char *counts_text(hy_run *run, hy_arena *arena, const json_t *counts) {
    enum { MAX_NAMED = 4 };
    hy_text text = hy_text_new(run, arena);
    const char *named[MAX_NAMED], *label;
    size_t size = json_object_size(counts), shown = size > MAX_NAMED ? MAX_NAMED - 1 : size;
    for (size_t i = 0; i < shown; i++) {
        double max = -INFINITY;
        json_t *count;
        named[i] = "";
        json_object_foreach((json_t *)counts, label, count) {
            bool fresh = json_number_value(count) > max;
            for (size_t earlier = 0; earlier < i; earlier++)
                fresh &= named[earlier] != label;
            max = fresh ? json_number_value(count) : max;
            named[i] = fresh ? label : named[i];
        }
        size_t length = strlen(named[i]), kept = HY_MIN(length, 40);
        while (kept < length && (named[i][kept] & 0xc0) == 0x80)
            kept++;
        hy_append_format(&text, "%s%.*s%s: %s", i ? ", " : "", (int)kept, named[i],
                         kept < length ? "..." : "", hy_number_text(run, arena, max));
    }
    if (shown < size)
        hy_append_format(&text, " and %zu more", size - shown);
    return hy_text_string(&text);
}

const char *hy_value_text(hy_run *run, hy_arena *arena, const json_t *value) {
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_number(value))
        return hy_number_text(run, arena, json_number_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    return json_is_object(value) ? counts_text(run, arena, value) : value ? "-" : "";
}

static const char *field_text(hy_run *run, hy_arena *arena, const json_t *object, const char *key) {
    return hy_value_text(run, arena, json_object_get(object, key));
}

static const json_t *cell_of(const json_t *view, size_t row, size_t column) {
    const json_t *cells = json_array_get(json_object_get(view, "rows"), row),
                 *labels = json_object_get(view, "labels");
    if (labels)
        return column ? json_array_get(cells, column - 1) : json_array_get(labels, row);
    if (json_is_array(cells))
        return json_array_get(cells, column);
    return json_object_get(
        cells, json_string_value(json_array_get(json_object_get(view, "keys"), column)));
}

/* Shares and scores line up better with a fixed number of decimals. */
static bool holds_shares(const json_t *view, size_t rows, size_t first, size_t last) {
    double max = 0;
    size_t fractions = 0, whole = 0;
    for (size_t i = 0; i < rows * (last - first); i++) {
        double size = fabs(json_number_value(cell_of(view, i % rows, first + i / rows)));
        max = fmax(max, size);
        fractions += size != rint(size);
        whole += size == rint(size) && size > 1;
    }
    return !json_object_get(view, "significant") && fractions > whole && max < 10 && max >= 0.005;
}

bool hy_grid_of(hy_run *run, hy_arena *arena, const json_t *view, hy_grid *grid) {
    const json_t *headings = json_object_get(view, "headings");
    size_t rows = json_array_size(json_object_get(view, "rows")),
           matrix = json_object_get(view, "labels") != NULL;
    size_t columns = json_array_size(headings) + matrix;
    *grid = (hy_grid){rows + 1, columns, HY_NEW(run, arena, const char *, (rows + 1) * columns),
                      HY_NEW(run, arena, bool, columns)};
    HY_TRY(rows && hy_ok(run));
    bool shares = matrix && holds_shares(view, rows, 1, columns);
    for (size_t j = 0; j < columns; j++) {
        shares = matrix ? shares : holds_shares(view, rows, j, j + 1);
        grid->cells[j] =
            j < matrix ? "" : hy_value_text(run, arena, json_array_get(headings, j - matrix));
        for (size_t i = 0; i < rows; i++) {
            const json_t *cell = cell_of(view, i, j);
            double value = json_number_value(cell);
            long long thousandths = shares ? llround(fabs(value) * 1000) : 0;
            grid->numeric[j] |= json_is_number(cell) || (j && json_object_get(view, "amounts"));
            grid->cells[(i + 1) * columns + j] =
                shares && json_is_number(cell) && (thousandths || fabs(value) < 1e-12)
                    ? hy_format(run, arena, "%s%lld.%03lld", value < 0 && thousandths ? "-" : "",
                                thousandths / 1000, thousandths % 1000)
                : shares && json_is_number(cell)
                    ? hy_copy_string(run, arena, hy_rounded(value, 1).text)
                    : hy_value_text(run, arena, cell);
        }
    }
    return hy_ok(run);
}

const char *hy_node_text(hy_run *run, hy_arena *arena, const json_t *node) {
    hy_text text = hy_text_new(run, arena);
    const json_t *counts = json_object_get(node, "counts");
    bool leaf = json_is_true(json_object_get(node, "leaf"));
    size_t rows = (size_t)json_integer_value(json_object_get(node, "rows"));
    if (leaf)
        hy_append_format(&text, " -> %s", field_text(run, arena, node, "prediction"));
    hy_append_format(&text, "  (%zu row%s", rows, hy_plural(rows));
    if (json_object_size(counts) > 1)
        hy_append_format(&text, "; %s", counts_text(run, arena, counts));
    bool has_mean = !counts && !leaf && json_is_number(json_object_get(node, "prediction"));
    if (has_mean)
        hy_append_format(&text, "; mean %s", field_text(run, arena, node, "prediction"));
    if (!counts && rows > 1)
        hy_append_format(&text, "%s sd %s", has_mean ? "," : ";",
                         field_text(run, arena, node, "deviation"));
    hy_append(&text, ")");
    if (json_object_get(node, "hidden"))
        hy_append_format(&text, " ... %s leaves", field_text(run, arena, node, "hidden"));
    return hy_text_string(&text);
}

const char *hy_case_text(hy_run *run, hy_arena *arena, const json_t *entry) {
    hy_text text = hy_text_new(run, arena);
    const json_t *probability = json_object_get(entry, "probability");
    const char *label = hy_json_string(entry, "label");
    hy_append_format(&text, "Row %s%s%s: %s", field_text(run, arena, entry, "row"),
                     *label ? ", " : "", label, field_text(run, arena, entry, "prediction"));
    if (probability)
        hy_append_format(&text, " (probability %s)",
                         hy_rounded(json_number_value(probability), 3).text);
    if (*hy_json_string(entry, "basis"))
        hy_append_format(&text, ", %s", hy_json_string(entry, "basis"));
    return hy_text_string(&text);
}

const char *hy_reason_text(hy_run *run, hy_arena *arena, const json_t *reason) {
    const json_t *value = json_object_get(reason, "value");
    const char *text = hy_json_string(reason, "text"), *column = hy_json_string(reason, "column");
    hy_numeral number = hy_exact(json_number_value(value));
    const char *own = json_is_number(value) ? number.text : json_string_value(value);
    const char *plain = own     ? hy_format(run, arena, "%s = %s", column, own)
                        : value ? hy_format(run, arena, "%s is missing", column)
                                : column;
    if (!*text)
        return plain;
    if (!own || strcmp(text, plain) == 0)
        return text;
    return hy_format(run, arena, "%s  (it is %s)", text, own);
}
