#include "command.h"

static hy_status run(command *c) {
    TRY(read_model_and_table(c));
    TRY(hy_predict(c->context, c->model, c->table, options_for(c, TO_CALL), &c->result, &c->error));
    return write_result(c, c->output);
}

const verb predict_verb = {
    .name = "predict",
    .arguments = "MODEL DATA [--proba] [--keep COLS]",
    .purpose = "a prediction for each row, as CSV",
    .example = "hyalo predict orchard.json new.csv --proba --keep farm",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .groups = FOR_ALL | FOR_READING | FOR_PREDICT | FOR_OUTPUT | FOR_CSV,
    .run = run,
};
