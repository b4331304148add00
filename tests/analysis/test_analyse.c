/* The whole report, on odd tables and on those whose findings are known. */
#include "support/learning.h"
#include "support/sample.h"

static hy_report *analysed(const hy_table *table, hy_options options) {
    hy_report *report;
    assert_ok(hy_make_report(NULL, table, options, &report, NULL, &error));
    assert_contains(rendered(report, "html"), "</html>");
    return drawn(report);
}

static const char *said(const hy_report *report, const char *key) {
    const char *all = "";
    for (size_t i = 0; i < json_array_size(json_at(report, key)); i++)
        all = held_text("%s%s\n", all, string_at(report, held_text("%s.%zu", key, i)));
    return all;
}

/* Noise, a signal that decides y but for one row in ten, and `extra`, made by the caller. */
static const hy_table *table_with(size_t rows, double rare,
                                  const char *(*extra)(size_t row, bool y)) {
    hy_random random = hy_random_new(1, 0);
    hy_text text = hy_text_new(fresh_run(), held_arena());
    hy_append(&text, "noise,signal,extra,y\n");
    for (size_t row = 0; row < rows; row++) {
        size_t noise = hy_random_below(&random, 100000), signal = hy_random_below(&random, 1000);
        bool y = (double)signal < 1000 * rare && row % 10;
        hy_append_format(&text, "%zu,%zu,%s,%s\n", noise, signal, extra(row, y), y ? "yes" : "no");
    }
    return csv(hy_text_string(&text));
}

static const char *harmless(size_t row, bool y) {
    return row % 3 ? "a" : "b";
}

static const char *leaking(size_t row, bool y) {
    return y ? "a" : "b";
}

static const char *incomplete(size_t row, bool y) {
    return row % 4 ? "a" : "";
}

#define QUICKLY HY_OPTIONS("target=y", "model=tree", "model=bayes", "folds=3")

static void names_the_model_its_score_and_the_column_that_matters(void **state) {
    const hy_table *table = table_with(400, 0.5, harmless);
    hy_report *report = analysed(table, QUICKLY), *scores = validated(table, QUICKLY, NULL);
    double accuracy = hy_report_number(scores, "results.0.accuracy");
    assert_near(hy_report_number(report, "cv.results.0.accuracy"), accuracy, 0);
    assert_contains(string_at(report, "headline"),
                    held_text("The model gets “y” right for %s%% of new rows",
                              hy_rounded(100 * accuracy, 3).text));
    assert_string_equal(string_at(report, "chosen"), string_at(scores, "results.0.model"));
    assert_contains(string_at(report, "findings.0"), "“signal”: the chance of “yes” falls");
    assert_string_equal(said(report, "cautions"), "");
    assert_contains(rendered(report, "text"), "None of the usual signs");
}

static void says_what_to_distrust(void **state) {
    assert_contains(said(analysed(table_with(400, 0.5, leaking), QUICKLY), "cautions"),
                    "A possible leak: “extra” alone gives “y” away");
    assert_contains(said(analysed(table_with(400, 0.5, incomplete), QUICKLY), "cautions"),
                    "Missing values: “extra” is missing in 25% of rows");
    assert_contains(said(analysed(table_with(400, 0.1, harmless), QUICKLY), "cautions"),
                    "Imbalance: only ");
    assert_contains(said(analysed(table_with(60, 0.5, harmless), QUICKLY), "cautions"),
                    "Few rows: with 60 for 3 columns");
    hy_report *report = analysed(table_with(300, 0.5, leaking),
                                 HY_OPTIONS("target=y", "model=tree", "ignore=noise,signal"));
    assert_null(strstr(said(report, "cautions"), "Repeats")); /* two values, so by chance */
}

static void an_ignored_leak_is_not_warned_of(void **state) {
    hy_report *report = analysed(table_with(400, 0.5, leaking),
                                 HY_OPTIONS("target=y", "model=tree", "ignore=extra"));
    assert_string_equal(said(report, "cautions"), "");
}

static void owns_up_when_there_is_nothing_to_learn(void **state) {
    hy_report *report = analysed(table_with(400, 0.5, harmless),
                                 HY_OPTIONS("target=y", "model=tree", "ignore=signal"));
    assert_contains(string_at(report, "headline"),
                    "No model here is clearly better than guessing.");
}

static void the_worst_mistakes_are_the_largest_held_out_errors(void **state) {
    hy_table *predictions;
    hy_report *report;
    assert_ok(hy_make_report(NULL, table_with(50, 0.5, harmless),
                             HY_OPTIONS("target=signal", "model=linear"), &report, &predictions,
                             &error));
    held_report(report);
    held_table(predictions);
    for (size_t place = 0; place < 10; place++) {
        size_t own = (size_t)hy_report_number(report, held_text("worst_rows.%zu", place)) - 1,
               worse = 0;
        for (size_t row = 0; row < 50; row++)
            worse += fabs(number_in(predictions, "actual", row) -
                          number_in(predictions, "prediction", row)) >
                     fabs(number_in(predictions, "actual", own) -
                          number_in(predictions, "prediction", own));
        assert_int_equal(worse, place);
    }
}

static void finds_the_clusters_without_a_target(void **state) {
    hy_table *blobs;
    assert_ok(hy_dataset(NULL, "blobs", HY_OPTIONS("rows=150"), &blobs, &error));
    hy_report *report = analysed(held_table(blobs), HY_OPTIONS("ignore=blob", "color=blob")),
              *description;
    assert_ok(hy_describe(NULL, blobs, NULL, &description, &error));
    const json_t *columns = json_at(held_report(description), "columns");
    assert_near(hy_report_number(report, "clusters.n_clusters"),
                hy_report_number(description,
                                 held_text("columns.%zu.distinct", json_array_size(columns) - 1)),
                0);
    assert_contains(string_at(report, "headline"), "stand well apart");
    assert_true(json_at(report, "pca.explained_variance") &&
                json_at(report, "isomap.residual_variance"));
    assert_fails(hy_make_report(NULL, blobs, HY_OPTIONS("folds=3"), &report, NULL, &error),
                 HY_BAD_USAGE, "`folds` has no meaning without `target`");
}

