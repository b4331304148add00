#include "export/sql_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* The length of the character at `at`, whose code is set if it cannot be shown as it is, or else 0.
 */
static size_t next_character(const char *at, int32_t *hidden) {
    char own[5] = {0}, shown[16];
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)at, (utf8proc_ssize_t)strnlen(at, 4), hidden);
    size_t length = size > 0 ? (size_t)size : 1;
    hy_make_printable(memcpy(own, at, length), shown, sizeof shown);
    *hidden = size > 0 && strcmp(own, shown) != 0 ? *hidden : 0;
    return length;
}

/* PostgreSQL's U& form means the same whatever standard_conforming_strings says of backslashes, or
 * is refused. */
static const char *quoted(const hy_printer *p, const char *text, char quote) {
    HY_SCRATCH(scratch);
    hy_text body = hy_text_new(p->run, &scratch);
    bool postgres = hy_is_postgres(p), escaped = false;
    int32_t hidden;
    for (size_t length; *text; text += length) {
        length = next_character(text, &hidden);
        if (postgres && (hidden || *text == '\\'))
            hy_append_format(&body, "\\%04x", hidden ? hidden : '\\');
        else if (hidden && quote == '\'')
            hy_append_format(&body, "' || char(%d) || '", hidden);
        else
            hy_append_format(&body, "%.*s%.*s", (int)length, text, *text == quote, text);
        escaped |= postgres ? hidden || *text == '\\' : hidden && quote == '\'';
    }
    return hy_format(p->run, p->arena, "%s%c%s%c%s",
                     !escaped   ? ""
                     : postgres ? "U&"
                                : "(",
                     quote, hy_text_string(&body), quote, escaped && !postgres ? ")" : "");
}

const char *hy_sql_string(const hy_printer *p, const char *string) {
    return quoted(p, string, '\'');
}

const char *hy_sql_strings(const hy_printer *p, hy_strings strings) {
    hy_text list = hy_text_new(p->run, p->arena);
    for (size_t i = 0; i < strings.count; i++)
        hy_append_format(&list, "%s%s", i ? ", " : "", hy_sql_string(p, strings.items[i]));
    return hy_text_string(&list);
}

const char *hy_sql_identifier(const hy_printer *p, const char *name) {
    return quoted(p, name, '"');
}

/* SQLite rounds twice as it reads a number, so one whose shortest digits lie almost half way to the
 * next double could become that. */
static bool may_be_misread(double value) {
    hy_numeral numeral = hy_exact(fabs(value));
    long double digits = 0;
    long exponent = 0;
    bool fraction = false;
    const char *at = numeral.text;
    for (; *at && *at != 'e'; at++) {
        digits = *at == '.' ? digits : 10 * digits + (*at - '0');
        exponent -= fraction;
        fraction |= *at == '.';
    }
    exponent += *at ? strtol(at + 1, NULL, 10) : 0;
    return fabsl(digits * powl(10, (long double)exponent) - fabs(value)) >
           0.495L * (fabs(value) - nextafter(fabs(value), 0));
}

const char *hy_sql_number(const hy_printer *p, double value) {
    char digits[40];
    if (!isfinite(value))
        return isnan(value)         ? "NULL"
               : !hy_is_postgres(p) ? (value > 0 ? "9e999" : "-9e999")
               : value > 0          ? "CAST('Infinity' AS DOUBLE PRECISION)"
                                    : "CAST('-Infinity' AS DOUBLE PRECISION)";
    if (hy_is_postgres(p) || !may_be_misread(value))
        return hy_real_literal(p, value);
    /* The locale may have put anything between the first digit and the other seventeen. */
    snprintf(digits, sizeof digits, "%.17e", fabs(value));
    return hy_format(p->run, p->arena, "%s%c.%s", value < 0 ? "-" : "", *digits,
                     strrchr(digits, 'e') - 17);
}
