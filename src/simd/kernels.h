/* The inner loops that gain from a wider instruction set, in one table per set. Every table gives
 * bit-identical results. */
#ifndef HY_SIMD_KERNELS_H
#define HY_SIMD_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Text kernels may read this far past the end, and write this many positions too many. */
enum { HY_SIMD_PADDING = 64 };

/* Both sides of one cut through a class histogram. */
typedef struct {
    double left_weight, left_squares, right_squares, unused;
} hy_cut_sums;

typedef struct {
    const char *name;

    /* Lists the positions of each separator, quote, CR and LF, and returns how many there are. */
    size_t (*find_marks)(const char *text, size_t length, char separator, uint32_t *positions);

    /* Counts line ends (LF, CRLF or a lone CR) and says whether there is a quote. */
    size_t (*count_lines)(const char *text, size_t length, bool *has_quote);

    /* Moves the listed bins of `histogram` one by one into `left`, and gives the sums of the cut
     * after each. Bins, `total` and `left` hold `width` class weights, a multiple of 4. */
    void (*sweep_classes)(const double *histogram, const uint8_t *bins, size_t n_bins, size_t width,
                          const double *total, double *left, hy_cut_sums *cuts);
} hy_kernels;

/* The best table that this processor runs. HYALO_SIMD=portable in the environment picks that one.
 */
const hy_kernels *hy_best_kernels(void);

extern const hy_kernels hy_portable_kernels, hy_avx2_kernels;

#endif
