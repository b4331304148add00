#include "export/onnx_inputs.h"

#include <string.h>

#include "export/spellings.h"

const char **hy_declare_onnx_inputs(hy_onnx_graph *g, const hy_table *inputs,
                                    const hy_output_columns *columns) {
    HY_SCRATCH(scratch);
    size_t count = hy_feature_count(inputs), outputs = columns->all.count, marks = 0;
    const char **names = HY_NEW(g->run, g->arena, const char *, count);
    hy_dictionary taken = {0};
    for (size_t i = 0; i < outputs + count && hy_ok(g->run); i++) {
        size_t j = i - outputs;
        const char *name =
            i < outputs ? columns->all.items[i].name : hy_feature_name(g->run, g->arena, inputs, j);
        while (i >= outputs && hy_ok(g->run) &&
               (!*name || hy_dictionary_find(&taken, name, strlen(name)) >= 0))
            name = hy_format(g->run, g->arena, "input_%s", name);
        hy_dictionary_add(g->run, &scratch, &taken, name, strlen(name));
        marks = HY_MAX(marks, strspn(name, "_"));
        if (i >= outputs)
            hy_onnx_input(g, names[j] = name,
                          j < inputs->columns.count && hy_has_levels(&inputs->columns.items[j])
                              ? HY_ONNX_STRING
                              : HY_ONNX_DOUBLE);
    }
    hy_text prefix = hy_text_new(g->run, g->arena);
    hy_append_repeated(&prefix, "_", marks + 1);
    g->prefix = hy_text_string(&prefix);
    return hy_ok(g->run) ? names : NULL;
}

static const char *as_column(hy_onnx_graph *g, const char *list) {
    return HY_ONNX(g, "Unsqueeze", list, hy_onnx_whole_number(g, 1));
}

static const char *read_number(hy_onnx_graph *g, const hy_table *inputs, size_t feature,
                               const char *name) {
    hy_missing_numbers missing = hy_holds_dates(inputs, feature)
                                     ? (hy_missing_numbers){0}
                                     : hy_list_missing_numbers(g->run, g->arena, inputs);
    const char *x = as_column(g, name);
    for (size_t i = 0; i < missing.count; i++) {
        const char *is_code = HY_ONNX(g, "Equal", x, hy_onnx_number(g, missing.items[i]));
        x = HY_ONNX(g, "Where", is_code, hy_onnx_number(g, NAN), x);
    }
    return x;
}

/* Each key gives its own slot, or without `slots` the one for missing. */
static const char *encode(hy_onnx_graph *g, const char *texts, hy_strings keys, const size_t *slots,
                          size_t levels) {
    int64_t *values = HY_NEW(g->run, g->arena, int64_t, keys.count);
    for (size_t i = 0; values && i < keys.count; i++)
        values[i] = (int64_t)(slots ? slots[i] : levels + 1);
    hy_onnx_set_strings(g, "keys_strings", keys);
    hy_onnx_set_integers(g, "values_int64s", values, keys.count);
    hy_onnx_set_integer(g, "default_int64", slots ? (int64_t)levels : 0);
    return HY_ONNX(g, "ml.LabelEncoder", texts);
}

static const char *read_level(hy_onnx_graph *g, const hy_model *model, size_t feature,
                              const char *name) {
    static const char *const filler[] = {"."};
    size_t levels = model->inputs->columns.items[feature].levels.count;
    hy_level_spellings spellings;
    if (!hy_list_level_spellings(&(hy_printer){g->run, g->arena, model}, feature, &spellings))
        return "";
    /* One more row for a while, as the operators on strings drop a column that is all empty. */
    const char *last = hy_onnx_constant(g, hy_onnx_tensor(g, HY_ONNX_STRING, filler, 1, 0));
    hy_onnx_set_integer(g, "axis", 0);
    const char *texts = HY_ONNX(g, "Concat", name, last);
    if (spellings.trims) { /* splitting at spaces no times leaves only the trimming */
        hy_onnx_set_integer(g, "maxsplit", 0);
        const char *pieces = hy_onnx_node(g, "StringSplit", (hy_strings){&texts, 1}, 2);
        texts = HY_ONNX(g, "Reshape", pieces, hy_onnx_whole_number(g, -1));
    }
    const char *missing =
        spellings.missing.count ? encode(g, texts, spellings.missing, NULL, levels) : NULL;
    if (spellings.folds) {
        hy_onnx_set_string(g, "case_change_action", "LOWER");
        hy_onnx_set_string(g, "locale", "C");
        hy_onnx_set_integer(g, "is_case_sensitive", 1);
        texts = HY_ONNX(g, "StringNormalizer", texts);
    }
    const char *slots =
        spellings.keys.count ? encode(g, texts, spellings.keys, spellings.levels, levels) : missing;
    if (missing)
        slots = HY_ONNX(g, "Max", slots, missing);
    const char *first = hy_onnx_whole_number(g, 0), *end = hy_onnx_whole_number(g, -1);
    return as_column(g, HY_ONNX(g, "Slice", slots, first, end));
}

const char *hy_read_onnx_input(hy_onnx_graph *g, const hy_model *model, const hy_term *term,
                               const char *name) {
    return term->operation == HY_LEVEL ? read_level(g, model, (size_t)term->value, name)
                                       : read_number(g, model->inputs, (size_t)term->value, name);
}
