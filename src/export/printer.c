/* The order of printing, and the arithmetic that C and SQL spell alike. */
#include <string.h>

#include "export/export.h"

/* SQLite limits how deep an expression is, and each item of a plain list is one deeper. */
enum { LONGEST_CHAIN = 100 };

static bool is_cheap(hy_operation operation) {
    return operation <= HY_LEVEL || (operation >= HY_AMONG && operation <= HY_ANY) ||
           operation == HY_ITEM;
}

bool hy_plan_terms(hy_printer *p) {
    const hy_formula *f = p->formula;
    p->uses = HY_NEW(p->run, p->arena, size_t, f->terms.count);
    p->named = HY_NEW(p->run, p->arena, bool, f->terms.count);
    p->texts = HY_NEW(p->run, p->arena, const char *, f->terms.count);
    HY_TRY(hy_ok(p->run));
    /* The best of several results is found first, and then looked for among them. */
    for (size_t i = 0; i < f->results.count; i++)
        p->uses[f->results.items[i]] += f->results.count > 1 ? 2 : 1;
    for (size_t i = 0; i < p->n_columns; i++)
        p->uses[p->columns[i].ref]++;
    for (hy_ref ref = (hy_ref)f->terms.count; ref-- > 0;) {
        const hy_term *term = &f->terms.items[ref];
        p->named[ref] = p->uses[ref] &&
                        (p->must_name(p, ref) || (p->uses[ref] > 1 && !is_cheap(term->operation)));
        bool repeats = term->operation >= HY_PRODUCT || term->operation == HY_BIN ||
                       (term->operation == HY_FILL && !p->formula->labels_only);
        for (size_t i = 0; p->uses[ref] && i < term->n_args; i++)
            p->uses[term->args[i]] += repeats ? 2 : p->named[ref] ? 1 : HY_MIN(p->uses[ref], 2);
    }
    return true;
}

const char *hy_operand(const hy_printer *p, hy_ref ref) {
    hy_operation operation = hy_term_at(p, ref)->operation;
    bool bare =
        p->named[ref] || (operation <= HY_LEVEL && *p->texts[ref] != '-') || operation >= HY_POWER;
    return bare ? p->texts[ref] : hy_format(p->run, p->arena, "(%s)", p->texts[ref]);
}

const char *hy_real_literal(const hy_printer *p, double value) {
    hy_numeral numeral = hy_exact(value);
    return hy_format(p->run, p->arena, "%s%s", numeral.text,
                     strpbrk(numeral.text, ".e") ? "" : ".0");
}

static void spell_sum(const hy_printer *p, const hy_term *term, hy_text *out) {
    bool grouped = term->n_args > LONGEST_CHAIN, started = term->value != 0;
    hy_append(out, started ? p->number(p, term->value) : "");
    for (size_t i = 0; i < term->n_args; i++, started = true) {
        bool opens = grouped && i % LONGEST_CHAIN == 0,
             subtracts = term->numbers[i] < 0 && started && !opens;
        double weight = subtracts ? -term->numbers[i] : term->numbers[i];
        if (started)
            hy_append_format(out, "%s%s ", term->n_args > 1 ? "\n        " : " ",
                             subtracts ? "-" : "+");
        hy_append_format(
            out, "%s%s%s%s%s", opens ? "(" : "", weight == 1 ? "" : p->number(p, weight),
            weight == 1 ? "" : " * ", hy_operand(p, term->args[i]),
            grouped && ((i + 1) % LONGEST_CHAIN == 0 || i + 1 == term->n_args) ? ")" : "");
    }
}

static void spell_list(const hy_printer *p, const hy_term *term, hy_text *out) {
    bool grouped = term->n_args > LONGEST_CHAIN;
    if (!term->n_args)
        hy_append(out, term->operation == HY_ALL ? "0 < 1" : "1 < 0");
    for (size_t i = 0; i < term->n_args; i++) {
        hy_operation inner = hy_term_at(p, term->args[i])->operation;
        hy_append_format(
            out, "%s%s%s%s",
            !i                          ? ""
            : term->operation == HY_ALL ? p->all
                                        : p->any,
            grouped && i % LONGEST_CHAIN == 0 ? "(" : "",
            inner >= HY_IS_MISSING && inner <= HY_EQUALS ? p->texts[term->args[i]]
                                                         : hy_operand(p, term->args[i]),
            grouped && ((i + 1) % LONGEST_CHAIN == 0 || i + 1 == term->n_args) ? ")" : "");
    }
}

static void spell(hy_printer *p, hy_ref ref, hy_text *out) {
    const hy_term *term = hy_term_at(p, ref);
    hy_operation operation = term->operation;
    if (operation == HY_CONSTANT) {
        hy_append(out, p->number(p, term->value));
    } else if (operation >= HY_AT_MOST && operation <= HY_EQUALS) {
        hy_append_format(out, "%s %s %s", hy_operand(p, term->args[0]),
                         operation == HY_AT_MOST ? "<="
                         : operation == HY_ABOVE ? ">"
                                                 : p->equals,
                         p->number(p, term->value));
    } else if (operation == HY_ALL || operation == HY_ANY) {
        spell_list(p, term, out);
    } else if (operation == HY_SUM) {
        spell_sum(p, term, out);
    } else if (operation >= HY_MINUS && operation <= HY_OVER) {
        hy_append_format(out, "%s %c %s", hy_operand(p, term->args[0]), "-*/"[operation - HY_MINUS],
                         hy_operand(p, term->args[1]));
    } else {
        p->spell(p, ref, out);
    }
}

bool hy_print_terms(hy_printer *p) {
    for (hy_ref ref = 0; ref < p->formula->terms.count && hy_keep_going(p->run); ref++) {
        const hy_term *term = hy_term_at(p, ref);
        hy_text text = hy_text_new(p->run, p->arena);
        if (!p->uses[ref])
            continue;
        spell(p, ref, &text);
        p->texts[ref] =
            p->named[ref] ? p->declare(p, ref, hy_text_string(&text)) : hy_text_string(&text);
        /* Otherwise a tree's text would be held once for each of its levels. */
        for (size_t i = 0; i < term->n_args && hy_ok(p->run); i++)
            if (hy_term_at(p, term->args[i])->operation == HY_CASE && !p->named[term->args[i]] &&
                p->uses[term->args[i]] == 1)
                hy_release(p->arena, p->texts[term->args[i]]);
    }
    return hy_ok(p->run);
}
