#include "command.h"

static hy_status run(command *c) {
    TRY(read_model_and_table(c));
    TRY(hy_transform(c->context, c->model, c->table, options_for(c, TO_CALL), &c->result,
                     &c->error));
    return write_result(c, c->output);
}

const verb transform_verb = {
    .name = "transform",
    .arguments = "MODEL DATA [--keep COLS]",
    .purpose = "each row after the model's steps, as CSV",
    .example = "hyalo transform orchard.json new.csv --keep kind",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .groups = FOR_ALL | FOR_READING | FOR_TRANSFORM | FOR_OUTPUT | FOR_CSV,
    .run = run,
};
