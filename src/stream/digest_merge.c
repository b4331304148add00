/* Adding one digest to another, whose levels, words and classes may be others and in another order.
 */
#include <string.h>

#include "core/names.h"
#include "methods/text/words.h"
#include "stream/digests.h"
#include "table/levels.h"

/* Past the first two, strings must show what they are: texts, identifiers or a category. */
enum { LEVELS_TO_JUDGE = 1 << 17, BYTES_TO_JUDGE = 16 << 20, MOST_LEVELS = 1 << 20 };

bool hy_start_digest(hy_run *run, hy_digest *digest, const hy_table *columns) {
    size_t width = columns->columns.count;
    HY_TRY(digest->margins = HY_NEW(run, digest->pool, hy_margin, width + 2));
    digest->n_margins = width + 2;
    digest->block.width = columns->sparse.width;
    for (size_t j = 0; j < width + 2; j++)
        digest->margins[j] = (hy_margin){
            hy_copy_string(run, digest->pool, j < width ? columns->columns.items[j].name : ""),
            j < width ? HY_EMPTY : HY_NUMBER, .scattered = true};
    return hy_copy_strings(run, digest->pool, columns->sparse.names, &digest->block.names) &&
           hy_ok(run);
}

bool hy_add_tally(hy_run *run, hy_pool *pool, hy_margin *margin, const hy_tally *tally) {
    int32_t place =
        hy_dictionary_add(run, pool, &margin->places, (const char *)tally, 2 * sizeof(uint32_t));
    HY_TRY(place >= 0);
    if ((size_t)place == margin->tallies.count)
        return HY_PUSH(run, pool, margin->tallies, *tally);
    hy_tally *own = &margin->tallies.items[place];
    own->rows += tally->rows;
    own->on += tally->on;
    own->negatives += tally->negatives;
    own->uses += tally->uses;
    hy_merge_moments(&own->values, tally->values);
    return true;
}

size_t *hy_item_counts(hy_run *run, hy_pool *pool, const hy_margin *margin, size_t *present) {
    size_t *counts = HY_NEW(run, pool, size_t, hy_dictionary_size(&margin->items));
    for (size_t i = *present = 0; counts && i < margin->tallies.count; i++) {
        counts[margin->tallies.items[i].item] += (size_t)margin->tallies.items[i].rows;
        *present += (size_t)margin->tallies.items[i].rows;
    }
    return counts;
}

static hy_strings column_names(hy_run *run, hy_pool *pool, const hy_digest *digest) {
    hy_strings names = {HY_NEW(run, pool, const char *, digest->n_margins), 0};
    for (; names.items && names.count + 2 < digest->n_margins; names.count++)
        names.items[names.count] = digest->margins[names.count].name;
    return names;
}

/* For each of the first's columns, that of the second, or -1. */
static int32_t *pair_columns(hy_run *run, hy_pool *pool, const hy_digest *first,
                             const hy_digest *second, hy_sameness sameness) {
    return hy_match_spellings(run, pool, column_names(run, pool, first),
                              column_names(run, pool, second),
                              hy_name_sameness(&(hy_table){.sameness = sameness}));
}

