/* The one reading layer, behind hy_table_read and hy_model_read. */
#ifndef HY_IO_READ_H
#define HY_IO_READ_H

#include "table/table.h"

typedef enum { HY_HEADER_AUTO, HY_HEADER_PRESENT, HY_HEADER_ABSENT } hy_header_choice;

typedef struct {
    int header;
    const char *sep, *encoding;
    bool usual_na;
    hy_strings na, number, category, text, verbatim;
} hy_read_options;

/* What a model knows about the file that it learnt from. */
typedef struct {
    const hy_table *inputs; /* a schema */
    hy_strings layout;      /* every column of that file, in order */
    const char *target;     /* or NULL */
    bool target_is_label, headerless;
} hy_read_hints;

bool hy_parse_read_options(hy_run *run, hy_pool *pool, hy_options options, hy_read_options *chosen);

bool hy_read(hy_run *run, const char *path, hy_options options, const hy_read_hints *hints,
             hy_table **table);

#endif
