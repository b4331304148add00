/* From a table and a user's options to the rows, columns, target and candidates to learn with. */
#ifndef HY_SELECTION_PROBLEM_H
#define HY_SELECTION_PROBLEM_H

#include "pipeline/model.h"
#include "selection/cross_predict.h"

enum { HY_LEAVE_ONE_OUT = HY_WORD(0), HY_USUAL_FOLDS = 10, HY_MAX_NUMBERED_CLASSES = 12 };

/* Past this, the clustering that nobody named is k-means. */
enum { HY_MAX_ROWS_IN_A_HIERARCHY = 20000 };

typedef struct {
    const char *target, *weight, *exposure, *group, *time, *by, *positive, *color, *label;
    hy_strings model, step, ignore, keep, joint;
    int task;                     /* a hy_task_kind, with none for auto */
    int metric;                   /* one more than a hy_metric, or 0 for the task's own */
    int64_t folds, repeats, seed; /* folds and repeats are 0 unless given */
    double holdout, threshold;
    hy_map cost;
    int64_t gap;
    int64_t inner_folds;
    bool prepare, pool, scale, importance, effects, sketch, independent, all_classes, calibrate,
        intervals;
} hy_problem_options;

/* The standard set costs half as much on five folds, which tell a large table's models apart. */
static inline size_t hy_usual_folds(const hy_problem_options *options, size_t rows) {
    return !options->model.count && rows >= 5000 ? HY_USUAL_FOLDS / 2 : HY_USUAL_FOLDS;
}

typedef enum { HY_TO_PREDICT, HY_TO_EMBED, HY_TO_CLUSTER } hy_aim;

/* Why the rows are split as they are. */
typedef struct {
    const char *column; /* of the times or the groups; NULL for copies */
    bool inferred;      /* from the table, and not asked for */
    size_t copies;      /* rows that repeat an earlier one beyond chance, whatever the split */
    const char
        *unheeded_time; /* a date that the rows follow, though the options rule out going forward */
    /* If it is not NULL, another question makes sense, and has this split: new rows of known
     * `entities`, or beside a forward split new ones. */
    const char *entities;
    hy_split_policy beside;
} hy_split_reasons;

typedef struct {
    hy_problem_options options;
    hy_aim aim;
    const hy_column
        *reference;         /* the target of another aim than to predict, which is only left out */
    const hy_column *color; /* what to colour a map of the rows by, or NULL */
    const hy_table *table;

    hy_data data;
    hy_split_reasons split;
    hy_specs candidates;
    hy_preparation preparation;
} hy_problem;

bool hy_pose_problem(hy_run *run, hy_arena *arena, const hy_table *table, hy_options options,
                     hy_aim aim, hy_problem *problem);

/* Parses the options and SPECs into `problem`, whose `aim` and `table` are set. The table may be
 * NULL. */
bool hy_read_problem_options(hy_run *run, hy_arena *arena, hy_options options, hy_problem *problem);

/* Sets the split policy for the `count` usable rows, from the options or else from the table's
 * dates and identifiers. An identifier that it groups by becomes `taken`. */
bool hy_choose_split_policy(hy_run *run, hy_arena *arena, hy_problem *problem,
                            const hy_column *target, size_t count, bool *taken);

/* Once the features are chosen: keeps copies of a row together, if nothing else decides the split.
 */
bool hy_keep_copies_together(hy_run *run, hy_arena *arena, hy_problem *problem);

/* One line on which split was taken, and why. */
const char *hy_split_sentence(hy_run *run, hy_arena *arena, const hy_problem *problem);

/* Settles the task, and reads the target of the `count` usable rows. */
bool hy_set_target(hy_run *run, hy_arena *arena, hy_problem *problem, const hy_column *target,
                   size_t count);

/* Checks the options about decisions and intervals against the target, and plans their stages. */
bool hy_plan_outputs(hy_run *run, hy_arena *arena, hy_problem *problem);

/* Sets the data's metric, from the options and the candidates. Its task is set. */
bool hy_choose_problem_metric(hy_run *run, hy_problem *problem);

/* Fails if a candidate is only a step. */
bool hy_require_predictors(hy_run *run, const hy_problem *problem);

/* Marks the columns that are ignored or have a role, and sets those that are there. `group` may be
 * NULL. */
bool *hy_take_roles(hy_run *run, hy_arena *arena, const hy_problem *problem,
                    const hy_column **target, const hy_column **group);

/* The columns that are not `taken` by another role and are worth learning from. */
hy_table *hy_choose_features(hy_run *run, hy_arena *arena, const hy_problem *problem,
                             const bool *taken);

/* Marks the columns that a words step names, and says whether one takes all the texts. */
bool hy_claim_texts(hy_run *run, const hy_problem *problem, bool *claimed);

typedef enum { HY_USEFUL, HY_PROSE, HY_IDENTIFIER, HY_VOID, HY_VERDICTS } hy_verdict;

typedef struct {
    HY_VECTOR(const char *) names[HY_VERDICTS];
} hy_left_out;

void hy_note_left_out(hy_run *run, const hy_left_out *left_out);

/* Fills a zeroed model from all the rows. `held_out` is NULL, or has the spec's out-of-fold
 * predictions, which then need not be made again for its output stages. */
bool hy_fit_problem(hy_run *run, const hy_problem *problem, const hy_spec *spec,
                    const hy_held_out *held_out, hy_model *model);

/* Sets the candidates to the standard models that suit the task and the table's size, simplest
 * first. */
bool hy_list_standard_set(hy_run *run, hy_arena *arena, hy_problem *problem);

#endif
