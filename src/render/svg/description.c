/* What a figure shows, in words, for a reader who cannot see it. */
#include <string.h>

#include "core/date.h"
#include "render/svg/canvas.h"

enum { MAX_BARS = 8, MAX_LINES = 4, LONGEST_NAME = 60 };

static const char *name_in(hy_canvas *c, const json_t *object, const char *key) {
    return hy_abridged(c->run, c->arena, hy_json_string(object, key), LONGEST_NAME);
}

static const char *place_on(hy_canvas *c, const char *axis, double value) {
    bool dated = hy_field(json_object_get(c->figure, axis), "kind") == HY_DATE_AXIS;
    return hy_copy_string(c->run, c->arena,
                          (dated ? hy_date_text(floor(value)) : hy_rounded(value, 4)).text);
}

static void describe_line(hy_canvas *c, const json_t *layer, hy_text *out) {
    const json_t *x = json_object_get(layer, "x"), *y = json_object_get(layer, "y");
    size_t last = json_array_size(y) - 1, top = 0;
    for (size_t i = 0; i <= last; i++)
        top = hy_item(y, i) > hy_item(y, top) ? i : top;
    const size_t stops[] = {0, top, last};
    hy_append_format(out, " %s goes",
                     *hy_json_string(layer, "name") ? name_in(c, layer, "name") : "The line");
    for (size_t k = 0; k < HY_COUNT(stops); k++)
        if (k != 1 || (top && top < last))
            hy_append_format(out, " %s %s at %s",
                             k == 0   ? "from"
                             : k == 1 ? "through a peak of"
                                      : "to",
                             place_on(c, "y", hy_item(y, stops[k])),
                             place_on(c, "x", hy_item(x, stops[k])));
    hy_append(out, ".");
}

const char *hy_describe_figure(hy_canvas *c) {
    const json_t *rows = json_object_get(c->figure, "rows");
    const char *form = hy_json_string(c->figure, "form"),
               *across = name_in(c, json_object_get(c->figure, "x"), "label");
    hy_text out = hy_text_new(c->run, c->arena);
    if (strcmp(form, "plot") == 0) {
        hy_append_format(&out, "A plot of %s against %s.",
                         name_in(c, json_object_get(c->figure, "y"), "label"), across);
        for (size_t i = 0; i < HY_MIN(json_array_size(rows), MAX_LINES); i++)
            if (strcmp(hy_json_string(json_array_get(rows, i), "layer"), "line") == 0)
                describe_line(c, json_array_get(rows, i), &out);
    } else if (strcmp(form, "bars") == 0) {
        hy_append_format(&out, "A chart of %s:", across);
        for (size_t i = 0; i < HY_MIN(json_array_size(rows), MAX_BARS); i++)
            hy_append_format(&out, "%s %s %s", i ? "," : "",
                             name_in(c, json_array_get(rows, i), "label"),
                             hy_rounded(hy_field(json_array_get(rows, i), "value"), 3).text);
        hy_append(&out, json_array_size(rows) > MAX_BARS ? ", and more." : ".");
    } else {
        hy_append(&out, strcmp(form, "heat") == 0    ? "A table of numbers, shaded by their size."
                        : strcmp(form, "steps") == 0 ? "A chart of what each column adds."
                                                     : "A tree diagram.");
    }
    if (*hy_json_string(c->figure, "caption"))
        hy_append_format(&out, " %s", hy_json_string(c->figure, "caption"));
    return hy_text_string(&out);
}
