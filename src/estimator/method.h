/* The descriptor of a method: what every one has, and a small table of functions for its kind.
 * CONTRIBUTING.md shows how to add one. */
#ifndef HY_ESTIMATOR_METHOD_H
#define HY_ESTIMATOR_METHOD_H

#include "core/random.h"
#include "estimator/archive.h"
#include "estimator/contributions.h"
#include "estimator/formula.h"
#include "geometry/kernel.h"
#include "optimize/loss.h"
#include "report/report.h"
#include "validation/folds.h"
#include "validation/prediction.h"

typedef struct hy_method hy_method;
typedef struct hy_streaming hy_streaming; /* see streaming.h */

/* A method with its parameters and what it learnt. All of it lives in `arena`. */
typedef struct hy_fitted {
    const hy_method *method;
    hy_arena *arena;
    void *params, *state;
    const hy_table *inputs; /* the schema of every table that it is given */
    const hy_target *target;
    /* During a fit, NULL or an earlier fit of this method to the same columns, to start from. */
    const struct hy_fitted *warm_start;
} hy_fitted;

/* The preparation that a method asks for. */
enum {
    HY_NEEDS_NUMBERS = 1, /* with none missing */
    HY_NEEDS_SCALING = 2,
    HY_NEEDS_REFERENCE_LEVEL = 4,   /* one level of each category gets no indicator */
    HY_NEEDS_EVEN_UNITS = 8,        /* scaled if its columns cannot be in one unit */
    HY_NEEDS_NO_FLAGS = 16,         /* filled missing values get no indicator */
    HY_NEEDS_EVERY_NUMBER = 32,     /* no column of numbers is taken for an identifier */
    HY_NEEDS_NOTHING_IF_MIXED = 64, /* the others lapse if there are categories or missing values */
    HY_NEEDS_BOUNDS = 128,          /* as a regression it would extrapolate wildly */
    HY_NEEDS_EVEN_TEXTS = 256,      /* weighed by TF-IDF to one length, as distances need */
    HY_NEEDS_FEW_VALUES = 512,      /* numbers with many are cut into bins */
    HY_NEEDS_OWN_UNITS = 1024,      /* numbers are left as they are even if one dominates */
    HY_NEEDS_FLOOR = 2048, /* as a regression it may predict below 0 for a target that never is */
    HY_NEEDS_CALIBRATION = 4096 /* an output stage turns its scores into probabilities */
};

/* The size of a problem, for estimates of time. */
typedef struct {
    double rows, classes;
    double columns, numbers; /* the dense columns, and the same with categories one-hot coded */
    double sparse_width, entries; /* of words and sparse features: in all, and in an average row */
} hy_shape;

/* One set of parameters to predict held-out rows with. */
typedef struct {
    const void *params;
    double *outputs; /* in the order of hy_folds.rows */
    bool *done;      /* for each fold */
} hy_shortcut;

typedef struct {
    int64_t depth; /* of a tree to list; negative for all, or if brief for what fits */
    bool rules;    /* it is to be shown as nothing but written rules */
    bool brief;    /* the summary follows a fit and should stay on one screen */
} hy_show_options;

/* The label of a row in no cluster. */
enum { HY_NOISE = -1 };

/* What a clustering found. */
typedef struct {
    size_t count, rows;
    int32_t *labels; /* of the training rows, from 0; of a loaded model only if it can be cut */
    uint32_t *source_rows; /* for one that can: as hy_data had them */
    size_t table_rows;
} hy_clustering;

