#include "table/levels.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/date.h"

bool hy_are_texts(hy_strings levels, size_t present) {
    enum { MIN_WORDS = 5 };
    size_t words = 0;
    HY_TRY(2 * levels.count >= present);
    for (size_t code = 0; code < levels.count; code++) {
        const char *at = levels.items[code];
        for (words++; *at; at++)
            words += at[0] == ' ' && at[1] != ' ';
    }
    return words >= MIN_WORDS * levels.count;
}

bool hy_are_identifiers(size_t levels, size_t present) {
    enum { MIN_ROWS = 8 }; /* in fewer, values are often distinct by chance */
    return present >= MIN_ROWS && 100 * levels >= 98 * present && levels <= present;
}

hy_type hy_type_of_values(const hy_column *column, size_t rows) {
    size_t present = 0;
    if (column->declared)
        return column->type;
    if (hy_has_levels(column))
        for (size_t row = 0; row < rows; row++)
            present += column->codes[row] != HY_MISSING;
    else
        for (size_t row = 0; row < rows && !present; row++)
            present = !hy_is_missing(column, row);
    if (!present || column->type != HY_CATEGORY)
        return present ? column->type : HY_EMPTY;
    return hy_are_texts(column->levels, present) ? HY_TEXT : HY_CATEGORY;
}

/* The number that a level spells, or NaN. */
static double value_of(const char *level) {
    double value;
    size_t length = strlen(level);
    return !hy_has_leading_zero(level, length) && hy_parse_number_or_truth(level, &value) ? value
                                                                                          : NAN;
}

size_t *hy_level_counts(hy_run *run, hy_arena *arena, const hy_column *column, size_t rows) {
    size_t *counts = HY_NEW(run, arena, size_t, column->levels.count);
    for (size_t row = 0; counts && row < rows; row++)
        if (column->codes[row] >= 0)
            counts[column->codes[row]]++;
    return counts;
}

int32_t *hy_recode(hy_run *run, hy_arena *arena, const int32_t *codes, size_t rows,
                   const int32_t *map, int32_t unseen) {
    int32_t *recoded = HY_NEW(run, arena, int32_t, rows);
    for (size_t row = 0; recoded && row < rows; row++)
        recoded[row] = codes[row] >= 0           ? map[codes[row]]
                       : codes[row] == HY_UNSEEN ? unseen
                                                 : HY_MISSING;
    return recoded;
}

static int32_t add_value(hy_run *run, hy_arena *arena, hy_dictionary *values, double value) {
    value += 0.0;
    return hy_dictionary_add(run, arena, values, (const char *)&value, sizeof value);
}

/* Whether other spellings of its value may mean something else: 3.10 is not the version 3.1, though
 * 1.0 is the class 1. */
static bool spelling_matters(const char *text, double value) {
    size_t length = strlen(text);
    return hy_may_be_code(text, length, value) ||
           (value != rint(value) && length && text[length - 1] == '0');
}

/* One level for each distinct number, in order of appearance. */
static bool as_category(hy_run *run, hy_arena *arena, const hy_column *column, size_t rows,
                        hy_column *category) {
    HY_SCRATCH(scratch);
    *category = *column;
    if (hy_has_levels(column))
        return true;
    hy_dictionary values = {0};
    HY_VECTOR(const char *) levels = {0};
    int32_t *codes = HY_NEW(run, arena, int32_t, rows);
    for (size_t row = 0; row < rows && hy_ok(run); row++) {
        double key[2] = {hy_number_at(column, row) + 0.0}; /* and any spelling's code */
        const char *text =
            column->codes && !isnan(*key) ? column->levels.items[column->codes[row]] : NULL;
        bool spelt = text && column->type == HY_NUMBER && spelling_matters(text, *key);
        key[1] = spelt ? column->codes[row] : 0;
        codes[row] = isnan(*key) ? HY_MISSING
                                 : hy_dictionary_add(run, &scratch, &values, (const char *)key,
                                                     (1 + spelt) * sizeof *key);
        if (codes[row] == (int32_t)levels.count)
            HY_TRY(HY_PUSH(run, arena, levels,
                           text ? text
                                : hy_copy_string(run, arena, hy_column_text(column, *key).text)));
    }
    *category = hy_category_column(column->name, codes, (hy_strings){levels.items, levels.count});
    return hy_ok(run);
}

