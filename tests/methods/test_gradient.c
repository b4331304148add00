/* The network's gradient against central differences of its loss. */
#include "core/random.h"
#include "methods/neural/network.h"
#include "support/check.h"

enum { ROWS = 7, COLUMNS = 3 };

static double loss_of(const hy_network *network, const hy_batch *batch, size_t outputs) {
    double loss = 0;
    hy_forward(network, batch, 0, ROWS);
    for (size_t place = 0; place < ROWS; place++) {
        double weight = 1 + (double)place;
        loss += weight *
                hy_output_loss(network, batch, place, (double)(place % HY_MAX(outputs, 2)), weight);
    }
    return loss;
}

static void check(int activation, bool classes, size_t outputs, bool sparse) {
    static const int64_t starts[ROWS + 1] = {0, 2, 2, 5, 6, 8, 9, 10};
    static const int32_t indices[] = {0, 2, 0, 1, 2, 1, 0, 1, 2, 0};
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, &error);
    hy_random random = hy_random_new((uint64_t)activation, outputs);
    double values[ROWS * COLUMNS], weights[200] = {0}, gradient[200];
    hy_network network = {hy_best_kernels(), activation, classes, .weights = weights};
    hy_add_layer(&network, COLUMNS, 6);
    hy_add_layer(&network, 6, 5);
    hy_add_layer(&network, 5, outputs);
    for (size_t at = 0; at < HY_COUNT(values); at++)
        values[at] = hy_random_normal(&random);
    for (size_t at = 0; at < network.n_weights; at++)
        weights[at] = hy_random_normal(&random) / 2;
    hy_matrix x = {ROWS, COLUMNS, values, COLUMNS, sparse ? starts : NULL, indices};
    hy_batch batch;
    assert_true(hy_new_batch(&run, &scratch, &network, &x, ROWS, &batch));
    for (batch.count = 0; batch.count < ROWS; batch.count++)
        batch.rows[batch.count] = (uint32_t)(ROWS - 1 - batch.count);

    loss_of(&network, &batch, outputs);
    hy_backward(&network, &batch, 0, ROWS);
    for (size_t l = 0; l < network.n_layers; l++) {
        const hy_layer *layer = &network.layers[l];
        hy_gradient_rows(&network, &batch, l, 0, 1, gradient + layer->first);
        hy_gradient_rows(&network, &batch, l, 1, layer->inputs - 1,
                         gradient + layer->first + layer->padded);
        hy_gradient_rows(&network, &batch, l, layer->inputs, 1,
                         gradient + layer->first + layer->inputs * layer->padded);
    }
    for (size_t at = 0; at < network.n_weights; at++) {
        const double step = 1e-6;
        weights[at] += step;
        double above = loss_of(&network, &batch, outputs);
        weights[at] -= 2 * step;
        assert_near(gradient[at], (above - loss_of(&network, &batch, outputs)) / (2 * step), 1e-6);
        weights[at] += step;
    }
    assert_ok(hy_run_end(&run));
}

static void every_activation_loss_and_form_of_input(void **state) {
    for (int activation = HY_RELU; activation <= HY_IDENTITY; activation++) {
        for (int sparse = 0; sparse < 2; sparse++) {
            check(activation, false, 1, sparse);
            check(activation, true, 1, sparse);
            check(activation, true, 3, sparse);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_activation_loss_and_form_of_input)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
