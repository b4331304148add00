/* Makes one level of those that differ only in spaces, Unicode form or case. */
#include <string.h>

#include "io/reading.h"
#include "table/levels.h"

static hy_sameness sameness_for(const hy_reading *reading, const size_t *counts, size_t n_levels) {
    size_t present = 0;
    for (size_t code = 0; code < n_levels; code++)
        present += counts[code];
    /* A model matches levels to its own. */
    return reading->hints && !reading->hints->layout_only
               ? HY_ANY_MARGIN
               : hy_level_sameness(reading->table->sameness, n_levels, present);
}

static void note_merges(hy_run *run, hy_reading *reading, const hy_column *column,
                        const int32_t *commonest, const char *about) {
    enum { MOST_NAMED = 3 };
    HY_SCRATCH(scratch);
    hy_text named = hy_text_new(run, &scratch);
    size_t merged = 0;
    /* Then the spelling that is kept is not yet known. */
    bool in_batches = reading->source.goes_on || (reading->past && reading->past->rows);
    for (int32_t code = 0; code < (int32_t)column->levels.count; code++)
        if (commonest[code] >= 0 && commonest[code] != code && merged++ < MOST_NAMED)
            hy_append_format(&named, "%s'%.40s' %s '%.40s'%s", merged > 1 ? ", " : "",
                             column->levels.items[code], in_batches ? "and" : "as",
                             column->levels.items[commonest[code]], in_batches ? " alike" : "");
    if (merged > MOST_NAMED)
        hy_append_format(&named, " and %zu more", merged - MOST_NAMED);
    if (merged && hy_may_note(run, reading))
        hy_note_count(run, about, 0, NULL, "%s, which differ only in %s", hy_text_string(&named),
                      reading->options.keep_case
                          ? "spaces or Unicode form"
                          : "spaces, Unicode form or case (--keep-case keeps cases apart)");
}

bool hy_merge_spellings(hy_run *run, hy_reading *reading, hy_column *column) {
    HY_SCRATCH(scratch);
    hy_table *table = reading->table;
    hy_strings levels = column->levels;
    size_t *counts = hy_level_counts(run, &scratch, column, table->rows), voids = 0, first_void = 0;
    int32_t *groups = HY_NEW(run, &scratch, int32_t, levels.count); /* one more than a new code */
    const char **kept = HY_NEW(run, &scratch, const char *, levels.count);
    HY_TRY(counts && groups && kept);
    hy_sameness sameness = sameness_for(reading, counts, levels.count);
    for (size_t code = levels.count; code-- > 0;) {
        if (hy_is_void(reading, levels.items[code])) {
            voids += counts[first_void = code];
            counts[code] = 0;
            groups[code] = HY_MISSING;
        }
    }
    int32_t *commonest = hy_commonest_spellings(run, &scratch, levels, counts, sameness);
    HY_TRY(commonest);
    for (size_t code = 0; code < levels.count; code++)
        commonest[code] = groups[code] || groups[commonest[code]]
                              ? groups[code] ? HY_MISSING : (int32_t)code
                              : commonest[code];
    const char *about =
        hy_format(run, &scratch, "%s, column '%.80s': read ", table->source, column->name);
    note_merges(run, reading, column, commonest, about);
    if (voids && hy_may_note(run, reading))
        hy_note_count(run, about, voids, "cell", " such as '%.40s' as missing",
                      levels.items[first_void]);
    column->levels.count = 0;
    for (size_t code = 0, length; code < levels.count; code++) {
        if (commonest[code] < 0 || groups[commonest[code]])
            continue;
        char *level = (char *)hy_trimmed(levels.items[commonest[code]], &length);
        level[length] = '\0';
        kept[column->levels.count++] = level;
        groups[commonest[code]] = (int32_t)column->levels.count;
    }
    if (column->levels.count)
        memcpy(levels.items, kept, column->levels.count * sizeof *kept);
    int32_t *codes = (int32_t *)column->codes;
    for (size_t row = 0; column->levels.count < levels.count && row < table->rows; row++)
        codes[row] = codes[row] < 0 || commonest[codes[row]] < 0
                         ? HY_MISSING
                         : groups[commonest[codes[row]]] - 1;
    return hy_ok(run);
}
