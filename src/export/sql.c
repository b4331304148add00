/* A model as one SELECT. Terms that have names become the columns of a WITH clause, layer on
 * layer, as subqueries inside each other would overflow SQLite's parser. The first reads the
 * inputs, and gives each back under its own name. */
#include <string.h>

#include "core/names.h"
#include "export/sql_arrays.h"
#include "export/sql_inputs.h"
#include "export/sql_names.h"
#include "export/sql_shapley.h"

/* SQLite's parser has a small stack. */
enum { DEEPEST = 6 };

typedef struct {
    const char *prefix;        /* of our own columns, which none of the user's has */
    const char **definitions;  /* of each term with a name */
    size_t *layers, *last_use; /* the layer that computes a term, from 1, and the last
                                  that reads it */
    size_t *depths;            /* of a case among cases */
} query;

/* With the table's name, as SQLite takes an unknown name in quotes for a string. */
static const char *column_of(const hy_printer *p, const char *name) {
    return hy_format(p->run, p->arena, "t.%s", hy_sql_identifier(p, name));
}

static const char *input_of(const hy_printer *p, const hy_term *term) {
    return column_of(p, hy_feature_name(p->run, p->arena, p->model->inputs, (size_t)term->value));
}

/* The inputs have taken the columns' own names, so one that is only kept goes by another. */
static const char *kept_name(const hy_printer *p, size_t index) {
    return hy_format(p->run, p->arena, "%s0_%zu", ((const query *)p->own)->prefix, index + 1);
}

static const char *slot_text(const hy_printer *p, const hy_term *source, size_t slot) {
    return source->operation != HY_LEVEL
               ? hy_format(p->run, p->arena, "%zu", slot)
               : hy_sql_string(
                     p, p->model->inputs->columns.items[(size_t)source->value].levels.items[slot]);
}

/* It lists the levels that go the other way from an unseen one. */
static void spell_among(const hy_printer *p, const hy_term *term, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_text list = hy_text_new(p->run, &scratch);
    const char *source = p->texts[term->args[0]];
    bool unseen = hy_looked_up(term, term->slots - 2) != 0,
         missing = hy_looked_up(term, term->slots - 1) != 0;
    size_t count = 0;
    for (size_t slot = 0; slot + 2 < term->slots; slot++)
        if ((hy_looked_up(term, slot) != 0) != unseen)
            hy_append_format(&list, "%s%s", count++ ? ", " : "",
                             slot_text(p, hy_term_at(p, term->args[0]), slot));
    if (count)
        hy_append_format(out, "%s %s%s%s", source,
                         count == 1 ? (unseen ? "<> " : "= ")
                         : unseen   ? "NOT IN ("
                                    : "IN (",
                         hy_text_string(&list), count == 1 ? "" : ")");
    else if (unseen || !missing)
        hy_append_format(out, "%s%s", unseen ? source : "1 < 0", unseen ? " IS NOT NULL" : "");
    if (missing)
        hy_append_format(out, "%s%s IS NULL", count || unseen ? " OR " : "", source);
}

/* A database tries the branches in turn, so many numbered slots are looked up in two steps. A run
 * of slots with one value is one branch. */
static void spell_ranges(const hy_printer *p, const hy_term *term, hy_text *out) {
    const char *source = p->texts[term->args[0]];
    size_t count = term->slots - 2, group = (size_t)sqrt((double)count) + 1;
    hy_append(out, "CASE");
    for (size_t first = 0; first < count; first += group) {
        size_t end = HY_MIN(first + group, count), listed = 0;
        hy_append_format(out, "\n          WHEN %s < %zu THEN", source, end);
        for (size_t slot = first; slot + 1 < end; slot++)
            if (hy_looked_up(term, slot) != hy_looked_up(term, slot + 1))
                hy_append_format(out, "%s WHEN %s <= %zu THEN %s", listed++ ? "" : " CASE", source,
                                 slot, hy_sql_number(p, hy_looked_up(term, slot)));
        hy_append_format(out, listed ? " ELSE %s END" : " %s",
                         hy_sql_number(p, hy_looked_up(term, end - 1)));
    }
    hy_append_format(out, " ELSE %s END", hy_sql_number(p, hy_looked_up(term, term->slots - 1)));
}

