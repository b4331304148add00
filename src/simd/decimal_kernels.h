/* The commonest cells of a CSV file, such as 42 and -3.1416, converted four at a time with eight
 * characters in each 64-bit lane. Seven digits before the mark and eight after it make an exact
 * integer, so dividing that by 1e8 gives the correctly rounded number. */

#include <string.h>

#include "simd/kernels.h"
#include "simd/lanes.h"

typedef uint32_t cell_halves __attribute__((vector_size(32)));
typedef uint16_t cell_quarters __attribute__((vector_size(32)));

#define EACH_BYTE(value) (0x0101010101010101U * (value))

/* Sets the top bit of the first byte that is not a digit's value, and of none before it. */
#define NON_DIGITS(words) ((((words) + EACH_BYTE(0x76)) | (words)) & EACH_BYTE(0x80))

/* 1 in the lanes where a small signed number is below zero. */
#define BELOW_ZERO(words) ((words) >> 63)

static inline uint64_t word_at(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

/* Joins neighbouring digits into pairs, fours and then all eight. The first is the lowest byte. */
static inline void join_digits(const lane_bits *digits, lanes *values) {
    cell_quarters ones = (cell_quarters)*digits;
    cell_halves pairs = (cell_halves)((ones & 0xff) * 10 + (ones >> 8));
    cell_halves fours = (pairs & 0xffff) * 100 + (pairs >> 16);
    lane_bits eights = ((lane_bits)(fours * 10000) & 0xffffffffU) + ((lane_bits)fours >> 32);
    *values = (lanes)(eights | 0x4330000000000000U) - 0x1p52;
}

static size_t parse_short_decimals(const char *text, const uint32_t *bounds, size_t stride,
                                   size_t count, char mark, double *values) {
    size_t done = 0;
    for (; done + 4 <= count && bounds[1] >= 8; done += 4, bounds += 8 * stride) {
        const uint32_t *a = bounds, *b = a + 2 * stride, *c = b + 2 * stride, *d = c + 2 * stride;
        lane_bits head = (lane_bits){word_at(text + a[0]), word_at(text + b[0]),
                                     word_at(text + c[0]), word_at(text + d[0])} ^
                         EACH_BYTE('0'),
                  tail = (lane_bits){word_at(text + a[1] - 8), word_at(text + b[1] - 8),
                                     word_at(text + c[1] - 8), word_at(text + d[1] - 8)} ^
                         EACH_BYTE('0'),
                  length = {a[1] - a[0], b[1] - b[0], c[1] - c[0], d[1] - d[0]};
        lane_bits zero_first = BELOW_ZERO((head & 0xff) - 1),
                  negative = BELOW_ZERO(((head & 0xff) ^ ('-' ^ '0')) - 1);
        head &= ~(-negative & 0xff);
        lane_bits ends = NON_DIGITS(head), before = ((ends - 1) & ~ends) >> 7 & EACH_BYTE(1);
        before += before >> 32;
        before += before >> 16;
        before = (before + (before >> 8)) & 7; /* eight digits count as none, and are refused */
        lane_bits marked = BELOW_ZERO(before - length), after = length - before - marked,
                  unused = (32 - 4 * after) & 63; /* half a shift, as one of 64 is undefined */
        lane_bits whole = head << (63 - 8 * before) << 1, fraction = tail >> unused >> unused;
        lane_bits refused = BELOW_ZERO((before - negative - 1) | (8 - after) | after) |
                            (zero_first & BELOW_ZERO(1 - before)) | NON_DIGITS(fraction) |
                            (-marked & 0xff & (head >> 8 * before ^ (uint64_t)(mark ^ '0')));
        lanes units, parts;
        join_digits(&whole, &units);
        join_digits(&fraction, &parts);
        lane_bits bits = (lane_bits)((units * 1e8 + parts) / 1e8) | negative << 63;
        memcpy(values + done, &bits, sizeof bits);
        if (refused[0] | refused[1] | refused[2] | refused[3])
            return done + (refused[0] ? 0 : refused[1] ? 1 : refused[2] ? 2 : 3);
    }
    return done;
}
