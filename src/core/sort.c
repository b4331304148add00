#include "core/sort.h"

#include <math.h>
#include <string.h>

/* While sorting, an entry's rank field holds 32 bits of its key. The upper 32 bits settle nearly
 * every pair, so the lower ones are sorted only within runs that the upper ones leave tied. */

enum { FEW = 48, MANY = 1024 };

/* Orders as the doubles do. */
HY_INLINE uint64_t key_of(double value) {
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits ^ ((uint64_t)((int64_t)bits >> 63) | 1ULL << 63);
}

static void insertion_sort(hy_ranked *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        hy_ranked entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].rank > entry.rank; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

HY_INLINE void radix_sort(hy_ranked *entries, size_t count, hy_ranked *spare, unsigned bits,
                          unsigned passes) {
    uint32_t tallies[3 << 11], mask = (1U << bits) - 1;
    memset(tallies, 0, (passes << bits) * sizeof *tallies);
    for (size_t i = 0; i < count; i++)
        for (unsigned pass = 0; pass < passes; pass++)
            tallies[(pass << bits) + (entries[i].rank >> (pass * bits) & mask)]++;

    hy_ranked *from = entries, *to = spare;
    for (unsigned pass = 0; pass < passes; pass++) {
        uint32_t *next = tallies + (pass << bits), start = 0, shift = pass * bits;
        if (next[from[0].rank >> shift & mask] == count)
            continue;
        for (uint32_t digit = 0; digit <= mask; digit++) {
            start += next[digit];
            next[digit] = start - next[digit];
        }
        for (size_t i = 0; i < count; i++)
            to[next[from[i].rank >> shift & mask]++] = from[i];
        hy_ranked *emptied = from;
        from = to;
        to = emptied;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

static void sort_by_rank_field(hy_ranked *entries, size_t count, hy_ranked *spare) {
    if (count <= FEW)
        insertion_sort(entries, count);
    else if (count <= MANY)
        radix_sort(entries, count, spare, 8, 4);
    else
        radix_sort(entries, count, spare, 11, 3);
}

void hy_rank(const double *values, size_t count, hy_ranked *order, hy_ranked *spare) {
    for (size_t i = 0; i < count; i++)
        order[i] = (hy_ranked){(uint32_t)i, (uint32_t)(key_of(values[i]) >> 32)};
    sort_by_rank_field(order, count, spare);

    uint32_t rank = 0;
    for (size_t begin = 0, end; begin < count; begin = end, rank++) {
        for (end = begin + 1; end < count && order[end].rank == order[begin].rank;)
            end++;
        if (end - begin > 1) {
            for (size_t i = begin; i < end; i++)
                order[i].rank = (uint32_t)key_of(values[order[i].index]);
            sort_by_rank_field(order + begin, end - begin, spare);
        }
        uint32_t previous = order[begin].rank;
        for (size_t i = begin; i < end; i++) {
            rank += order[i].rank != previous;
            previous = order[i].rank;
            order[i].rank = rank;
        }
    }
}

hy_ranked *hy_rank_new(hy_run *run, hy_pool *pool, const double *values, size_t count) {
    HY_SCRATCH(scratch);
    hy_ranked *order = HY_NEW(run, pool, hy_ranked, count);
    hy_ranked *spare = HY_NEW(run, &scratch, hy_ranked, count);
    if (!order || !spare)
        return NULL;
    hy_rank(values, count, order, spare);
    return order;
}