static void spell_lookup(const hy_printer *p, const hy_term *term, hy_text *out) {
    const char *source = p->texts[term->args[0]];
    double unseen = hy_looked_up(term, term->slots - 2);
    size_t branches = 0;
    for (size_t slot = 0; slot + 2 < term->slots; slot++)
        branches += hy_looked_up(term, slot) != unseen;
    if (branches > HY_FEW_BRANCHES &&
        (hy_is_postgres(p) || hy_term_at(p, term->args[0])->operation != HY_LEVEL)) {
        (hy_is_postgres(p) ? hy_spell_array_lookup : spell_ranges)(p, term, out);
        return;
    }
    hy_append_format(out, "CASE WHEN %s IS NULL THEN %s", source,
                     hy_sql_number(p, hy_looked_up(term, term->slots - 1)));
    for (size_t slot = 0; slot + 2 < term->slots; slot++)
        if (hy_looked_up(term, slot) != unseen)
            hy_append_format(out, "\n          WHEN %s = %s THEN %s", source,
                             slot_text(p, hy_term_at(p, term->args[0]), slot),
                             hy_sql_number(p, hy_looked_up(term, slot)));
    hy_append_format(out, " ELSE %s END", hy_sql_number(p, unseen));
}

static void spell_case(const hy_printer *p, hy_ref ref, hy_text *out) {
    const hy_term *term = hy_term_at(p, ref);
    size_t depth = ((const query *)p->own)->depths[ref];
    const char *line = depth || term->n_args > 3
                           ? hy_format(p->run, p->arena, "\n%*s", 2 * (int)HY_MAX(depth, 1) + 2, "")
                           : " ";
    hy_append(out, "CASE");
    for (size_t i = 0; i + 1 < term->n_args; i += 2)
        hy_append_format(out, "%sWHEN %s THEN %s", line, p->texts[term->args[i]],
                         p->texts[term->args[i + 1]]);
    hy_append_format(out, "%sELSE %s END", line, p->texts[term->args[term->n_args - 1]]);
}

static void spell_arithmetic(const hy_printer *p, const hy_term *term, hy_text *out) {
    const char *first = hy_operand(p, term->args[0]);
    hy_operation operation = term->operation;
    if (operation == HY_SQUARE)
        hy_append_format(out, "%s * %s", first, first);
    else if (operation == HY_MAXIMUM || operation == HY_MINIMUM)
        hy_append_format(out, "%s(%s, %s)",
                         operation == HY_MAXIMUM ? hy_sql_greatest(p)
                         : hy_is_postgres(p)     ? "LEAST"
                                                 : "MIN",
                         first, p->texts[term->args[1]]);
    else if (operation == HY_EXP ||
             operation == HY_EXPM1) /* PostgreSQL makes an error of underflow and overflow */
        hy_append_format(
            out, "(EXP(CASE WHEN %s < -700 THEN -700 WHEN %s > 709 THEN 709 ELSE %s END)%s)", first,
            first, first, operation == HY_EXP ? "" : " - 1");
    else
        hy_append_format(out, "%s(%s%s)",
                         operation == HY_SQRT    ? "SQRT"
                         : operation == HY_ABS   ? "ABS"
                         : operation == HY_FLOOR ? "FLOOR"
                                                 : "LN",
                         operation == HY_LOG1P ? "1 + " : "", first);
}

