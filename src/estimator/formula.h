/* What a model computes for one row, as a small graph that each export prints.
 *
 * Nodes come after their arguments. A missing number passes through arithmetic and fails every
 * comparison. Node 0 is the constant 0. The functions give it after a failed allocation, so check
 * hy_ok() at the end. */
#ifndef HY_ESTIMATOR_FORMULA_H
#define HY_ESTIMATOR_FORMULA_H

#include "estimator/contributions.h"
#include "estimator/flat_trees.h"
#include "linalg/matrix.h"
#include "table/training_data.h"
#include "validation/prediction.h"

typedef uint32_t hy_ref;

typedef enum {
    HY_CONSTANT,
    HY_OUTCOME, /* row `value` of the formula's outcomes */
    HY_INPUT,   /* the number in feature `value` */
    /* Sources of slots. There is one for each level or bin, then one for unseen and one for
       missing. */
    HY_LEVEL,  /* of feature `value` */
    HY_BIN,    /* among the edges in `numbers` */
    HY_SLOT,   /* the argument, which is a whole number below the last two slots */
    HY_LOOKUP, /* a number for each slot: see hy_looked_up */
    /* Truths. */
    HY_AMONG, /* a lookup of 0 and 1 */
    HY_IS_MISSING,
    HY_IS_PRESENT,
    HY_AT_MOST, /* than `value`, as are the next two */
    HY_ABOVE,
    HY_EQUALS,
    HY_ALL,
    HY_ANY,
    /* Numbers. Given a vector, those from HY_FILL on apply to each of its items. */
    HY_CASE, /* a truth and its result in turn, and last the result if none holds */
    HY_FILL, /* `value` in place of a missing one */
    HY_SUM,  /* `value`, plus each argument times its weight in `numbers` */
    HY_MINUS,
    HY_TIMES,
    HY_OVER,
    HY_SQUARE,
    HY_POWER,
    HY_MAXIMUM,
    HY_MINIMUM,
    HY_EXP,
    HY_EXPM1,
    HY_LOG,
    HY_LOG1P,
    HY_SQRT,
    HY_ABS,
    HY_HYPERBOLIC_TANGENT,
    HY_FLOOR,
    /* Vectors. SQL has no matrices, and SQLite has only HY_SHAPLEY and its items. */
    HY_GATHER,
    HY_PRODUCT,   /* of `matrix` and the argument, plus `numbers` unless that is NULL */
    HY_DISTANCES, /* squared, from the argument to each row of `matrix`, which is dense */
    HY_TREES,     /* the sum of the leaves of `trees`; the argument has a row's numbers and slots */
    HY_SHAPLEY,   /* each term's value in `trees`; the arguments are the row itself. `numbers` has
                     the `value` points of a quadrature, and then their weights */
    HY_ITEM       /* number `value` */
} hy_operation;

typedef struct {
    hy_operation operation;
    size_t n_args;
    const hy_ref *args;
    double value;
    const double *numbers;
    size_t slots;
    const int32_t *codes;
    hy_matrix matrix; /* with no gaps between its rows */
    size_t width;     /* of a vector, or 0 */
    const char *name; /* for a reader, or NULL */
    const hy_flat_trees *trees;
} hy_term;

/* Without numbers, it is 1 where the slot's code is `value`. */
static inline double hy_looked_up(const hy_term *term, size_t slot) {
    return term->numbers ? term->numbers[slot] : term->codes[slot] == term->value;
}

/* A feature: a number, or a source of slots and the level code that each stands for. */
typedef struct {
    hy_ref ref;
    size_t slots;
    const int32_t *codes;
} hy_symbol;

typedef HY_VECTOR(hy_symbol) hy_features;
typedef HY_VECTOR(hy_ref) hy_refs;

typedef enum {
    HY_GIVES_FEATURES,
    HY_GIVES_VALUE,
    HY_GIVES_OUTCOME,
    HY_GIVES_PROBABILITIES,
    HY_GIVES_LOG_PROBABILITIES, /* up to a constant */
    HY_GIVES_SCORES,
    HY_GIVES_DISTANCES
} hy_giving;

/* What makes up one contribution: the sum of weight * (ref - centre). */
typedef struct {
    hy_refs refs;
    HY_VECTOR(double) weights, centres;
} hy_addends;

typedef struct {
    hy_run *run;
    hy_arena *arena;
    size_t deepest;     /* that cases may nest */
    bool labels_only;   /* no probabilities are wanted, so scores in the same order will do */
    bool class_margins; /* the predictor is to give these, for the output stage after it */
    bool walks_tables;  /* the target has HY_TREES */
    HY_VECTOR(hy_term) terms;
    hy_features features;         /* which each step replaces by its output */
    hy_ref exposure;              /* that a step has set aside */
    const hy_decision_rule *rule; /* NULL, or how the probabilities become a class */
    hy_giving gives;
    hy_refs results;            /* one, or one for each class or cluster */
    HY_VECTOR(double) outcomes; /* each is the probabilities of all classes */
    /* NULL, or the predictor is also to list the addends of its contributions, by term and score.
     */
    const hy_contribution_array *contributions;
    hy_addends *addends;
} hy_formula;

