/* What the verbs share: notes, progress, Ctrl-C, reading and writing. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "command.h"

static volatile sig_atomic_t interrupted, writing_file, progress_shown;

hy_status fail(command *c, hy_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->error.message, sizeof c->error.message, format, arguments);
    va_end(arguments);
    for (char *at = c->error.message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return c->error.status = status;
}

void clear_progress(void) {
    if (progress_shown)
        progress_shown = write(STDERR_FILENO, "\r\033[K", 4) < 0;
}

/* Only a file being written has anything to tidy, so at any other time there is no need to wait. */
static void on_interrupt(int signal_number) {
    interrupted = signal_number;
    if (!writing_file) {
        clear_progress();
        _exit(128 + signal_number);
    }
}

/* Under nohup, a hang-up stays ignored. */
static void catch_signal(int signal_number) {
    struct sigaction before;
    sigaction(signal_number, &(struct sigaction){.sa_handler = on_interrupt}, &before);
    if (signal_number == SIGHUP && before.sa_handler == SIG_IGN)
        sigaction(signal_number, &before, NULL);
}

int interrupting_signal(void) {
    return interrupted;
}

static bool was_interrupted(void *user) {
    return interrupted;
}

static void print_note(void *user, const char *note) {
    clear_progress();
    fprintf(stderr, "note: %s\n", note);
}

static void print_progress(void *user, const char *stage, double fraction) {
    static double next;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (next == 0) /* quick work shows none */
        next = now + 0.3;
    if (now < next)
        return;
    next = now + 0.1;
    progress_shown = true;
    fprintf(stderr, "\r%s: %.0f%%\033[K", stage, 100 * fraction);
}

hy_status start_context(command *c) {
    TRY(hy_context_new(options_for(c, TO_CONTEXT), &c->context, &c->error));
    if (!c->quiet)
        hy_context_on_note(c->context, print_note, NULL);
    if (!c->quiet && isatty(STDERR_FILENO))
        hy_context_on_progress(c->context, print_progress, NULL);
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    catch_signal(SIGHUP);
    catch_signal(SIGQUIT);
    tune_allocator();
    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends us quietly, whatever our parent had set */
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error like a full disk */
    return HY_OK;
}

hy_status read_table(command *c) {
    return hy_table_read(c->context, c->arguments[0], options_for(c, TO_READER), &c->table,
                         &c->error);
}

hy_status read_model_and_table(command *c) {
    TRY(hy_model_load(c->arguments[0], &c->model, &c->error));
    return hy_table_read_for(c->context, c->model, c->arguments[1], options_for(c, TO_READER),
                             &c->table, &c->error);
}

hy_status suggest_streaming(command *c, hy_status status) {
    const char *model = NULL;
    hy_accumulator *trial = NULL;
    size_t length = strlen(c->error.message);
    for (hy_options option = options_for(c, TO_CALL); option && *option; option++)
        model = strncmp(*option, "model=", strlen("model=")) == 0 ? *option : model;
    if (status == HY_NO_MEMORY &&
        (!model || hy_accumulator_new(HY_OPTIONS(model), &trial, NULL) == HY_OK))
        snprintf(c->error.message + length, sizeof c->error.message - length,
                 "; --stream%s reads a batch of rows at a time",
                 model ? "" : ", with a --model such as linear or bayes,");
    hy_accumulator_free(trial);
    return status;
}

static bool is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static hy_status print_report_to(command *c, FILE *stream) {
    char *text;
    TRY(hy_report_render(c->report, c->json ? "json" : "text", &text, &c->error));
    clear_progress();
    fputs(text, stream);
    hy_text_free(text);
    return HY_OK;
}

/* A pipe or device may block for ever, and leaves nothing to tidy. */
void start_writing(command *c, const char *path) {
    struct stat existing;
    hy_context_on_cancel(c->context, was_interrupted, NULL);
    writing_file =
        path && !is_standard(path) && (stat(path, &existing) != 0 || S_ISREG(existing.st_mode));
}

hy_status finish_writing(command *c, hy_status status) {
    writing_file = false;
    return interrupted ? fail(c, HY_CANCELLED, "interrupted") : status;
}

hy_status write_result(command *c, const char *path) {
    clear_progress();
    path = path ? path : "-";
    start_writing(c, path);
    return finish_writing(
        c, hy_table_write(c->context, c->result, path, options_for(c, TO_WRITER), &c->error));
}

