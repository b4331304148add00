#ifndef HY_SIMD_SPAN_H
#define HY_SIMD_SPAN_H

#include <stdint.h>

/* A piece of a larger text. */
typedef struct {
    uint32_t begin, end;
} hy_span;

#endif