static void spell(hy_printer *p, hy_ref ref, hy_text *out) {
    const hy_term *term = hy_term_at(p, ref);
    hy_strings labels = p->model->target.labels;
    const char *first = term->n_args ? hy_operand(p, term->args[0]) : "";
    /* PostgreSQL would compute with a choice among literals in decimal. */
    bool cast = hy_is_postgres(p) &&
                (term->operation == HY_LOOKUP ||
                 (term->operation == HY_CASE &&
                  ((query *)p->own)->depths[ref] <= (p->formula->gives != HY_GIVES_OUTCOME)));
    hy_append(out, cast ? "CAST(" : "");
    if (term->operation == HY_OUTCOME && p->n_columns) {
        hy_append_format(out, "%zu", (size_t)term->value);
    } else if (term->operation == HY_OUTCOME) {
        hy_append(out,
                  hy_sql_string(p, labels.items[hy_outcome_label(p->formula, term, labels.count)]));
    } else if (term->operation == HY_INPUT || term->operation == HY_LEVEL) {
        hy_append(out, input_of(p, term));
    } else if (term->operation == HY_GATHER || term->operation == HY_TREES) {
        (term->operation == HY_GATHER ? hy_spell_array_gather : hy_spell_array_trees)(p, term, out);
    } else if (term->operation == HY_SHAPLEY || term->operation == HY_ITEM) {
        (term->operation == HY_ITEM ? hy_spell_sql_item : hy_spell_sql_shapley)(p, term, out);
    } else if (term->operation == HY_BIN && hy_is_postgres(p) && term->slots > HY_FEW_BRANCHES) {
        hy_spell_array_bin(p, term, out);
    } else if (term->operation == HY_BIN) {
        hy_append(out, "CASE");
        for (size_t k = 0; k + 3 < term->slots; k++)
            hy_append_format(out, " WHEN %s <= %s THEN %zu", first,
                             hy_sql_number(p, term->numbers[k]), k);
        hy_append_format(out, " WHEN %s IS NOT NULL THEN %zu END", first, term->slots - 3);
    } else if (term->operation == HY_SLOT) {
        hy_append(out, p->texts[term->args[0]]);
    } else if (term->operation == HY_LOOKUP || term->operation == HY_AMONG) {
        (term->operation == HY_LOOKUP ? spell_lookup : spell_among)(p, term, out);
    } else if (term->operation == HY_IS_MISSING || term->operation == HY_IS_PRESENT) {
        hy_append_format(out, "%s IS %sNULL", first,
                         term->operation == HY_IS_PRESENT ? "NOT " : "");
    } else if (term->operation == HY_CASE) {
        spell_case(p, ref, out);
    } else if (term->operation == HY_FILL) {
        hy_append_format(out, "COALESCE(%s, %s)", first, hy_sql_number(p, term->value));
    } else {
        spell_arithmetic(p, term, out);
    }
    hy_append(out, cast ? " AS DOUBLE PRECISION)" : "");
}

/* Terms are asked about from the last to the first, so a case is met before those inside it. */
static bool must_name(const hy_printer *p, hy_ref ref) {
    const query *q = p->own;
    const hy_term *term = hy_term_at(p, ref);
    for (size_t i = 0; q->depths[ref] && term->operation == HY_CASE && i < term->n_args; i++)
        q->depths[term->args[i]] = q->depths[ref] + 1;
    /* A tree is too long to repeat inside what undoes a step on its target. */
    return term->operation == HY_BIN || term->operation == HY_SLOT ||
           (term->operation == HY_CASE && q->depths[ref] == 1 && !p->n_columns &&
            ref != p->formula->results.items[0]);
}

static const char *declare(hy_printer *p, hy_ref ref, const char *text) {
    const query *q = p->own;
    q->definitions[ref] = text;
    return hy_format(p->run, p->arena, "%s%u", q->prefix, ref);
}