typedef struct {
    double value;
    const char *text;
    size_t code;
} level_key;

static int compare_levels(const void *first, const void *second) {
    const level_key *a = first, *b = second;
    if (isnan(a->value) != isnan(b->value))
        return isnan(a->value) ? 1 : -1;
    return a->value < b->value ? -1 : a->value > b->value ? 1 : strcmp(a->text, b->text);
}

bool hy_sorted_levels(hy_run *run, hy_arena *arena, const hy_column *column, size_t rows,
                      hy_column *sorted) {
    HY_SCRATCH(scratch);
    hy_column source;
    HY_TRY(as_category(run, &scratch, column, rows, &source));
    size_t *counts = hy_level_counts(run, &scratch, &source, rows), used = 0;
    level_key *keys = HY_NEW(run, &scratch, level_key, source.levels.count);
    int32_t *map = HY_NEW(run, &scratch, int32_t, source.levels.count);
    const char **levels = HY_NEW(run, &scratch, const char *, source.levels.count);
    HY_TRY(counts && keys && map && levels);
    for (size_t code = 0; code < source.levels.count; code++) {
        const char *text = source.levels.items[code];
        if (counts[code])
            keys[used++] = (level_key){value_of(text), text, code};
    }
    qsort(keys, used, sizeof *keys, compare_levels);
    size_t distinct = 0; /* texts may repeat */
    for (size_t i = 0; i < used; i++) {
        if (!i || strcmp(keys[i].text, keys[i - 1].text) != 0)
            levels[distinct++] = keys[i].text;
        map[keys[i].code] = (int32_t)distinct - 1;
    }
    *sorted = source;
    sorted->codes = hy_recode(run, arena, source.codes, rows, map, HY_UNSEEN);
    return sorted->codes &&
           hy_copy_strings(run, arena, (hy_strings){levels, distinct}, &sorted->levels);
}

/* Levels by the numbers that they stand for. */
typedef struct {
    hy_strings levels;
    bool are_truths;
    hy_dictionary values;
    int32_t *owners; /* of each value: its level, or HY_UNSEEN if several share it */
} level_index;

static bool index_by_value(hy_run *run, hy_arena *arena, level_index *index) {
    const double *values = hy_level_values(run, arena, index->levels, &index->are_truths);
    HY_TRY(values && (index->owners = HY_NEW(run, arena, int32_t, index->levels.count)));
    for (size_t code = 0; code < index->levels.count; code++) {
        size_t known = hy_dictionary_size(&index->values);
        int32_t place =
            isnan(values[code]) ? -1 : add_value(run, arena, &index->values, values[code]);
        if (place >= 0)
            index->owners[place] = (size_t)place == known ? (int32_t)code : HY_UNSEEN;
    }
    return hy_ok(run);
}

static int32_t level_by_value(const level_index *index, const char *text) {
    double value = value_of(text) + 0.0;
    if (index->are_truths && (*text == 't' || *text == 'f') && !text[1] && /* from PostgreSQL */
        !strchr("ynYN", *index->levels.items[0]))
        value = *text == 't';
    int32_t place = hy_dictionary_find(&index->values, (const char *)&value, sizeof value);
    if (place < 0 || index->owners[place] < 0)
        return HY_UNSEEN;
    const char *level = index->levels.items[index->owners[place]];
    bool two_codes = hy_may_be_code(text, strlen(text), value) &&
                     hy_may_be_code(level, strlen(level), value) &&
                     !strpbrk(text, "eE") == !strpbrk(level, "eE");
    return two_codes ? HY_UNSEEN : index->owners[place];
}

