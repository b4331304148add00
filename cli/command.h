/* The hyalo command. It uses the library's public API alone: flags become options, and each verb is
 * a few calls. */
#ifndef HYALO_CLI_COMMAND_H
#define HYALO_CLI_COMMAND_H

#include <hyalo/hyalo.h>

/* Where a flag's value goes. All but the last are lists of library options. */
typedef enum { TO_CONTEXT, TO_READER, TO_CALL, TO_WRITER, N_DESTINATIONS, TO_COMMAND } destination;

/* A verb takes the flags of the groups that it names. */
enum {
    FOR_ALL = 1 << 0,
    FOR_READING = 1 << 1,
    FOR_LEARNING = 1 << 2,
    FOR_SCORING = 1 << 3,
    FOR_REPORTS = 1 << 4,
    FOR_OUTPUT = 1 << 5,
    FOR_SEED = 1 << 6,
    FOR_PREDICT = 1 << 7,
    FOR_SHOW = 1 << 8,
    FOR_EXPLAIN = 1 << 9,
    FOR_DATASET = 1 << 10,
    FOR_CSV = 1 << 11,
    FOR_TRANSFORM = 1 << 12,
    FOR_EXPLORING = 1 << 13,
    FOR_SAVING = 1 << 14,
    FOR_CUT = 1 << 15,
    FOR_SAMPLE = 1 << 16,
    FOR_DESCRIBE = 1 << 17,
    FOR_PLOT = 1 << 18,
    FOR_COLOR = 1 << 19,
    FOR_FIT = 1 << 20,
    FOR_EXPORT = 1 << 21,
    FOR_RULES = 1 << 22,
    FOR_STREAM = 1 << 23,
    FOR_PAGE = 1 << 24
};

typedef struct {
    const char *name;
    char letter;
    const char *value; /* its name in the help, or NULL if it takes none */
    unsigned groups;
    destination to;
    const char *help;
    const char *option; /* "name=value" for a flag without a value; by default name=true */
} flag;

/* Ends with a NULL name. */
extern const flag flags[];

typedef struct {
    char **items; /* ends with NULL */
    size_t count;
} option_list;

/* One run of the command. main frees whatever a verb leaves here. */
typedef struct {
    const char **arguments; /* it ends with two NULLs */
    option_list options[N_DESTINATIONS];
    const char *output, *predictions, *save, *plot, *against;
    bool json, quiet, help, stream;

    hy_context *context;
    hy_table *table, *result;
    hy_model *model;
    hy_report *report;
    hy_error error;
} command;

enum { ANY_NUMBER = 1 << 30 };

typedef struct {
    const char *name, *arguments, *purpose, *example;
    size_t min_arguments, max_arguments;
    unsigned groups;
    hy_status (*run)(command *c);
} verb;

extern const verb report_verb, export_verb, rules_verb, describe_verb, cv_verb, fit_verb,
    score_verb, show_verb, explain_verb, predict_verb, transform_verb, cluster_verb, cut_verb,
    embed_verb, sample_verb, dataset_verb, help_verb;

/* Ends with NULL. */
extern const verb *const verbs[];

#define TRY(call)                   \
    do {                            \
        hy_status status_ = (call); \
        if (status_ != HY_OK)       \
            return status_;         \
    } while (0)

static inline hy_options options_for(const command *c, destination to) {
    return (hy_options)c->options[to].items;
}

/* arguments.c */
hy_status parse_arguments(command *c, const verb *chosen, int count, char **words);

/* session.c: what the verbs share. */
hy_status fail(command *c, hy_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
hy_status start_context(command *c);
void clear_progress(void);
int interrupting_signal(void);
hy_status read_table(command *c);
hy_status read_model_and_table(command *c);

/* Gives the status back. If it says that the data was too large, the message gains what to do. */
hy_status suggest_streaming(command *c, hy_status status);

/* Around a call that writes to `path`, which may be NULL, so that Ctrl-C leaves nothing behind. */
void start_writing(command *c, const char *path);
hy_status finish_writing(command *c, hy_status status);

/* The whole of a verb that loads a model and writes what it makes of files. */
typedef hy_status (*applier)(const hy_context *, const hy_model *, const char *const *, hy_options,
                             hy_options, const char *, hy_options, hy_error *);
hy_status apply_to_files(command *c, applier apply);
hy_status save_bytes(command *c, const char *bytes, size_t size, const char *path);
hy_status save_report(command *c, const char *format, const char *path);

/* Prints the report, and writes its figures if --plot asks. */
hy_status print_report(command *c);
hy_status save_model(command *c, const char *path);

/* For a verb that gives rows and a model: saves the model if asked, writes the rows, and prints the
 * summary where they are not. */
hy_status hand_over(command *c);

/* Writes c->result to `path`, or for NULL to standard output. */
hy_status write_result(command *c, const char *path);

/* Fails, before any work is done, if an output would replace an input or has no folder. */
hy_status check_outputs(command *c, const verb *chosen);

/* startup.c */
void tune_allocator(void);

/* help.c */
hy_status print_verb_help(const verb *chosen);

#endif
