#include "report/sentences.h"

#include <string.h>

#include "core/number.h"

#include <math.h>
#include <stdarg.h>

void hy_add_sentence(hy_run *run, json_t *list, const char *format, ...) {
    HY_SCRATCH(scratch);
    hy_text text = hy_text_new(run, &scratch);
    va_list arguments;
    va_start(arguments, format);
    hy_append_formatted(&text, format, arguments);
    va_end(arguments);
    hy_put_string(run, list, NULL, hy_text_string(&text));
}

const char *hy_percent(hy_run *run, hy_arena *arena, double share) {
    /* Nearly all is not all, and nearly none is not none. */
    double tenths = share > 0 && share < 1 ? fmin(fmax(rint(1000 * share), 1), 999) : 1000 * share;
    return hy_format(run, arena, "%s%%", hy_rounded(tenths / 10, 4).text);
}

const char *hy_class_phrase(hy_run *run, hy_arena *arena, const char *target, const char *label) {
    double value;
    return hy_parse_number(label, strlen(label), &value)
               ? hy_format(run, arena, "%s = %s", hy_abridged(run, arena, target, 40), label)
               : label;
}
