#include "command.h"

static hy_status run(command *c) {
    TRY(read_model_and_table(c));
    TRY(hy_score(c->context, c->model, c->table, options_for(c, TO_CALL), &c->report, &c->error));
    return print_report(c);
}

const verb score_verb = {
    .name = "score",
    .arguments = "MODEL DATA",
    .purpose = "scores a model on a labelled file",
    .example = "hyalo score orchard.json new.csv",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .groups = FOR_ALL | FOR_READING | FOR_SCORING | FOR_SEED | FOR_REPORTS | FOR_PLOT,
    .run = run,
};
