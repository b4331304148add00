/* A network as a formula, with its contributions by the method of explain.c. */
#include "estimator/formula.h"
#include "methods/neural/explain.h"

/* A layer's weights and biases applied to its inputs, or if `back` its weights to its errors. */
static hy_ref pass_through(const hy_network *network, size_t l, bool back, hy_ref x,
                           hy_formula *f) {
    const hy_layer *layer = &network->layers[l];
    const double *weights = network->weights + layer->first;
    size_t rows = back ? layer->inputs : layer->outputs,
           columns = back ? layer->outputs : layer->inputs;
    double *cells = hy_allocate(f->run, f->arena, rows, columns * sizeof *cells);
    for (size_t i = 0; cells && i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            cells[i * columns + j] = weights[back ? i * layer->padded + j : j * layer->padded + i];
    return hy_add_term(f,
                       (hy_term){.operation = HY_PRODUCT,
                                 .n_args = 1,
                                 .args = &x,
                                 .numbers = back ? NULL : weights + layer->inputs * layer->padded,
                                 .matrix = {rows, columns, cells, columns}});
}

static hy_ref lower_activation(int activation, hy_ref x, hy_formula *f) {
    switch (activation) {
    case HY_IDENTITY:
        return x;
    case HY_RELU:
        return hy_with_constant(f, HY_MAXIMUM, x, 0);
    case HY_TANH:
        return hy_unary(f, HY_HYPERBOLIC_TANGENT, x);
    default: {
        hy_ref below = hy_affine(f, 1, 1, hy_unary(f, HY_EXP, hy_affine(f, 0, -1, x)));
        return hy_binary(f, HY_OVER, hy_constant(f, 1), below);
    }
    }
}

static hy_ref constant_vector(const double *values, size_t count, hy_formula *f) {
    hy_refs items = {0};
    for (size_t i = 0; i < count; i++)
        hy_add_ref(f, &items, hy_constant(f, values[i]));
    return hy_join_terms(f, HY_GATHER, items);
}

/* Each unit's chord, from the `reference` to the row's `sums`. One of no length has the slope 0. */
static hy_ref lower_slopes(int activation, hy_ref sums, hy_ref reference, hy_formula *f) {
    hy_ref to = lower_activation(activation, sums, f),
           from = lower_activation(activation, reference, f),
           rise = hy_binary(f, HY_MINUS, to, from), step = hy_binary(f, HY_MINUS, sums, reference);
    return hy_with_value(f, HY_FILL, hy_binary(f, HY_OVER, rise, step), 0);
}

static bool add_contributions(const hy_fitted *self, hy_ref inputs, const hy_ref *sums,
                              hy_formula *f) {
    HY_SCRATCH(scratch);
    const hy_mlp_state *state = self->state;
    const hy_network *network = &state->network;
    const hy_layer *layers = network->layers;
    size_t last = network->n_layers - 1, outputs = layers[last].outputs;
    const double *references[HY_MAX_LAYERS];
    double *unit = HY_NEW(f->run, &scratch, double, outputs);
    HY_TRY(unit && hy_mlp_reference_sums(f->run, &scratch, self, references));
    /* What each layer's errors are multiplied by, once they are passed back through it. */
    hy_ref factors[HY_MAX_LAYERS] = {
        hy_binary(f, HY_MINUS, inputs, constant_vector(state->means, layers[0].inputs, f))};
    for (size_t l = 0; l < last; l++)
        factors[l + 1] = lower_slopes(network->activation, sums[l],
                                      constant_vector(references[l], layers[l].outputs, f), f);
    for (size_t output = 0; output < outputs && hy_keep_going(f->run); output++) {
        unit[output] = state->target_scale;
        hy_ref errors = constant_vector(unit, outputs, f);
        unit[output] = 0;
        for (size_t l = last + 1; l-- > 0;)
            errors = hy_binary(f, HY_TIMES, factors[l], pass_through(network, l, true, errors, f));
        for (size_t j = 0; j < layers[0].inputs; j++)
            hy_add_addend(f, hy_term_of_feature(f, j), output,
                          hy_with_value(f, HY_ITEM, errors, (double)j), 1, 0);
    }
    return hy_ok(f->run);
}

bool hy_lower_mlp(const hy_fitted *self, hy_formula *f) {
    const hy_mlp_state *state = self->state;
    const hy_network *network = &state->network;
    hy_ref inputs = hy_join_terms(f, HY_GATHER, hy_number_features(f, NULL)), x = inputs,
           sums[HY_MAX_LAYERS] = {0};
    for (size_t l = 0; l < network->n_layers; l++) {
        x = l ? lower_activation(network->activation, x, f) : x;
        x = sums[l] = pass_through(network, l, false, x, f);
    }
    HY_TRY(!f->contributions || add_contributions(self, inputs, sums, f));
    if (!network->classes)
        return hy_give(
            f, HY_GIVES_VALUE,
            hy_affine(f, state->target_mean, state->target_scale, hy_with_value(f, HY_ITEM, x, 0)));
    size_t classes = self->target->labels.count,
           implied = classes - network->layers[network->n_layers - 1].outputs;
    for (size_t k = 0; k < classes; k++)
        HY_TRY(hy_give(f, HY_GIVES_LOG_PROBABILITIES,
                       k < implied ? 0 : hy_with_value(f, HY_ITEM, x, (double)(k - implied))));
    return true;
}
