/* Training by L-BFGS on all the rows at once, with a backtracking (Armijo) line search. It suits a
 * small table, where minibatches would be few. */
#include "methods/neural/network.h"
#include "optimize/lbfgs.h"

#include <string.h>

enum { ROWS_AT_ONCE = 512, MAX_HALVINGS = 40, USUAL_ITERATIONS = 200 };

typedef struct {
    const hy_network *network;
    const hy_data *data;
    const double *targets;
    double alpha, weight;
    hy_batch batch;
    double *part; /* one batch's gradient */
} objective;

static void add_batch_gradient(const objective *o, double *gradient) {
    const hy_network *network = o->network;
    for (size_t l = 0; l < network->n_layers; l++) {
        const hy_layer *layer = &network->layers[l];
        hy_gradient_rows(network, &o->batch, l, 0, layer->inputs, o->part + layer->first);
        hy_gradient_rows(network, &o->batch, l, layer->inputs, 1,
                         o->part + layer->first + layer->inputs * layer->padded);
    }
    network->kernels->add_scaled(gradient, o->part, 1, network->n_weights);
}

/* Gives the mean loss with the penalty, and without it in *loss. */
static double measure(objective *o, double *gradient, double *loss) {
    const hy_network *network = o->network;
    double penalty = 0, decay = o->alpha / o->weight;
    memset(gradient, 0, network->n_weights * sizeof *gradient);
    *loss = 0;
    for (size_t first = 0; first < o->data->x->rows; first += ROWS_AT_ONCE) {
        size_t count = o->batch.count = HY_MIN(ROWS_AT_ONCE, o->data->x->rows - first);
        for (size_t place = 0; place < count; place++)
            o->batch.rows[place] = (uint32_t)(first + place);
        hy_forward(network, &o->batch, 0, count);
        for (size_t place = 0; place < count; place++) {
            double share = hy_weight_at(o->data, first + place) / o->weight;
            *loss +=
                share * hy_output_loss(network, &o->batch, place, o->targets[first + place], share);
        }
        hy_backward(network, &o->batch, 0, count);
        add_batch_gradient(o, gradient);
    }
    for (const hy_layer *layer = network->layers; layer < network->layers + network->n_layers;
         layer++) {
        const double *weights = network->weights + layer->first;
        penalty += network->kernels->dot(weights, weights, layer->inputs * layer->padded);
        network->kernels->add_scaled(gradient + layer->first, weights, decay,
                                     layer->inputs * layer->padded);
    }
    return *loss + decay * penalty / 2;
}

/* Moves the weights, and lowers *value, unless no length along the direction does that. */
static bool take_step(objective *o, hy_lbfgs *aim, double *value, double *loss) {
    double fall = hy_choose_direction(aim), *weights = o->network->weights,
           length = aim->remembered ? 1 : fmin(1 / sqrt(fall), 1),
           *step = aim->steps + hy_next_slot(aim),
           *change = aim->gradient_changes + hy_next_slot(aim);
    memcpy(aim->spare, weights, aim->size * sizeof *weights);
    for (size_t halvings = 0; fall > 0 && halvings < MAX_HALVINGS; halvings++) {
        for (size_t j = 0; j < aim->size; j++)
            weights[j] = aim->spare[j] + (step[j] = length * aim->direction[j]);
        double next_loss, next = measure(o, change, &next_loss);
        if (next < *value - 1e-4 * length * fall) {
            for (size_t j = 0; j < aim->size; j++) {
                double slope = change[j];
                change[j] -= aim->gradient[j];
                aim->gradient[j] = slope;
            }
            hy_remember_step(aim);
            *value = next;
            *loss = next_loss;
            return true;
        }
        length /= 2;
    }
    memcpy(weights, aim->spare, aim->size * sizeof *weights);
    return false;
}

bool hy_train_on_all_rows(hy_run *run, hy_arena *arena, const hy_mlp_params *params,
                          const hy_data *data, const hy_matrix *x, const double *targets,
                          const hy_network *network, hy_history *history) {
    HY_SCRATCH(scratch);
    size_t size = network->n_weights,
           limit = params->max_iter > 0 ? (size_t)params->max_iter : USUAL_ITERATIONS;
    objective o = {network, data, targets, params->alpha,
                   .part = HY_NEW(run, &scratch, double, size)};
    hy_lbfgs aim = {.kernels = network->kernels,
                    .size = size,
                    .gradient = HY_NEW(run, &scratch, double, size),
                    .direction = HY_NEW(run, &scratch, double, size),
                    .spare = HY_NEW(run, &scratch, double, size),
                    .steps = hy_allocate(run, &scratch, HY_LBFGS_MEMORY, size * sizeof(double)),
                    .gradient_changes =
                        hy_allocate(run, &scratch, HY_LBFGS_MEMORY, size * sizeof(double))};
    HY_VECTOR(double) losses = {0};
    HY_TRY(hy_new_batch(run, &scratch, network, x, HY_MIN(ROWS_AT_ONCE, x->rows), &o.batch));
    for (size_t row = 0; row < x->rows; row++)
        o.weight += hy_weight_at(data, row);
    double loss, value = measure(&o, aim.gradient, &loss);
    HY_REQUIRE(isfinite(value), run, HY_BAD_DATA, "mlp: the loss overflowed; scale the columns");
    while (losses.count < limit && !history->converged) {
        bool had_memory = aim.remembered, moved = take_step(&o, &aim, &value, &loss);
        double steepest = 0;
        for (size_t j = 0; j < size; j++)
            steepest = fmax(steepest, fabs(aim.gradient[j]));
        aim.remembered *= moved;
        history->converged = steepest <= params->tol || !(moved || had_memory);
        HY_TRY(hy_keep_going(run) && HY_PUSH(run, arena, losses, loss));
        hy_progress(run, "training", (double)losses.count / (double)limit);
    }
    history->epochs = losses.count;
    history->losses = losses.items;
    return true;
}