hy_status apply_to_files(command *c, applier apply) {
    const char *path = c->output ? c->output : "-";
    TRY(hy_model_load(c->arguments[0], &c->model, &c->error));
    if (is_standard(path) && isatty(STDOUT_FILENO)) /* it would land among the rows */
        hy_context_on_progress(c->context, NULL, NULL);
    start_writing(c, path);
    return finish_writing(c, apply(c->context, c->model, c->arguments + 1,
                                   options_for(c, TO_READER), options_for(c, TO_CALL), path,
                                   options_for(c, TO_WRITER), &c->error));
}

hy_status save_model(command *c, const char *path) {
    char note[100];
    size_t rows = hy_model_training_rows(c->model);
    start_writing(c, path);
    TRY(finish_writing(c, hy_model_save(c->model, path, &c->error)));
    snprintf(note, sizeof note, "the model file holds %zu training row%s", rows,
             rows == 1 ? "" : "s");
    if (rows && !c->quiet)
        print_note(NULL, note);
    return HY_OK;
}

hy_status save_bytes(command *c, const char *bytes, size_t size, const char *path) {
    start_writing(c, path);
    return finish_writing(c, hy_bytes_save(bytes, size, path, &c->error));
}

hy_status save_report(command *c, const char *format, const char *path) {
    clear_progress();
    start_writing(c, path);
    return finish_writing(c, hy_report_save(c->report, format, path, &c->error));
}

static hy_status plot_if_asked(command *c) {
    if (c->plot && !c->quiet && !hy_report_figures(c->report))
        print_note(NULL, "there is nothing to draw here, so the picture has only words");
    return c->plot ? save_report(c, "svg", c->plot) : HY_OK;
}

/* A report gives way to a file that is written to standard output. */
hy_status print_report(command *c) {
    TRY(plot_if_asked(c));
    return print_report_to(
        c, is_standard(c->predictions) || is_standard(c->output) || is_standard(c->plot) ? stderr
                                                                                         : stdout);
}

hy_status hand_over(command *c) {
    bool rows_to_file = c->output && !is_standard(c->output);
    if (c->save)
        TRY(save_model(c, c->save));
    TRY(plot_if_asked(c));
    TRY(write_result(c, c->output));
    if (rows_to_file && !is_standard(c->save) && !is_standard(c->plot))
        return print_report_to(c, stdout);
    return c->quiet && !c->json ? HY_OK : print_report_to(c, stderr);
}

static bool is_same_inode(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    if (!a || !b || is_standard(a) || is_standard(b))
        return false;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return strcmp(a, b) == 0;
    return is_same_inode(&first, &second);
}

static bool replaces_input(const char *output, const char *input) {
    struct stat written, read;
    if (!is_standard(input) || !output || is_standard(output))
        return same_file(output, input);
    return stat(output, &written) == 0 && fstat(STDIN_FILENO, &read) == 0 &&
           is_same_inode(&written, &read);
}

static hy_status check_picture_name(command *c) {
    const char *ending = c->plot ? strrchr(c->plot, '.') : NULL;
    if (!ending || strchr(ending, '/') || strcasecmp(ending, ".svg") == 0)
        return HY_OK;
    return fail(c, HY_BAD_USAGE, "--plot draws SVG, so the file's name should end in .svg");
}

hy_status check_outputs(command *c, const verb *chosen) {
    /* A verb that can save a model beside its rows prints those rows unless told otherwise. */
    const char *const paths[] = {!c->output && chosen->groups & FOR_SAVING ? "-" : c->output,
                                 c->save, c->predictions, c->plot};
    static const char *const names[] = {"-o", "--save", "--predictions", "--plot"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        for (size_t k = 0; k < i; k++)
            if (same_file(paths[k], paths[i]) || (is_standard(paths[k]) && is_standard(paths[i])))
                return fail(c, HY_BAD_USAGE, "%s and %s name the same file", names[k], names[i]);
        bool may_replace = chosen == &dataset_verb || (chosen == &cut_verb && paths[i] == c->save);
        for (const char **input = c->arguments; !may_replace && *input; input++)
            if (replaces_input(paths[i], *input))
                return fail(c, HY_BAD_USAGE,
                            "the output would replace an input file; give it another name");
        if (c->against && replaces_input(paths[i], c->against))
            return fail(c, HY_BAD_USAGE,
                        "the output would replace the model; give it another name");
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", paths[i] ? paths[i] : ".");
        if (access(dirname(folder), F_OK) != 0)
            return fail(c, HY_IO_FAILED, "cannot write %s: %s", paths[i], strerror(errno));
    }
    return check_picture_name(c);
}
