/* Every verb, in the order of the help. */
#include "command.h"

const verb *const verbs[] = {
    &report_verb,  &describe_verb, &cv_verb,        &fit_verb,     &score_verb, &show_verb,
    &explain_verb, &predict_verb,  &transform_verb, &cluster_verb, &cut_verb,   &embed_verb,
    &sample_verb,  &rules_verb,    &export_verb,    &dataset_verb, &help_verb,  NULL};
