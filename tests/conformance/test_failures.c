/* A call that is cancelled or runs out of memory at any point says so and hands out nothing. The
 * sanitizer build finds what it leaks. */
#include <stdio.h>
#include <stdlib.h>

#include "support/faults.h"
#include "support/method_table.h"

typedef enum {
    FIT,
    CV,
    PREDICT,
    TRANSFORM,
    SCORE,
    SHOW,
    EXPLAIN,
    SAVE,
    LOAD,
    EMBED,
    CLUSTER,
    CUT,
    TO_C,
    TO_SQL,
    TO_ONNX,
    WITH_REASONS,
    SQL_WITH_REASONS,
    AS_RULES,
    ANALYSE,
    DRAW,
    CHECK_RULES,
    N_CALLS
} call;

typedef struct {
    hy_context context;
    const hy_table *table, *probes;
    hy_options fitting, validating, predicting;
    const hy_model *model;
    const char *file;
    hy_options exploring;
    const hy_report *page;
    call which;
} inputs;

static hy_status make_call(const void *job, outputs *out) {
    const inputs *in = job;
    call which = in->which;
    const hy_context *context = &in->context;
    switch (which) {
    case FIT:
        return hy_fit(context, in->table, in->fitting, &out->model, &out->report, NULL, &error);
    case CV:
        return hy_cv(context, in->table, in->validating, &out->report, &out->table, &error);
    case PREDICT:
        return hy_predict(context, in->model, in->probes, in->predicting, &out->table, &error);
    case TRANSFORM:
        return hy_transform(context, in->model, in->probes, NULL, &out->table, &error);
    case SCORE:
        return hy_score(context, in->model, in->probes, NULL, &out->report, &error);
    case SHOW:
        return hy_show(context, in->model, NULL, &out->report, &error);
    case EXPLAIN:
        return hy_explain(context, in->model, in->probes, NULL, &out->report, &error);
    case EMBED:
        return hy_embed(context, in->table, in->exploring, &out->model, &out->report, &out->table,
                        &error);
    case CLUSTER:
        return hy_cluster(context, in->table, in->exploring, &out->model, &out->report, &out->table,
                          &error);
    case CUT:
        return hy_cut(context, in->model, NULL, &out->model, &out->report, &out->table, &error);
    case TO_C:
    case TO_SQL:
        return hy_export(context, in->model,
                         which == TO_C ? HY_OPTIONS("to=c") : HY_OPTIONS("to=sql", "table=t"),
                         &out->text, &error);
    case TO_ONNX:
        return hy_export_bytes(context, in->model, HY_OPTIONS("to=onnx"), &out->text, &(size_t){0},
                               &error);
    case WITH_REASONS:
        return hy_export_bytes(context, in->model, HY_OPTIONS("to=onnx", "reasons=2"), &out->text,
                               &(size_t){0}, &error);
    case SQL_WITH_REASONS:
        return hy_export(context, in->model, HY_OPTIONS("to=sql", "table=t", "reasons=2"),
                         &out->text, &error);
    case AS_RULES:
        return hy_show(context, in->model, HY_OPTIONS("rules=true"), &out->report, &error);
    case ANALYSE:
        return hy_make_report(context, in->table, in->fitting, &out->report, NULL, &error);
    case CHECK_RULES:
        return hy_rules(context, in->file, in->table, NULL, &out->model, &out->report, &error);
    case DRAW:
        return hy_report_render(in->page, "html", &out->text, &error);
    case SAVE:
        return hy_model_to_text(in->model, &out->text, &error);
    default:
        return hy_model_from_text(in->file, strlen(in->file), &out->model, &error);
    }
}

static void try_call(call which, inputs *in) {
    in->which = which;
    fail_at_each_point(make_call, in,
                       (which == LOAD ? PARSES : 0) | (which >= TO_C ? MANY_POINTS : 0) |
                           (which >= TO_C && which <= AS_RULES ? MAY_BE_REFUSED : 0));
}

