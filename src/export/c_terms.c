#include "export/c_terms.h"

#include <string.h>

#include "export/c_names.h"
#include "export/spellings.h"

enum { LINE = 96, MAX_COMPARED = 4 };

static const char *number(const hy_printer *p, double value) {
    return isnan(value)   ? "NAN"
           : isinf(value) ? (value > 0 ? "HUGE_VAL" : "-HUGE_VAL")
                          : hy_real_literal(p, value);
}

/* Adds an item to a list in braces, on a new line if it is due or would not fit. */
static void append_item(hy_text *out, const char *item, bool breaks, size_t *used) {
    breaks |= *used + strlen(item) > LINE;
    hy_append_format(out, "%s%s,", breaks ? "\n    " : " ", item);
    *used = (breaks ? 3 : *used) + strlen(item) + 2;
}

static const char *open_table(hy_printer *p, const char *type, const char *name) {
    name = hy_format(p->run, p->arena, "%s_%s", p->options->name, name);
    hy_append_format(&((hy_c_code *)p->own)->tables, "static const %s %s[] = {", type, name);
    return name;
}

const char *hy_c_table(hy_printer *p, const char *name, const double *values, size_t count,
                       size_t width) {
    hy_text *out = &((hy_c_code *)p->own)->tables;
    name = open_table(p, width ? "double" : "long", name);
    for (size_t i = 0, used = 0; i < count; i++) {
        hy_numeral numeral = hy_exact(values[i]);
        /* A long run of digits would be an integer that is too large. */
        append_item(out, fabs(values[i]) < 1e9 ? numeral.text : number(p, values[i]),
                    width ? i % width == 0 : !i, &used);
    }
    hy_append(out, count ? "\n};\n\n" : "0};\n\n");
    return name;
}

const char *hy_c_table_for(hy_printer *p, hy_ref ref, const char *what, const double *values,
                           size_t count, size_t width) {
    return hy_c_table(p, hy_format(p->run, p->arena, "%s%u", what, ref), values, count, width);
}

static void spell_level(hy_printer *p, const hy_term *term, hy_text *out) {
    hy_c_code *code = p->own;
    size_t j = (size_t)term->value, used = LINE,
           count = p->model->inputs->columns.items[j].levels.count;
    hy_level_spellings spellings;
    if (!hy_list_level_spellings(p, j, &spellings))
        return;
    const char *name = open_table(p, hy_format(p->run, p->arena, "%s_spelling", p->options->name),
                                  hy_format(p->run, p->arena, "%s_levels", code->fields[j]));
    for (size_t i = 0, missing = spellings.missing.count; i < missing + spellings.keys.count; i++)
        append_item(&code->tables,
                    hy_format(p->run, p->arena, "{%s, %zu, %d}",
                              hy_c_string(p->run, p->arena,
                                          i < missing ? spellings.missing.items[i]
                                                      : spellings.keys.items[i - missing]),
                              i < missing ? count + 1 : spellings.levels[i - missing],
                              i >= missing && spellings.folds),
                    i == missing, &used);
    hy_append_format(&code->tables, " {0, %zu, 0}\n};\n\n", count);
    hy_append_format(out, "%s_level(row->%s, %s, %d)", p->options->name, code->fields[j], name,
                     spellings.trims);
    code->reads_row = code->reads_levels = true;
}

static void spell_number(hy_printer *p, const hy_term *term, hy_text *out) {
    hy_c_code *code = p->own;
    const char *field = code->fields[(size_t)term->value];
    hy_missing_numbers missing = hy_holds_dates(p->model->inputs, (size_t)term->value)
                                     ? (hy_missing_numbers){0}
                                     : hy_list_missing_numbers(p->run, p->arena, p->model->inputs);
    for (size_t i = 0; i < missing.count; i++)
        hy_append_format(out, "%srow->%s == %s", i ? " || " : "(", field,
                         number(p, missing.items[i]));
    hy_append_format(out, missing.count ? " ? NAN : row->%s)" : "row->%s", field);
    code->reads_row = true;
}

