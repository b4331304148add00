/* A model as one C99 header: the frame round its statements. In the templates, $ is the name. */
#include <string.h>

#include "export/c_names.h"
#include "export/c_terms.h"

/* Compilers limit how deep blocks nest, and C99 promises 127. */
enum { DEEPEST = 50 };

static const char level_function[] =
    "typedef struct {\n"
    "    const char *text;\n"
    "    int level, any_case;\n"
    "} $_spelling;\n\n"
    "/* A level's position, or past those one for an unseen level and one for a missing one. */\n"
    "static inline int $_level(const char *text, const $_spelling *spelling, int trims) {\n"
    "    while (text && trims && *text == ' ')\n"
    "        text++;\n"
    "    for (; spelling->text; spelling++) {\n"
    "        const char *a = text, *b = spelling->text;\n"
    "        for (; a && *b; a++, b++)\n"
    "            if (*b != (spelling->any_case && *a >= 'A' && *a <= 'Z' ? *a - 'A' + 'a' : *a))\n"
    "                break;\n"
    "        while (a && !*b && trims && *a == ' ')\n"
    "            a++;\n"
    "        if (a && !*a && !*b)\n"
    "            return spelling->level;\n"
    "    }\n"
    "    return spelling->level + !text;\n"
    "}\n\n";

static void append_named(const hy_printer *p, hy_text *out, const char *template) {
    for (size_t length; *template; template += length + (template[length] == '$')) {
        hy_append_bytes(out, template, length = strcspn(template, "$"));
        hy_append(out, template[length] ? p->options->name : "");
    }
}

static void append_row_type(const hy_printer *p, const hy_c_code *code, hy_text *out) {
    const hy_table *inputs = p->model->inputs;
    hy_append(out, "/* A missing number is NAN, and a missing level is a null pointer. Levels are "
                   "in UTF-8. */\ntypedef struct {\n");
    for (size_t j = 0; j < hy_feature_count(inputs); j++) {
        HY_SCRATCH(scratch);
        bool levels = j < inputs->columns.count && hy_has_levels(&inputs->columns.items[j]);
        hy_append_format(
            out, "    %s%s; /* %s%s */\n", levels ? "const char *" : "double ", code->fields[j],
            hy_c_string(p->run, &scratch, hy_feature_name(p->run, &scratch, inputs, j)),
            hy_holds_dates(inputs, j) ? ", in days since the start of 1970" : "");
    }
    append_named(p, out, "} $_row;\n\n");
}

static const char bin_function[] =
    "/* How many of the ascending edges are below x. */\n"
    "static inline int $_bin(double x, const double *edges, int count) {\n"
    "    int low = 0;\n"
    "    while (low < count) {\n"
    "        int middle = (low + count) / 2;\n"
    "        if (edges[middle] < x)\n"
    "            low = middle + 1;\n"
    "        else\n"
    "            count = middle;\n"
    "    }\n"
    "    return low;\n"
    "}\n\n";

static void append_labels(const hy_printer *p, hy_text *out) {
    hy_strings labels = p->model->target.labels;
    append_named(p, out,
                 "static inline const char *$_label(int position) {\n    static const char *const "
                 "labels[] = {\n");
    for (size_t k = 0; k < labels.count; k++)
        hy_append_format(out, "        %s,\n", hy_c_string(p->run, p->arena, labels.items[k]));
    append_named(
        p, out,
        "    };\n    return position >= 0 && position < $_outputs ? labels[position] : 0;\n}\n\n");
}

static void append_signature(const hy_printer *p, hy_text *out) {
    hy_giving gives = p->formula->gives;
    if (gives == HY_GIVES_FEATURES)
        append_named(p, out, "/* Writes $_outputs numbers. */\nstatic inline void $_transform(");
    else if (gives == HY_GIVES_VALUE)
        append_named(p, out, "static inline double $_predict(");
    else if (gives == HY_GIVES_DISTANCES)
        append_named(
            p, out,
            "/* The cluster, from 1, or -1 if the row has none. Unless it is null, `outputs` "
            "receives the\n * distance to each centre. */\nstatic inline int $_predict(");
    else
        append_named(p, out,
                     hy_format(p->run, p->arena,
                               "/* The class's position for $_label, or -1 if the row has no "
                               "prediction. Unless it is null,\n * `outputs` receives the %s of "
                               "each class. */\nstatic inline int $_predict(",
                               gives == HY_GIVES_SCORES ? "score" : "probability"));
    append_named(
        p, out, gives == HY_GIVES_VALUE ? "const $_row *row" : "const $_row *row, double *outputs");
    append_named(p, out, p->n_columns ? ", $_details *details) {\n" : ") {\n");
}

