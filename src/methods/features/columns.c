#include "methods/features/columns.h"

#include <string.h>

bool *hy_chosen_columns(hy_run *run, hy_pool *pool, const hy_fitted *self, hy_strings names) {
    hy_table named = {.columns = self->inputs->columns,
                      .source = hy_format(run, pool, "the input of %s", self->method->name)};
    bool *chosen = hy_mark_columns(run, pool, &named, names);
    if (chosen && !names.count)
        memset(chosen, true, self->inputs->columns.count);
    return chosen;
}
