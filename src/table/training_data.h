/* What a method learns from. */
#ifndef HY_TABLE_TRAINING_DATA_H
#define HY_TABLE_TRAINING_DATA_H

#include "core/params.h"
#include "table/table.h"

enum { HY_MAX_CLASSES = 10000 };

/* Also used as a set of flags. */
typedef enum { HY_NO_TARGET = 0, HY_CLASSIFICATION = 1, HY_REGRESSION = 2 } hy_task_kind;
extern const char *const hy_task_names[3];

typedef enum {
    HY_ACCURACY,
    HY_BALANCED_ACCURACY,
    HY_F1,
    HY_AUC,
    HY_LOG_LOSS,
    HY_PRECISION,
    HY_RECALL,
    HY_AVERAGE_PRECISION,
    HY_BRIER,
    HY_COST,
    HY_R2,
    HY_RMSE,
    HY_MAE,
    HY_SSE,
    HY_DEVIANCE,
    HY_PINBALL,
    HY_N_METRICS
} hy_metric;

typedef struct {
    hy_task_kind task;
    const char *name;
    hy_strings labels; /* of the classes */
} hy_target;

/* The numbers predicted for each row: one for each class, or a single value. */
static inline size_t hy_output_width(const hy_target *target) {
    return target->task == HY_CLASSIFICATION ? target->labels.count : 1;
}

typedef enum { HY_SHUFFLED, HY_GROUPED, HY_FORWARD } hy_split_kind;

/* How rows may be divided into training and test rows. It travels with the data, so pruning,
 * tuning, early stopping and calibration all obey the one that cross-validation does. */
typedef struct {
    hy_split_kind kind;
    /* Unless shuffled, a code for each row, shared by those that stay together. Going forward the
     * codes are the ranks of their times. */
    const int32_t *units;
    size_t n_units; /* above every code */
    size_t gap;     /* going forward: the times that are left out before each test */
} hy_split_policy;

/* The classes or the values of one target. */
typedef struct {
    const int32_t *classes;
    const double *values;
    size_t width; /* the number of classes, or 1 */
} hy_outcomes;

/* Every row has a target and a positive weight. A class may have no rows, as in a fold. */
typedef struct {
    const hy_table *x;
    hy_target target;
    const int32_t *classes;   /* for classification */
    const double *values;     /* for regression */
    const double *weights;    /* NULL for all ones */
    const double *exposures;  /* NULL, or what each row's target is in proportion to */
    const hy_outcomes *joint; /* more targets, which a tree's splits are to serve as well */
    size_t n_joint;
    hy_split_policy policy;
    uint64_t seed;
    hy_metric metric;        /* that inner choices should serve */
    double metric_parameter; /* the power of a deviance, or the quantile of a pinball loss */
    const double *costs;     /* NULL, or of missing a row of each of the first `n_costs` classes */
    size_t n_costs;
    size_t positive; /* of two classes, the one that precision, recall and a threshold are about */
    const uint32_t *source_rows; /* the number of each row in the user's table */
    size_t table_rows;           /* of that table */
    const hy_table *whole;       /* NULL, or the features of all the rows that these are from */
    bool counts;                 /* the target is a count, or with an exposure a rate */
    bool positive_named;         /* by the user, so that coefficients are about that class too */
    bool robust; /* preparation has standardised it for distances that outliers must not rule */
    bool standardised;                  /* the user has not asked for their own units to be kept */
    const struct hy_stand_in *stand_in; /* if not NULL, x is that, and there are no real rows */
} hy_data;

/* Its own target, and then the joint ones. */
static inline hy_outcomes hy_outcomes_of(const hy_data *data, size_t index) {
    return index ? data->joint[index - 1]
                 : (hy_outcomes){data->classes, data->values, hy_output_width(&data->target)};
}

/* Whether these are some of the rows, as in a fold. */
static inline bool hy_is_part(const hy_data *data) {
    return data->whole && data->whole->rows != data->x->rows;
}

/* The range keeps sums of weighted squares far from overflow and underflow. */
#define HY_WEIGHT_RANGE "0 or a number from 1e-30 to 1e30"
static inline bool hy_is_weight(double weight) {
    return weight == 0 || (weight >= 1e-30 && weight <= 1e30);
}

static inline double hy_weight_at(const hy_data *data, size_t row) {
    return data->weights ? data->weights[row] : 1;
}

/* Copies the listed rows. `with_x` false takes only what is needed for scoring. */
bool hy_take_data(hy_run *run, hy_arena *arena, const hy_data *data, const uint32_t *rows,
                  size_t count, bool with_x, hy_data *taken);

/* Whether the numbers are counts of events: whole, from 0, and with a tail to the right. Unlike
 * numbered classes, a few counts also thin out steadily past their commonest value. `rows` lists
 * those to look at, or is NULL for the first `count`. */
bool hy_are_counts(const hy_column *column, const uint32_t *rows, size_t count);

/* The best constant prediction: each class's share of the weight, or the mean. */
double *hy_prior(hy_run *run, hy_arena *arena, const hy_data *data);

/* What the baseline predicts: hy_prior, but for a pinball loss its quantile, and with exposures the
 * rate for each unit of them. */
double *hy_baseline(hy_run *run, hy_arena *arena, const hy_data *data);

/* The least of a regression's targets with this share of the weight at or below it. */
bool hy_target_quantile(hy_run *run, const hy_data *data, double share, double *quantile);

static inline double hy_cost_of_missing(const hy_data *data, size_t label) {
    return label < data->n_costs ? data->costs[label] : 1;
}

/* The class_weight parameter, which methods share. */
enum { HY_EQUAL_CLASSES, HY_BALANCED_CLASSES };
#define HY_CLASS_WEIGHT_PARAM(structure)                                                      \
    {                                                                                         \
        HY_PARAM(structure, class_weight, HY_MAP), "none", "none|balanced",                   \
            .help = "Multiplies the weight of each class's rows; balanced makes the classes " \
                    "weigh the same"                                                          \
    }

/* The row weights times the class weights, which may be 0. NULL stands for all ones. */
bool hy_weigh_classes(hy_run *run, hy_arena *arena, const hy_data *data, const hy_map *class_weight,
                      const double **weights);

/* A class's probability from its share of some `rows`, with `imagined` more rows spread evenly over
 * the classes (Laplace smoothing). A few rows then give no certainty, and the order is kept. A
 * weight counts as that many rows, but a row never as less than one. */
static inline double hy_smoothed(double share, double rows, double weight, double imagined,
                                 size_t classes) {
    rows = fmax(rows, weight);
    return imagined > 0 ? (share * rows + imagined / (double)classes) / (rows + imagined) : share;
}

#define HY_SMOOTHING_HELP \
    "The imagined rows, spread evenly over the classes, that keep probabilities from 0 and 1"

/* The position of the greatest value, the first if there are ties. */
static inline size_t hy_argmax(const double *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

#endif