/* A classifier or a regression. Only `tasks`, `predict` and `explain` are required. */
typedef struct {
    unsigned tasks;   /* hy_task_kind flags */
    bool opaque;      /* nobody can read the whole model */
    bool only_ranks;  /* its classifier has probabilities only if it is calibrated */
    bool warm_starts; /* hy_fitted.warm_start only shortens its fit, so tuning may pass one */
    bool continues;   /* its fit adds to what hy_fitted.warm_start has learnt */
    bool serves_joint_targets;
    /* About how many seconds of one core it takes to fit a fold with its defaults, and to predict a
     * ninth as many rows. The constants are fitted to timings of tall, wide, many-class and text
     * tables. */
    double (*cost)(hy_shape shape);
    /* Writes hy_output_width() numbers for each row: the class probabilities, or the value. They
     * start zeroed. */
    bool (*predict)(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs);
    /* For a regression with a choice of loss: the one that it minimises. Before the fit, that is
     * what its parameters ask for, with `auto` settled by the data if that is not NULL. */
    hy_value_loss (*loss)(const hy_fitted *self, const hy_data *data);
    /* False if `predict` gives scores that only rank the classes. */
    bool (*has_probabilities)(const hy_fitted *self);
    /* Writes the score of each class, which its probability is made from. */
    bool (*decide)(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores);
    /* For one that may decide between each pair of classes: writes how far the later of each is
     * ahead. The pairs are in lexical order. */
    bool (*pair_scores)(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores);
    /* For one whose scores may be votes: writes how far each class is ahead of its nearest rival.
     */
    bool (*class_margins)(hy_run *run, const hy_fitted *self, const hy_table *x, double *margins);
    /* For a support vector machine: how far each row is on the side of the class given for it,
     * where the boundary is 0 and the margin 1. */
    bool (*margins)(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *classes,
                    double *margins);
    /* Predicts held-out rows as refitting would, for those folds where it knows a faster way. */
    bool (*predict_held_out)(hy_run *run, const hy_data *data, const hy_folds *folds,
                             const hy_shortcut *candidates, size_t count);
    /* Adds to each row's object in `cases` the reasons (see hy_view_cases) for its value, or for
     * the class that `labels` gives it. */
    bool (*explain)(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                    json_t *cases);
    /* For one whose scores are sums over its features. */
    const hy_contributor *contributor;
    /* Writes the distances to each row's `k` nearest training rows, and the numbers of those. */
    bool (*neighbors)(hy_run *run, const hy_fitted *self, const hy_table *x, size_t k,
                      double *distances, int64_t *rows);
    /* Writes the node that each row ends in. */
    void (*leaves)(const hy_fitted *self, const hy_table *x, double *nodes);
    /* For an ensemble: one tree, or one round of them, as a stage of the `member_method`, whose
     * zeroed state it fills. That may point into its own. */
    bool (*member)(hy_run *run, const hy_fitted *self, size_t index, hy_fitted *member);
    const char *member_method;
    /* Gives a new fit the splits of hy_fitted.warm_start, and leaves that suit the data. */
    bool (*refit_leaves)(hy_run *run, hy_fitted *self, const hy_data *data);
    /* Draws `out->rows` rows, with the features of its input, and writes their classes. Those are
     * `wanted`, or if that is negative drawn too. */
    bool (*sample)(hy_run *run, const hy_fitted *self, int32_t wanted, hy_random *random,
                   hy_arena *arena, int32_t *classes, hy_table *out);
    /* Adds the model to the report as rules that predict the same, in their written form. */
    void (*view_rules)(hy_run *run, const hy_fitted *self, hy_report *report, json_t *object);
} hy_predictor;

/* A change of the columns before the method. Only `transform` is required. */
typedef struct {
    /* Adds its output columns to `out`, which may point into `x` and the state. Given the schema,
     * which has no rows, it thereby gives the next stage's schema. */
    bool (*transform)(hy_run *run, const hy_fitted *self, const hy_table *x, hy_arena *arena,
                      hy_table *out);
    /* `transform` for the very rows that it was fitted to, where it knows their results. */
    bool (*transform_training)(hy_run *run, const hy_fitted *self, const hy_table *x,
                               hy_arena *arena, hy_table *out);
    /* For one whose state has an entry for each level: removes a column's first `count`. Its inputs
     * still have them. */
    void (*drop_levels)(hy_fitted *self, size_t column, size_t count);
    /* Changes a regression's target on the way in. */
    bool (*map_target)(hy_run *run, const hy_fitted *self, hy_arena *arena, hy_data *data);
    /* Changes predictions on the way out, and turns the `name` of the target that it was given into
     * that of the one it made. */
    const char *(*restore_target)(hy_run *run, const hy_fitted *self, hy_arena *arena,
                                  const char *name, double *values, size_t count);
    bool bounds_target; /* `restore_target` only pulls in predictions that are out of bounds */
    /* `restore_target` as a formula. */
    hy_ref (*lower_restoring)(const hy_fitted *self, hy_formula *f, hy_ref prediction);
} hy_step;

/* A map of the rows into a few dimensions. An embedding is also a step. */
typedef struct {
    /* Writes each row's coordinates, which start zeroed. */
    bool (*embed)(hy_run *run, const hy_fitted *self, const hy_table *x, double *coordinates);
    /* Optional: maps coordinates back to its input, in the user's units. */
    bool (*invert)(hy_run *run, const hy_fitted *self, const hy_table *y, hy_arena *arena,
                   hy_table *out);
    /* Optional: shades a plot of the first two dimensions by how unsure the model is there. */
    void (*shade)(hy_run *run, const hy_fitted *self, json_t *plot);
} hy_embedder;

typedef struct {
    const hy_clustering *(*clustering)(const hy_fitted *self);
    /* Writes the cluster of each row, from 1. */
    bool (*assign)(hy_run *run, const hy_fitted *self, const hy_table *x, double *clusters);
    /* Adds the reasons for its cluster to each row's object in `cases`. */
    bool (*explain)(hy_run *run, const hy_fitted *self, const hy_table *x, json_t *cases);
    /* Optional: writes each row's distance to each cluster. */
    bool (*distances)(hy_run *run, const hy_fitted *self, const hy_table *x, double *distances);
    /* For one with noise, which is cluster 0: writes how firmly each row belongs, from 0 to 1. A
     * NULL `x` stands for the training rows. */
    bool (*strengths)(hy_run *run, const hy_fitted *self, const hy_table *x, double *strengths);
    /* Optional: makes new clusters from a hierarchy. What is not asked for is negative. */
    bool (*cut)(hy_run *run, hy_fitted *self, int64_t clusters, double height);
} hy_clusterer;

