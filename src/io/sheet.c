/* Writes a worksheet out as CSV. Its declared range is often wrong, so only the cells count. */
#include <stdlib.h>
#include <string.h>

#include "io/workbook.h"

enum { MOST_ROWS = 1 << 20, MOST_COLUMNS = 1 << 14 };

typedef struct {
    size_t number, end, fields;
} written_row;

typedef struct {
    hy_package *package;
    const hy_workbook *book;
    hy_text rows; /* those with values, end to end and not yet of one width */
    HY_VECTOR(written_row) written;
    size_t row, column, width; /* from 1 */
    size_t uncomputed;         /* formulas that were saved without a value */

    /* About the cell that is open. */
    char type[sizeof "inlineStr"];
    uint8_t style;
    bool has_formula, in_phonetics;
    hy_text value;
} sheet;

static void refuse(hy_run *run, const sheet *s, const char *fault) {
    hy_set_error(run, HY_BAD_DATA, "%s is damaged: in row %zu, %s", s->package->source->name,
                 s->row, fault);
}

static void open_cell(hy_run *run, sheet *s, const char **attributes) {
    size_t column = 0, style = strtoull(hy_xml_attribute(attributes, "s"), NULL, 10);
    for (const char *at = hy_xml_attribute(attributes, "r");
         *at >= 'A' && *at <= 'Z' && column <= MOST_COLUMNS; at++)
        column = 26 * column + (size_t)(*at - 'A' + 1);
    column = column ? column : s->column + 1;
    if (column <= s->column || column > MOST_COLUMNS || !s->row)
        refuse(run, s, "a cell is out of order or past the last column");
    s->column = column;
    const char *type = hy_xml_attribute(attributes, "t");
    *(char *)mempcpy(s->type, type, strnlen(type, sizeof s->type - 1)) = '\0';
    s->style = style < s->book->styles.count ? s->book->styles.items[style] : HY_PLAIN_STYLE;
    s->has_formula = false;
    s->value.bytes.count = 0;
}

static void open_element(hy_run *run, void *state, const char *name, const char **attributes) {
    sheet *s = state;
    s->has_formula |= strcmp(name, "f") == 0;
    s->in_phonetics |= strcmp(name, "rPh") == 0;
    if (strcmp(name, "c") == 0) {
        open_cell(run, s, attributes);
    } else if (strcmp(name, "row") == 0 && s->row != SIZE_MAX) {
        size_t row = strtoull(hy_xml_attribute(attributes, "r"), NULL, 10);
        row = row ? row : s->row + 1;
        if (row <= s->row || row > MOST_ROWS)
            refuse(run, s, "the next row is out of order or past the last");
        s->row = row;
        s->column = 0;
    }
}

static void append_quoted(hy_text *text, const char *string) {
    hy_append(text, "\"");
    for (const char *quote; (quote = strchr(string, '"')); string = quote + 1) {
        hy_append_bytes(text, string, (size_t)(quote - string));
        hy_append(text, "\"\"");
    }
    hy_append(text, string);
    hy_append(text, "\"");
}

static void append_value(hy_run *run, sheet *s, const char *value) {
    const hy_workbook *book = s->book;
    double number = 0;
    bool is_number = hy_parse_number(value, strlen(value), &number),
         whole = is_number && number >= 0 && number < 1e15 && number == rint(number);
    if (strcmp(s->type, "s") == 0) {
        if (whole && number < (double)book->string_starts.count)
            append_quoted(&s->rows, hy_text_string(&book->strings) +
                                        book->string_starts.items[(size_t)number]);
        else
            refuse(run, s, "a cell refers to a string that is not there");
    } else if (strcmp(s->type, "b") == 0) {
        hy_append(&s->rows, number != 0 ? "TRUE" : "FALSE");
    } else if (!is_number || (*s->type && strcmp(s->type, "n") != 0)) {
        append_quoted(&s->rows, value);
    } else if (s->style == HY_DATE_STYLE) {
        hy_append(&s->rows, hy_date_text(hy_date_of_serial(number, book->from_1904)).text);
    } else if (s->style > HY_PADDED_STYLE && whole) {
        hy_append_format(&s->rows, "%0*lld", s->style - HY_PADDED_STYLE, (long long)number);
    } else {
        hy_append(&s->rows, hy_exact(number).text);
    }
}

static void close_cell(hy_run *run, sheet *s) {
    if (!s->value.bytes.count) {
        s->uncomputed += s->has_formula && strcmp(s->type, "str") != 0;
        return;
    }
    if ((!s->written.count || s->written.items[s->written.count - 1].number != s->row) &&
        !HY_PUSH(run, s->rows.pool, s->written, (written_row){s->row, 0, 1}))
        return;
    written_row *row = &s->written.items[s->written.count - 1];
    hy_append_repeated(&s->rows, ",", s->column - HY_MIN(row->fields, s->column));
    append_value(run, s, hy_text_string(&s->value));
    s->value.bytes.count = 0;
    row->fields = s->column;
    row->end = s->rows.bytes.count;
    s->width = HY_MAX(s->width, s->column);
    hy_check_unpacked(run, s->package->source,
                      (double)row->end + (double)s->width * (double)s->written.count);
}

static void close_element(hy_run *run, void *state, const char *name, const char *characters) {
    sheet *s = state;
    s->in_phonetics &= strcmp(name, "rPh") != 0;
    if (s->row == SIZE_MAX)
        return;
    if (strcmp(name, "v") == 0 || (strcmp(name, "t") == 0 && !s->in_phonetics))
        hy_append_unescaped(&s->value, characters);
    else if (strcmp(name, "c") == 0 && s->column)
        close_cell(run, s);
    else if (strcmp(name, "sheetData") == 0) /* the anchors of drawings have rows too */
        s->row = SIZE_MAX;
}

bool hy_sheet_to_csv(hy_package *package, const hy_workbook *book, const char *part, hy_text *csv) {
    HY_SCRATCH(scratch);
    hy_run *run = package->run;
    sheet s = {package, book, hy_text_new(run, &scratch), .value = hy_text_new(run, &scratch)};
    HY_TRY(hy_parse_part(package, part, (hy_xml_handlers){open_element, close_element}, &s));
    for (size_t i = 0, line = 1, begin = 0; i < s.written.count && hy_keep_going(run); i++) {
        const written_row *row = &s.written.items[i];
        hy_append_repeated(csv, "\n", row->number - line);
        hy_append_bytes(csv, s.rows.bytes.items + begin, row->end - begin);
        hy_append_repeated(csv, ",", s.width - row->fields);
        line = row->number;
        begin = row->end;
    }
    if (s.uncomputed)
        hy_note(run,
                "%s: %zu formula%s had no saved value and count as missing; open and save the "
                "workbook to compute them",
                package->source->name, s.uncomputed, hy_plural(s.uncomputed));
    return hy_ok(run);
}
