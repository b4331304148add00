/* The bytes of an input file, readable at any offset from any thread. A regular file stays on disk.
 * A pipe, a packed file or one in another encoding is held in memory. */
#ifndef HY_IO_SOURCE_H
#define HY_IO_SOURCE_H

#include "core/pool.h"

typedef struct {
    const char *name; /* for messages */
    int descriptor;   /* or -1 */
    size_t origin;    /* where the descriptor stood when we got it */
    const char *bytes;
    size_t size;
    const void *block; /* the allocation that holds `bytes`, if it is ours */
} hy_source;

/* A source that is closed when the enclosing block ends. */
#define HY_SOURCE(name) \
    __attribute__((cleanup(hy_source_close))) hy_source name = {.descriptor = -1}

#define HY_STANDARD_INPUT "standard input"

/* "-" is standard input, which gets that for its name. */
bool hy_source_open(hy_run *run, hy_pool *pool, const char *path, hy_source *source);
bool hy_source_read(hy_run *run, const hy_source *source, size_t offset, size_t length, char *out);

bool hy_source_starts_with(hy_run *run, const hy_source *source, const char *start);
void hy_source_drop_start(hy_source *source, size_t length);

/* Each replaces the bytes, in `pool`: by their UTF-8, and by what they unpack to. */
bool hy_source_convert(hy_run *run, hy_pool *pool, const char *encoding, hy_source *source);
bool hy_source_gunzip(hy_run *run, hy_pool *pool, hy_source *source);

/* Refuses a packed source that claims or turns out to hold too many bytes. */
bool hy_check_unpacked(hy_run *run, const hy_source *packed, double bytes);

/* Brings all of it into `bytes`. */
bool hy_source_load(hy_run *run, hy_pool *pool, hy_source *source);
void hy_source_close(hy_source *source);

#endif
