/* Building jansson values without a check on every line: a failure is kept in the run, and a NULL
 * parent is accepted. A NULL key appends to an array. */
#ifndef HY_CORE_JSON_H
#define HY_CORE_JSON_H

#include <jansson.h>

#include "core/text.h"

/* Takes over `value` and returns it, borrowed from the parent, or NULL. */
json_t *hy_put(hy_run *run, json_t *parent, const char *key, json_t *value);

json_t *hy_put_object(hy_run *run, json_t *parent, const char *key);
json_t *hy_put_array(hy_run *run, json_t *parent, const char *key);
void hy_put_count(hy_run *run, json_t *parent, const char *key, size_t count);
void hy_put_bool(hy_run *run, json_t *parent, const char *key, bool value);

/* NULL becomes null. */
void hy_put_string(hy_run *run, json_t *parent, const char *key, const char *string);
json_t *hy_put_strings(hy_run *run, json_t *parent, const char *key, hy_strings strings);

/* NaN becomes null, an infinity "inf" or "-inf", and a whole number an integer. */
void hy_put_number(hy_run *run, json_t *parent, const char *key, double value);
json_t *hy_put_numbers(hy_run *run, json_t *parent, const char *key, const double *values,
                       size_t count);

/* Undoes hy_put_number. Anything else is NaN. */
double hy_json_number(const json_t *value);

/* The string at `key`, or "". */
const char *hy_json_string(const json_t *object, const char *key);

bool hy_append_json(hy_text *text, const json_t *value, size_t flags);

#endif