/* A few edges are compared one by one, and more are searched. */
static void spell_bin(hy_printer *p, hy_ref ref, hy_text *out) {
    const hy_term *term = hy_term_at(p, ref);
    const char *x = p->texts[term->args[0]];
    size_t edges = term->slots - 3;
    hy_append_format(out, "isnan(%s) ? %zu : ", x, term->slots - 1);
    if (edges > MAX_COMPARED) {
        hy_append_format(out, "%s_bin(%s, %s, %zu)", p->options->name, x,
                         hy_c_table_for(p, ref, "edges", term->numbers, edges, edges), edges);
        ((hy_c_code *)p->own)->searches = true;
        return;
    }
    hy_append(out, "0");
    for (size_t k = 0; k < edges; k++)
        hy_append_format(out, " + (%s > %s)", x, number(p, term->numbers[k]));
}

/* A few slots are compared one by one, and more are looked up. */
static void spell_lookup(hy_printer *p, hy_ref ref, hy_text *out) {
    HY_SCRATCH(scratch);
    const hy_term *term = hy_term_at(p, ref);
    const char *source = p->texts[term->args[0]];
    double *values = HY_NEW(p->run, &scratch, double, term->slots);
    size_t ones = 0, zeros = 0, listed = 0;
    for (size_t slot = 0; values && slot < term->slots; slot++) {
        values[slot] = hy_looked_up(term, slot);
        ones += values[slot] == 1;
        zeros += values[slot] == 0;
    }
    if (!values || ones + zeros < term->slots || HY_MIN(ones, zeros) > MAX_COMPARED || !ones ||
        !zeros) {
        hy_append_format(
            out, "%s[%s]%s",
            values ? hy_c_table_for(p, ref, "by_level", values, term->slots, term->slots) : "",
            source, term->operation == HY_AMONG ? " > 0" : "");
        return;
    }
    hy_append(out, term->operation == HY_LOOKUP ? "(double)(" : "");
    for (size_t slot = 0; slot < term->slots; slot++) {
        if (values[slot] != (ones <= zeros))
            continue;
        const hy_term *from = hy_term_at(p, term->args[0]);
        hy_append_format(out, "%s%s %s %zu",
                         !listed++       ? ""
                         : ones <= zeros ? " || "
                                         : " && ",
                         source, ones <= zeros ? "==" : "!=", slot);
        if (from->operation == HY_LEVEL)
            hy_append_format(
                out, " /* %s */",
                slot + 1 == term->slots ? "missing"
                : slot + 2 == term->slots
                    ? "unseen"
                    : hy_c_string(
                          p->run, &scratch,
                          p->model->inputs->columns.items[(size_t)from->value].levels.items[slot]));
    }
    hy_append(out, term->operation == HY_LOOKUP ? ")" : "");
}

static void spell_statements(hy_printer *p, hy_ref ref, hy_text *out) {
    const hy_c_code *code = p->own;
    const hy_term *term = hy_term_at(p, ref);
    int indent = 4 * (int)code->depths[ref];
    for (size_t i = 0; i < term->n_args; i += 2) {
        hy_ref result = term->args[HY_MIN(i + 1, term->n_args - 1)];
        hy_append_format(out, "%*s%s", indent, "", i ? "} else " : "");
        if (i + 1 < term->n_args)
            hy_append_format(out, "if (%s) ", p->texts[term->args[i]]);
        if (code->owners[result] == code->owners[ref])
            hy_append_format(out, "{\n%s", p->texts[result]);
        else
            hy_append_format(out, "{\n%*sv%u = %s;\n", indent + 4, "", code->owners[ref],
                             p->texts[result]);
    }
    hy_append_format(out, "%*s}\n", indent, "");
}