/* A change of the prediction after a predictor, learnt from rows that the predictor had not seen.
 */
typedef struct {
    unsigned takes; /* a bit for each hy_output_kind */
    hy_output_kind gives;
    /* Fills the zeroed state from the out-of-fold predictions for the rows of `truth`, whose
     * columns are the method's input if the stage has `bound`. */
    bool (*fit)(hy_run *run, hy_fitted *self, const hy_data *truth, const hy_prediction *held_out);
    /* Optional: whether it is to be given the predictor's class margins, if that has them. */
    bool (*reads_margins)(const hy_fitted *self);
    /* Optional: changes the outputs and labels in place. */
    void (*apply)(const hy_fitted *self, hy_prediction *prediction);
    /* Optional: writes bounds that hold this share of new targets, round the `values` predicted for
     * the method's input `x`. */
    bool (*bound)(hy_run *run, const hy_fitted *self, const hy_table *x, const double *values,
                  double level, double *lower, double *upper);
    /* With `bound`: the same as terms of a formula that gives the prediction. */
    bool (*lower_bounds)(const hy_fitted *self, hy_formula *f, double level, hy_ref *lower,
                         hy_ref *upper);
} hy_output_stage;

struct hy_method {
    const char *name;
    const char *title;   /* of a predictor: what a sentence calls one, as in "the decision tree" */
    const char *purpose; /* one line */
    const char *details; /* a paragraph for `hyalo help NAME` */
    const hy_param *params;
    size_t params_size, state_size;
    bool finds_infinity; /* fit calls hy_check_finite itself on meeting one, which saves a pass */

    /* Optional: the HY_NEEDS flags for these parameters. */
    unsigned (*needs)(const void *params);
    /* Fills the zeroed state. An output stage has a fit of its own instead. */
    bool (*fit)(hy_run *run, hy_fitted *self, const hy_data *data);
    /* Optional: how it learns without holding its rows. */
    const hy_streaming *streaming;
    /* Saves or loads the state. Whatever loads must be safe to use. */
    bool (*archive)(const hy_archive *archive, hy_fitted *self);
    /* For one whose state holds training rows, because it needs them: how many. */
    size_t (*rows_held)(const hy_fitted *self);
    /* Adds facts to `object`, and views of them to the report. */
    void (*summarise)(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object);
    /* Optional: extends the formula. A step replaces its features, a predictor or clustering gives
     * its results, and an output stage replaces those. */
    bool (*lower)(const hy_fitted *self, hy_formula *f);

    /* Its kind. Just one is set, but that an embedding also has `step`. */
    const hy_predictor *predictor;
    const hy_step *step;
    const hy_embedder *embedder;
    const hy_clusterer *clusterer;
    const hy_output_stage *output_stage;
};

/* The hy_task_kind flags of a predictor, and none for any other kind. */
static inline unsigned hy_tasks_of(const hy_method *method) {
    return method->predictor ? method->predictor->tasks : 0;
}

static inline unsigned hy_needs_of(const hy_fitted *stage) {
    return stage->method->needs ? stage->method->needs(stage->params) : 0;
}

static inline hy_value_loss hy_loss_for(const hy_fitted *stage, const hy_data *data) {
    const hy_predictor *predictor = stage->method->predictor;
    return predictor && predictor->loss ? predictor->loss(stage, data)
                                        : (hy_value_loss){HY_SQUARED_LOSS};
}

static inline hy_value_loss hy_loss_of(const hy_fitted *stage) {
    return hy_loss_for(stage, NULL);
}

/* Whether a regression's score, and so its contributions, are the logarithm of its prediction. */
static inline bool hy_is_log_scale(const hy_fitted *stage) {
    return hy_has_log_link(hy_loss_of(stage).kind);
}

/* ---- What several methods share ---- */

unsigned hy_needs_scaled_numbers(const void *params);
unsigned hy_needs_scaled_distances(const void *params);
unsigned hy_needs_even_numbers(const void *params);

/* Refuses a model file that would give the method a category. */
bool hy_archive_numeric_inputs(const hy_archive *archive, const hy_fitted *self);

/* A step's table, which a brief summary replaces by one line. */
void hy_view_step(hy_run *run, const hy_show_options *options, hy_report *report, const char *title,
                  json_t *rows, const char *columns);

void hy_put_kernel(hy_run *run, const hy_kernel *kernel, hy_report *report, json_t *object);

#endif
