/* Makes one level of those that differ only in spaces, Unicode form or case. */
#include <string.h>

#include "io/reading.h"
#include "table/levels.h"

static hy_sameness sameness_for(const hy_reading *reading, const size_t *counts, size_t n_levels) {
    enum { FEWEST_IDENTIFIERS = 30 };
    size_t present = 0;
    for (size_t code = 0; code < n_levels; code++)
        present += counts[code];
    /* A model matches levels to its own, and identifiers may well differ only in case. */
    if (reading->hints || (present >= FEWEST_IDENTIFIERS && 100 * n_levels >= 98 * present))
        return HY_ANY_MARGIN;
    return reading->options.keep_case ? HY_ANY_FORM : HY_ANY_CASE;
}

static void note_merges(hy_run *run, hy_reading *reading, const hy_column *column,
                        const int32_t *groups, const size_t *commonest) {
    enum { MOST_NAMED = 3 };
    HY_SCRATCH(scratch);
    hy_text named = hy_text_new(run, &scratch);
    size_t merged = 0;
    for (size_t code = 0; code < column->levels.count; code++)
        if (groups[code] >= 0 && commonest[groups[code]] != code && merged++ < MOST_NAMED)
            hy_append_format(&named, "%s'%.40s' as '%.40s'", merged > 1 ? ", " : "",
                             column->levels.items[code],
                             column->levels.items[commonest[groups[code]]]);
    if (merged > MOST_NAMED)
        hy_append_format(&named, " and %zu more", merged - MOST_NAMED);
    if (merged && hy_may_note(run, reading))
        hy_note(run, "%s, column '%.80s': read %s, which differ only in %s", reading->table->source,
                column->name, hy_text_string(&named),
                reading->options.keep_case
                    ? "spaces or Unicode form"
                    : "spaces, Unicode form or case (--keep-case keeps cases apart)");
}

bool hy_merge_spellings(hy_run *run, hy_reading *reading, hy_column *column) {
    HY_SCRATCH(scratch);
    hy_table *table = reading->table;
    hy_strings levels = column->levels;
    const size_t *counts = hy_level_counts(run, &scratch, column, table->rows);
    int32_t *groups = HY_NEW(run, &scratch, int32_t, levels.count);
    size_t *commonest = HY_NEW(run, &scratch, size_t, levels.count), voids = 0, first_void = 0;
    HY_TRY(counts && groups && commonest);
    hy_sameness sameness = sameness_for(reading, counts, levels.count);
    hy_text buffer = hy_text_new(run, &scratch);
    hy_dictionary keys = {0};
    for (size_t code = 0; code < levels.count; code++) {
        const char *level = levels.items[code], *key = hy_spelling_key(&buffer, level, sameness);
        size_t known = hy_dictionary_size(&keys);
        if (hy_is_void(reading, level)) {
            groups[code] = HY_MISSING;
            first_void = voids ? first_void : code;
            voids += counts[code];
            continue;
        }
        HY_TRY((groups[code] = hy_dictionary_add(run, &scratch, &keys, key, strlen(key))) >= 0);
        size_t *best = &commonest[groups[code]];
        if ((size_t)groups[code] == known || counts[code] > counts[*best] ||
            (counts[code] == counts[*best] && strcmp(level, levels.items[*best]) < 0))
            *best = code;
    }
    note_merges(run, reading, column, groups, commonest);
    if (voids && hy_may_note(run, reading))
        hy_note(run, "%s, column '%.80s': read %zu cell%s such as '%.40s' as missing",
                table->source, column->name, voids, hy_plural(voids), levels.items[first_void]);
    /* Each group's commonest spelling comes no earlier than the group, so this works in place. */
    column->levels.count = hy_dictionary_size(&keys);
    for (size_t group = 0; group < column->levels.count; group++) {
        size_t length;
        char *level = (char *)hy_trimmed(levels.items[commonest[group]], &length);
        level[length] = '\0';
        levels.items[group] = level;
    }
    int32_t *codes = (int32_t *)column->codes;
    for (size_t row = 0; column->levels.count < levels.count && row < table->rows; row++)
        codes[row] = codes[row] < 0 ? HY_MISSING : groups[codes[row]];
    return hy_ok(run);
}