/* Gives the number of layers after the first. */
static size_t plan_layers(const hy_printer *p, const query *q) {
    const hy_formula *f = p->formula;
    size_t outer = 1;
    for (hy_ref ref = 0; ref < f->terms.count; ref++) {
        for (size_t i = 0; i < f->terms.items[ref].n_args; i++)
            q->layers[ref] = HY_MAX(q->layers[ref], q->layers[f->terms.items[ref].args[i]]);
        q->layers[ref] += p->named[ref];
        outer = HY_MAX(outer, q->layers[ref] + 1);
    }
    for (size_t i = 0; i < f->results.count; i++)
        q->last_use[f->results.items[i]] = outer;
    for (size_t i = 0; i < p->n_columns; i++)
        q->last_use[p->columns[i].ref] = outer;
    for (size_t ref = f->terms.count; ref-- > 0;)
        for (size_t i = 0; i < f->terms.items[ref].n_args; i++) {
            size_t *last = &q->last_use[f->terms.items[ref].args[i]];
            *last = HY_MAX(*last, p->named[ref] ? q->layers[ref] : q->last_use[ref]);
        }
    return outer - 1;
}

static bool check_width(const hy_printer *p, size_t columns) {
    size_t max = hy_is_postgres(p) ? 1664 : 2000;
    HY_REQUIRE(columns <= max, p->run, HY_BAD_USAGE,
               "this model needs %zu columns at once, and %s allows %zu; export it [[to=c]], or "
               "fit a smaller one",
               columns, hy_is_postgres(p) ? "PostgreSQL" : "SQLite", max);
    return true;
}

static bool append_inputs(const hy_printer *p, hy_text *out) {
    size_t count = 0;
    for (; count < p->options->keep.count; count++)
        hy_append_format(out, "%s\n    %s AS %s", count ? "," : "",
                         column_of(p, p->options->keep.items[count]), kept_name(p, count));
    for (hy_ref ref = 0; ref < p->formula->terms.count; ref++) {
        const hy_term *term = hy_term_at(p, ref);
        if (!p->uses[ref] || (term->operation != HY_INPUT && term->operation != HY_LEVEL))
            continue;
        size_t feature = (size_t)term->value;
        hy_append_format(
            out, "%s\n    %s AS %s", count++ ? "," : "",
            hy_sql_input(p, feature, input_of(p, term)),
            hy_sql_identifier(p, hy_feature_name(p->run, p->arena, p->model->inputs, feature)));
    }
    hy_append(out, count ? "" : " 1");
    return check_width(p, count);
}

static bool append_columns(const hy_printer *p, size_t layer, hy_text *out) {
    HY_SCRATCH(scratch);
    const query *q = p->own;
    hy_dictionary passed = {0};
    size_t count = 0, keeps = p->options->keep.count;
    for (size_t i = 0; i < keeps + p->formula->terms.count; i++) {
        hy_ref ref = (hy_ref)(i < keeps ? 0 : i - keeps);
        const hy_term *term = hy_term_at(p, ref);
        bool input = term->operation == HY_INPUT || term->operation == HY_LEVEL;
        if (i >= keeps &&
            (q->last_use[ref] <= layer || q->layers[ref] > layer || !(input || p->named[ref])))
            continue;
        const char *name = i < keeps ? kept_name(p, i) : input ? input_of(p, term) : p->texts[ref];
        size_t known = hy_dictionary_size(&passed);
        if ((size_t)hy_dictionary_add(p->run, &scratch, &passed, name, strlen(name)) != known)
            continue;
        bool computed = p->named[ref] && q->layers[ref] == layer;
        hy_append_format(out, "%s\n    %s%s%s", count++ ? "," : "",
                         computed ? q->definitions[ref] : "", computed ? " AS " : "", name);
    }
    return check_width(p, count);
}