static void spell_matrix(hy_printer *p, hy_ref ref, hy_text *out) {
    HY_SCRATCH(scratch);
    const hy_term *term = hy_term_at(p, ref);
    const hy_matrix *m = &term->matrix;
    size_t cells = hy_stored_cells(m), first = m->starts ? (size_t)m->starts[0] : 0;
    const char *weights =
        hy_c_table_for(p, ref, term->operation == HY_PRODUCT ? "weights" : "points",
                       m->values + first, cells, m->starts ? HY_MAX(cells, 1) : m->columns);
    hy_append_format(
        out, "        double sum = %s;\n",
        term->numbers ? hy_format(p->run, &scratch, "%s[i]",
                                  hy_c_table_for(p, ref, "biases", term->numbers, m->rows, m->rows))
                      : "0");
    double *places = m->starts ? HY_NEW(p->run, &scratch, double, cells + m->rows + 1) : NULL;
    for (size_t k = 0; places && k <= cells + m->rows; k++)
        places[k] = k < cells ? (double)m->indices[first + k]
                              : (double)((size_t)m->starts[k - cells] - first);
    if (places) {
        const char *starts = hy_c_table_for(p, ref, "starts", places + cells, m->rows + 1, 0);
        hy_append_format(out,
                         "        for (long k = %s[i]; k < %s[i + 1]; k++)\n            sum += "
                         "%s[k] * v%u[%s[k]];\n",
                         starts, starts, weights, term->args[0],
                         hy_c_table_for(p, ref, "columns", places, cells, 0));
    } else {
        hy_append_format(out, "        for (long j = 0; j < %zu; j++)\n", m->columns);
        hy_append_format(out,
                         term->operation == HY_PRODUCT
                             ? "            sum += %s[i * %zu + j] * v%u[j];\n"
                             : "            sum += pow(%s[i * %zu + j] - v%u[j], 2);\n",
                         weights, m->columns, term->args[0]);
    }
}

static void spell_call(const hy_printer *p, const hy_term *term, hy_text *out) {
    static const char *const functions[] = {"pow", "pow",   "fmax", "fmin", "exp",  "expm1",
                                            "log", "log1p", "sqrt", "fabs", "tanh", "floor"};
    hy_append_format(out, "%s(", functions[term->operation - HY_SQUARE]);
    for (size_t i = 0; i < term->n_args; i++)
        hy_append_format(out, "%s%s", i ? ", " : "", p->texts[term->args[i]]);
    hy_append(out, term->operation == HY_SQUARE ? ", 2)" : ")");
}

static void spell(hy_printer *p, hy_ref ref, hy_text *out) {
    hy_c_code *code = p->own;
    const hy_term *term = hy_term_at(p, ref);
    const char *first = term->n_args ? p->texts[term->args[0]] : "";
    switch (term->operation) {
    case HY_OUTCOME:
        hy_append_format(out, "%zu", (size_t)term->value);
        hy_strings labels = p->model->target.labels;
        hy_append_format(
            out, " /* %s */",
            hy_c_string(p->run, p->arena,
                        labels.items[hy_outcome_label(p->formula, term, labels.count)]));
        break;
    case HY_INPUT:
        spell_number(p, term, out);
        break;
    case HY_LEVEL:
        spell_level(p, term, out);
        break;
    case HY_BIN:
        spell_bin(p, ref, out);
        break;
    case HY_SLOT:
        hy_append_format(out, "(int)%s", hy_operand(p, term->args[0]));
        break;
    case HY_LOOKUP:
    case HY_AMONG:
        spell_lookup(p, ref, out);
        break;
    case HY_IS_MISSING:
    case HY_IS_PRESENT:
        hy_append_format(out, "%sisnan(%s)", term->operation == HY_IS_PRESENT ? "!" : "", first);
        break;
    case HY_CASE:
        if (code->owners[ref])
            spell_statements(p, ref, out);
        else
            hy_append_format(out, "%s ? %s : %s", hy_operand(p, term->args[0]),
                             p->texts[term->args[1]], p->texts[term->args[2]]);
        break;
    case HY_FILL:
        hy_append_format(out, "isnan(%s) ? %s : %s", first, number(p, term->value), first);
        break;
    case HY_GATHER:
        for (size_t i = 0; i < term->n_args; i++)
            hy_append_format(out, "\n        %s,", p->texts[term->args[i]]);
        break;
    case HY_PRODUCT:
    case HY_DISTANCES:
        spell_matrix(p, ref, out);
        break;
    case HY_TREES:
        hy_spell_c_trees(p, ref, out);
        break;
    case HY_SHAPLEY:
        hy_spell_c_shapley(p, ref, out);
        break;
    case HY_ITEM:
        hy_append_format(out, "v%u[%zu]", term->args[0], (size_t)term->value);
        break;
    default:
        spell_call(p, term, out);
    }
}