bool hy_match_levels(hy_run *run, hy_arena *arena, const hy_column *column, size_t rows,
                     hy_strings levels, hy_sameness sameness, hy_column *matched) {
    HY_SCRATCH(scratch);
    hy_column source;
    level_index index = {levels};
    HY_TRY(as_category(run, &scratch, column, rows, &source));
    int32_t *map = hy_match_spellings(run, &scratch, source.levels, levels, sameness);
    HY_TRY(map);
    bool noted = sameness == HY_ANY_PADDING;
    for (size_t code = 0; code < source.levels.count; code++) {
        const char *text = source.levels.items[code];
        if (map[code] < 0) {
            HY_TRY(index.owners || index_by_value(run, &scratch, &index));
            map[code] = level_by_value(&index, text);
        } else if (!noted && (noted = strcmp(text, levels.items[map[code]]) != 0)) {
            hy_note_count(
                run, hy_format(run, &scratch, "column '%.80s': matched spellings", column->name), 0,
                NULL, " such as '%.80s' to training's '%.80s' ([[keep_case=true]] is stricter)",
                text, levels.items[map[code]]);
        }
    }
    *matched = hy_category_column(
        column->name, hy_recode(run, arena, source.codes, rows, map, HY_UNSEEN), levels);
    return hy_ok(run);
}

bool hy_as_numbers(hy_run *run, hy_arena *arena, const hy_table *table, const hy_column *column,
                   hy_type type, const char *complaint, hy_column *numbers) {
    HY_SCRATCH(scratch);
    if (!hy_has_levels(column)) {
        *numbers = (hy_column){column->name, type, column->numbers, column->stride};
        return true;
    }
    double *level_values = HY_NEW(run, &scratch, double, column->levels.count);
    double *values = HY_NEW(run, arena, double, table->rows);
    HY_TRY(level_values && values);
    for (size_t code = 0; code < column->levels.count; code++) {
        const char *text = column->levels.items[code];
        if (!(type == HY_DATE ? hy_parse_plain_date
                              : hy_parse_number_or_truth)(text, &level_values[code]))
            level_values[code] = NAN;
    }
    for (size_t row = 0; row < table->rows; row++) {
        values[row] = column->codes[row] < 0 ? NAN : level_values[column->codes[row]];
        if (column->codes[row] >= 0 && isnan(values[row]))
            return hy_refuse_cell(run, table, column, row, complaint);
    }
    *numbers = (hy_column){column->name, type, values, 1};
    return true;
}

/* Where one of `words`, a list that ends with NULL, starts as the last word of the name's first
 * `length` bytes: as id does in user_id and PassengerId, but not in paid. Otherwise NULL. */
static const char *last_word_among(const char *name, size_t length, hy_options words) {
    for (; *words; words++) {
        size_t size = strlen(*words);
        if (size > length || strncasecmp(name + length - size, *words, size) != 0)
            continue;
        const char *word = name + length - size;
        if (word == name || strchr(" _-.", word[-1]) || (*word < 'a' && word[-1] >= 'a'))
            return word;
    }
    return NULL;
}

/* The name of a key to a person or thing, as in user_id, ssn and "Account No.". */
static bool has_key_name(const char *name) {
    size_t length = strlen(name);
    length -= length && name[length - 1] == '.';
    const char *number =
        last_word_among(name, length, HY_OPTIONS("number", "num", "no", "nr", "code"));
    size_t before = number ? (size_t)(number - name) : 0;
    before -= before && strchr(" _-.", name[before - 1]);
    return strncasecmp(name, "id_", 3) == 0 ||
           last_word_among(name, length,
                           HY_OPTIONS("id", "key", "uid", "pk", "serial", "ssn", "mrn", "passport",
                                      "iban", "phone", "telephone")) ||
           last_word_among(name, before,
                           HY_OPTIONS("account", "card", "case", "client", "customer", "employee",
                                      "id", "insurance", "invoice", "member", "mobile", "nhs",
                                      "order", "passport", "patient", "phone", "policy", "record",
                                      "security", "serial", "student", "telephone"));
}

