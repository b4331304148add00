#include "simd/kernels.h"

#include <stdlib.h>
#include <string.h>

const hy_kernels *hy_best_kernels(void) {
#ifdef __x86_64__
    const char *limit = getenv("HYALO_SIMD");
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    if (!has_avx2 || (limit && strcmp(limit, hy_portable_kernels.name) == 0))
        return &hy_portable_kernels;
    if (!__builtin_cpu_supports("avx512f") || (limit && strcmp(limit, hy_avx2_kernels.name) == 0))
        return &hy_avx2_kernels;
    return &hy_avx512_kernels;
#else
    return &hy_portable_kernels;
#endif
}