bool hy_check_digests(hy_run *run, const hy_digest *digest, const hy_digest *other,
                      hy_sameness sameness, const char *title) {
    static const char *const holds[] = {"numbers", "strings", "strings", "dates"};
    HY_SCRATCH(scratch);
    const int32_t *theirs = pair_columns(run, &scratch, digest, other, sameness),
                  *ours = pair_columns(run, &scratch, other, digest, sameness);
    HY_TRY(theirs && ours);
    for (size_t j = 0; j + 2 < digest->n_margins; j++) {
        const hy_margin *margin = &digest->margins[j];
        HY_REQUIRE(theirs[j] >= 0, run, HY_BAD_DATA,
                   "%s has no column '%.80s', which the earlier rows have; %s", title, margin->name,
                   hy_suggest(run, &scratch, column_names(run, &scratch, other), margin->name));
        hy_type type = other->margins[theirs[j]].type;
        HY_REQUIRE(type == HY_EMPTY || margin->type == HY_EMPTY ||
                       strcmp(holds[type], holds[margin->type]) == 0,
                   run, HY_BAD_DATA,
                   "%s has %s in the column '%.80s', where the earlier rows have %s", title,
                   holds[type], margin->name, holds[margin->type]);
    }
    for (size_t j = 0; j + 2 < other->n_margins; j++)
        HY_REQUIRE(ours[j] >= 0 && theirs[ours[j]] == (int32_t)j, run, HY_BAD_DATA,
                   "%s has a column '%.80s' that the earlier rows lack", title,
                   other->margins[j].name);
    bool same = digest->block.width == other->block.width;
    for (size_t j = 0; same && j < HY_MIN(digest->block.names.count, other->block.names.count); j++)
        same = strcmp(digest->block.names.items[j], other->block.names.items[j]) == 0;
    HY_REQUIRE(same, run, HY_BAD_DATA,
               "%s has %zu sparse columns, which are not the %zu of the earlier rows", title,
               other->block.width, digest->block.width);
    return true;
}

typedef struct {
    hy_run *run;
    const hy_stream_plan *plan;
    hy_digest *digest;
    hy_sameness sameness;
    bool closed;
    const int32_t *groups; /* for each of the other's */
    /* What becomes of the other's scatter: */
    size_t dense, sparse;
    hy_column_move *moves;
    int32_t *places;
} merging;

/* For each of the other's strings, its code among ours. */
static const int32_t *map_strings(const merging *m, hy_pool *pool, hy_dictionary *ours,
                                  const hy_dictionary *theirs, bool closed) {
    hy_run quiet = hy_quietly(m->run), *run = &quiet;
    size_t count = hy_dictionary_size(theirs);
    int32_t *map = HY_NEW(run, pool, int32_t, count + 1);
    for (size_t code = 0; map && code < count; code++) {
        const char *text = hy_dictionary_string(theirs, code);
        map[code] = closed ? (int32_t)code
                           : hy_dictionary_add(run, m->digest->pool, ours, text, strlen(text));
    }
    hy_column given = hy_category_column("", map, (hy_strings){0}), matched = given;
    hy_strings known;
    if (closed && count && hy_dictionary_strings(run, pool, theirs, &given.levels) &&
        hy_dictionary_strings(run, pool, ours, &known))
        hy_match_levels(run, pool, &given, count, known, m->sameness, &matched);
    for (size_t code = 0; matched.codes && hy_ok(run) && code < count; code++)
        if (matched.codes[code] < 0)
            hy_set_error(run, HY_BAD_DATA, "'%.80s' was not among the rows of the first pass",
                         hy_dictionary_string(theirs, code));
    return hy_ok(run) ? matched.codes : NULL;
}

/* Adds the terms of the other's levels, each of which stands for all the rows that have it. */
static bool add_texts(const merging *m, hy_margin *margin, const hy_margin *other,
                      const int32_t *groups) {
    HY_SCRATCH(scratch);
    hy_run quiet = hy_quietly(m->run), *run = &quiet;
    hy_fitted words;
    hy_strings texts;
    hy_sparse counts;
    const double *values;
    HY_TRY(hy_words_for(run, &scratch, m->plan, margin->name, &words) &&
           hy_dictionary_strings(run, &scratch, &other->items, &texts) &&
           hy_count_all_terms(run, &scratch, &words, texts, &counts, &values));
    int32_t *items = HY_NEW(run, &scratch, int32_t, counts.width);
    for (size_t term = 0; items && term < counts.width; term++)
        items[term] = hy_dictionary_add(run, m->digest->pool, &margin->items,
                                        counts.names.items[term], strlen(counts.names.items[term]));
    for (size_t i = 0; i < other->tallies.count; i++) {
        const hy_tally *text = &other->tallies.items[i];
        HY_TRY(i % 1024 || hy_keep_going(run));
        for (int64_t k = counts.starts[text->item]; k < counts.starts[text->item + 1]; k++)
            HY_TRY(hy_add_tally(run, m->digest->pool, margin,
                                &(hy_tally){(uint32_t)items[counts.indices[k]],
                                            groups ? (uint32_t)groups[text->group] : text->group,
                                            text->rows,
                                            values[k] > m->plan->threshold ? text->on : 0,
                                            0,
                                            text->rows * counts.values[k],
                                            {text->on, values[k]}}));
    }
    return hy_ok(run);
}

