/* Writing a file so that an existing one is either replaced whole or left alone. */
#ifndef HY_IO_OUTPUT_H
#define HY_IO_OUTPUT_H

#include <limits.h>

#include "core/run.h"

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    char destination[PATH_MAX];
    char temporary[PATH_MAX + 64]; /* empty when writing straight to a device or pipe */
} hy_output;

/* An output that is abandoned when the enclosing block ends, unless it was committed. */
#define HY_OUTPUT(name) \
    __attribute__((cleanup(hy_output_abandon))) hy_output name = {.descriptor = -1}

/* "-" is standard output. */
bool hy_output_open(hy_run *run, const char *path, hy_output *output);
bool hy_output_write(hy_run *run, hy_output *output, const char *bytes, size_t length);
bool hy_output_commit(hy_run *run, hy_output *output);
void hy_output_abandon(hy_output *output);

/* All of those, for a file that is ready in memory. */
bool hy_write_whole(hy_run *run, const char *path, const char *bytes, size_t length);

#endif
