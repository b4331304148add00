/* Statuses, errors, options and the context.
 *
 * These hold for every call in the library:
 * - Text is UTF-8. Rows and columns count from 0 in arguments and from 1 in options and messages.
 * - A call that can fail returns a status and fills `error`, which may be NULL. After a failure its
 *   output pointers are NULL and its inputs are unchanged.
 * - `context` and `options` may be NULL for the defaults.
 * - What a call hands out through a `**` argument is the caller's to free with the matching
 *   `_free`, which accepts NULL.
 * - Arguments are only borrowed for the call, unless it says otherwise.
 * - Any call may fail with HY_NO_MEMORY, one with options with HY_BAD_USAGE, and one with a context
 *   with HY_CANCELLED. Each names its other errors.
 * - A call that states no cost takes time linear in its arguments, and one that frees in what it
 * frees.
 * - Any number of threads may share an object that they pass as const.
 */
#ifndef HYALO_BASE_H
#define HYALO_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HY_VERSION "0.2.0"

#ifdef __cplusplus
#define HY_API extern "C" __attribute__((visibility("default")))
#else
#define HY_API __attribute__((visibility("default")))
#endif

typedef enum hy_status {
    HY_OK = 0,
    HY_BAD_USAGE = 1, /* an option, parameter or name that the call does not accept */
    HY_BAD_DATA = 2,
    HY_BAD_MODEL = 3, /* a model file that is damaged or from a later release */
    HY_IO_FAILED = 4,
    HY_NO_MEMORY = 5, /* the machine's memory or the context's budget is too small */
    HY_CANCELLED = 6
} hy_status;

typedef struct hy_error {
    hy_status status;
    char message[1020]; /* one line without control characters */
} hy_error;

/* Options are a NULL-terminated array of "name=value" strings, named as the command's flags are
 * with `_` for `-`. In C, HY_OPTIONS("target=species", "folds=5") builds one. */
typedef const char *const *hy_options;
#define HY_OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The version of the library that is running, such as "0.2.0". It is never freed. */
HY_API const char *hy_version(void);

/* How errors, notes and reports name an option: as scale=false, --no-scale or scale=False. It is
 * for a program that wraps the library, to set once before any other call. */
typedef enum hy_dialect {
    HY_C_DIALECT = 0,
    HY_COMMAND_DIALECT = 1,
    HY_PYTHON_DIALECT = 2
} hy_dialect;
HY_API void hy_set_dialect(hy_dialect dialect);

/* Frees text that the library handed out. */
HY_API void hy_text_free(char *text);

/* These write to a file, which they replace atomically. "-" is standard output. Errors:
 * HY_IO_FAILED. */
HY_API hy_status hy_text_save(const char *text, const char *path, hy_error *error);
HY_API hy_status hy_bytes_save(const char *bytes, size_t size, const char *path, hy_error *error);

/* Finds `name` among `count` names. Otherwise fails with HY_BAD_USAGE and a message that calls it
 * an unknown `kind` and suggests the nearest. */
HY_API hy_status hy_find_name(const char *kind, const char *name, const char *const *names,
                              size_t count, size_t *index, hy_error *error);

/* How calls run and where they report. Callbacks run only on the thread that made the call.
 * The context keeps each callback and its `user` until it is replaced; NULL removes it. */
typedef struct hy_context hy_context;

/* Options: `threads` (by default OpenMP's limit at the time of each call, within any CPU quota),
 * `max_memory` and `figures=true`, which makes reports hold figures to render. `max_memory`, in
 * bytes or with K, M, G or T, bounds the total of what the context's calls are using and have
 * handed out. By default it is the machine's memory, and the limits of the process always hold. */
HY_API hy_status hy_context_new(hy_options options, hy_context **context, hy_error *error);
HY_API void hy_context_free(hy_context *context);

/* A note says what was inferred, left out or not reached. The text lives until the callback ends.
 */
typedef void (*hy_note_callback)(void *user, const char *note);
HY_API void hy_context_on_note(hy_context *context, hy_note_callback callback, void *user);

/* `fraction` of `stage` is done, from 0 to 1. */
typedef void (*hy_progress_callback)(void *user, const char *stage, double fraction);
HY_API void hy_context_on_progress(hy_context *context, hy_progress_callback callback, void *user);

/* Asked often, so it should be cheap. Returning true ends the call with HY_CANCELLED. */
typedef bool (*hy_cancel_callback)(void *user);
HY_API void hy_context_on_cancel(hy_context *context, hy_cancel_callback callback, void *user);

#endif