/* That, or the name of a count of rows. */
static bool has_identifier_name(const char *name) {
    size_t length = strlen(name);
    length -= length && name[length - 1] == '.';
    return has_key_name(name) || strncmp(name, "Unnamed: ", 9) == 0 || strcmp(name, "#") == 0 ||
           last_word_among(name, length, HY_OPTIONS("index", "idx", "no", "nr", "rownames", "row"));
}

/* Counts the values and those that are distinct, up to `enough` of the second. False unless they
 * are whole, or if more than `max_repeats` repeat. */
static bool count_whole_numbers(hy_run *run, const hy_column *column, size_t rows, size_t enough,
                                size_t max_repeats, size_t *present, size_t *distinct) {
    HY_SCRATCH(scratch);
    hy_dictionary values = {0};
    *present = *distinct = 0;
    for (size_t row = 0; row < rows; row++) {
        double value = hy_number_at(column, row);
        if (isnan(value))
            continue;
        HY_TRY(value == rint(value) &&
               (*distinct == enough || add_value(run, &scratch, &values, value) >= 0));
        *distinct = hy_dictionary_size(&values);
        HY_TRY(++*present - *distinct <= max_repeats);
    }
    return true;
}

bool hy_is_repeating_key(hy_run *run, const hy_column *column, size_t rows, size_t few) {
    size_t present, distinct;
    return column->type == HY_NUMBER && !column->declared && has_key_name(column->name) &&
           count_whole_numbers(run, column, rows, few + 1, rows, &present, &distinct) &&
           distinct > few;
}

size_t hy_min_entities(const char *name) {
    enum { FEW_PEOPLE = 5, MORE_THAN_A_CATEGORY = 21 };
    hy_options people = HY_OPTIONS("patient", "subject", "participant", "respondent", "person",
                                   "individual", "user", "customer", "client", "student",
                                   "employee", "member", "household", "speaker", "donor", "player");
    size_t length = strlen(name);
    const char *id =
        last_word_among(name, length, HY_OPTIONS("id", "no", "nr", "num", "number", "code", "key"));
    size_t before = id ? (size_t)(id - name) : length;
    before -= id && before && strchr(" _-.", name[before - 1]);
    if (strcasecmp(name, "id") == 0 || (id && last_word_among(name, before, people)))
        return FEW_PEOPLE;
    for (hy_options word = people; *word; word++)
        if (strncasecmp(name, *word, strlen(*word)) == 0 &&
            strcasecmp(name + strlen(*word), "id") == 0)
            return FEW_PEOPLE;
    return has_key_name(name) || last_word_among(name, length, people) == name ||
                   last_word_among(name, length, HY_OPTIONS("pid", "uuid", "guid"))
               ? MORE_THAN_A_CATEGORY
               : SIZE_MAX;
}

bool hy_is_identifier(hy_run *run, const hy_column *column, size_t rows, bool first) {
    enum { MIN_ROWS_WITHOUT_A_NAME = 30 };
    if (column->declared)
        return false;
    if (column->type == HY_CATEGORY) {
        size_t present = 0;
        for (size_t row = 0; row < rows; row++)
            present += column->codes[row] >= 0;
        return hy_are_identifiers(column->levels.count, present);
    }
    if (column->type != HY_NUMBER || rows < 3)
        return false;
    bool counts_rows = true;
    for (size_t row = 0; row < rows && counts_rows; row++)
        counts_rows = hy_number_at(column, row) - (double)row == hy_number_at(column, 0);
    if (column->unnamed ? !first || (rows < MIN_ROWS_WITHOUT_A_NAME && !counts_rows)
                        : !has_identifier_name(column->name))
        return false;
    /* A key may be missing or repeated now and then, which a count of rows never is. */
    bool key = !column->unnamed && has_key_name(column->name);
    size_t present, distinct;
    return count_whole_numbers(run, column, rows, rows, key ? rows / 50 : 0, &present, &distinct) &&
           (distinct == rows || (key && hy_are_identifiers(distinct, present)));
}
