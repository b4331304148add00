#include "estimator/formula.h"
#include "table/training_data.h"

hy_ref hy_add_term(hy_formula *f, hy_term term) {
    if (!hy_ok(f->run) ||
        (term.n_args && !(term.args = HY_COPY(f->run, f->arena, hy_ref, term.args, term.n_args))))
        return 0;
    for (size_t i = 0; term.operation >= HY_FILL && term.operation < HY_GATHER && i < term.n_args;
         i++)
        term.width = HY_MAX(term.width, f->terms.items[term.args[i]].width);
    term.width = term.operation == HY_GATHER ? term.n_args
                 : term.matrix.rows          ? term.matrix.rows
                                             : term.width;
    return HY_PUSH(f->run, f->arena, f->terms, term) ? (hy_ref)f->terms.count - 1 : 0;
}

hy_ref hy_constant(hy_formula *f, double value) {
    return hy_add_term(f, (hy_term){HY_CONSTANT, .value = value});
}

hy_ref hy_join_terms(hy_formula *f, hy_operation operation, hy_refs refs) {
    return refs.count == 1 && operation != HY_GATHER
               ? refs.items[0]
               : hy_add_term(f, (hy_term){operation, refs.count, refs.items});
}

/* A centre below this loses few digits by joining the constant, and the sum then reads better. */
#define NEGLIGIBLE_CENTRE 1e4

hy_ref hy_weighted_sum(hy_formula *f, double constant, hy_refs refs, const double *weights,
                       const double *centres) {
    hy_refs args = {0};
    double *kept = HY_NEW(f->run, f->arena, double, refs.count), *table = NULL;
    for (size_t i = 0; i < refs.count && hy_ok(f->run); i++) {
        hy_term term = f->terms.items[refs.items[i]];
        double weight = weights ? weights[i] : 1, centre = centres ? centres[i] : 0;
        bool shifted = fabs(centre) >= NEGLIGIBLE_CENTRE;
        constant -= shifted ? 0 : weight * centre;
        if (weight == 0)
            continue;
        if (term.operation != HY_LOOKUP) {
            kept[args.count] = weight;
            hy_add_ref(f, &args,
                       shifted ? hy_with_constant(f, HY_MINUS, refs.items[i], centre)
                               : refs.items[i]);
            table = NULL;
            continue;
        }
        /* The indicators of one category become one table. */
        if (!table || f->terms.items[args.items[args.count - 1]].args[0] != term.args[0]) {
            table = HY_NEW(f->run, f->arena, double, term.slots);
            kept[args.count] = 1;
            hy_add_ref(f, &args, hy_table_lookup(f, (hy_symbol){term.args[0], term.slots}, table));
        }
        for (size_t slot = 0; table && slot < term.slots; slot++)
            table[slot] += weight * (hy_looked_up(&term, slot) - (shifted ? centre : 0));
    }
    if (!args.count)
        return hy_constant(f, constant);
    return args.count == 1 && constant == 0 && kept[0] == 1
               ? args.items[0]
               : hy_add_term(f, (hy_term){.operation = HY_SUM,
                                          .n_args = args.count,
                                          .args = args.items,
                                          .value = constant,
                                          .numbers = kept});
}

hy_ref hy_plain_sum(hy_formula *f, double constant, hy_refs refs, const double *weights) {
    hy_refs args = {0};
    double *kept = HY_NEW(f->run, f->arena, double, refs.count);
    for (size_t i = 0; kept && i < refs.count; i++)
        if ((kept[args.count] = weights ? weights[i] : 1) != 0 && refs.items[i])
            hy_add_ref(f, &args, refs.items[i]);
    if (!args.count)
        return constant == 0 ? 0 : hy_constant(f, constant);
    return args.count == 1 && constant == 0 && kept[0] == 1
               ? args.items[0]
               : hy_add_term(f, (hy_term){HY_SUM, args.count, args.items, constant, kept});
}

void hy_add_addend(hy_formula *f, size_t term, size_t score, hy_ref ref, double weight,
                   double centre) {
    if (!f->contributions || weight == 0)
        return;
    hy_addends *own = &f->addends[term * f->contributions->scores + score];
    (void)(HY_PUSH(f->run, f->arena, own->weights, weight) &&
           HY_PUSH(f->run, f->arena, own->centres, centre) &&
           HY_PUSH(f->run, f->arena, own->refs, ref));
}

hy_ref hy_sum_addends(hy_formula *f, const hy_addends *addends) {
    return addends->refs.count > 1 || (addends->refs.count && *addends->centres.items != 0)
               ? hy_weighted_sum(f, 0, addends->refs, addends->weights.items,
                                 addends->centres.items)
               : hy_plain_sum(f, 0, addends->refs, addends->weights.items);
}

hy_ref hy_add_outcome(hy_formula *f, const double *weights, size_t classes) {
    size_t index = f->outcomes.count / classes;
    double total = 0;
    for (size_t k = 0; k < classes; k++)
        total += weights[k];
    for (size_t k = 0; k < classes; k++)
        (void)HY_PUSH(f->run, f->arena, f->outcomes, total > 0 ? weights[k] / total : 0);
    return hy_add_term(f, (hy_term){HY_OUTCOME, .value = (double)index});
}

hy_refs hy_number_features(hy_formula *f, const double *centre) {
    hy_refs refs = {0};
    for (size_t j = 0; j < f->features.count; j++) {
        hy_ref ref = f->features.items[j].ref;
        hy_add_ref(f, &refs,
                   centre && centre[j] != 0 ? hy_with_constant(f, HY_MINUS, ref, centre[j]) : ref);
    }
    return refs;
}

hy_symbol hy_new_category(hy_formula *f, hy_term source, size_t levels) {
    int32_t *codes = HY_NEW(f->run, f->arena, int32_t, source.slots = levels + 2);
    for (size_t slot = 0; codes && slot < source.slots; slot++)
        codes[slot] = slot < levels ? (int32_t)slot : slot == levels ? HY_UNSEEN : HY_MISSING;
    return (hy_symbol){hy_add_term(f, source), codes ? source.slots : 0, codes};
}

bool hy_replace_columns(hy_formula *f, size_t count, hy_features columns) {
    for (size_t j = count; j < f->features.count; j++)
        HY_TRY(HY_PUSH(f->run, f->arena, columns, f->features.items[j]));
    f->features = columns;
    return true;
}

/* By cases, since databases disagree on the least of a missing value and a number. */
hy_ref hy_clamped(hy_formula *f, hy_ref x, double low, double high) {
    hy_refs cases = {0};
    if (isfinite(low)) {
        hy_add_ref(f, &cases, hy_with_value(f, HY_AT_MOST, x, low));
        hy_add_ref(f, &cases, hy_constant(f, low));
    }
    if (isfinite(high)) {
        hy_add_ref(f, &cases, hy_with_value(f, HY_ABOVE, x, high));
        hy_add_ref(f, &cases, hy_constant(f, high));
    }
    if (!cases.count)
        return x;
    hy_add_ref(f, &cases, x);
    return hy_join_terms(f, HY_CASE, cases);
}

size_t hy_outcome_label(const hy_formula *f, const hy_term *outcome, size_t classes) {
    return hy_decide(f->rule, f->outcomes.items + (size_t)outcome->value * classes, classes);
}