static void append_details_type(const hy_printer *p, hy_text *out) {
    hy_append(out, "/* What `predict` gives beside the prediction. A missing reason is a null "
                   "pointer. */\ntypedef struct {\n");
    for (size_t i = 0; i < p->n_columns; i++)
        hy_append_format(out, "    %s%s;\n", p->columns[i].words.count ? "const char *" : "double ",
                         p->columns[i].name);
    append_named(p, out, "} $_details;\n\n");
    /* The reasons come last, and share their words. */
    hy_strings words = p->columns[p->n_columns - 1].words;
    if (!words.count)
        return;
    append_named(p, out, "static const char *const $_reasons[] = {\n    0,\n");
    for (size_t k = 0; k < words.count; k++)
        hy_append_format(out, "    %s,\n", hy_c_string(p->run, p->arena, words.items[k]));
    hy_append(out, "};\n\n");
}

static void append_details(const hy_printer *p, hy_text *out) {
    hy_append(out, "    if (details) {\n");
    for (const hy_output_column *own = p->columns; own < p->columns + p->n_columns; own++) {
        hy_append_format(out, "        details->%s = ", own->name);
        if (own->words.count)
            hy_append_format(out, "%s_reasons[1 + (int)%s];\n", p->options->name,
                             hy_operand(p, own->ref));
        else
            hy_append_format(out, "%s;\n", p->texts[own->ref]);
    }
    hy_append(out, "    }\n");
}

static void append_choice(const hy_printer *p, hy_text *out) {
    hy_giving gives = p->formula->gives;
    append_named(p, out, "    int best = 0;\n    for (int k = 1; k < $_outputs; k++)\n");
    hy_append_format(out, "        best = results[k] %c results[best] ? k : best;\n",
                     gives == HY_GIVES_DISTANCES ? '<' : '>');
    if (gives == HY_GIVES_LOG_PROBABILITIES)
        append_named(p, out,
                     "    double total = 0;\n    for (int k = 0; outputs && k < $_outputs; k++)\n  "
                     "      total += exp(results[k] - results[best]);\n");
    append_named(p, out, "    for (int k = 0; outputs && k < $_outputs; k++)\n");
    hy_append_format(out,
                     "        outputs[k] = %s;\n    return isnan(results[best]) ? -1 : best%s;\n",
                     gives == HY_GIVES_LOG_PROBABILITIES ? "exp(results[k] - results[best]) / total"
                     : gives == HY_GIVES_DISTANCES       ? "sqrt(results[k])"
                                                         : "results[k]",
                     gives == HY_GIVES_DISTANCES ? " + 1" : "");
}

/* append_choice for a model with a threshold or costs. */
static void append_decision(const hy_printer *p, hy_text *out) {
    const hy_decision_rule *rule = p->formula->rule;
    bool logs = p->formula->gives == HY_GIVES_LOG_PROBABILITIES;
    append_named(p, out, "    double p[$_outputs], total = 0;\n    int best = 0;\n");
    if (logs)
        append_named(p, out,
                     "    for (int k = 1; k < $_outputs; k++)\n"
                     "        best = results[k] > results[best] ? k : best;\n");
    append_named(p, out, "    for (int k = 0; k < $_outputs; k++)\n");
    hy_append(out, logs ? "        total += p[k] = exp(results[k] - results[best]);\n"
                        : "        total += p[k] = results[k];\n");
    append_named(p, out,
                 logs ? "    for (int k = 0; k < $_outputs; k++)\n        p[k] /= total;\n" : "");
    append_named(
        p, out, "    for (int k = 0; outputs && k < $_outputs; k++)\n        outputs[k] = p[k];\n");
    if (rule->costs)
        append_named(p, out,
                     "    best = 0;\n    for (int k = 1; k < $_outputs; k++)\n"
                     "        best = $_costs[k] * p[k] > $_costs[best] * p[best] ? k : best;\n");
    else
        hy_append_format(out, "    best = p[%zu] >= %s ? %zu : %zu;\n", rule->positive,
                         hy_real_literal(p, rule->threshold), rule->positive, 1 - rule->positive);
    hy_append(out, "    return isnan(total) ? -1 : best;\n");
}