/* Copies the arguments, but not the other arrays. */
hy_ref hy_add_term(hy_formula *f, hy_term term);

hy_ref hy_constant(hy_formula *f, double value);

static inline hy_ref hy_unary(hy_formula *f, hy_operation operation, hy_ref x) {
    return hy_add_term(f, (hy_term){operation, 1, &x});
}

static inline hy_ref hy_binary(hy_formula *f, hy_operation operation, hy_ref a, hy_ref b) {
    return hy_add_term(f, (hy_term){operation, 2, (hy_ref[]){a, b}});
}

/* For comparisons, HY_FILL and HY_ITEM. */
static inline hy_ref hy_with_value(hy_formula *f, hy_operation operation, hy_ref x, double value) {
    return hy_add_term(f, (hy_term){operation, 1, &x, value});
}

static inline hy_ref hy_with_constant(hy_formula *f, hy_operation operation, hy_ref x,
                                      double value) {
    return hy_binary(f, operation, x, hy_constant(f, value));
}

static inline hy_ref hy_either(hy_formula *f, hy_ref truth, hy_ref then, hy_ref otherwise) {
    return hy_add_term(f, (hy_term){HY_CASE, 3, (hy_ref[]){truth, then, otherwise}});
}

static inline void hy_add_ref(hy_formula *f, hy_refs *refs, hy_ref ref) {
    (void)HY_PUSH(f->run, f->arena, *refs, ref);
}

/* HY_ALL, HY_ANY, HY_CASE or HY_GATHER of a list. */
hy_ref hy_join_terms(hy_formula *f, hy_operation operation, hy_refs refs);

/* constant + the sum of weight * (ref - centre). NULL weights are 1, and NULL centres 0. */
hy_ref hy_weighted_sum(hy_formula *f, double constant, hy_refs refs, const double *weights,
                       const double *centres);

/* The same without centres. It merges no lookups, so those that have other uses stay shared. */
hy_ref hy_plain_sum(hy_formula *f, double constant, hy_refs refs, const double *weights);

/* Adds weight * (ref - centre) to a term's contribution to a score, if contributions are wanted. */
void hy_add_addend(hy_formula *f, size_t term, size_t score, hy_ref ref, double weight,
                   double centre);
hy_ref hy_sum_addends(hy_formula *f, const hy_addends *addends);

static inline size_t hy_term_of_feature(const hy_formula *f, size_t feature) {
    return f->contributions ? (size_t)f->contributions->term_of[feature] : 0;
}

static inline hy_ref hy_affine(hy_formula *f, double constant, double weight, hy_ref x) {
    return hy_weighted_sum(f, constant, (hy_refs){&x, 1}, &weight, NULL);
}

/* x pulled in to the bounds that are finite. A missing number stays missing. */
hy_ref hy_clamped(hy_formula *f, hy_ref x, double low, double high);

/* Adds a row of class probabilities to the outcomes: the shares of `weights`, which has one for
 * each of `classes`. */
hy_ref hy_add_outcome(hy_formula *f, const double *weights, size_t classes);

/* The features so far, which must be numbers, less `centre` unless that is NULL. */
hy_refs hy_number_features(hy_formula *f, const double *centre);

/* A category of so many levels, from a term that is a source of slots. */
hy_symbol hy_new_category(hy_formula *f, hy_term source, size_t levels);

/* The number in `table`, which is not copied, for each of a category's slots. */
static inline hy_ref hy_table_lookup(hy_formula *f, hy_symbol x, const double *table) {
    return hy_add_term(f, (hy_term){.operation = HY_LOOKUP,
                                    .n_args = 1,
                                    .args = &x.ref,
                                    .numbers = table,
                                    .slots = x.slots});
}

/* 1 where a category has this code, and otherwise 0. */
static inline hy_ref hy_indicator(hy_formula *f, hy_symbol x, int32_t code) {
    return hy_add_term(f, (hy_term){.operation = HY_LOOKUP,
                                    .n_args = 1,
                                    .args = &x.ref,
                                    .value = code,
                                    .slots = x.slots,
                                    .codes = x.codes});
}

/* Puts `columns` in the place of the first `count` features, which leaves the sparse ones last. */
bool hy_replace_columns(hy_formula *f, size_t count, hy_features columns);

static inline bool hy_give(hy_formula *f, hy_giving gives, hy_ref result) {
    f->gives = gives;
    return HY_PUSH(f->run, f->arena, f->results, result);
}

/* The class that a term of HY_OUTCOME stands for. */
size_t hy_outcome_label(const hy_formula *f, const hy_term *outcome, size_t classes);

#endif
