/* Fitting, applying and saving models, and rendering reports. */
#include "glue.h"

static PyObject *fit(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_table *table;
    hy_model *model;
    hy_report *report = NULL;
    int wants_report;
    if (!PyArg_ParseTuple(arguments, "OOO&p", &settings, &options, as_table, &table,
                          &wants_report) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_fit(s.context, table, s.options.items, &model, wants_report ? &report : NULL,
                      NULL, &s.error));
    return Py_BuildValue("NN", wrap_model(model), wrap_report(report));
}

static PyObject *refit(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_table *table;
    hy_model *earlier, *model;
    int only_leaves;
    if (!PyArg_ParseTuple(arguments, "OOO&O&p", &settings, &options, as_table, &table, as_model,
                          &earlier, &only_leaves) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_refit(s.context, earlier, table, only_leaves ? HY_LEAVES_ALONE : HY_WARM_START,
                        s.options.items, &model, &s.error));
    return wrap_model(model);
}

static PyObject *member(PyObject *module, PyObject *arguments) {
    hy_model *ensemble, *model;
    Py_ssize_t index;
    hy_error error;
    if (!PyArg_ParseTuple(arguments, "O&n", as_model, &ensemble, &index))
        return NULL;
    return hy_member(NULL, ensemble, (size_t)index, &model, &error) == HY_OK ? wrap_model(model)
                                                                             : raise_error(&error);
}

typedef hy_status (*evaluator)(const hy_context *, const hy_table *, hy_options, hy_report **,
                               hy_table **, hy_error *);

static PyObject *evaluate(evaluator call, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_table *table, *predictions = NULL;
    hy_report *report;
    int wants_predictions;
    if (!PyArg_ParseTuple(arguments, "OOO&p", &settings, &options, as_table, &table,
                          &wants_predictions) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, call(s.context, table, s.options.items, &report,
                    wants_predictions ? &predictions : NULL, &s.error));
    return Py_BuildValue("NN", wrap_report(report), wrap_table(predictions));
}

static PyObject *cv(PyObject *module, PyObject *arguments) {
    return evaluate(hy_cv, arguments);
}

static PyObject *make_report(PyObject *module, PyObject *arguments) {
    return evaluate(hy_make_report, arguments);
}

/* A function that learns from a table or a model, and gives a model, a report if asked, and rows.
 */
#define EXPLORING(name, kind)                                                                  \
    static PyObject *name(PyObject *module, PyObject *arguments) {                             \
        SCOPED(session) s = {0};                                                               \
        PyObject *settings, *options;                                                          \
        hy_##kind *input;                                                                      \
        hy_table *rows;                                                                        \
        hy_model *model;                                                                       \
        hy_report *report = NULL;                                                              \
        int wants_report;                                                                      \
        if (!PyArg_ParseTuple(arguments, "OOO&p", &settings, &options, as_##kind, &input,      \
                              &wants_report) ||                                                \
            !start(&s, settings, options))                                                     \
            return NULL;                                                                       \
        finish(&s, hy_##name(s.context, input, s.options.items, &model,                        \
                             wants_report ? &report : NULL, &rows, &s.error));                 \
        return Py_BuildValue("NNN", wrap_model(model), wrap_report(report), wrap_table(rows)); \
    }

EXPLORING(embed, table)
EXPLORING(cluster, table)
EXPLORING(cut, model)

static PyObject *describe(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_table *table;
    hy_report *report;
    if (!PyArg_ParseTuple(arguments, "OOO&", &settings, &options, as_table, &table) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_describe(s.context, table, s.options.items, &report, &s.error));
    return wrap_report(report);
}

static PyObject *show(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_model *model;
    hy_report *report;
    if (!PyArg_ParseTuple(arguments, "OOO&", &settings, &options, as_model, &model) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_show(s.context, model, s.options.items, &report, &s.error));
    return wrap_report(report);
}

static PyObject *sample(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_model *model;
    hy_table *rows;
    if (!PyArg_ParseTuple(arguments, "OOO&", &settings, &options, as_model, &model) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_sample(s.context, model, s.options.items, &rows, &s.error));
    return wrap_table(rows);
}