static bool is_source(const hy_term *term) {
    return term->operation >= HY_LEVEL && term->operation <= HY_SLOT;
}

static const char *declare(hy_printer *p, hy_ref ref, const char *text) {
    hy_c_code *code = p->own;
    hy_text *out = &code->body;
    const hy_term *term = hy_term_at(p, ref);
    const char *name = term->operation == HY_LEVEL ? hy_format(p->run, p->arena, "level_of_%s",
                                                               code->fields[(size_t)term->value])
                                                   : hy_format(p->run, p->arena, "v%u", ref);
    bool whole = is_source(term) ||
                 (p->formula->gives == HY_GIVES_OUTCOME && ref == p->formula->results.items[0]);
    if (term->name)
        hy_append_format(out, "    /* %s */\n", hy_c_string(p->run, p->arena, term->name));
    if (code->owners[ref])
        hy_append_format(out, "    %s %s;\n%s", whole ? "int" : "double", name, text);
    else if (term->operation == HY_SHAPLEY)
        hy_append(out, text);
    else if (term->operation == HY_GATHER)
        hy_append_format(out, "    const double %s[%zu] = {%s\n    };\n", name, term->width, text);
    else if (term->operation >= HY_PRODUCT && term->width)
        hy_append_format(out,
                         "    double %s[%zu];\n    for (long i = 0; i < %zu; i++) {\n%s        "
                         "%s[i] = sum;\n    }\n",
                         name, term->width, term->width, text, name);
    else if (term->width)
        hy_append_format(
            out, "    double %s[%zu];\n    for (long i = 0; i < %zu; i++)\n        %s[i] = %s;\n",
            name, term->width, term->width, name, text);
    else
        hy_append_format(out, "    const %s %s = %s;\n", whole ? "int" : "double", name, text);
    return term->width ? hy_format(p->run, p->arena, "%s[i]", name) : name;
}

/* A case with just two plain results is an expression. */
static bool needs_statements(const hy_printer *p, hy_ref ref) {
    const hy_term *term = hy_term_at(p, ref);
    return term->operation == HY_CASE &&
           (term->n_args != 3 || ref == p->formula->results.items[0] ||
            hy_term_at(p, term->args[1])->operation == HY_CASE ||
            hy_term_at(p, term->args[2])->operation == HY_CASE);
}

/* Terms are asked about from the last to the first, so a case is met before those inside it. */
static bool must_name(const hy_printer *p, hy_ref ref) {
    const hy_c_code *code = p->own;
    const hy_term *term = hy_term_at(p, ref);
    if (p->uses[ref] > 1 || term->name)
        code->owners[ref] = 0;
    if (!code->owners[ref] && needs_statements(p, ref)) {
        code->owners[ref] = ref;
        code->depths[ref] = 1;
    }
    for (size_t i = 0; code->owners[ref] && i < term->n_args; i++) {
        if (hy_term_at(p, term->args[i])->operation != HY_CASE)
            continue;
        code->owners[term->args[i]] = code->owners[ref];
        code->depths[term->args[i]] = code->depths[ref] + 1;
    }
    return (ref && code->owners[ref] == ref) || term->name || is_source(term) ||
           (term->operation >= HY_GATHER && term->width);
}

bool hy_print_c_terms(hy_printer *p, hy_c_code *code) {
    size_t count = p->formula->terms.count;
    *code = (hy_c_code){.fields = hy_c_fields(p->run, p->arena, p->model->inputs),
                        .tables = hy_text_new(p->run, p->arena),
                        .body = hy_text_new(p->run, p->arena),
                        .owners = HY_NEW(p->run, p->arena, hy_ref, count),
                        .depths = HY_NEW(p->run, p->arena, size_t, count)};
    *p = (hy_printer){.run = p->run,
                      .arena = p->arena,
                      .model = p->model,
                      .formula = p->formula,
                      .options = p->options,
                      .columns = p->columns,
                      .n_columns = p->n_columns,
                      .own = code,
                      .all = " && ",
                      .any = " || ",
                      .equals = "==",
                      .number = number,
                      .must_name = must_name,
                      .spell = spell,
                      .declare = declare};
    return hy_ok(p->run) && hy_plan_terms(p) && hy_print_terms(p);
}
