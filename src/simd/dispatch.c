#include "simd/kernels.h"

#include <stdlib.h>
#include <string.h>

const hy_kernels *hy_best_kernels(void) {
    const char *wanted = getenv("HYALO_SIMD");
    if (wanted && strcmp(wanted, hy_portable_kernels.name) == 0)
        return &hy_portable_kernels;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return &hy_avx2_kernels;
#endif
    return &hy_portable_kernels;
}
