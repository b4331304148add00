/* The reader on the public data. */
#include <glob.h>

#include "core/json.h"
#include "support/harness.h"
#include "table/table.h"

static void reads_each_csv_spectrum_pair(void **state) {
    glob_t found;
    assert_int_equal(glob(public_data("csv/*.csv"), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        json_t *rows = json_load_file(
            hy_format(harness.run, harness.pool, "%.*sjson", (int)strlen(path) - 3, path), 0, NULL);
        hy_table *table;
        assert_ok(hy_table_read(NULL, path, NULL, &table, &error));
        assert_int_equal(table->rows, json_array_size(rows));
        for (size_t row = 0; row < table->rows; row++) {
            const json_t *cells = json_array_get(rows, row);
            assert_int_equal(table->columns.count, json_object_size(cells));
            for (size_t j = 0; j < table->columns.count; j++) {
                const hy_column *column = &table->columns.items[j];
                assert_non_null(json_object_get(cells, column->name));
                assert_string_equal(hy_cell_text(harness.run, harness.pool, column, row),
                                    hy_json_string(cells, column->name));
            }
        }
        hy_table_free(table);
        json_decref(rows);
    }
    globfree(&found);
}

static void finds_each_shape_and_header_unaided(void **state) {
    static const struct {
        const char *path;
        size_t rows, columns, missing;
        const char *first_name;
    } files[] = {
        {"tables/iris.csv", 150, 5, 0, "sepal_length"},
        {"tables/penguins.csv", 344, 8, 19, "species"},
        {"tables/penguins_raw.csv", 344, 17, 336, "studyName"},
        {"tables/titanic.csv", 891, 12, 866, "PassengerId"},
        {"tables/wine.csv", 178, 14, 0, "c1"},
        {"tables/wdbc.data", 569, 32, 0, "c1"},
        {"tables/digits.csv", 1797, 65, 0, "c1"},
        {"tables/mushrooms.csv", 8124, 23, 2480, "type"},
        {"tables/house-votes-84.data", 435, 17, 392, "Class"},
        {"tables/auto-mpg.csv", 398, 9, 6, "mpg"},
        {"tables/diamonds.csv", 53940, 10, 0, "carat"},
        {"tables/california_housing.csv", 20640, 10, 207, "longitude"},
        {"tables/adult.data", 32561, 15, 4262, "c1"},
        {"tables/letter-recognition.data", 20000, 17, 0, "c1"},
        {"tables/winequality-red.csv", 1599, 12, 0, "fixed acidity"},
        {"tables/winequality-white.csv", 4898, 12, 0, "fixed acidity"},
        {"tables/USArrests.csv", 50, 5, 0, "rownames"},
        {"text/SMSSpamCollection", 5574, 2, 0, "c1"},
        {"text/sentiment/amazon_cells_labelled.txt", 1000, 2, 0, "c1"},
        {"text/sentiment/imdb_labelled.txt", 1000, 2, 0, "c1"},
        {"text/sentiment/yelp_labelled.txt", 1000, 2, 0, "c1"},
    };
    for (size_t i = 0; i < HY_COUNT(files); i++) {
        hy_table *table;
        size_t missing = 0;
        assert_ok(hy_table_read(NULL, public_data(files[i].path), NULL, &table, &error));
        assert_string_equal(hy_table_name(table, 0), files[i].first_name);
        assert_int_equal(table->rows, files[i].rows);
        assert_int_equal(table->columns.count, files[i].columns);
        for (size_t j = 0; j < table->columns.count; j++)
            for (size_t row = 0; row < table->rows; row++)
                missing += hy_is_missing(&table->columns.items[j], row);
        assert_int_equal(missing, files[i].missing);
        assert_int_equal(strchr(table_types(table), 't') != NULL,
                         strncmp(files[i].path, "text/", 5) == 0);
        hy_table_free(table);
    }
}

static void does_not_read_a_title_as_the_header(void **state) {
    hy_table *table;
    assert_fails(hy_table_read(NULL, public_data("tables/adult.test"), NULL, &table, &error),
                 HY_BAD_DATA, "line 2: 15 values, but the first line has 1");
}

int main(void) {
    if (!public_data(""))
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(reads_each_csv_spectrum_pair),
        HARNESS_TEST(finds_each_shape_and_header_unaided),
        HARNESS_TEST(does_not_read_a_title_as_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
