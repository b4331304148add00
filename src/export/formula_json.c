#include "export/formula_json.h"

#include "core/base64.h"

/* A term takes about as much text as this many numbers. */
enum { TERM_SIZE = 5 };

static const char *const names[] = {[HY_CONSTANT] = "constant",
                                    [HY_OUTCOME] = "constant",
                                    [HY_INPUT] = "input",
                                    [HY_LEVEL] = "input",
                                    [HY_BIN] = "bin",
                                    [HY_SLOT] = "same",
                                    [HY_LOOKUP] = "lookup",
                                    [HY_AMONG] = "lookup",
                                    [HY_IS_MISSING] = "missing",
                                    [HY_IS_PRESENT] = "present",
                                    [HY_AT_MOST] = "atMost",
                                    [HY_ABOVE] = "above",
                                    [HY_EQUALS] = "equals",
                                    [HY_ALL] = "all",
                                    [HY_ANY] = "any",
                                    [HY_CASE] = "case",
                                    [HY_FILL] = "fill",
                                    [HY_SUM] = "sum",
                                    [HY_MINUS] = "minus",
                                    [HY_TIMES] = "times",
                                    [HY_OVER] = "over",
                                    [HY_SQUARE] = "square",
                                    [HY_POWER] = "pow",
                                    [HY_MAXIMUM] = "max",
                                    [HY_MINIMUM] = "min",
                                    [HY_EXP] = "exp",
                                    [HY_EXPM1] = "expm1",
                                    [HY_LOG] = "log",
                                    [HY_LOG1P] = "log1p",
                                    [HY_SQRT] = "sqrt",
                                    [HY_ABS] = "abs",
                                    [HY_HYPERBOLIC_TANGENT] = "tanh",
                                    [HY_FLOOR] = "floor"};

static bool is_table(const hy_term *term) {
    return term->operation == HY_LOOKUP || term->operation == HY_AMONG;
}

static size_t count_numbers(const hy_term *term) {
    return is_table(term)              ? term->slots
           : term->operation == HY_BIN ? term->slots - 3
           : term->operation == HY_SUM ? term->n_args
                                       : 0;
}

static bool put_term(hy_run *run, const hy_term *term, const uint32_t *places, json_t *entry) {
    HY_SCRATCH(scratch);
    size_t count = count_numbers(term);
    double *numbers = HY_NEW(run, &scratch, double, count);
    char *text = HY_NEW(run, &scratch, char, hy_base64_length(count * sizeof *numbers) + 1);
    HY_TRY(numbers && text);
    for (size_t i = 0; i < count; i++)
        numbers[i] = is_table(term) ? hy_looked_up(term, i) : term->numbers[i];
    hy_base64_encode((const unsigned char *)numbers, count * sizeof *numbers, text);
    hy_put_string(run, entry, NULL, names[term->operation]);
    hy_put_number(run, entry, NULL, term->value);
    json_t *arguments = hy_put_array(run, entry, NULL);
    for (size_t i = 0; i < term->n_args; i++)
        hy_put_count(run, arguments, NULL, places[term->args[i]]);
    if (count)
        hy_put_string(run, entry, NULL, text);
    return hy_ok(run);
}

bool hy_put_formula(const hy_formula *f, hy_refs outputs, size_t max_numbers, json_t *object) {
    HY_SCRATCH(scratch);
    hy_run *run = f->run;
    bool *used = HY_NEW(run, &scratch, bool, f->terms.count);
    uint32_t *places = HY_NEW(run, &scratch, uint32_t, f->terms.count), count = 0;
    size_t size = 0;
    HY_TRY(used && places);
    for (size_t i = 0; i < outputs.count; i++)
        used[outputs.items[i]] = true;
    for (size_t ref = f->terms.count; ref-- > 0;) {
        const hy_term *term = &f->terms.items[ref];
        size += used[ref] ? TERM_SIZE + term->n_args + count_numbers(term) : 0;
        HY_REQUIRE(!used[ref] || (term->operation < HY_GATHER && size <= max_numbers), run,
                   HY_BAD_USAGE, "the model is too large for a page to compute");
        for (size_t i = 0; used[ref] && i < term->n_args; i++)
            used[term->args[i]] = true;
    }
    json_t *terms = hy_put_array(run, object, "terms");
    for (size_t ref = 0; ref < f->terms.count; count += used[ref++]) {
        places[ref] = count;
        HY_TRY(!used[ref] ||
               put_term(run, &f->terms.items[ref], places, hy_put_array(run, terms, NULL)));
    }
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i] = places[outputs.items[i]];
    return true;
}
