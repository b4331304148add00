/* A feed-forward network: its layers, and passes forward and back over a batch of rows. */
#ifndef HY_METHODS_NEURAL_NETWORK_H
#define HY_METHODS_NEURAL_NETWORK_H

#include "estimator/method.h"
#include "linalg/matrix.h"

enum { HY_RELU, HY_TANH, HY_LOGISTIC, HY_IDENTITY };
enum { HY_MAX_LAYERS = 17, HY_MAX_UNITS = 1 << 16 };

typedef struct {
    size_t inputs, outputs, padded; /* padded to a multiple of 4, with zeros */
    size_t first; /* its weights are [inputs + 1][padded] from here, the biases last */
} hy_layer;

/* The last layer gives a value, the log odds of the second of two classes, or a score for each of
 * more. */
typedef struct {
    const hy_kernels *kernels;
    int activation;
    bool classes;
    size_t n_layers, n_weights;
    hy_layer layers[HY_MAX_LAYERS];
    double *weights;
} hy_network;

void hy_add_layer(hy_network *network, size_t inputs, size_t outputs);

/* Threads may work on different rows of one batch at once. */
typedef struct {
    const hy_matrix *x;
    uint32_t *rows; /* of x, for each place in the batch */
    size_t count;
    double *inputs;                     /* dense rows, gathered */
    double *activations[HY_MAX_LAYERS]; /* each layer's outputs, [place][padded] */
    double *errors[HY_MAX_LAYERS]; /* derivatives with respect to them, before the activation */
} hy_batch;

bool hy_new_batch(hy_run *run, hy_arena *arena, const hy_network *network, const hy_matrix *x,
                  size_t capacity, hy_batch *batch);

double hy_activate(int activation, double value);

/* One layer's outputs before the activation, for places `begin` to `end` - 1. */
void hy_apply_layer(const hy_network *network, const hy_batch *batch, size_t layer, size_t begin,
                    size_t end, double *out);
void hy_forward(const hy_network *network, const hy_batch *batch, size_t begin, size_t end);

/* The loss at one place: half the squared error, or the log loss of class `target`. Sets the last
 * layer's errors there to `scale` times its derivative. */
double hy_output_loss(const hy_network *network, const hy_batch *batch, size_t place, double target,
                      double scale);

/* Passes the errors back through the hidden layers. */
void hy_backward(const hy_network *network, const hy_batch *batch, size_t begin, size_t end);

/* The gradient, over the whole batch, for `count` of a layer's rows of weights from `first`, or for
 * its biases alone if `first` is the layer's inputs. */
void hy_gradient_rows(const hy_network *network, const hy_batch *batch, size_t layer, size_t first,
                      size_t count, double *gradient);

/* ---- train.c ---- */

enum { HY_ADAM, HY_SGD, HY_LBFGS };
enum { HY_CONSTANT_RATE, HY_INVERSE_RATE, HY_ADAPTIVE_RATE };
enum { HY_STOP_AUTO, HY_STOP_EARLY, HY_STOP_LATE };

typedef struct {
    hy_strings hidden_layer_sizes;
    int activation, early_stopping, solver, learning_rate;
    double momentum, power_t;
    double alpha, learning_rate_init, beta_1, beta_2, epsilon, tol, validation_fraction;
    int64_t batch_size, max_iter, n_iter_no_change;
    bool shuffle, nesterovs_momentum, keep_moments;
    hy_map class_weight;
} hy_mlp_params;

typedef struct {
    size_t epochs;
    double *losses; /* on the training rows, in each epoch */
    bool converged, stopped_early;
    /* What a later fit goes on from: Adam's two moments of each weight or its velocity, or NULL. */
    double *moments, updates, rows_seen;
} hy_history;

/* Improves the weights, which it first sets at random unless the `history` has epochs already.
 * `targets` are values or class positions. */
bool hy_train(hy_run *run, hy_arena *arena, const hy_mlp_params *params, const hy_data *data,
              const hy_matrix *x, const double *targets, const hy_network *network,
              hy_history *history);

/* ---- full_batch.c ---- */

/* The same by L-BFGS, on all the rows at once, from the weights as they are. */
bool hy_train_on_all_rows(hy_run *run, hy_arena *arena, const hy_mlp_params *params,
                          const hy_data *data, const hy_matrix *x, const double *targets,
                          const hy_network *network, hy_history *history);

#endif