/* The first of the best. */
static void append_prediction(const hy_printer *p, hy_text *out) {
    enum { MAX_ARGUMENTS = 100 };
    const hy_refs *results = &p->formula->results;
    if (p->formula->gives <= HY_GIVES_OUTCOME || results->count == 1) {
        hy_append(out, p->formula->gives <= HY_GIVES_OUTCOME
                           ? p->texts[results->items[0]]
                           : hy_sql_string(p, p->model->target.labels.items[0]));
        return;
    }
    hy_append_format(out, "CASE %s(", hy_sql_greatest(p));
    for (size_t k = 0; k < results->count; k++) {
        /* SQLite limits a function's arguments, and with only one this would be the aggregate. */
        bool grouped = results->count > MAX_ARGUMENTS, opens = grouped && k % MAX_ARGUMENTS == 0;
        hy_append_format(out, "%s%s%s%s", k ? ", " : "",
                         opens ? hy_format(p->run, p->arena, "%s(%s, ", hy_sql_greatest(p),
                                           p->texts[results->items[k]])
                               : "",
                         p->texts[results->items[k]],
                         grouped && ((k + 1) % MAX_ARGUMENTS == 0 || k + 1 == results->count) ? ")"
                                                                                              : "");
    }
    hy_append(out, ")");
    for (size_t k = 0; k < results->count; k++)
        hy_append_format(out, "\n    WHEN %s THEN %s", p->texts[results->items[k]],
                         hy_sql_string(p, p->model->target.labels.items[k]));
    hy_append(out, " END");
}

static void append_column(const hy_printer *p, const hy_output_column *column, hy_text *out) {
    hy_append_format(out, "%s%s", column->words.count ? "CASE " : "", p->texts[column->ref]);
    for (size_t k = 0; k < column->words.count; k++)
        hy_append_format(out, "\n    WHEN %zu THEN %s", k,
                         hy_sql_string(p, column->words.items[k]));
    hy_append_format(out, "%s AS %s", column->words.count ? " END" : "",
                     hy_sql_identifier(p, column->name));
}

/* As in `predict`, a kept column gives way to one of ours with its name. */
static const char *name_when_kept(const hy_printer *p, const char *name) {
    bool taken = strcmp(name, "prediction") == 0;
    for (size_t i = 0; i < p->n_columns; i++)
        taken |= strcmp(name, p->columns[i].name) == 0;
    return taken ? hy_format(p->run, p->arena, "input_%s", name) : name;
}

static bool append_selection(const hy_printer *p, hy_text *out) {
    hy_append(out, "\nSELECT\n  ");
    for (size_t i = 0; i < p->options->keep.count; i++)
        hy_append_format(out, "%s AS %s,\n  ", kept_name(p, i),
                         hy_sql_identifier(p, name_when_kept(p, p->options->keep.items[i])));
    for (size_t i = 0; i < p->n_columns; i++) {
        hy_append(out, i ? ",\n  " : "");
        append_column(p, &p->columns[i], out);
    }
    if (!p->n_columns) {
        append_prediction(p, out);
        hy_append(out, " AS prediction");
    }
    return check_width(p, p->options->keep.count + p->n_columns);
}

/* A label alone needs no probabilities, and its query is shorter and reads better without. */
static bool lower(hy_printer *p, hy_formula *f) {
    hy_wanted_columns wanted = p->options->wanted;
    hy_output_columns *columns = HY_NEW(p->run, p->arena, hy_output_columns, 1);
    f->labels_only = !wanted.proba && wanted.interval == 0 && !wanted.reasons;
    if (f->labels_only)
        return hy_lower_model(p->model, "exported to SQL", f);
    HY_TRY(columns && hy_lower_columns(p->model, "exported to SQL", wanted, f, columns));
    p->columns = columns->all.items;
    p->n_columns = columns->all.count;
    f->results.count = 0;
    return true;
}

static const char *choose_prefix(const hy_printer *p) {
    const hy_table *inputs = p->model->inputs;
    size_t underscores = 0, keeps = p->options->keep.count;
    for (size_t j = 0; j < keeps + hy_feature_count(inputs); j++) {
        const char *name = j < keeps ? p->options->keep.items[j]
                                     : hy_feature_name(p->run, p->arena, inputs, j - keeps);
        size_t own = *name == 'v' || *name == 'V' ? strspn(name + 1, "_") : 0;
        if ((*name == 'v' || *name == 'V') && name[1 + own] >= '0' && name[1 + own] <= '9')
            underscores = HY_MAX(underscores, own + 1);
    }
    hy_text prefix = hy_text_new(p->run, p->arena);
    hy_append(&prefix, "v");
    hy_append_repeated(&prefix, "_", underscores);
    return hy_text_string(&prefix);
}

