/* The `mlp` method: a multilayer perceptron for classes or numbers. */
#include <string.h>

#include "core/number.h"
#include "core/parallel.h"
#include "methods/methods.h"
#include "methods/neural/explain.h"
#include "methods/neural/network.h"
#include "report/figure.h"
#include "table/numbers.h"
#include "validation/metrics.h"

#define PARAM(field, kind) HY_PARAM(hy_mlp_params, field, kind)

static const hy_param params[] = {
    {PARAM(hidden_layer_sizes, HY_LIST), "100",
     .help = "The units in each hidden layer, as in 64+32"},
    {PARAM(activation, HY_CHOICE), "relu", "relu|tanh|logistic|identity",
     .help = "What a hidden unit does with its sum"},
    {PARAM(solver, HY_CHOICE), "adam", "adam|sgd|lbfgs",
     .help = "Adam, gradient descent with momentum, or L-BFGS on all the rows at once, which suits "
             "a small table"},
    {PARAM(alpha, HY_REAL), "0.0001", .max = 1e10, .help = "The penalty on squared weights"},
    {PARAM(batch_size, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "The rows in each update; auto is 200"},
    {PARAM(learning_rate_init, HY_REAL), "0.001", .max = 1e3, .positive = true,
     .help = "The step size of adam or sgd"},
    {PARAM(max_iter, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "The most epochs; auto is 200, or enough for 3000 updates"},
    {PARAM(early_stopping, HY_CHOICE), "auto", "auto|true|false",
     .help = "Whether to watch the loss on held-out rows and keep the best weights; auto does from "
             "150 rows"},
    {PARAM(validation_fraction, HY_REAL), "0.1", .max = 0.9, .positive = true,
     .help = "The share held out for that"},
    {PARAM(tol, HY_REAL), "0.0001", .help = "The least fall in the loss that counts"},
    {PARAM(n_iter_no_change, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "It stops after more epochs than this without one; auto is 10, or with early stopping "
             "enough for 150 updates"},
    {PARAM(shuffle, HY_BOOL), "true", .help = "Whether each epoch takes the rows in a new order"},
    {PARAM(beta_1, HY_REAL), "0.9", .max = 0.999999, .help = "Adam's memory of gradients"},
    {PARAM(beta_2, HY_REAL), "0.999", .max = 0.999999999, .help = "Adam's memory of their squares"},
    {PARAM(epsilon, HY_REAL), "1e-8", .min = 1e-50,
     .help = "Adam's guard against dividing by zero"},
    {PARAM(learning_rate, HY_CHOICE), "constant", "constant|invscaling|adaptive",
     .help = "Whether sgd's step stays, falls with the rows seen, or falls to a fifth whenever the "
             "loss stalls"},
    {PARAM(power_t, HY_REAL), "0.5", .max = 100, .help = "The power by which invscaling falls"},
    {PARAM(momentum, HY_REAL), "0.9", .max = 1,
     .help = "The share of its last step that sgd takes again"},
    {PARAM(nesterovs_momentum, HY_BOOL), "true", .help = "Whether sgd looks ahead by its momentum"},
    {PARAM(keep_moments, HY_BOOL), "false",
     .help = "Keeps the solver's memory of gradients, for a later fit to go on from"},
    HY_CLASS_WEIGHT_PARAM(hy_mlp_params),
    {0},
};

static unsigned needs(const void *chosen) {
    return hy_needs_scaled_numbers(chosen) | HY_NEEDS_BOUNDS;
}

static double cost(hy_shape shape) {
    double epochs = fmin(60, 25 + 5e5 / shape.rows),
           inputs = shape.numbers + shape.entries + shape.sparse_width / 15;
    return 1.5e-8 * epochs * shape.rows * (30 + inputs + 2 * shape.classes);
}

/* The layers follow from the parameters and the schema, so a model file need not list them. */
static bool shape_network(const hy_fitted *self, hy_network *network) {
    const hy_mlp_params *chosen = self->params;
    size_t inputs = hy_feature_count(self->inputs), width = hy_output_width(self->target);
    *network = (hy_network){hy_best_kernels(), chosen->activation,
                            self->target->task == HY_CLASSIFICATION};
    HY_TRY(chosen->hidden_layer_sizes.count < HY_MAX_LAYERS);
    for (size_t l = 0; l < chosen->hidden_layer_sizes.count; l++) {
        const char *text = chosen->hidden_layer_sizes.items[l];
        double units;
        HY_TRY(hy_parse_number(text, strlen(text), &units) && units >= 1 && units <= HY_MAX_UNITS &&
               units == rint(units));
        hy_add_layer(network, inputs, (size_t)units);
        inputs = (size_t)units;
    }
    hy_add_layer(network, inputs, width == 2 ? 1 : width);
    return true;
}

/* The target keeps the scale that the weights were learnt on. */
static bool go_on_from(hy_run *run, hy_fitted *self, const hy_fitted *before) {
    const hy_mlp_state *earlier = before->state;
    hy_mlp_state *state = self->state;
    size_t count = state->network.n_weights;
    bool same = state->network.n_layers == earlier->network.n_layers;
    for (size_t l = 0; same && l < state->network.n_layers; l++)
        same = state->network.layers[l].outputs == earlier->network.layers[l].outputs;
    HY_REQUIRE(same, run, HY_BAD_USAGE,
               "mlp: a warm start needs the hidden_layer_sizes of the earlier fit");
    memcpy(state->network.weights, earlier->network.weights, count * sizeof(double));
    state->target_mean = earlier->target_mean;
    state->target_scale = earlier->target_scale > 0 ? earlier->target_scale
                          : state->target_scale > 0 ? state->target_scale
                                                    : 1;
    state->history = (hy_history){earlier->history.epochs, earlier->history.losses,
                                  .rows_seen = earlier->history.rows_seen};
    if (!earlier->history.moments || ((const hy_mlp_params *)before->params)->solver !=
                                         ((const hy_mlp_params *)self->params)->solver)
        return true;
    state->history.updates = earlier->history.updates;
    return (state->history.moments =
                HY_COPY(run, self->arena, double, earlier->history.moments, 2 * count));
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *given) {
    HY_SCRATCH(scratch);
    const hy_mlp_params *chosen = self->params;
    hy_mlp_state *state = self->state;
    hy_data data = *given;
    hy_matrix x;
    HY_REQUIRE(shape_network(self, &state->network), run, HY_BAD_USAGE,
               "mlp: hidden_layer_sizes takes up to %d whole numbers from 1 to %d, as in 64+32",
               HY_MAX_LAYERS - 1, HY_MAX_UNITS);
    HY_TRY(hy_matrix_of(run, &scratch, data.x, true, &x) &&
           hy_weigh_classes(run, &scratch, given, &chosen->class_weight, &data.weights));
    double *targets = HY_NEW(run, &scratch, double, x.rows), variance = 0;
    state->network.weights = HY_NEW(run, self->arena, double, state->network.n_weights);
    state->means = HY_NEW(run, self->arena, double, x.columns);
    hy_design rows = hy_design_of(x, NULL),
              target = hy_design_of((hy_matrix){x.rows, 1, data.values, 1}, NULL);
    HY_TRY(hy_ok(run) &&
           (x.starts || hy_column_moments(run, &rows, given->weights, state->means, NULL)) &&
           (!data.values ||
            hy_column_moments(run, &target, data.weights, &state->target_mean, &variance)));
    state->target_scale = data.values ? sqrt(variance) : 1;
    HY_TRY(!self->warm_start || go_on_from(run, self, self->warm_start));
    for (size_t row = 0; row < x.rows; row++)
        targets[row] = data.classes ? data.classes[row]
                       : state->target_scale > 0
                           ? (data.values[row] - state->target_mean) / state->target_scale
                           : 0;
    HY_TRY(
        hy_train(run, self->arena, chosen, &data, &x, targets, &state->network, &state->history));
    if (!state->history.converged)
        hy_warn(run, "mlp: did not converge, as the loss was still falling in the last epoch; "
                     "raise max_iter");
    return true;
}

enum { ROWS_AT_ONCE = 128 };

typedef struct {
    const hy_fitted *self;
    hy_matrix x;
    double *outputs;
} predicting;

static bool predict_block(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const predicting *p = job;
    const hy_mlp_state *state = p->self->state;
    const hy_network *network = &state->network;
    const hy_layer *last = &network->layers[network->n_layers - 1];
    size_t first = task * ROWS_AT_ONCE, count = HY_MIN(ROWS_AT_ONCE, p->x.rows - first),
           width = hy_output_width(p->self->target);
    hy_batch batch;
    HY_TRY(hy_new_batch(run, &scratch, network, &p->x, count, &batch));
    for (size_t place = 0; place < count; place++)
        batch.rows[place] = (uint32_t)(first + place);
    hy_forward(network, &batch, 0, count);
    for (size_t place = 0; place < count; place++) {
        double *out = p->outputs + (first + place) * width;
        memcpy(out + width - last->outputs,
               batch.activations[network->n_layers - 1] + place * last->padded,
               last->outputs * sizeof *out);
        if (network->classes)
            hy_softmax(out, width);
        else
            out[0] = state->target_mean + state->target_scale * out[0];
    }
    return true;
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    HY_SCRATCH(scratch);
    predicting p = {self, .outputs = outputs};
    return hy_matrix_of(run, &scratch, x, true, &p.x) &&
           hy_parallel(run, "predicting", hy_blocks(x->rows, ROWS_AT_ONCE), predict_block, &p) &&
           hy_check_outputs(run, x, outputs, hy_output_width(self->target));
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_mlp_state *state = self->state;
    hy_history *history = &state->history;
    return hy_archive_numeric_inputs(archive, self) &&
           hy_archive_check(archive, !archive->loading || shape_network(self, &state->network),
                            "hidden_layer_sizes") &&
           hy_archive_finite(archive, "weights", &state->network.weights,
                             state->network.n_weights) &&
           hy_archive_finite(archive, "means", &state->means, hy_feature_count(self->inputs)) &&
           hy_archive_real(archive, "target_mean", &state->target_mean) &&
           hy_archive_real(archive, "target_scale", &state->target_scale) &&
           hy_archive_bool(archive, "converged", &history->converged) &&
           hy_archive_bool(archive, "early_stopping", &history->stopped_early) &&
           hy_archive_count(archive, "epochs", &history->epochs) &&
           hy_archive_finite(archive, "losses", &history->losses, history->epochs) &&
           (!hy_archive_has(archive, "moments", history->moments) ||
            (hy_archive_finite(archive, "moments", &history->moments,
                               2 * state->network.n_weights) &&
             hy_archive_real(archive, "updates", &history->updates) &&
             hy_archive_real(archive, "rows_seen", &history->rows_seen))) &&
           hy_archive_check(
               archive, history->epochs > 0 && isfinite(state->target_mean + state->target_scale),
               "epochs");
}

static void draw_history(hy_run *run, const hy_history *history, hy_report *report) {
    enum { MAX_POINTS = 300 };
    double epochs[MAX_POINTS], losses[MAX_POINTS];
    size_t count = HY_MIN(history->epochs, MAX_POINTS);
    for (size_t i = 0; i < count; i++) {
        size_t epoch = i * (history->epochs - 1) / HY_MAX(count - 1, 1);
        epochs[i] = (double)epoch + 1;
        losses[i] = history->losses[epoch];
    }
    hy_plot_line(run,
                 hy_view_plot(run, report, "How the network learnt",
                              (hy_axis){"epoch", HY_WHOLE_AXIS}, (hy_axis){"training loss"}),
                 (hy_line){count, epochs, losses, count > 30 ? HY_SOLID : HY_DOTTED_WITH_VALUES});
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    const hy_mlp_state *state = self->state;
    const hy_history *history = &state->history;
    hy_text shape = hy_text_new(run, &scratch);
    json_t *layers = hy_put_array(run, object, "layers");
    size_t weights = 0;
    for (size_t l = 0; l <= state->network.n_layers; l++) {
        size_t units = l ? state->network.layers[l - 1].outputs : state->network.layers[0].inputs;
        weights += l ? (state->network.layers[l - 1].inputs + 1) * units : 0;
        hy_put_count(run, layers, NULL, units);
        hy_append_format(&shape, "%s%zu", l ? " -> " : "", units);
    }
    hy_put_count(run, object, "n_weights", weights);
    hy_put_bool(run, object, "converged", history->converged);
    hy_put_count(run, object, "iterations", history->epochs);
    hy_put_numbers(run, object, "loss_curve", history->losses, history->epochs);
    draw_history(run, history, report);
    hy_view_text(run, report,
                 "Its layers are %s, with %zu weights. In %zu epoch%s the training loss went from "
                 "%s to %s, %s.",
                 hy_text_string(&shape), weights, history->epochs, hy_plural(history->epochs),
                 hy_rounded(history->losses[0], 3).text,
                 hy_rounded(history->losses[history->epochs - 1], 3).text,
                 !history->converged      ? "and it had not converged"
                 : history->stopped_early ? "and it kept the weights that did best on held-out rows"
                                          : "where it levelled off");
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .cost = cost,
    .opaque = true,
    .continues = true,
    .predict = predict,
    .explain = hy_explain_mlp,
    .contributor = &hy_mlp_contributor,
};

const hy_method hy_mlp_method = {
    .name = "mlp",
    .title = "neural network",
    .purpose = "A feed-forward neural network",
    .details = "A regression target is standardised inside it. Predictions are explained by "
               "amounts for each column "
               "that add up to the difference from the average row.",
    .params = params,
    .params_size = sizeof(hy_mlp_params),
    .state_size = sizeof(hy_mlp_state),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .lower = hy_lower_mlp,
    .summarise = summarise,
    .predictor = &predictor,
};
