/* The list of methods, and SPECs, which name one with its settings. */
#ifndef HY_MODEL_REGISTRY_H
#define HY_MODEL_REGISTRY_H

#include "method/method.h"

/* Ends with NULL. */
extern const hy_method *const hy_registry[];

typedef struct {
    const char *text; /* as typed */
    const hy_method *method;
    hy_strings settings; /* name=value */
} hy_spec;

typedef struct {
    hy_spec *items;
    size_t count;
} hy_specs;

bool hy_find_method(hy_run *run, const char *name, const hy_method **method);

/* Parses name:key=value,... and checks the values. */
bool hy_parse_spec(hy_run *run, hy_pool *pool, const char *text, hy_spec *spec);

/* Gives `fitted` the spec's method and parameters, and an empty state. */
bool hy_instantiate(hy_run *run, hy_pool *pool, const hy_spec *spec, hy_fitted *fitted);

#endif
