/* The model file, as docs/model-format.md describes it. */
#ifndef HY_MODEL_MODEL_FILE_H
#define HY_MODEL_MODEL_FILE_H

#include "core/json.h"
#include "hyalo/model.h"

enum { HY_MODEL_FORMAT_VERSION = 1 };

/* Of the document's content, leaving out its `checksum`. Spacing and key order do not matter. */
const char *hy_model_checksum(hy_run *run, hy_pool *pool, json_t *document);

/* Fills a zeroed model, by way of the file's document. */
bool hy_copy_model(hy_run *run, const hy_model *model, hy_model *copy);

#endif
