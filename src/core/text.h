/* Building strings, and showing users' text safely. */
#ifndef HY_CORE_TEXT_H
#define HY_CORE_TEXT_H

#include <stdarg.h>

#include "core/arena.h"

typedef struct {
    const char **items;
    size_t count;
} hy_strings;

/* A list that lives until the enclosing block ends. */
#define HY_STRINGS(...)                          \
    ((hy_strings){(const char *[]){__VA_ARGS__}, \
                  sizeof(const char *[]){__VA_ARGS__} / sizeof(char *)})

/* A growing string. After a failed allocation appends do nothing, so check hy_ok() at the end. */
typedef struct {
    hy_run *run;
    hy_arena *arena;
    HY_VECTOR(char) bytes;
} hy_text;

static inline hy_text hy_text_new(hy_run *run, hy_arena *arena) {
    return (hy_text){.run = run, .arena = arena};
}

void hy_append_bytes(hy_text *text, const char *bytes, size_t length);
void hy_append(hy_text *text, const char *string);
void hy_append_format(hy_text *text, const char *format, ...) HY_PRINTF(2, 3);
void hy_append_formatted(hy_text *text, const char *format, va_list arguments) HY_PRINTF(2, 0);
void hy_append_repeated(hy_text *text, const char *string, size_t times);

/* Drops the parts of characters that a precision such as %.80s leaves, and gives the new length. */
size_t hy_mend_cuts(char *text, size_t length);

/* Appends as hy_make_printable would. */
void hy_append_printable(hy_text *text, const char *string);

/* Appends "a, b, c and 4 more", naming at most `max`. */
void hy_append_list(hy_text *text, hy_strings list, size_t max);

/* Never NULL. Valid until the next append. */
const char *hy_text_string(const hy_text *text);

/* Copies the text out for a caller of the public API. */
bool hy_text_hand_out(const hy_text *text, char **out);

/* The functions below give "" after a failed allocation, so their results are always safe to use.
 */
const char *hy_format(hy_run *run, hy_arena *arena, const char *format, ...) HY_PRINTF(3, 4);
const char *hy_copy_string(hy_run *run, hy_arena *arena, const char *string);

/* The string itself, or if it has more than `max` bytes its first whole characters and an
 * ellipsis. */
const char *hy_abridged(hy_run *run, hy_arena *arena, const char *string, size_t max);

/* Copies the list and its strings. */
bool hy_copy_strings(hy_run *run, hy_arena *arena, hy_strings source, hy_strings *copy);

/* The string without the tabs and any kind of space round it, as a start and a length. */
const char *hy_trimmed(const char *string, size_t *length);

/* Valid UTF-8 without a NUL. */
bool hy_is_utf8(const char *bytes, size_t length);

/* Copies with control characters and invalid bytes spelt out, as in \n or \x1b, cutting at a whole
 * character. Returns how many bytes of `string` it consumed. */
size_t hy_make_printable(const char *string, char *out, size_t capacity);

/* The terminal cells that printable text takes. */
size_t hy_display_width(const char *string);

#endif
