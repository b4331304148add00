/* Contributions of a network's inputs, by DeepLIFT's rescale rule.
 *
 * 1. Pass a reference row (the training means) and the row to explain forward.
 * 2. Give each unit the slope of the chord between its two values. The network is then linear
 *    between the two rows.
 * 3. Pass those slopes back from one output. Each input's amount is its slope times its distance
 *    from the reference, and the amounts add up exactly to the change in the output. */
#include "methods/neural/explain.h"

#include <string.h>

#include "estimator/reasons.h"
#include "table/numbers.h"

/* A batch whose place 0 is the reference row, and place 1 the row to explain. */
typedef struct {
    const hy_mlp_state *state;
    hy_design rows;
    double *both;
    hy_matrix pair;
    hy_batch batch;
    double *sums[HY_MAX_LAYERS]; /* of each layer at both places, before the activation */
} comparison;

static bool start_comparison(hy_run *run, hy_arena *arena, const hy_fitted *self,
                             const hy_table *table, comparison *c) {
    const hy_mlp_state *state = self->state;
    hy_matrix x;
    HY_TRY(hy_matrix_of(run, arena, table, true, &x));
    *c = (comparison){.state = state,
                      .rows = hy_design_of(x, HY_NEW(run, arena, double, x.columns)),
                      .both = HY_NEW(run, arena, double, 2 * x.columns)};
    c->pair = (hy_matrix){.rows = 2, .columns = x.columns, .values = c->both, .stride = x.columns};
    hy_batch batch, spare;
    HY_TRY(hy_ok(run) && hy_new_batch(run, arena, &state->network, &c->pair, 2, &batch) &&
           hy_new_batch(run, arena, &state->network, &c->pair, 2, &spare));
    c->batch = batch;
    for (size_t l = 0; l < HY_COUNT(c->sums); l++)
        c->sums[l] = spare.activations[l];
    memcpy(c->both, state->means, x.columns * sizeof *c->both);
    c->batch.rows[1] = 1;
    return true;
}

static void pass_forward(const comparison *c) {
    const hy_network *network = &c->state->network;
    for (size_t l = 0; l < network->n_layers; l++) {
        int activation = l + 1 < network->n_layers ? network->activation : HY_IDENTITY;
        hy_apply_layer(network, &c->batch, l, 0, 2, c->sums[l]);
        for (size_t at = 0; at < 2 * network->layers[l].padded; at++)
            c->batch.activations[l][at] = hy_activate(activation, c->sums[l][at]);
    }
}

static double output_at(const comparison *c, size_t place, size_t output) {
    size_t last = c->state->network.n_layers - 1;
    return c->state->target_mean +
           c->state->target_scale *
               c->sums[last][place * c->state->network.layers[last].padded + output];
}

static void pass_back(const comparison *c, size_t output) {
    const hy_network *network = &c->state->network;
    size_t last = network->n_layers - 1;
    for (size_t k = 0; k < network->layers[last].padded; k++)
        c->batch.errors[last][k] = k == output ? c->state->target_scale : 0;
    for (size_t l = last; l > 0; l--) {
        const hy_layer *layer = &network->layers[l];
        const double *before = c->sums[l - 1], *after = c->batch.activations[l - 1];
        for (size_t j = 0, stride = network->layers[l - 1].padded; j < layer->inputs; j++) {
            double rise = after[stride + j] - after[j], step = before[stride + j] - before[j];
            c->batch.errors[l - 1][j] =
                (step != 0 ? rise / step : 0) *
                network->kernels->dot(network->weights + layer->first + j * layer->padded,
                                      c->batch.errors[l], layer->outputs);
        }
    }
}

static double change_in(const comparison *c, size_t input) {
    return c->both[c->pair.columns + input] - c->both[input];
}

static double amount_of(const comparison *c, size_t input) {
    const hy_network *network = &c->state->network;
    return change_in(c, input) *
           network->kernels->dot(network->weights + input * network->layers[0].padded,
                                 c->batch.errors[0], network->layers[0].outputs);
}

bool hy_explain_mlp(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                    json_t *cases) {
    HY_SCRATCH(scratch);
    hy_strings classes = self->target->labels;
    comparison c;
    hy_reasons reasons;
    HY_TRY(start_comparison(run, &scratch, self, x, &c) &&
           hy_start_reasons(run, &scratch, self->inputs, x->rows, &c.rows.x, &reasons));
    for (size_t row = 0; row < x->rows && hy_keep_going(run); row++) {
        json_t *entry = json_array_get(cases, row);
        size_t label = labels ? (size_t)labels[row] : 0, output = classes.count == 2 ? 0 : label;
        hy_load_row(&c.rows, row, 1, c.both + c.pair.columns);
        pass_forward(&c);
        pass_back(&c, output);
        for (size_t j = 0; j < c.pair.columns; j++)
            if (change_in(&c, j) != 0 || !reasons.from_zero)
                hy_add_reason(&reasons, j, amount_of(&c, j));
        hy_put_number(run, entry, "score", output_at(&c, 1, output));
        if (labels)
            hy_put_string(run, entry, "score_for", classes.items[classes.count == 2 ? 1 : label]);
        hy_put_reasons(run, &reasons, output_at(&c, 0, output), entry);
        if (classes.count == 2 && label == 0)
            hy_turn_reasons(run, classes.items[0], entry);
    }
    return hy_ok(run);
}

bool hy_mlp_reference_sums(hy_run *run, hy_arena *arena, const hy_fitted *self,
                           const double *sums[HY_MAX_LAYERS]) {
    comparison c;
    HY_TRY(start_comparison(run, arena, self, self->inputs, &c));
    pass_forward(&c);
    memcpy((void *)sums, (const void *)c.sums, sizeof c.sums);
    return true;
}

static bool list_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                        hy_score_list *scores) {
    HY_SCRATCH(scratch);
    comparison c;
    HY_TRY(hy_list_usual_scores(run, arena, self, scores) &&
           start_comparison(run, &scratch, self, self->inputs, &c));
    pass_forward(&c);
    for (size_t output = 0; output < scores->names.count; output++)
        scores->bases[output] = output_at(&c, 0, output);
    return true;
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    HY_SCRATCH(scratch);
    size_t width = array->terms * array->scores;
    comparison c;
    HY_TRY(start_comparison(run, &scratch, self, x, &c));
    for (size_t row = 0; row < x->rows && hy_keep_going(run); row++) {
        double *amounts = memset(array->amounts + row * width, 0, width * sizeof *amounts);
        hy_load_row(&c.rows, row, 1, c.both + c.pair.columns);
        pass_forward(&c);
        for (size_t output = 0; output < array->scores; output++) {
            pass_back(&c, output);
            for (size_t j = 0; j < c.pair.columns; j++)
                hy_amounts_of(array, amounts, j)[output] += amount_of(&c, j);
        }
    }
    return hy_ok(run);
}

const hy_contributor hy_mlp_contributor = {list_scores, contribute, .in_vectors = true};
