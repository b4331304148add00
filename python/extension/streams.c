/* Accumulators, files of any size, and the parts of a cross-validation. */
#include "glue.h"

static PyObject *new_accumulator(PyObject *module, PyObject *options) {
    SCOPED(strings) listed = {0};
    hy_accumulator *accumulator;
    hy_error error;
    if (!strings_from(options, &listed))
        return NULL;
    return hy_accumulator_new(listed.items, &accumulator, &error) == HY_OK
               ? wrap_accumulator(accumulator)
               : raise_error(&error);
}

static PyObject *accumulate(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_accumulator *accumulator;
    hy_table *table;
    if (!PyArg_ParseTuple(arguments, "OOO&O&", &settings, &options, as_accumulator, &accumulator,
                          as_table, &table) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_accumulate(s.context, accumulator, table, s.options.items, &s.error));
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *merge(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings;
    hy_accumulator *accumulator, *other;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &settings, as_accumulator, &accumulator,
                          as_accumulator, &other) ||
        !start(&s, settings, Py_None))
        return NULL;
    finish(&s, hy_accumulator_merge(s.context, accumulator, other, &s.error));
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *finish_pass(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings;
    hy_accumulator *accumulator, *next;
    hy_model *model;
    if (!PyArg_ParseTuple(arguments, "OO&", &settings, as_accumulator, &accumulator) ||
        !start(&s, settings, Py_None))
        return NULL;
    finish(&s, hy_accumulator_finish(s.context, accumulator, &model, &next, &s.error));
    return Py_BuildValue("NN", wrap_model(model), wrap_accumulator(next));
}

static PyObject *accumulator_to_text(PyObject *module, PyObject *capsule) {
    hy_accumulator *accumulator;
    hy_error error;
    char *text;
    if (!as_accumulator(capsule, &accumulator))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    hy_status status = hy_accumulator_to_text(accumulator, &text, &error);
    PyEval_RestoreThread(thread);
    return status == HY_OK ? wrap_text(text) : raise_error(&error);
}

static PyObject *accumulator_from_text(PyObject *module, PyObject *source) {
    const char *text;
    Py_ssize_t length;
    hy_accumulator *accumulator;
    hy_error error;
    if (!PyArg_Parse(source, "s#", &text, &length))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    hy_status status = hy_accumulator_from_text(text, (size_t)length, &accumulator, &error);
    PyEval_RestoreThread(thread);
    return status == HY_OK ? wrap_accumulator(accumulator) : raise_error(&error);
}

/* What every call on files takes. */
typedef struct {
    strings paths, reading;
    hy_model *model;
    const char *output;
} files;

static void release_files(files *f) {
    release_strings(&f->paths);
    release_strings(&f->reading);
}

static bool start_on_files(session *s, files *f, PyObject *arguments) {
    PyObject *settings, *options, *paths, *reading, *extra = NULL;
    return PyArg_ParseTuple(arguments, "OOOO|O", &settings, &options, &paths, &reading, &extra) &&
           (!extra || (PyBytes_Check(extra) ? PyArg_Parse(extra, "y", &f->output)
                                            : as_model(extra, &f->model))) &&
           paths_from(paths, &f->paths) && strings_from(reading, &f->reading) &&
           start(s, settings, options);
}

static PyObject *fit_files(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    SCOPED(files) f = {0};
    hy_model *model;
    hy_report *report;
    if (!start_on_files(&s, &f, arguments))
        return NULL;
    finish(&s, hy_fit_files(s.context, f.paths.items, f.reading.items, s.options.items, &model,
                            &report, &s.error));
    return Py_BuildValue("NN", wrap_model(model), wrap_report(report));
}

static PyObject *cv_files(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    SCOPED(files) f = {0};
    hy_report *report;
    if (!start_on_files(&s, &f, arguments))
        return NULL;
    finish(&s, hy_cv_files(s.context, f.paths.items, f.reading.items, s.options.items, &report,
                           f.output, NULL, &s.error));
    return wrap_report(report);
}

/* With a model it scores that. */
static PyObject *report_on_files(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    SCOPED(files) f = {0};
    hy_report *report;
    if (!start_on_files(&s, &f, arguments))
        return NULL;
    finish(&s, f.model ? hy_score_files(s.context, f.model, f.paths.items, f.reading.items,
                                        s.options.items, &report, &s.error)
                       : hy_describe_files(s.context, f.paths.items, f.reading.items,
                                           s.options.items, &report, &s.error));
    return wrap_report(report);
}

static PyObject *cv_part(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    PyObject *settings, *options;
    hy_table *table;
    Py_ssize_t part, parts;
    char *text;
    if (!PyArg_ParseTuple(arguments, "OOO&nn", &settings, &options, as_table, &table, &part,
                          &parts) ||
        !start(&s, settings, options))
        return NULL;
    finish(&s, hy_cv_part(s.context, table, s.options.items, (size_t)part, (size_t)parts, &text,
                          &s.error));
    return wrap_text(text);
}

static PyObject *cv_join(PyObject *module, PyObject *arguments) {
    SCOPED(session) s = {0};
    SCOPED(strings) texts = {0};
    PyObject *settings, *options, *listed;
    hy_table *table, *predictions = NULL;
    hy_report *report;
    int wants_predictions;
    if (!PyArg_ParseTuple(arguments, "OOO&Op", &settings, &options, as_table, &table, &listed,
                          &wants_predictions) ||
        !strings_from(listed, &texts) || !start(&s, settings, options))
        return NULL;
    finish(&s, hy_cv_join(s.context, table, s.options.items, texts.items, texts.count, &report,
                          wants_predictions ? &predictions : NULL, &s.error));
    return Py_BuildValue("NN", wrap_report(report), wrap_table(predictions));
}

PyMethodDef stream_functions[] = {
    {"new_accumulator", new_accumulator, METH_O},
    {"accumulate", accumulate, METH_VARARGS},
    {"merge", merge, METH_VARARGS},
    {"finish_pass", finish_pass, METH_VARARGS},
    {"accumulator_to_text", accumulator_to_text, METH_O},
    {"accumulator_from_text", accumulator_from_text, METH_O},
    {"fit_files", fit_files, METH_VARARGS},
    {"cv_files", cv_files, METH_VARARGS},
    {"report_on_files", report_on_files, METH_VARARGS},
    {"cv_part", cv_part, METH_VARARGS},
    {"cv_join", cv_join, METH_VARARGS},
    {0},
};
