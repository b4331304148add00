/* Builds a table from arrays, cross-validates and fits a tree, and explains a new row.
 *
 *     cc fit_and_explain.c -lhyalo
 */
#include <stdio.h>
#include <string.h>

#include <hyalo/hyalo.h>

static hy_status print_and_free(hy_report *report, hy_error *error) {
    char *text;
    hy_status status = hy_report_render(report, "text", &text, error);
    if (status == HY_OK)
        puts(text);
    hy_text_free(text);
    hy_report_free(report);
    return status;
}

int main(void) {
    static const char *const names[] = {"weight", "colour"}, *const kinds[] = {"apple", "banana"};
    static const double known[][2] = {{147, 0.90}, {159, 0.70}, {163, 0.17},
                                      {104, 0.10}, {119, 0.15}, {125, 0.30}};
    static const int32_t kind_of[] = {0, 0, 0, 1, 1, 1};
    static const double unknown[] = {110, 0.25};

    hy_options options = HY_OPTIONS("target=kind", "model=tree");
    hy_table *training = NULL, *fresh = NULL, *predictions = NULL;
    hy_model *model = NULL;
    hy_report *report;
    hy_error error;

    /* HY_OK is 0, so the chain stops at the first failure. */
    bool failed =
        hy_table_new(6, &training, &error) ||
        hy_table_add_numbers(training, names, 2, &known[0][0], 2, 1, &error) ||
        hy_table_add_categories(training, "kind", kind_of, kinds, 2, &error) ||
        hy_cv(NULL, training, options, &report, NULL, &error) || print_and_free(report, &error) ||
        hy_fit(NULL, training, options, &model, NULL, NULL, &error) ||
        hy_table_new(1, &fresh, &error) ||
        hy_table_add_numbers(fresh, names, 2, unknown, 2, 1, &error) ||
        hy_explain(NULL, model, fresh, NULL, &report, &error) || print_and_free(report, &error) ||
        hy_predict(NULL, model, fresh, NULL, &predictions, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        size_t n_labels;
        const char *label =
            hy_table_levels(predictions, 0, &n_labels)[hy_table_codes(predictions, 0)[0]];
        printf("The new fruit is a %s.\n", label);
        failed = strcmp(label, "banana") != 0;
    }
    hy_table_free(predictions);
    hy_table_free(fresh);
    hy_model_free(model);
    hy_table_free(training);
    return failed;
}
