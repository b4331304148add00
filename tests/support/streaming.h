/* Fitting through accumulators, for the methods of the registry that can be. */
#ifndef TESTS_SUPPORT_STREAMING_H
#define TESTS_SUPPORT_STREAMING_H

#include "support/method_table.h"

/* Held options for the case as a stream, or NULL if it cannot be one. A step goes before linear,
 * bayes or logistic, by its number of classes. */
hy_options streaming_options(const method_case *c, const sample *s);

/* Takes every pass, from the last table to the first. With `by_text`, each has an accumulator of
 * its own that is sent as text and merged. It holds nothing. */
hy_status fit_in_parts(const hy_context *context, hy_options options, const hy_table *const *parts,
                       size_t count, bool by_text, hy_model **model);

/* A held table of the sample's rows from `begin` to `end` - 1. */
const hy_table *rows_of(const sample *s, size_t begin, size_t end);

#endif
