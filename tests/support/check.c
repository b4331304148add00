#include "support/check.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Thread_local hy_error error;

const char *public_data(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("HYALO_TEST_DATA");
    if (!folder || !*folder)
        return NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

void check_contains(const char *text, const char *words, const char *file, int line) {
    if (text && strstr(text, words))
        return;
    print_error("expected '%s' in: %s\n", words, text ? text : "(null)");
    _fail(file, line);
}

void check_status(hy_status actual, hy_status expected, const char *words, const char *file,
                  int line) {
    if (actual != expected) {
        print_error("status %d instead of %d: %s\n", actual, expected, error.message);
        _fail(file, line);
    }
    check_contains(error.message, words, file, line);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (actual == expected || fabs(actual - expected) <= tolerance ||
        (isnan(actual) && isnan(expected)))
        return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

hy_status read_text(const hy_context *context, const char *text, hy_options options,
                    hy_table **table) {
    char path[] = "/tmp/hyalo-test-XXXXXX";
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
    close(descriptor);
    hy_status status = hy_table_read(context, path, options, table, &error);
    unlink(path);
    return status;
}

hy_table *table_of(const char *text) {
    hy_table *table;
    assert_ok(read_text(NULL, text, NULL, &table));
    return table;
}
