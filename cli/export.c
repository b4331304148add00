#include <string.h>
#include <unistd.h>

#include "command.h"

/* SQLite has no way to escape a control character in a column's name. */
static bool has_controls(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at < ' ' && *at != '\n') || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            return true;
    return false;
}

static hy_status run(command *c) {
    char *bytes;
    size_t size;
    const char *path = c->output ? c->output : "-";
    TRY(hy_model_load(c->arguments[0], &c->model, &c->error));
    TRY(hy_export_bytes(c->context, c->model, options_for(c, TO_CALL), &bytes, &size, &c->error));
    hy_status status =
        strcmp(path, "-") == 0 && isatty(STDOUT_FILENO) && has_controls(bytes)
            ? fail(c, HY_BAD_USAGE, "%s, so write this to a file with -o",
                   strlen(bytes) < size ? "ONNX is not text"
                                        : "a column's name holds a control character")
            : save_bytes(c, bytes, size, path);
    hy_text_free(bytes);
    return status;
}

const verb export_verb = {
    .name = "export",
    .arguments = "MODEL --to c|sql|onnx|dot",
    .purpose = "the whole model as code",
    .example = "hyalo export orchard.json --to sql --table orchard --proba",
    .min_arguments = 1,
    .max_arguments = 1,
    .groups = FOR_ALL | FOR_EXPORT | FOR_OUTPUT,
    .run = run,
};
