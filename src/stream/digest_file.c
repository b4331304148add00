/* A digest as part of an accumulator's text. */
#include <string.h>

#include "stream/digests.h"

static bool archive_dictionary(const hy_archive *archive, const char *key,
                               hy_dictionary *dictionary) {
    HY_SCRATCH(scratch);
    hy_archive own = *archive;
    hy_strings strings;
    own.pool = &scratch;
    return (archive->loading ||
            hy_dictionary_strings(archive->run, &scratch, dictionary, &strings)) &&
           hy_archive_strings(&own, key, &strings) &&
           (!archive->loading ||
            hy_dictionary_fill(archive->run, archive->pool, dictionary, strings));
}

/* As rows of numbers: the item and group together are one. */
static bool archive_tallies(const hy_archive *archive, size_t items, size_t groups, double rows,
                            hy_margin *margin) {
    enum { WIDTH = sizeof(hy_tally) / sizeof(uint32_t) };
    HY_SCRATCH(scratch);
    hy_archive own = *archive;
    size_t count = margin->tallies.count;
    const hy_tally *tallies = margin->tallies.items;
    own.pool = &scratch;
    HY_TRY(hy_archive_count(&own, "n_tallies", &count) &&
           hy_archive_array(&own, "tallies", HY_U32, &tallies, count * WIDTH));
    for (size_t i = 0; archive->loading && i < count; i++) {
        const hy_tally *t = &tallies[i];
        HY_TRY(hy_archive_check(archive,
                                t->item < items && t->group < groups && t->rows >= 1 &&
                                    t->rows <= rows && t->on >= 0 && t->values.weight >= 0 &&
                                    t->values.squares >= 0 && isfinite(t->uses),
                                "tallies") &&
               hy_add_tally(archive->run, archive->pool, margin, t));
    }
    return true;
}

static bool archive_columns(const hy_archive *archive, size_t items, const hy_scatter *scatter,
                            hy_margin *margin) {
    size_t holes = margin->holes;
    HY_TRY(hy_archive_bool(archive, "scattered", &margin->scattered) &&
           hy_archive_bool(archive, "as_sparse", &margin->as_sparse) &&
           hy_archive_real(archive, "centre", &margin->centre) &&
           hy_archive_size(archive, "holes", &holes, scatter->dense) &&
           hy_archive_size(archive, "n_columns", &margin->columns.count, items) &&
           hy_archive_array(archive, "columns", HY_U32, &margin->columns.items,
                            margin->columns.count));
    bool valid = margin->type != HY_CATEGORY || margin->as_sparse || !margin->columns.count;
    for (size_t i = 0; i < margin->columns.count; i++)
        valid &= margin->columns.items[i] <= (margin->as_sparse ? scatter->sparse : scatter->dense);
    if (archive->loading) {
        margin->holes = (uint32_t)holes;
        margin->columns.capacity = margin->columns.count;
    }
    return hy_archive_check(archive, valid, "columns");
}

static bool archive_margin(const hy_archive *archive, const hy_digest *digest, hy_margin *margin) {
    size_t type = margin->type;
    HY_TRY(hy_archive_string(archive, "name", &margin->name) &&
           hy_archive_word(archive, "type", hy_type_names,
                           margin < hy_block_margin(digest) ? HY_COUNT(hy_type_names) : 1, &type) &&
           hy_archive_bool(archive, "declared", &margin->declared) &&
           hy_archive_bool(archive, "unnamed", &margin->unnamed) &&
           hy_archive_bool(archive, "levels_given", &margin->levels_given) &&
           hy_archive_bool(archive, "identifies", &margin->identifies) &&
           hy_archive_check(archive, !margin->identifies || type == HY_CATEGORY, "identifies") &&
           hy_archive_size(archive, "n_first_numbers", &margin->first_numbers.count,
                           HY_NUMBERS_TO_IDENTIFY) &&
           hy_archive_array(archive, "first_numbers", HY_F64, &margin->first_numbers.items,
                            margin->first_numbers.count) &&
           archive_dictionary(archive, "items", &margin->items));
    if (archive->loading) {
        margin->type = (hy_type)type;
        margin->first_numbers.capacity = margin->first_numbers.count;
    }
    size_t items = margin == hy_block_margin(digest)        ? digest->block.width
                   : type == HY_CATEGORY || type == HY_TEXT ? hy_dictionary_size(&margin->items)
                                                            : type != HY_EMPTY;
    return archive_tallies(archive, items, HY_MAX(hy_dictionary_size(&digest->labels), 1),
                           digest->rows, margin) &&
           archive_columns(archive, items, &digest->scatter, margin);
}

/* Only the upper triangle of the factor is written. */
static bool archive_scatter(const hy_archive *archive, hy_scatter *scatter) {
    HY_SCRATCH(scratch);
    hy_archive own = *archive;
    own.pool = &scratch;
    HY_TRY(hy_archive_size(archive, "dense", &scatter->dense, HY_WIDEST_SCATTER) &&
           hy_archive_size(archive, "sparse", &scatter->sparse,
                           scatter->dense ? HY_WIDEST_SCATTER : 0));
    size_t n = scatter->dense, count = n * (n + 1) / 2;
    double *packed = archive->loading ? NULL : HY_NEW(archive->run, &scratch, double, count);
    for (size_t i = 0, at = 0; packed && i < n; at += n - i++)
        memcpy(packed + at, scatter->factor + i * n + i, (n - i) * sizeof *packed);
    HY_TRY(hy_ok(archive->run) && hy_archive_array(&own, "factor", HY_F64, &packed, count) &&
           hy_archive_array(archive, "sums", HY_F64, &scatter->sums,
                            scatter->sparse * (n + scatter->sparse)));
    if (!archive->loading)
        return true;
    HY_TRY(scatter->factor =
               HY_NEW(archive->run, archive->pool, double, (scatter->height = n) * n));
    for (size_t i = 0, at = 0; i < n; at += n - i++)
        memcpy(scatter->factor + i * n + i, packed + at, (n - i) * sizeof *packed);
    return true;
}

bool hy_archive_digest(const hy_archive *archive, hy_digest *digest) {
    hy_archive list, item;
    size_t rows = (size_t)digest->rows;
    HY_TRY(hy_archive_size(archive, "rows", &rows, (size_t)1 << 53) &&
           archive_dictionary(archive, "labels", &digest->labels) &&
           hy_archive_bool(archive, "numbered", &digest->numbered) &&
           hy_archive_size(archive, "sparse_width", &digest->block.width, INT32_MAX) &&
           hy_archive_strings(archive, "sparse_names", &digest->block.names) &&
           hy_archive_check(archive,
                            !digest->block.names.count ||
                                digest->block.names.count == digest->block.width,
                            "sparse_names") &&
           archive_scatter(archive, &digest->scatter) &&
           hy_archive_list(archive, "margins", &digest->n_margins, &list) &&
           hy_archive_check(archive, digest->n_margins != 1, "margins"));
    if (archive->loading) {
        digest->rows = (double)rows;
        HY_TRY(digest->margins = HY_NEW(archive->run, archive->pool, hy_margin, digest->n_margins));
    }
    for (size_t j = 0; j < digest->n_margins; j++)
        HY_TRY(hy_archive_item(&list, j, &item) &&
               archive_margin(&item, digest, &digest->margins[j]));
    return true;
}
