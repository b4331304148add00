/* Every method's descriptor. The registry lists them. */
#ifndef HY_METHODS_METHODS_H
#define HY_METHODS_METHODS_H

#include "method/method.h"

extern const hy_method hy_tree_method;
extern const hy_method hy_pool_method;

/* A category with more levels than this has its rare ones pooled unless the user declines. */
#define HY_FEW_LEVELS 20

#endif
