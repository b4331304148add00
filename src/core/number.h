/* Numbers to and from text, exactly and whatever the locale. */
#ifndef HY_CORE_NUMBER_H
#define HY_CORE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A piece of a larger text. */
typedef struct {
    uint32_t begin, end;
} hy_span;

/* A number as text, returned by value so that it can be a printf argument. */
typedef struct {
    char text[32];
} hy_numeral;

/* True if all of the text is one number. Infinity counts and NaN does not. */
bool hy_parse_number(const char *text, size_t length, double *value);

/* hy_parse_number, with a decimal comma instead of a point if `comma`. */
bool hy_parse_marked_number(const char *text, size_t length, bool comma, double *value);

/* Parses spans[0], spans[stride]... into `values` up to the first that is not plainly a finite
 * number (one with a plus sign, a leading zero or more digits than it spells or a double holds is
 * not), and returns how many it parsed. */
size_t hy_parse_plain_numbers(const char *text, const hy_span *spans, size_t stride, size_t count,
                              bool comma, double *values);

/* The shortest text that reads back as `value`. */
hy_numeral hy_exact(double value);

/* `value` to at most `digits` significant digits, from 1 to 17. */
hy_numeral hy_rounded(double value, int digits);

/* A count for prose, as in 53,940. */
hy_numeral hy_grouped(size_t count);

#ifdef __cplusplus
}
#endif

#endif
