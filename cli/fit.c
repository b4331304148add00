#include "command.h"

static hy_status run(command *c) {
    if (!c->output)
        return fail(c, HY_BAD_USAGE, "name the model file to write with -o");
    TRY(read_table(c));
    TRY(hy_fit(c->context, c->table, options_for(c, TO_CALL), &c->model, &c->report,
               c->predictions ? &c->result : NULL, &c->error));
    TRY(save_model(c, c->output));
    if (c->predictions)
        TRY(write_result(c, c->predictions));
    return print_report(c);
}

const verb fit_verb = {
    .name = "fit",
    .arguments = "DATA --target COL [--model SPEC] -o MODEL",
    .purpose = "learns a model and saves it",
    .example = "hyalo fit orchard.csv --target kind --model tree -o orchard.json",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .groups = FOR_ALL | FOR_READING | FOR_LEARNING | FOR_SEED | FOR_REPORTS | FOR_CSV | FOR_OUTPUT |
              FOR_PLOT | FOR_FIT,
    .run = run,
};
