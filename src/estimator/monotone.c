#include "estimator/monotone.h"

#include "estimator/step_columns.h"

#include <string.h>

static bool set_direction(hy_run *run, const hy_fitted *self, const char *item,
                          int8_t *directions) {
    HY_SCRATCH(scratch);
    const hy_table *inputs = self->inputs;
    const char *method = self->method->name, *colon = strrchr(item, ':');
    HY_REQUIRE(colon && (strcmp(colon, ":up") == 0 || strcmp(colon, ":down") == 0), run,
               HY_BAD_USAGE, "%s: monotone takes COLUMN:up or COLUMN:down, not '%.80s'", method,
               item);
    HY_REQUIRE(self->target->labels.count <= 2, run, HY_BAD_USAGE,
               "%s: monotone needs a regression or two classes", method);
    const char *name = hy_format(run, &scratch, "%.*s", (int)(colon - item), item);
    const bool *named = hy_chosen_features(run, &scratch, self, (hy_strings){&name, 1});
    int8_t direction = colon[1] == 'u' ? 1 : -1;
    for (size_t j = 0; named && j < hy_feature_count(inputs); j++) {
        if (!named[j])
            continue;
        HY_REQUIRE(j >= inputs->columns.count || !hy_has_levels(&inputs->columns.items[j]), run,
                   HY_BAD_USAGE, "%s: monotone needs numbers or dates, and '%.80s' is a category",
                   method, name);
        HY_REQUIRE(directions[j] != -direction, run, HY_BAD_USAGE,
                   "%s: monotone has '%.80s' both up and down", method, name);
        directions[j] = direction;
    }
    return named != NULL;
}

int8_t *hy_monotone_directions(hy_run *run, hy_arena *arena, const hy_fitted *self,
                               hy_strings monotone) {
    int8_t *directions = HY_NEW(run, arena, int8_t, hy_feature_count(self->inputs));
    for (size_t i = 0; directions && i < monotone.count; i++)
        if (!set_direction(run, self, monotone.items[i], directions))
            return NULL;
    return directions;
}
