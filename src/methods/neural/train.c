/* Minibatch training with Adam or momentum, and early stopping on held-out rows. Each batch takes
 * two parallel steps: rows forward and back, then blocks of weights, each with its gradient and its
 * update while it is in cache. Nothing is summed across threads. */
#include <string.h>

#include "core/parallel.h"
#include "core/random.h"
#include "core/sets.h"
#include "methods/neural/network.h"
#include "validation/folds.h"

enum { ROWS_IN_A_TASK = 52, WEIGHT_ROWS_IN_A_TASK = 64, NETWORK_STREAM = 3 };
enum { MIN_ROWS_TO_STOP_EARLY = 150, MIN_PRODUCTS_TO_SHARE = 1 << 19 };

typedef struct {
    size_t layer, first, count;
} weight_block;

typedef struct {
    const hy_network *network;
    const hy_data *data;
    const double *targets;
    const hy_mlp_params *params;
    double rate;
    hy_batch batch;
    size_t capacity;
    bool learning;
    double batch_weight, *losses; /* for each place */
    HY_VECTOR(weight_block) blocks;
    hy_adam_step step;
    double *first_moments, *second_moments, *gradients; /* the last has room for each thread */
    size_t gradient_room;
    double updates;
} trainer;

static bool pass_rows(hy_run *run, void *job, size_t task, size_t worker) {
    trainer *t = job;
    size_t begin = task * ROWS_IN_A_TASK, end = HY_MIN(begin + ROWS_IN_A_TASK, t->batch.count);
    hy_forward(t->network, &t->batch, begin, end);
    for (size_t place = begin; place < end; place++) {
        double weight = hy_weight_at(t->data, t->batch.rows[place]);
        t->losses[place] =
            weight * hy_output_loss(t->network, &t->batch, place, t->targets[t->batch.rows[place]],
                                    weight / t->batch_weight);
    }
    if (t->learning)
        hy_backward(t->network, &t->batch, begin, end);
    return true;
}

static void step_with_momentum(const trainer *t, hy_adam_step step, size_t at,
                               const double *gradient, size_t count) {
    double *weights = t->network->weights + at, *velocities = t->first_moments + at,
           momentum = t->params->momentum;
    for (size_t i = 0; i < count; i++) {
        double push = -t->rate * (gradient[i] + step.decay * weights[i]);
        velocities[i] = momentum * velocities[i] + push;
        weights[i] +=
            t->params->nesterovs_momentum ? momentum * velocities[i] + push : velocities[i];
    }
}

static bool update_block(hy_run *run, void *job, size_t task, size_t worker) {
    const trainer *t = job;
    weight_block block = t->blocks.items[task];
    const hy_layer *layer = &t->network->layers[block.layer];
    double *gradient = t->gradients + worker * t->gradient_room;
    hy_adam_step step = t->step;
    step.decay = block.first == layer->inputs ? 0 : step.decay;
    hy_gradient_rows(t->network, &t->batch, block.layer, block.first, block.count, gradient);
    size_t at = layer->first + block.first * layer->padded;
    if (t->params->solver == HY_SGD)
        step_with_momentum(t, step, at, gradient, block.count * layer->padded);
    else
        t->network->kernels->adam_step(&step, t->network->weights + at, t->first_moments + at,
                                       t->second_moments + at, gradient,
                                       block.count * layer->padded);
    return true;
}

/* Goes through the rows in batches, learning from each unless `params` is NULL. Gives the mean
 * loss. */
static bool run_epoch(hy_run *run, trainer *t, const hy_mlp_params *params, const uint32_t *rows,
                      size_t count, double *loss) {
    bool shared = t->capacity * t->network->n_weights >= MIN_PRODUCTS_TO_SHARE;
    double total = 0, sum = 0;
    t->learning = params != NULL;
    for (size_t begin = 0; begin < count; begin += t->capacity) {
        t->batch.count = HY_MIN(t->capacity, count - begin);
        t->batch_weight = 0;
        for (size_t place = 0; place < t->batch.count; place++)
            t->batch_weight += hy_weight_at(t->data, t->batch.rows[place] = rows[begin + place]);
        if (t->batch_weight == 0)
            continue;
        HY_TRY((shared ? hy_parallel : hy_one_by_one)(
            run, NULL, hy_blocks(t->batch.count, ROWS_IN_A_TASK), pass_rows, t));
        total += t->batch_weight;
        for (size_t place = 0; place < t->batch.count; place++)
            sum += t->losses[place];
        if (!params)
            continue;
        t->updates++;
        t->step = (hy_adam_step){.rate = params->learning_rate_init *
                                         sqrt(1 - pow(params->beta_2, t->updates)) /
                                         (1 - pow(params->beta_1, t->updates)),
                                 .beta_1 = params->beta_1,
                                 .beta_2 = params->beta_2,
                                 .epsilon = params->epsilon,
                                 .decay = params->alpha / t->batch_weight};
        HY_TRY((shared ? hy_parallel : hy_one_by_one)(run, NULL, t->blocks.count, update_block, t));
    }
    *loss = total > 0 ? sum / total : 0;
    HY_REQUIRE(isfinite(*loss), run, HY_BAD_DATA,
               "mlp: the loss overflowed; scale the columns, or lower learning_rate_init");
    return true;
}

/* Uniform, with the spread that keeps signals about the same size from layer to layer. */
static void randomise(const hy_network *network, hy_random *random) {
    for (size_t l = 0; l < network->n_layers; l++) {
        const hy_layer *layer = &network->layers[l];
        double bound = sqrt((network->activation == HY_LOGISTIC ? 2.0 : 6.0) /
                            (double)(layer->inputs + layer->outputs));
        for (size_t i = 0; i <= layer->inputs; i++)
            for (size_t k = 0; k < layer->outputs; k++)
                network->weights[layer->first + i * layer->padded + k] =
                    bound * (2 * hy_random_uniform(random) - 1);
    }
}