static void append_results(const hy_printer *p, hy_text *out) {
    const hy_formula *f = p->formula;
    const char *first = p->texts[f->results.items[0]];
    if (f->gives == HY_GIVES_VALUE) {
        hy_append_format(out, "    return %s;\n", first);
        return;
    }
    if (f->gives == HY_GIVES_OUTCOME)
        hy_append_format(out, "    const double *results = %s_probabilities + %s_outputs * %s;\n",
                         p->options->name, p->options->name, hy_operand(p, f->results.items[0]));
    for (size_t k = 0; f->gives == HY_GIVES_FEATURES && k < f->results.count; k++)
        hy_append_format(out, "    outputs[%zu] = %s;\n", k, p->texts[f->results.items[k]]);
    for (size_t k = 0; f->gives > HY_GIVES_OUTCOME && k < f->results.count; k++)
        hy_append_format(out, "%s        %s,\n%s", k ? "" : "    const double results[] = {\n",
                         p->texts[f->results.items[k]],
                         k + 1 == f->results.count ? "    };\n" : "");
    if (f->gives != HY_GIVES_FEATURES)
        (f->rule ? append_decision : append_choice)(p, out);
}

bool hy_print_c(const hy_model *model, const hy_export_options *options, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_run *run = out->run;
    hy_formula f = {run, &scratch, DEEPEST, .walks_tables = true};
    hy_printer p = {
        .run = run, .arena = &scratch, .model = model, .formula = &f, .options = options};
    hy_c_code code;
    HY_REQUIRE(hy_is_c_identifier(options->name), run, HY_BAD_USAGE,
               "[[name]] must be a C identifier, of letters, digits and _, not '%.80s'",
               options->name);
    hy_output_columns columns;
    HY_TRY(hy_lower_columns(model, "exported to C", options->wanted, &f, &columns));
    p.columns = columns.all.items + columns.first_detail;
    p.n_columns = columns.all.count - columns.first_detail;
    HY_TRY(hy_print_c_terms(&p, &code));
    bool classes = f.gives >= HY_GIVES_OUTCOME && f.gives <= HY_GIVES_SCORES;
    if (f.gives == HY_GIVES_OUTCOME)
        hy_c_table(&p, "probabilities", f.outcomes.items, f.outcomes.count,
                   model->target.labels.count);

    if (f.rule && f.rule->costs)
        hy_c_table(&p, "costs", f.rule->costs, model->target.labels.count,
                   model->target.labels.count);
    hy_append_format(
        out,
        "/* The %s model%s%s, from hyalo " HY_VERSION
        ".\n * It is C99 that needs only libm and no heap. Do not compile it with -ffast-math. "
        "*/\n",
        hy_final_stage(model)->method->name,
        hy_final_stage(model)->method->predictor ? " for " : "",
        hy_final_stage(model)->method->predictor ? hy_c_string(run, &scratch, model->target.name)
                                                 : "");
    append_named(&p, out,
                 "#ifndef HYALO_EXPORTED_$\n#define HYALO_EXPORTED_$\n\n#include <math.h>\n\n");
    append_row_type(&p, &code, out);
    hy_append_format(out, "enum { %s_outputs = %zu };\n\n", options->name,
                     classes ? model->target.labels.count : f.results.count);
    if (classes)
        append_labels(&p, out);
    if (p.n_columns)
        append_details_type(&p, out);
    append_named(&p, out, code.reads_levels ? level_function : "");
    append_named(&p, out, code.searches ? bin_function : "");
    append_named(&p, out, code.walks_trees ? hy_c_tree_functions : "");
    if (code.players) {
        hy_append_format(out, "enum { %s_players = %zu };\n\n", options->name, code.players);
        append_named(&p, out, hy_c_shapley_functions);
    }
    hy_append(out, hy_text_string(&code.tables));
    append_signature(&p, out);
    hy_append(out, code.reads_row ? "" : "    (void)row;\n");
    hy_append(out, hy_text_string(&code.body));
    if (p.n_columns)
        append_details(&p, out);
    append_results(&p, out);
    hy_append(out, "}\n\n#endif\n");
    return hy_ok(run);
}
