/* Small helpers for writing findings in words. */
#ifndef HY_REPORT_SENTENCES_H
#define HY_REPORT_SENTENCES_H

#include "core/json.h"
#include "core/text.h"

void hy_add_sentence(hy_run *run, json_t *list, const char *format, ...) HY_PRINTF(3, 4);

const char *hy_percent(hy_run *run, hy_arena *arena, double share);

/* A name from the user's table, cut to fit in a sentence. */
static inline const char *hy_quoted(hy_run *run, hy_arena *arena, const char *name) {
    return hy_format(run, arena, "“%s”", hy_abridged(run, arena, name, 80));
}

/* A class as a sentence names it. A number alone would say little, so it comes with the target, as
 * in "survived = 1". */
const char *hy_class_phrase(hy_run *run, hy_arena *arena, const char *target, const char *label);

#endif
