#include "estimator/method.h"

#include "core/number.h"

unsigned hy_needs_scaled_numbers(const void *params) {
    return HY_NEEDS_NUMBERS | HY_NEEDS_SCALING;
}

unsigned hy_needs_scaled_distances(const void *params) {
    return hy_needs_scaled_numbers(params) | HY_NEEDS_EVEN_TEXTS;
}

unsigned hy_needs_even_numbers(const void *params) {
    return HY_NEEDS_NUMBERS | HY_NEEDS_EVEN_UNITS | HY_NEEDS_EVEN_TEXTS | HY_NEEDS_NO_FLAGS;
}

bool hy_archive_numeric_inputs(const hy_archive *archive, const hy_fitted *self) {
    bool numeric = hy_feature_count(self->inputs) > 0;
    for (size_t j = 0; j < self->inputs->columns.count; j++)
        numeric &= !hy_has_levels(&self->inputs->columns.items[j]);
    return hy_archive_check(archive, numeric, "steps");
}

void hy_view_step(hy_run *run, const hy_show_options *options, hy_report *report, const char *title,
                  json_t *rows, const char *columns) {
    enum { MAX_NAMED = 6 };
    HY_SCRATCH(scratch);
    if (!options->brief) {
        hy_view_table(run, report, title, rows, columns);
        hy_view_significant_digits(run, report);
        return;
    }
    const char *names[MAX_NAMED + 1];
    for (size_t i = 0; i < HY_COUNT(names); i++)
        names[i] = hy_json_string(json_array_get(rows, i), "column");
    hy_text list = hy_text_new(run, &scratch);
    hy_append_list(&list, (hy_strings){names, json_array_size(rows)}, MAX_NAMED);
    if (json_array_size(rows))
        hy_view_text(run, report, "%s: %s.", title, hy_text_string(&list));
}

void hy_put_kernel(hy_run *run, const hy_kernel *kernel, hy_report *report, json_t *object) {
    hy_numeral gamma = hy_rounded(kernel->gamma, 4);
    hy_put_string(run, object, "kernel", hy_kernel_names[kernel->kernel]);
    hy_put_number(run, object, "gamma", kernel->gamma);
    if (kernel->kernel == HY_RBF_KERNEL)
        hy_view_text(run, report, "The kernel is exp(-%s |x - y|²).", gamma.text);
    else if (kernel->kernel == HY_POLY_KERNEL)
        hy_view_text(run, report, "The kernel is (%s x·y + %s)^%d.", gamma.text,
                     hy_rounded(kernel->coef0, 4).text, (int)kernel->degree);
    else if (kernel->kernel == HY_SIGMOID_KERNEL)
        hy_view_text(run, report, "The kernel is tanh(%s x·y + %s).", gamma.text,
                     hy_rounded(kernel->coef0, 4).text);
    else if (kernel->kernel != HY_LINEAR_KERNEL)
        hy_view_text(run, report, "The kernel is %s.", hy_kernel_names[kernel->kernel]);
}