static bool check_formula(const hy_printer *p) {
    const char *method = hy_final_stage(p->model)->method->name;
    HY_REQUIRE(p->formula->gives != HY_GIVES_FEATURES && p->formula->gives != HY_GIVES_DISTANCES,
               p->run, HY_BAD_USAGE,
               "%s cannot be exported to SQL, which takes classifiers and regressions; [[to=c]] "
               "and onnx take it",
               method);
    for (size_t ref = 0; ref < p->formula->terms.count; ref++)
        HY_REQUIRE(p->formula->terms.items[ref].operation != HY_PRODUCT &&
                       p->formula->terms.items[ref].operation != HY_DISTANCES,
                   p->run, HY_BAD_USAGE,
                   "%s cannot be exported to SQL, as it needs matrices; [[to=c]] and onnx take it",
                   method);
    return true;
}

bool hy_print_sql(const hy_model *model, const hy_export_options *options, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_run *run = out->run;
    hy_formula f = {run, &scratch, DEEPEST, .walks_tables = options->dialect == HY_POSTGRES};
    query q = {0};
    hy_printer p = {.run = run,
                    .arena = &scratch,
                    .model = model,
                    .formula = &f,
                    .options = options,
                    .own = &q,
                    .all = " AND ",
                    .any = " OR ",
                    .equals = "=",
                    .number = hy_sql_number,
                    .must_name = must_name,
                    .spell = spell,
                    .declare = declare};
    HY_TRY(lower(&p, &f) && check_formula(&p));
    HY_REQUIRE(options->table && *options->table, run, HY_BAD_USAGE,
               "name the table to select from with [[table]]");
    size_t count = f.terms.count;
    q = (query){.prefix = choose_prefix(&p),
                .definitions = HY_NEW(run, &scratch, const char *, count),
                .layers = HY_NEW(run, &scratch, size_t, count),
                .last_use = HY_NEW(run, &scratch, size_t, count),
                .depths = HY_NEW(run, &scratch, size_t, count)};
    HY_TRY(hy_ok(run));
    hy_ref top = f.results.items[0];
    while (f.terms.items[top].operation >= HY_SQUARE && f.terms.items[top].operation < HY_GATHER)
        top = f.terms.items[top].args[0];
    q.depths[top] = f.gives <= HY_GIVES_OUTCOME;
    HY_TRY(hy_plan_terms(&p) && hy_print_terms(&p));
    size_t layers = plan_layers(&p, &q);

    /* A layer must not hide the table. */
    const char *stem = strncasecmp(options->table, "layer", 5) == 0 ? "stage" : "layer";
    for (size_t layer = 0; layer <= layers; layer++) {
        hy_append_format(out, "%s %s%zu AS (SELECT", layer ? "," : "WITH", stem, layer);
        HY_TRY(layer ? append_columns(&p, layer, out) : append_inputs(&p, out));
        if (layer)
            hy_append_format(out, "\nFROM %s%zu", stem, layer - 1);
        else
            hy_append_format(out, "\nFROM %s%s%s",
                             options->schema ? hy_sql_identifier(&p, options->schema) : "",
                             options->schema ? "." : "", hy_sql_identifier(&p, options->table));
        hy_append_format(out, " AS t %s)", hy_sql_fence(&p));
    }
    HY_TRY(append_selection(&p, out));
    hy_append_format(out, "\nFROM %s%zu AS t\n", stem, layers);
    hy_note_slow_reasons(&f);
    return hy_ok(run);
}