static void finds_no_clusters_in_even_scatter(void **state) {
    const hy_table *table = table_with(300, 0.5, harmless);
    assert_contains(string_at(analysed(table, HY_OPTIONS("ignore=extra,y")), "headline"),
                    "no clear groups");
    assert_contains(string_at(analysed(table, HY_OPTIONS("ignore=extra,y,signal")), "headline"),
                    "no clear groups");
}

static void leads_with_the_metric_asked_for(void **state) {
    hy_report *report =
        analysed(table_with(300, 0.1, harmless),
                 HY_OPTIONS("target=y", "model=bayes", "metric=auc", "holdout=0.2"));
    assert_contains(string_at(report, "headline"), "picks the right one");
    assert_contains(string_at(report, "test"), "tested on 60 rows");
}

static void with_costs_it_leads_with_them_and_counts_every_mistake(void **state) {
    hy_report *report = analysed(table_with(400, 0.3, harmless),
                                 HY_OPTIONS("target=y", "model=bayes", "cost=yes:20"));
    assert_contains(string_at(report, "headline"), "Always answering “yes” costs 0.665");
    assert_contains(rendered(report, "text"),
                    held_text("It got %.0f of 400 rows wrong",
                              400 * (1 - hy_report_number(report, "cv.results.0.accuracy"))));
}

static void a_lead_in_every_season_is_not_chance(void **state) {
    hy_random random = hy_random_new(2, 0);
    hy_text text = hy_text_new(fresh_run(), held_arena());
    hy_append(&text, "t,x,y\n");
    for (size_t row = 0; row < 900; row++) {
        double x = hy_random_normal(&random) * (row > 850 ? 30 : 1);
        hy_append_format(&text, "%zu,%f,%f\n", row, x, x + 0.3 * hy_random_normal(&random));
    }
    hy_report *report =
        analysed(csv(hy_text_string(&text)), HY_OPTIONS("target=y", "model=linear", "time=t"));
    assert_null(strstr(string_at(report, "headline"), "No model"));
    assert_contains(string_at(report, "test"), "as a forecast");
}

static void odd_tables_get_a_page_or_a_clear_error(void **state) {
    static const char *const tables[] = {
        "x,y\n",
        "x,y\n1,2\n",
        "x,y\n1,a\n2,b\n",
        "x,y\n1,a\n1,a\n1,a\n",
        "x,z,y\n1,,1.5\n2,,2.5\n3,,\n4,,7\n",
        "x,y\na,p\nb,q\na,p\nb,p\n",
        "x,z,y\n-1.7e308,0,a\n1.7e308,5e-324,b\n0,0,a\n1,5e-324,b\n",
        "x,z,y\n1e15,1,1e300\n1000000000000001,2,-1e300\n1e15,4,0\n",
        "x,y\n1,a\ninf,b\n3,a\n",
        "x,z,y\n0001-01-01,2024-01-05 10:00:01,a\n9999-12-31,2024-01-05 10:00:02,b\n",
        "y\n1\n2\n5\n",
        "x,y\nthe cat sat on the mat,a\nthe dog sat on the log,b\nno such thing as a fish,a\n"};
    size_t pages = 0;
    for (size_t i = 0; i < 2 * HY_COUNT(tables); i++) {
        hy_report *report;
        hy_status status = hy_make_report(
            NULL, csv(tables[i / 2]), i % 2 ? HY_OPTIONS("target=y") : NULL, &report, NULL, &error);
        assert_true(status == HY_OK ? *string_at(drawn(report), "headline")
                                    : status == HY_BAD_DATA && strlen(error.message) > 10);
        pages += status == HY_OK;
    }
    assert_true(pages > HY_COUNT(tables));
}

static void sparse_and_weighted_tables_get_a_page(void **state) {
    sample s = {.rows = 60,
                .classes = 3,
                .weighted = true,
                .columns = {{.distinct = 50},
                            {SAMPLE_CATEGORY, 40, 0.2},
                            {SAMPLE_SPARSE, 9, 0.7},
                            {SAMPLE_SPARSE, 9, 0.7}}};
    sample_draw(&s, 0);
    s.weights[0] = 0;
    const hy_table *table = held_table(sample_table(&s));
    sample_free(&s);
    assert_contains(
        said(analysed(table, HY_OPTIONS("target=y", "weight=w", "holdout=0.3", "repeats=2")),
             "cautions"),
        "Rows left out: 1 of 60");
    assert_true(hy_report_figures(analysed(table, HY_OPTIONS("weight=w", "color=x1"))) > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        learning_test(names_the_model_its_score_and_the_column_that_matters),
        learning_test(says_what_to_distrust),
        learning_test(an_ignored_leak_is_not_warned_of),
        learning_test(owns_up_when_there_is_nothing_to_learn),
        learning_test(the_worst_mistakes_are_the_largest_held_out_errors),
        learning_test(finds_the_clusters_without_a_target),
        learning_test(finds_no_clusters_in_even_scatter),
        learning_test(leads_with_the_metric_asked_for),
        learning_test(with_costs_it_leads_with_them_and_counts_every_mistake),
        learning_test(a_lead_in_every_season_is_not_chance),
        learning_test(odd_tables_get_a_page_or_a_clear_error),
        learning_test(sparse_and_weighted_tables_get_a_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
