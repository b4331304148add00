/* Which columns a problem learns from, and which of those are texts. */
#include "estimator/step_columns.h"
#include "methods/methods.h"
#include "selection/problem.h"
#include "table/levels.h"

static hy_verdict judge_column(hy_run *run, const hy_table *table, size_t j, bool every_number) {
    const hy_column *column = &table->columns.items[j];
    hy_type type = hy_type_of_values(column, table->rows);
    if (type == HY_EMPTY || type == HY_TEXT)
        return type == HY_EMPTY ? HY_VOID : HY_PROSE;
    /* A matrix of distances may name its rows in a first column. */
    bool names_rows = j == 0 && table->columns.count > table->rows &&
                      (type == HY_CATEGORY || hy_is_identifier(run, column, table->rows, true));
    return (every_number ? names_rows : hy_is_identifier(run, column, table->rows, j == 0))
               ? HY_IDENTIFIER
               : HY_USEFUL;
}

static unsigned first_needs(hy_run *run, const hy_problem *problem) {
    HY_SCRATCH(scratch);
    const hy_spec *spec = problem->candidates.items;
    hy_fitted stage;
    return problem->candidates.count && spec->method->needs && !spec->n_variants &&
                   hy_instantiate(run, &scratch, spec, &stage)
               ? spec->method->needs(stage.params)
               : 0;
}

static bool claims_texts(hy_run *run, const hy_specs *specs, const hy_table *table, bool *claimed) {
    HY_SCRATCH(scratch);
    bool all = false;
    for (size_t i = 0; i < specs->count; i++) {
        const hy_spec *spec = &specs->items[i];
        hy_fitted stage;
        if (spec->method != &hy_words_method ||
            !hy_instantiate(run, &scratch, spec->n_variants ? spec->variants : spec, &stage))
            continue;
        const bool *named = hy_mark_columns(run, &scratch, table, hy_step_columns(&stage));
        for (size_t j = 0; named && j < table->columns.count; j++)
            claimed[j] |= named[j] && hy_has_levels(&table->columns.items[j]);
        all |= !hy_step_columns(&stage).count;
    }
    return all;
}

bool hy_claim_texts(hy_run *run, const hy_problem *problem, bool *claimed) {
    bool all = claims_texts(run, &problem->candidates, problem->table, claimed);
    return claims_texts(run, &problem->preparation.steps, problem->table, claimed) || all;
}

void hy_note_left_out(hy_run *run, const hy_left_out *left_out) {
    static const char *const reasons[HY_VERDICTS] = {
        [HY_IDENTIFIER] = "a different value in each row marks an identifier ([[number]], "
                          "[[category]] or [[text]] keeps it)",
        [HY_VOID] = "no row has a value"};
    HY_SCRATCH(scratch);
    for (hy_verdict found = HY_IDENTIFIER; found < HY_VERDICTS; found++) {
        hy_text names = hy_text_new(run, &scratch);
        hy_append_list(&names,
                       (hy_strings){left_out->names[found].items, left_out->names[found].count}, 8);
        if (left_out->names[found].count)
            hy_note(run, "left out %s: %s", hy_text_string(&names), HY_SPELT(reasons[found]));
    }
}

hy_table *hy_choose_features(hy_run *run, hy_arena *arena, const hy_problem *problem,
                             const bool *taken) {
    HY_SCRATCH(scratch);
    const hy_table *table = problem->table;
    hy_table *x = hy_table_like(run, arena, table);
    hy_left_out left_out = {0};
    bool every_number = first_needs(run, problem) & HY_NEEDS_EVERY_NUMBER;
    bool *claimed = HY_NEW(run, &scratch, bool, table->columns.count),
         all_texts = claimed && hy_claim_texts(run, problem, claimed);
    if (!x || !HY_RESERVE(run, arena, x->columns, table->columns.count))
        return NULL;
    for (size_t j = 0; j < table->columns.count && hy_ok(run); j++) {
        if (taken[j])
            continue;
        hy_column column = table->columns.items[j];
        hy_verdict found =
            problem->options.prepare ? judge_column(run, table, j, every_number) : HY_USEFUL;
        found = claimed[j] || (all_texts && hy_type_of_values(&column, table->rows) == HY_TEXT)
                    ? HY_PROSE
                    : found;
        column.type = found == HY_PROSE        ? HY_TEXT
                      : hy_has_levels(&column) ? HY_CATEGORY
                      : column.type == HY_DATE ? HY_DATE
                                               : HY_NUMBER;
        if (!(found <= HY_PROSE ? HY_PUSH(run, arena, x->columns, column)
                                : HY_PUSH(run, &scratch, left_out.names[found], column.name)))
            return NULL;
    }
    hy_note_left_out(run, &left_out);
    if (!hy_ok(run))
        return NULL;
    x->sparse = table->sparse;
    return x;
}
