#include "command.h"

static hy_status run(command *c) {
    TRY(read_table(c));
    TRY(hy_cv(c->context, c->table, options_for(c, TO_CALL), &c->report,
              c->predictions ? &c->result : NULL, &c->error));
    if (c->predictions)
        TRY(write_result(c, c->predictions));
    return print_report(c);
}

const verb cv_verb = {
    .name = "cv",
    .arguments = "DATA --target COL [--model SPEC]...",
    .purpose = "out-of-sample scores on shared folds, beside the baseline",
    .example = "hyalo cv orchard.csv --target kind --model tree --model tree:max_depth=2",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .groups = FOR_ALL | FOR_READING | FOR_LEARNING | FOR_SEED | FOR_REPORTS | FOR_CSV | FOR_PLOT,
    .run = run,
};
