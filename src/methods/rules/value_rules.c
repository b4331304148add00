/* The `value_rules` method: written rules that predict a number. */
#include "methods/methods.h"
#include "trees/rules/rule_list.h"

static const hy_param no_params[] = {{0}};

/* Nothing learns it, so it is not in the registry, and only the loader knows its name. */
static const hy_predictor predictor = {
    .tasks = HY_REGRESSION,
    HY_RULE_LIST_FUNCTIONS,
};

const hy_method hy_value_rules_method = {
    .name = "value_rules",
    .title = "list of rules",
    .purpose = "Written rules that predict a number",
    .params = no_params,
    .state_size = sizeof(hy_rule_list),
    .archive = hy_archive_rule_list,
    .summarise = hy_summarise_rules,
    .lower = hy_lower_rules,
    .predictor = &predictor,
};