/* A function that applies a model to a table and gives a handle of `kind`. */
#define APPLYING(name, kind)                                                                \
    static PyObject *name(PyObject *module, PyObject *arguments) {                          \
        SCOPED(session) s = {0};                                                            \
        PyObject *settings, *options;                                                       \
        hy_model *model;                                                                    \
        hy_table *table;                                                                    \
        hy_##kind *result;                                                                  \
        if (!PyArg_ParseTuple(arguments, "OOO&O&", &settings, &options, as_model, &model,   \
                              as_table, &table) ||                                          \
            !start(&s, settings, options))                                                  \
            return NULL;                                                                    \
        finish(&s, hy_##name(s.context, model, table, s.options.items, &result, &s.error)); \
        return wrap_##kind(result);                                                         \
    }

APPLYING(predict, table)
APPLYING(transform, table)
APPLYING(score, report)
APPLYING(drift, report)
APPLYING(explain, report)

static PyObject *export(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_model *model;
    char *bytes;
    size_t size;
    if (!PyArg_ParseTuple(arguments, "OOO&", &settings, &options, as_model, &model) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_export_bytes(s.context, model, s.options.items, &bytes, &size, &s.error));
    PyObject *copy = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    hy_text_free(bytes);
    return copy;
}

static PyObject *rules(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    const char *path;
    hy_table *table = NULL;
    hy_model *model;
    hy_report *report;
    if (!PyArg_ParseTuple(arguments, "OOy|O&", &settings, &options, &path, as_table, &table) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_rules(s.context, path, table, s.options.items, &model, &report, &s.error));
    return Py_BuildValue("NN", wrap_model(model), wrap_report(report));
}

static PyObject *figures(PyObject *module, PyObject *arguments) {
    hy_report *report;
    return PyArg_ParseTuple(arguments, "O&", as_report, &report)
               ? PyLong_FromSize_t(hy_report_figures(report))
               : NULL;
}

/* To a file if one is named, and otherwise to a string. */
static PyObject *render(PyObject *module, PyObject *arguments) {
    hy_report *report;
    const char *format, *path = NULL;
    char *text = NULL;
    hy_error error;
    if (!PyArg_ParseTuple(arguments, "O&s|y", as_report, &report, &format, &path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    hy_status status = path ? hy_report_save(report, format, path, &error)
                            : hy_report_render(report, format, &text, &error);
    PyEval_RestoreThread(thread);
    return status == HY_OK ? wrap_text(text) : raise_error(&error);
}

/* The same for a model. */
static PyObject *save(PyObject *module, PyObject *arguments) {
    hy_model *model;
    const char *path = NULL;
    char *text = NULL;
    hy_error error;
    if (!PyArg_ParseTuple(arguments, "O&|y", as_model, &model, &path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    hy_status status =
        path ? hy_model_save(model, path, &error) : hy_model_to_text(model, &text, &error);
    PyEval_RestoreThread(thread);
    return status == HY_OK ? wrap_text(text) : raise_error(&error);
}

static PyObject *training_rows(PyObject *module, PyObject *argument) {
    hy_model *model;
    return as_model(argument, &model) ? PyLong_FromSize_t(hy_model_training_rows(model)) : NULL;
}

/* From the file that bytes name, or from a string that holds one. */
static PyObject *load(PyObject *module, PyObject *source) {
    const char *text;
    Py_ssize_t length = 0;
    hy_model *model;
    hy_error error;
    bool is_path = PyBytes_Check(source);
    if (!PyArg_Parse(source, is_path ? "y" : "s#", &text, &length))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    hy_status status = is_path ? hy_model_load(text, &model, &error)
                               : hy_model_from_text(text, (size_t)length, &model, &error);
    PyEval_RestoreThread(thread);
    return status == HY_OK ? wrap_model(model) : raise_error(&error);
}

PyMethodDef model_functions[] = {
    {"fit", fit, METH_VARARGS},
    {"refit", refit, METH_VARARGS},
    {"member", member, METH_VARARGS},
    {"cv", cv, METH_VARARGS},
    {"make_report", make_report, METH_VARARGS},
    {"export", export, METH_VARARGS},
    {"rules", rules, METH_VARARGS},
    {"figures", figures, METH_VARARGS},
    {"embed", embed, METH_VARARGS},
    {"cluster", cluster, METH_VARARGS},
    {"cut", cut, METH_VARARGS},
    {"describe", describe, METH_VARARGS},
    {"sample", sample, METH_VARARGS},
    {"show", show, METH_VARARGS},
    {"predict", predict, METH_VARARGS},
    {"transform", transform, METH_VARARGS},
    {"score", score, METH_VARARGS},
    {"drift", drift, METH_VARARGS},
    {"explain", explain, METH_VARARGS},
    {"render", render, METH_VARARGS},
    {"save", save, METH_VARARGS},
    {"training_rows", training_rows, METH_O},
    {"load", load, METH_O},
    {0},
};
