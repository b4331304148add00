/* Stands in for libFuzzer: gives the target each file that is named. */
#include "fuzz/common.h"
#include "io/source.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        HY_SCRATCH(scratch);
        HY_SOURCE(source);
        hy_call call;
        hy_run run = hy_run_begin(&call, NULL, NULL);
        insist(hy_source_open(&run, &scratch, paths[i], &source) &&
               hy_source_load(&run, &scratch, &source));
        LLVMFuzzerTestOneInput((const uint8_t *)source.bytes, source.size);
        hy_run_end(&run);
    }
    return count < 2;
}
