/* What every C test includes: cmocka, and assertions that it lacks. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <hyalo/hyalo.h>

/* A program that needs the public data returns this without it, and CTest lists it as skipped. */
enum { SKIPPED = 77 };

/* The path of a file under HYALO_TEST_DATA, valid until the next call, or NULL if that is unset. */
const char *public_data(const char *name);

/* The error that tests pass to the library, so that assert_ok can show its message. */
extern _Thread_local hy_error error;

#define assert_ok(call) check_status(call, HY_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)

/* Within an absolute tolerance. NaN matches only NaN. */
#define assert_near(actual, expected, tolerance) \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)

void check_status(hy_status actual, hy_status expected, const char *words, const char *file,
                  int line);
void check_contains(const char *text, const char *words, const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);

/* Reads CSV text as hy_table_read reads a file. */
hy_status read_text(const hy_context *context, const char *text, hy_options options,
                    hy_table **table);

/* The same where it must succeed. */
hy_table *table_of(const char *text);

#endif
