/* Any format, a few bytes at a time and twice over, into a sample and a streamed fit. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/common.h"
#include "io/batches.h"
#include "stream/accumulator.h"

typedef struct {
    hy_row_sample *sample;
    hy_accumulator *accumulator;
    size_t rows;
} taking;

static bool take(hy_run *run, void *job, const hy_table *batch, bool whole) {
    taking *t = job;
    t->rows += batch->rows;
    hy_accumulate(fuzz_context(), t->accumulator, batch, NULL, NULL);
    return hy_offer_to_sample(run, t->sample, batch, t->rows - batch->rows, 20);
}

static bool forget(hy_run *run, void *job) {
    taking *t = job;
    hy_empty_sample(t->sample);
    memset(t->sample, 0, sizeof *t->sample);
    t->rows = 0;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HY_SCRATCH(scratch);
    HY_ROW_SAMPLE(sample);
    int descriptor = memfd_create("input", 0);
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    insist(descriptor >= 0 && write(descriptor, data, size) == (ssize_t)size);
    hy_call call;
    hy_run run = hy_run_begin(&call, fuzz_context(), NULL);
    hy_files files;
    hy_report *report = NULL;
    hy_model *model;
    hy_accumulator *next;
    taking t = {&sample,
                hy_new_accumulator(
                    &run, HY_OPTIONS("target=last", size % 2 ? "model=bayes" : "model=linear"))};
    insist(hy_list_files(&run, &scratch, HY_OPTIONS(path, size % 3 ? NULL : path), NULL, NULL,
                         &files));
    files.batch_size = 64 + size % 50;
    if (hy_visit_batches(&run, &files, &(hy_visitor){take, forget, &t}) &&
        sample.table.columns.count <= 20)
        hy_describe(fuzz_context(), hy_sampled_rows(&run, &scratch, &sample), NULL, &report, NULL);
    use_report(report);
    hy_accumulator_finish(fuzz_context(), t.accumulator, &model, &next, NULL);
    hy_model_free(model);
    hy_accumulator_free(next);
    hy_accumulator_free(t.accumulator);
    hy_run_end(&run);
    close(descriptor);
    return 0;
}