/* Leaves the margin without its levels, after making terms of them unless they identify. */
static bool give_up_levels(const merging *m, hy_margin *margin, bool identifies) {
    hy_margin old = *margin;
    hy_pool *pool = m->digest->pool;
    *margin = (hy_margin){old.name, identifies ? HY_CATEGORY : HY_TEXT, old.declared, old.unnamed,
                          .identifies = identifies};
    HY_TRY(identifies || !old.tallies.count || add_texts(m, margin, &old, NULL));
    hy_dictionary_release(pool, &old.items);
    hy_dictionary_release(pool, &old.places);
    hy_release(pool, old.tallies.items);
    return true;
}

static bool judge_levels(const merging *m, hy_margin *margin) {
    HY_SCRATCH(scratch);
    size_t count = hy_dictionary_size(&margin->items), present;
    hy_strings levels;
    if (m->closed || margin->type != HY_CATEGORY ||
        (count <= LEVELS_TO_JUDGE && margin->items.bytes.count <= BYTES_TO_JUDGE))
        return true;
    HY_TRY(hy_item_counts(m->run, &scratch, margin, &present) &&
           hy_dictionary_strings(m->run, &scratch, &margin->items, &levels));
    bool texts = hy_are_texts(levels, present);
    if (!margin->declared && (texts || hy_are_identifiers(count, present)))
        return give_up_levels(m, margin, !texts);
    HY_REQUIRE(count <= MOST_LEVELS, m->run, HY_BAD_DATA,
               "column '%.80s' has more than the %d levels that a stream can have; --ignore it, or "
               "read it with --text",
               margin->name, MOST_LEVELS);
    return true;
}

/* `items` is NULL where they are the same. */
static bool place_columns(merging *m, hy_margin *margin, const hy_margin *other,
                          const int32_t *items) {
    if (other->holes) {
        margin->holes = margin->holes ? margin->holes : (uint32_t)++m->dense;
        m->moves[other->holes - 1].place = (int32_t)margin->holes - 1;
    }
    if (other->columns.count && !margin->columns.count) {
        margin->centre = other->centre;
        margin->as_sparse = other->as_sparse;
    }
    margin->scattered &= !other->columns.count || margin->as_sparse == other->as_sparse;
    for (size_t i = 0; margin->scattered && i < other->columns.count; i++) {
        size_t item = items ? (size_t)items[i] : i, theirs = other->columns.items[i];
        while (margin->columns.count <= item)
            HY_TRY(HY_PUSH(m->run, m->digest->pool, margin->columns, 0));
        uint32_t *ours = &margin->columns.items[item];
        *ours = *ours ? *ours : (uint32_t)(margin->as_sparse ? ++m->sparse : ++m->dense);
        if (theirs && margin->as_sparse)
            m->places[theirs - 1] = (int32_t)*ours - 1;
        else if (theirs)
            m->moves[theirs - 1] =
                (hy_column_move){(int32_t)*ours - 1, other->centre - margin->centre,
                                 other->holes ? other->holes - 1 : 0};
    }
    return true;
}

