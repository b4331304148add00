/* The reasons to distrust a result, as sentences. `cv`, `fit` and `report` all give these. */
#ifndef HY_INSPECT_CAUTIONS_H
#define HY_INSPECT_CAUTIONS_H

#include "report/report.h"
#include "selection/evaluate.h"

/* All but the problem may be NULL. */
typedef struct {
    const hy_problem *problem;
    const hy_evaluation *evaluation;
    const hy_result *result; /* that is shown or chosen */
    const hy_model *model;
} hy_findings;

void hy_list_cautions(hy_run *run, const hy_findings *findings, json_t *cautions);

/* Adds them to the report as `cautions`, with a view if there are any. */
void hy_report_cautions(hy_run *run, const hy_findings *findings, hy_report *report);
void hy_view_cautions(hy_run *run, json_t *cautions, hy_report *report);

/* A caution may end with one of these, which only whoever runs the analysis can act on. */
#define HY_ADVISE_IGNORING " To leave it out, use [[ignore]]."
#define HY_ADVISE_NA " If it is such a code, give it with [[na]]."
#define HY_ADVISE_THRESHOLD " To find more, give a [[threshold]] or a [[cost]]."
#define HY_ADVISE_COST " To find more, give a [[cost]]."

/* The length of the part of a caution that is for anyone, which may be 0. */
size_t hy_length_without_advice(const char *caution);

/* ---- column_checks.c ---- */

/* Those about columns, from a sample of the rows. Sets `leaks` if one nearly gives the target away.
 */
void hy_check_columns(hy_run *run, const hy_data *data, json_t *cautions, bool *leaks);

#endif
