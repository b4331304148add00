/* The scores of predictions that come in batches, in memory that does not grow with them. */
#ifndef HY_METHOD_SCORECARD_H
#define HY_METHOD_SCORECARD_H

#include "method/metrics.h"

/* Starts zeroed but for its first three members. */
typedef struct {
    hy_pool *pool;
    size_t most_points; /* of all its ROC curves, past which near scores are joined */
    bool confuses;      /* it keeps a confusion matrix */

    size_t rows, width, n_curves;
    bool scores;
    bool rough; /* scores were joined before others came, so auc is approximate */
    hy_score_sums sums;
    double *confusion;
    struct hy_curve *curves;
} hy_scorecard;

/* The outputs have a column for each of the first `known` classes, which are the same each time.
 * The truth may have more classes than that, and more than it had before. */
bool hy_add_to_card(hy_run *run, hy_scorecard *card, const hy_data *truth, hy_predicted predicted,
                    size_t known);

/* `truth` has the target as it was last. */
bool hy_read_card(hy_run *run, hy_scorecard *card, const hy_data *truth, hy_scores *scores);

#endif
