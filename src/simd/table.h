/* Compiles every kernel for the instruction set of the file that includes this. */
#include "simd/histogram_kernels.h"
#include "simd/text_kernels.h"

const hy_kernels KERNELS = {
    .name = KERNELS_NAME,
    .find_marks = find_marks,
    .count_lines = count_lines,
    .sweep_classes = sweep_classes,
};
