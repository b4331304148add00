#include "methods/features/columns.h"

#include <string.h>

#include "core/names.h"

bool *hy_chosen_columns(hy_run *run, hy_pool *pool, const hy_fitted *self, hy_strings names) {
    hy_table named = {.columns = self->inputs->columns,
                      .source = hy_format(run, pool, "the input of %s", self->method->name)};
    bool *chosen = hy_mark_columns(run, pool, &named, names);
    if (chosen && !names.count)
        memset(chosen, true, self->inputs->columns.count);
    return chosen;
}

bool *hy_chosen_features(hy_run *run, hy_pool *pool, const hy_fitted *self, hy_strings names) {
    HY_SCRATCH(scratch);
    size_t features = hy_feature_count(self->inputs);
    hy_dictionary wanted = {0};
    bool *chosen = HY_NEW(run, pool, bool, features),
         *met = HY_NEW(run, &scratch, bool, names.count);
    if (!chosen || !met || !hy_dictionary_fill(run, &scratch, &wanted, names))
        return NULL;
    for (size_t j = 0; j < features; j++) {
        HY_SCRATCH(own);
        const char *known[] = {hy_feature_name(run, &own, self->inputs, j),
                               hy_feature_origin(run, &own, self->inputs, j)};
        chosen[j] = !names.count;
        for (size_t i = 0; i < HY_COUNT(known); i++) {
            int32_t code = hy_dictionary_find(&wanted, known[i], strlen(known[i]));
            if (code >= 0)
                chosen[j] = met[code] = true;
        }
    }
    for (size_t code = 0; code < hy_dictionary_size(&wanted) && hy_ok(run); code++)
        if (!met[code])
            hy_set_error(run, HY_BAD_USAGE, "the input of %s has no column '%.80s'; %s",
                         self->method->name, hy_dictionary_string(&wanted, code),
                         hy_suggest(run, &scratch, hy_column_names(run, &scratch, self->inputs),
                                    hy_dictionary_string(&wanted, code)));
    return hy_ok(run) ? chosen : NULL;
}

hy_strings hy_step_columns(const hy_fitted *self) {
    for (const hy_param *param = self->method->params; param->name; param++)
        if (strcmp(param->name, "columns") == 0)
            return *(const hy_strings *)((const char *)self->params + param->offset);
    return (hy_strings){0};
}
