/* The whole analysis of a table, in the parts that hy_make_report puts together. */
#ifndef HY_ANALYSIS_ANALYSIS_H
#define HY_ANALYSIS_ANALYSIS_H

#include "core/sort.h"
#include "inspect/rates.h"
#include "report/sentences.h"
#include "selection/evaluate.h"

/* In the order of the page. Those from HY_DETAILS on start folded, and are for whoever runs the
 * analysis. The others are for its recipient, and name no option, spec or key. */
typedef enum {
    HY_DRIVERS,
    HY_WHAT_IF,
    HY_DECISION,
    HY_TIMELINE,
    HY_COMPARISON,
    HY_SUBGROUPS,
    HY_MISTAKES,
    HY_GROUPS,
    HY_ROW_MAP,
    HY_DETAILS,
    HY_THE_DATA,
    HY_COMMANDS,
    HY_N_SECTIONS
} hy_section_id;

/* The report opens with what is found last, so those views are made first and filled later. */
typedef struct {
    const hy_table *table; /* called by its file's name, without the folders */
    hy_options options;    /* the user's, less `color` and `rows` */
    const hy_column *color;
    const char *label;
    bool shows_rows;
    hy_report *report;
    json_t *masthead, *tiles, *headline, *test, *findings, *cautions, *commands;
    hy_report sections[HY_N_SECTIONS]; /* each has the report's data, and views of its own */
    const json_t *description;         /* what hy_describe gives */
} hy_analysis;

/* ---- analyse.c ---- */

static inline hy_report *hy_section(hy_analysis *a, hy_section_id id) {
    return &a->sections[id];
}

void hy_add_tile(hy_run *run, hy_analysis *a, const char *value, const char *label);
void hy_set_headline(hy_run *run, hy_analysis *a, const char *sentences);

/* The section on the data, which leaves out the ignored columns and that of the groups. */
bool hy_analyse_data(hy_run *run, hy_analysis *a, const hy_problem *problem,
                     const hy_column *target);

/* ---- commands.c ---- */

enum {
    HY_WITH_READING = 1,
    HY_WITH_COLUMNS = 2,
    HY_WITH_LEARNING = 4,
    HY_WITH_FOLDS = 8,
    HY_WITH_MODELS = 16,
    HY_WITH_TARGET = 32,
    HY_WITH_LABEL = 64,
    HY_WITH_ALL = 127
};

/* Adds `hyalo`, then `verb`, the file, those kinds of the user's flags, and `rest`. */
void hy_add_command(hy_run *run, hy_analysis *a, const char *verb, unsigned flags,
                    const char *rest);

/* As one word for a shell. */
const char *hy_shell_word(hy_run *run, hy_arena *arena, const char *word);

/* ---- prediction.c and structure.c: with a target and without ---- */

bool hy_analyse_prediction(hy_run *run, hy_analysis *a, hy_table **predictions);
bool hy_analyse_structure(hy_run *run, hy_analysis *a);

/* ---- The parts of a report on predicting, each in a file of its own ---- */

/* A problem, how the models did on it, and what the chosen one leans on. */
typedef struct {
    hy_problem problem;
    hy_evaluation evaluation;
    const hy_result *chosen;
    const hy_model *model; /* the chosen one, fitted to all the rows */
    const hy_column *target;
    const double
        *importances; /* of each column, or NULL if there are too many or too few to shuffle */
    const hy_ranked *by_importance; /* the columns */
    double found_in_a_tenth; /* the share of the positive class in the rows ranked first, or 0 */
} hy_outcome;

void hy_state_findings(hy_run *run, hy_analysis *a, const hy_outcome *outcome);
bool hy_view_drivers(hy_run *run, hy_analysis *a, const hy_outcome *outcome);
bool hy_view_decision(hy_run *run, hy_analysis *a, hy_outcome *outcome);
bool hy_view_timeline(hy_run *run, hy_analysis *a, const hy_outcome *outcome);
bool hy_view_models(hy_run *run, hy_analysis *a, const hy_outcome *outcome);

/* These two go by the effects that hy_view_drivers finds. */
bool hy_view_what_if(hy_run *run, hy_analysis *a, const hy_outcome *outcome);
bool hy_view_by_group(hy_run *run, hy_analysis *a, const hy_outcome *outcome);

/* Gives the row of the worst in the user's table, from 1, or 0 if there is none. */
size_t hy_view_mistakes(hy_run *run, const hy_outcome *outcome, hy_report *report);

/* For each held-out row, what happened and what was expected: the number, being of the positive
 * class, or of more classes being of the predicted one. */
bool hy_list_held_out(hy_run *run, hy_arena *arena, const hy_outcome *outcome,
                      hy_outcomes_by_row *out);

/* The model's intervals round the predictions at these places among the held-out rows. False,
 * without failing the run, if it has none at this level. */
bool hy_bound_held_out(hy_run *run, const hy_outcome *outcome, const uint32_t *places, size_t count,
                       double level, double *lower, double *upper);

/* ---- wording.c ---- */

const char *hy_amount_text(hy_run *run, hy_arena *arena, double amount);
const char *hy_score_text(hy_run *run, hy_arena *arena, hy_metric metric, double score);
const char *hy_positive_label(hy_run *run, hy_arena *arena, const hy_data *data);

/* With its settings only if they tell it from another. */
const char *hy_model_title(hy_run *run, hy_arena *arena, const hy_evaluation *evaluation,
                           const hy_result *result);

/* The one that the page leads with. */
hy_metric hy_leading_metric(hy_run *run, const hy_outcome *outcome);

/* A table of a name and then amounts in words. Gives the array that takes its rows. */
json_t *hy_view_worded_table(hy_run *run, hy_report *report, const char *title,
                             hy_strings headings);

/* Narrows the rows to those that are typical in each of these columns in turn, while enough are
 * left. */
const hy_table *hy_take_typical_rows(hy_run *run, hy_arena *arena, const hy_table *x,
                                     const size_t *columns, size_t n_columns);

#endif
