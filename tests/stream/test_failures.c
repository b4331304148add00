/* Streams that are cancelled or short of memory at any point, and texts that were altered. */
#include <stdio.h>
#include <stdlib.h>

#include "support/altering.h"
#include "support/faults.h"
#include "support/streaming.h"

static const hy_context context = {1, .on_note = drop_note, .on_cancel = asks_to_cancel,
                                   .figures = true};

/* Between them they use every kind of sum. */
static const char *const fits[][4] = {
    {"target=x", "model=linear", "ignore=t"},
    {"target=y", "model=bayes", "step=words:columns=t"},
    {"target=y", "model=logistic:max_iter=2", "step=poly"},
    {"target=y", "model=kmeans:n_clusters=2,n_init=1,max_iter=2", "ignore=t"},
};

static const char rows[] =
    "x,z,k,t,y\n1,5,a,good and very fine day,p\n2,,b,bad and very wet day,q\n"
    "4,1,a,good but very wet night,p\n3,2,,bad bad bad bad day,q\n";

typedef struct {
    hy_options options;
    const hy_table *table;
    const hy_model *model;
    const char *paths[3], *output;
} inputs;

static hy_status fit_by_text(const void *job, outputs *out) {
    const inputs *in = job;
    return fit_in_parts(&context, in->options, (const hy_table *[]){in->table, in->table}, 2, true,
                        &out->model);
}

static hy_status fit_files(const void *job, outputs *out) {
    const inputs *in = job;
    return hy_fit_files(&context, in->paths, NULL, in->options, &out->model, &out->report, &error);
}

static hy_status cv_files(const void *job, outputs *out) {
    const inputs *in = job;
    return hy_cv_files(&context, in->paths, NULL, HY_OPTIONS("target=y", "model=bayes", "folds=2"),
                       &out->report, in->output, NULL, &error);
}

static hy_status predict_files(const void *job, outputs *out) {
    const inputs *in = job;
    return hy_predict_files(&context, in->model, in->paths, NULL, NULL, in->output, NULL, &error);
}

static hy_status score_files(const void *job, outputs *out) {
    const inputs *in = job;
    return hy_score_files(&context, in->model, in->paths, NULL, NULL, &out->report, &error);
}

static hy_status describe_files(const void *job, outputs *out) {
    return hy_describe_files(&context, ((const inputs *)job)->paths, NULL, NULL, &out->report,
                             &error);
}

static hy_status cv_in_parts(const void *job, outputs *out) {
    const inputs *in = job;
    hy_options options = HY_OPTIONS("target=y", "model=tree", "folds=2", "ignore=t");
    char *texts[2] = {0};
    hy_status status = hy_cv_part(&context, in->table, options, 0, 2, &texts[0], &error);
    status = status ? status : hy_cv_part(&context, in->table, options, 1, 2, &texts[1], &error);
    status = status ? status
                    : hy_cv_join(&context, in->table, options, (const char *const *)texts, 2,
                                 &out->report, &out->table, &error);
    hy_text_free(texts[0]);
    hy_text_free(texts[1]);
    return status;
}

static void try_each_call(void) {
    char path[] = "/tmp/hyalo-rows-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs(rows, file);
    fclose(file);
    inputs in = {NULL, csv(rows), NULL, {path, path}, "/dev/null"};
    for (size_t i = 0; i < HY_COUNT(fits); i++) {
        in.options = fits[i];
        fail_at_each_point(fit_by_text, &in, PARSES | MANY_POINTS);
    }
    in.model = fitted(in.table, in.options = fits[1]);
    fail_at_each_point(cv_in_parts, &in, PARSES | MANY_POINTS);
    hy_status (*const calls[])(const void *, outputs *) = {fit_files, cv_files, predict_files,
                                                           score_files, describe_files};
    for (size_t i = 0; i < HY_COUNT(calls); i++)
        fail_at_each_point(calls[i], &in, MANY_POINTS);
    remove(path);
}

static void cancelling_at_each_question(void **state) {
    failing_memory = false;
    try_each_call();
}

static void failing_each_allocation(void **state) {
    failing_memory = true;
    try_each_call();
}

static bool try_text(const char *text, const void *table) {
    const hy_context modest = {.threads = 1, .max_memory = 1e7};
    hy_accumulator *accumulator, *twin, *next;
    hy_model *model;
    hy_status status = hy_accumulator_from_text(text, strlen(text), &accumulator, &error);
    assert_int_equal(status == HY_OK, accumulator != NULL);
    if (!accumulator)
        return false;
    for (size_t turn = 0; turn < 2; turn++) {
        status = hy_accumulator_finish(&modest, accumulator, &model, &next, &error);
        assert_int_equal(status == HY_OK, (model != NULL) + (next != NULL));
        hy_table *predictions = NULL;
        if (model)
            hy_predict(&modest, model, table, NULL, &predictions, &error);
        hy_table_free(predictions);
        hy_model_free(model);
        hy_accumulator_free(next);
        assert_ok(hy_accumulator_from_text(text, strlen(text), &twin, &error));
        hy_accumulator_merge(&modest, accumulator, twin, &error);
        hy_accumulate(&modest, accumulator, table, NULL, &error);
        hy_accumulator_free(twin);
    }
    hy_accumulator_free(accumulator);
    return true;
}

static void an_altered_and_signed_text_is_refused_or_safe(void **state) {
    const hy_table *table = csv(rows);
    for (size_t i = 0; i < HY_COUNT(fits); i++) {
        hy_accumulator *accumulator, *next;
        hy_model *model;
        char *text;
        assert_ok(hy_accumulator_new(fits[i], &accumulator, &error));
        for (size_t pass = 0; accumulator; pass++, accumulator = next) {
            assert_ok(hy_accumulate(NULL, accumulator, table, NULL, &error));
            assert_ok(hy_accumulator_to_text(accumulator, &text, &error));
            if (i < 2 || (i == 3 && pass == 1))
                alter_each_field(text, false, try_text, table);
            hy_text_free(text);
            assert_ok(hy_accumulator_finish(NULL, accumulator, &model, &next, &error));
            held_model(model);
            hy_accumulator_free(accumulator);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(cancelling_at_each_question),
        learning_test(failing_each_allocation),
        learning_test(an_altered_and_signed_text_is_refused_or_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