static bool merge_margin(merging *m, hy_margin *margin, const hy_margin *other) {
    HY_SCRATCH(scratch);
    hy_run *run = m->run;
    hy_pool *pool = m->digest->pool;
    margin->declared |= other->declared;
    margin->unnamed |= other->unnamed;
    margin->levels_given |= other->levels_given;
    margin->type = margin->type == HY_EMPTY ? other->type : margin->type;
    if (!margin->identifies && (other->identifies || (margin->type == HY_CATEGORY &&
                                                      (other->type == HY_TEXT || other->as_text))))
        HY_TRY(give_up_levels(m, margin, other->identifies));
    if (margin->identifies)
        return true;
    if (margin->type == HY_TEXT && other->type == HY_CATEGORY)
        return add_texts(m, margin, other, m->groups);
    bool strings = other->type == HY_CATEGORY || other->type == HY_TEXT;
    const int32_t *items = strings ? map_strings(m, &scratch, &margin->items, &other->items,
                                                 m->closed && other->type == HY_CATEGORY)
                                   : NULL;
    for (size_t i = 0; i < other->tallies.count; i++) {
        hy_tally tally = other->tallies.items[i];
        HY_TRY(i % 4096 || hy_keep_going(run));
        tally.item = items ? (uint32_t)items[tally.item] : tally.item;
        tally.group = (uint32_t)m->groups[tally.group];
        HY_TRY(hy_add_tally(run, pool, margin, &tally));
    }
    for (size_t i = 0;
         i < other->first_numbers.count && margin->first_numbers.count < HY_NUMBERS_TO_IDENTIFY;
         i++)
        HY_TRY(HY_PUSH(run, pool, margin->first_numbers, other->first_numbers.items[i]));
    margin->scattered &= other->scattered && margin->type != HY_TEXT &&
                         hy_dictionary_size(&margin->items) <= HY_MOST_SCATTERED_LEVELS;
    return hy_ok(run) && (!m->dense || place_columns(m, margin, other, items)) &&
           judge_levels(m, margin);
}

static bool start_scatter(hy_pool *pool, merging *m, const hy_scatter *other) {
    const hy_digest *digest = m->digest;
    if (!other->dense || (digest->rows > 0 && !digest->scatter.dense))
        return true;
    m->dense = HY_MAX(digest->scatter.dense, 1);
    m->sparse = digest->scatter.sparse;
    m->moves = HY_NEW(m->run, pool, hy_column_move, other->dense);
    HY_TRY((m->places = HY_NEW(m->run, pool, int32_t, other->sparse)) && m->moves);
    for (size_t j = 1; j < other->dense; j++)
        m->moves[j].place = -1;
    memset(m->places, 0xff, other->sparse * sizeof *m->places);
    return true;
}

bool hy_merge_digests(hy_run *run, const hy_stream_plan *plan, hy_digest *digest,
                      const hy_digest *other, hy_sameness sameness, bool closed) {
    HY_SCRATCH(scratch);
    merging m = {run, plan, digest, sameness, closed};
    const int32_t *theirs = pair_columns(run, &scratch, digest, other, sameness);
    if (other->rows == 0)
        return hy_ok(run);
    HY_TRY(theirs && start_scatter(&scratch, &m, &other->scatter) &&
           (m.groups = map_strings(&m, &scratch, &digest->labels, &other->labels, closed)));
    HY_REQUIRE(hy_dictionary_size(&digest->labels) <= HY_MOST_CLASSES, run, HY_BAD_DATA,
               "the target has more than the limit of %d classes", HY_MOST_CLASSES);
    for (size_t j = 0; j < digest->n_margins; j++) {
        size_t from_end = digest->n_margins - j;
        HY_TRY(merge_margin(
            &m, &digest->margins[j],
            &other->margins[from_end <= 2 ? other->n_margins - from_end : (size_t)theirs[j]]));
    }
    digest->numbered = other->numbered && (digest->numbered || digest->rows == 0);
    digest->rows += other->rows;
    if (m.dense && m.dense + m.sparse <= HY_WIDEST_SCATTER)
        return hy_widen_scatter(run, digest->pool, &digest->scatter, m.dense, m.sparse) &&
               hy_merge_scatters(run, &digest->scatter, &other->scatter, m.moves, m.places);
    hy_release(digest->pool, digest->scatter.factor);
    hy_release(digest->pool, digest->scatter.sums);
    digest->scatter = (hy_scatter){0};
    for (size_t j = 0; j < digest->n_margins; j++)
        digest->margins[j].columns.count = digest->margins[j].holes = 0;
    return true;
}