static void check_calls(const method_case *c) {
    sample s = sample_for(c, 10, 0), probes = sample_for(c, 3, 1);
    s.weighted = c->row->flags & TAKES_WEIGHTS;
    s.weights[0] = 0;
    inputs in = {{1, .on_note = drop_note, .on_cancel = asks_to_cancel},
                 held_table(sample_table(&s)),
                 held_table(sample_table(&probes)),
                 usual_options(c, &s, NULL),
                 usual_options(c, &s, "holdout=0.7"),
                 HY_OPTIONS("keep=x0", output_option(c))};
    sample_free(&s);
    sample_free(&probes);
    in.model = fitted(in.table, in.fitting);
    in.file = saved(in.model);
    in.exploring = HY_OPTIONS("target=y", "keep=x0", held_text("model=%s", c->row->spec));
    const bool skipped[N_CALLS] = {[CV] = c->is_clustering,
                                   [SCORE] = c->is_clustering,
                                   [EMBED] = strcmp(c->name, "pca") != 0,
                                   [CLUSTER] = !c->is_clustering,
                                   [CUT] = strcmp(c->name, "hclust") != 0};
    for (call which = FIT; which < ANALYSE; which++)
        if (!skipped[which])
            try_call(which, &in);
}

/* Two classes allocate as three do. */
static void check_on_one_thread(const method_case *c) {
    if (c->classes != 2)
        check_calls(c);
}

static void check_pages_and_rules(void) {
    hy_table *fruit;
    hy_report *page;
    assert_ok(hy_dataset(NULL, "fruit", NULL, &fruit, &error));
    hy_options ways[] = {NULL, HY_OPTIONS("target=weight", "model=tree", "folds=2"),
                         HY_OPTIONS("target=kind", "model=logistic", "folds=2")};
    for (size_t i = 0; i < HY_COUNT(ways); i++) {
        assert_ok(hy_make_report(NULL, fruit, ways[i], &page, NULL, &error));
        inputs in = {
            {1, .on_cancel = asks_to_cancel}, fruit, .fitting = ways[i], .page = held_report(page)};
        try_call(ANALYSE, &in);
        try_call(DRAW, &in);
    }
    char path[] = "/tmp/hyalo-rules-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs("if weight < 130 then kind = banana\nif 120 < weight <= 160 and kind != x then pear\n",
          file);
    fclose(file);
    try_call(CHECK_RULES, &(inputs){{1, .on_cancel = asks_to_cancel}, fruit, .file = path});
    remove(path);
    hy_table_free(fruit);
}

/* With helpers the number of questions varies from run to run, so this samples the points. */
static void check_with_helpers(const method_case *c) {
    sample s = sample_for(c, HY_MAX(c->row->parallel_rows, 400), 0);
    const hy_table *table = held_table(sample_table(&s));
    hy_options options = bare_options(c, c->row->spec, &s);
    sample_free(&s);
    for (size_t point = 1; point < 200; point *= 3) {
        hy_model *model;
        countdown = point;
        hy_status status = hy_fit(&(hy_context){3, .on_cancel = asks_to_cancel}, table, options,
                                  &model, NULL, NULL, &error);
        bool reached = atomic_exchange(&countdown, 0) == 0;
        assert_int_equal(status, reached ? HY_CANCELLED : HY_OK);
        assert_int_equal(held_model(model) == NULL, reached);
    }
}

static void cancelling_at_each_question(void **state) {
    failing_memory = false;
    for_each_method(0, check_on_one_thread);
    check_pages_and_rules();
}

static void cancelling_while_other_threads_work(void **state) {
    failing_memory = false;
    for_each_method(0, check_with_helpers);
}

static void failing_each_allocation(void **state) {
    failing_memory = true;
    for_each_method(0, check_on_one_thread);
    check_pages_and_rules();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(cancelling_at_each_question),
        learning_test(cancelling_while_other_threads_work),
        learning_test(failing_each_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
