/* Failing each of a call's allocations in turn, or cancelling it at each of its questions. A
 * program that uses this is linked with malloc and calloc wrapped. */
#ifndef TESTS_SUPPORT_FAULTS_H
#define TESTS_SUPPORT_FAULTS_H

#include "support/learning.h"

/* The event that brings this to 0 is the one that fails. At 0 none does. */
extern atomic_size_t countdown;
extern bool failing_memory; /* or else cancelling */

/* For a context. */
bool asks_to_cancel(void *user);
void drop_note(void *user, const char *note);

typedef struct {
    hy_model *model;
    hy_report *report;
    hy_table *table;
    char *text;
} outputs;

enum {
    PARSES = 1,
    MANY_POINTS = 2,   /* too many to try all, so after the first hundred they thin out */
    MAY_BE_REFUSED = 4 /* as bad usage, and then there is nothing to try */
};

/* The call must say what happened and hand out nothing, or else give its usual result. */
void fail_at_each_point(hy_status (*call)(const void *job, outputs *out), const void *job,
                        unsigned flags);

#endif