static bool start_trainer(hy_run *run, hy_arena *arena, const hy_matrix *x, trainer *t) {
    const hy_network *network = t->network;
    for (size_t l = 0; l < network->n_layers; l++) {
        const hy_layer *layer = &network->layers[l];
        for (size_t first = 0; first < layer->inputs; first += WEIGHT_ROWS_IN_A_TASK)
            HY_TRY(HY_PUSH(
                run, arena, t->blocks,
                (weight_block){l, first, HY_MIN(WEIGHT_ROWS_IN_A_TASK, layer->inputs - first)}));
        HY_TRY(HY_PUSH(run, arena, t->blocks, (weight_block){l, layer->inputs, 1}));
        t->gradient_room = HY_MAX(t->gradient_room, WEIGHT_ROWS_IN_A_TASK * layer->padded);
    }
    t->losses = HY_NEW(run, arena, double, t->capacity);
    t->gradients = HY_NEW(run, arena, double, hy_workers(run, t->blocks.count) * t->gradient_room);
    return hy_new_batch(run, arena, network, x, t->capacity, &t->batch);
}

bool hy_train(hy_run *run, hy_arena *arena, const hy_mlp_params *params, const hy_data *data,
              const hy_matrix *x, const double *targets, const hy_network *network,
              hy_history *history) {
    enum {
        USUAL_BATCH = 200,
        USUAL_EPOCHS = 200,
        MIN_UPDATES = 3000,
        PATIENT_EPOCHS = 10,
        PATIENT_UPDATES = 150
    };
    HY_SCRATCH(scratch);
    hy_random random = hy_random_new(data->seed + history->epochs, NETWORK_STREAM);
    if (!history->epochs)
        randomise(network, &random);
    if (params->solver == HY_LBFGS)
        return hy_train_on_all_rows(run, arena, params, data, x, targets, network, history);
    hy_split split = {.n_training = x->rows};
    history->stopped_early =
        hy_fold_units(run, data) > 1 &&
        (params->early_stopping == HY_STOP_EARLY ||
         (params->early_stopping == HY_STOP_AUTO && x->rows >= MIN_ROWS_TO_STOP_EARLY));
    HY_TRY(history->stopped_early
               ? hy_inner_holdout(run, &scratch, data, params->validation_fraction, NETWORK_STREAM,
                                  &split)
               : (split.training = hy_count_up(run, &scratch, x->rows)) != NULL);
    size_t held = split.n_test, count = split.n_training;
    uint32_t *rows = split.training;
    double *moments =
        history->moments ? history->moments : HY_NEW(run, arena, double, 2 * network->n_weights);
    HY_TRY(moments);
    trainer t = {network,
                 data,
                 targets,
                 params,
                 params->learning_rate_init,
                 .first_moments = moments,
                 .second_moments = moments + network->n_weights,
                 .updates = history->updates,
                 .capacity = HY_MIN(
                     params->batch_size > 0 ? (size_t)params->batch_size : USUAL_BATCH, count)};
    double *best_weights = HY_NEW(run, &scratch, double, held ? network->n_weights : 0),
           best = INFINITY;
    HY_TRY(best_weights && start_trainer(run, &scratch, x, &t));
    size_t epochs = params->max_iter > 0
                        ? (size_t)params->max_iter
                        : HY_MAX(USUAL_EPOCHS, MIN_UPDATES / hy_blocks(count, t.capacity));
    /* A few held-out rows give a noisy loss, and an epoch of few rows moves little. */
    int64_t patience =
        params->n_iter_no_change > 0
            ? params->n_iter_no_change
            : (int64_t)HY_MAX(PATIENT_EPOCHS,
                              held ? PATIENT_UPDATES / hy_blocks(count, t.capacity) : 0);
    HY_VECTOR(double) losses = {0};
    for (size_t i = 0; i < history->epochs; i++)
        HY_TRY(HY_PUSH(run, arena, losses, history->losses[i]));
    epochs += history->epochs;
    for (int64_t stale = 0; losses.count < epochs && !history->converged;) {
        double loss;
        if (params->learning_rate == HY_INVERSE_RATE)
            t.rate = params->learning_rate_init / pow(history->rows_seen + 1, params->power_t);
        history->rows_seen += (double)count;
        for (size_t i = 1; params->shuffle && i < count; i++) {
            size_t other = hy_random_below(&random, i + 1);
            uint32_t row = rows[i];
            rows[i] = rows[other];
            rows[other] = row;
        }
        HY_TRY(run_epoch(run, &t, params, rows, count, &loss) && HY_PUSH(run, arena, losses, loss));
        HY_TRY(!held || run_epoch(run, &t, NULL, split.test, held, &loss));
        stale = loss > best - params->tol ? stale + 1 : 0;
        if (held && loss < best)
            memcpy(best_weights, network->weights, network->n_weights * sizeof(double));
        best = fmin(best, loss);
        if (stale > patience && params->solver == HY_SGD &&
            params->learning_rate == HY_ADAPTIVE_RATE && t.rate > 1e-6) {
            t.rate /= 5;
            stale = 0;
        }
        history->converged = stale > patience;
        hy_progress(run, "training", (double)losses.count / (double)epochs);
    }
    if (held)
        memcpy(network->weights, best_weights, network->n_weights * sizeof(double));
    if (!params->keep_moments)
        hy_release(arena, moments);
    history->moments = params->keep_moments ? moments : NULL;
    history->updates = params->keep_moments ? t.updates : 0;
    history->epochs = losses.count;
    history->losses = losses.items;
    return true;
}
