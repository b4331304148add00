/* A formula as JSON, for render/html/what_if.js to compute. */
#ifndef HY_EXPORT_FORMULA_JSON_H
#define HY_EXPORT_FORMULA_JSON_H

#include "core/json.h"
#include "estimator/formula.h"

/* Adds `terms`: those that the `outputs` need, each as its operation's name, its value, the
 * positions of its arguments and its numbers in base64. Replaces each output by its position. Fails
 * if a term is a vector, or there would be more than `max_numbers` numbers. */
bool hy_put_formula(const hy_formula *f, hy_refs outputs, size_t max_numbers, json_t *object);

#endif
