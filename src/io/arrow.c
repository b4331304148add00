/* Tables from the Arrow C stream interface. */
#include <stdlib.h>
#include <string.h>

#include "core/date.h"
#include "core/parallel.h"
#include "io/arrow_abi.h"
#include "table/table.h"

/* How to read a column's values. `kind` is Arrow's letter for the way they are stored, with d for a
 * 128-bit decimal, N for nanoseconds to be cut to microseconds and v for string views, or 0 if we
 * cannot read them. */
typedef struct {
    char kind;
    double multiplier, divisor;
    bool is_date;
} storage;

static double ticks_in_a_second(char unit) {
    return unit == 'm' ? 1e3 : unit == 'u' ? 1e6 : unit == 'n' ? 1e9 : 1;
}

static storage storage_of(const char *format) {
    if (format[0] && !format[1] && strchr("nbcCsSiIlLefguU", format[0]))
        return (storage){format[0], 1, 1};
    if (strcmp(format, "vu") == 0)
        return (storage){'v', 1, 1};
    if (strcmp(format, "tdD") == 0)
        return (storage){'i', 1, 1, true};
    if (format[0] == 't' && (format[1] == 'd' || format[1] == 's') && format[2])
        return (storage){format[2] == 'n' ? 'N' : 'l', 1,
                         HY_SECONDS_IN_A_DAY * fmin(ticks_in_a_second(format[2]), 1e6), true};
    if (format[0] == 't' && (format[1] == 't' || format[1] == 'D') && format[2])
        return (storage){format[1] == 't' && strchr("sm", format[2]) ? 'i' : 'l', 1,
                         ticks_in_a_second(format[2])};
    if (strncmp(format, "d:", 2) == 0 && strchr(format, ',')) {
        char *rest;
        double scale = (double)strtol(strchr(format, ',') + 1, &rest, 10);
        if (!*rest || strcmp(rest, ",128") == 0)
            return (storage){'d', pow(10, fmax(-scale, 0)), pow(10, fmax(scale, 0))};
    }
    return (storage){0};
}

static bool holds_strings(storage s) {
    return s.kind == 'u' || s.kind == 'U' || s.kind == 'v';
}

static bool bit_at(const uint8_t *bits, int64_t at) {
    return bits[at / 8] >> at % 8 & 1;
}

/* Here and below, `at` includes the array's offset. */
static bool is_null(const struct ArrowArray *array, storage s, int64_t at) {
    return s.kind == 'n' ||
           (array->null_count && array->buffers[0] && !bit_at(array->buffers[0], at));
}

static double half_precision(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31
                      ? (fraction ? NAN : INFINITY)
                      : ldexp(fraction + (exponent ? 1024 : 0), HY_MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

/* Buffers need not be aligned. */
#define ELEMENT(type, buffer, at)                                                       \
    (*(type *)memcpy(&(type){0}, (const char *)(buffer) + (at) * (int64_t)sizeof(type), \
                     sizeof(type)))

static double stored_number(const void *values, char kind, int64_t at) {
    switch (kind) {
    case 'b':
        return bit_at(values, at);
    case 'c':
        return ELEMENT(int8_t, values, at);
    case 'C':
        return ELEMENT(uint8_t, values, at);
    case 's':
        return ELEMENT(int16_t, values, at);
    case 'S':
        return ELEMENT(uint16_t, values, at);
    case 'i':
        return ELEMENT(int32_t, values, at);
    case 'I':
        return ELEMENT(uint32_t, values, at);
    case 'l':
        return (double)ELEMENT(int64_t, values, at);
    case 'N':
        return (double)(int64_t)(ELEMENT(int64_t, values, at) / 1000);
    case 'L':
        return (double)ELEMENT(uint64_t, values, at);
    case 'd':
        return (double)ELEMENT(__int128_t, values, at);
    case 'e':
        return half_precision(ELEMENT(uint16_t, values, at));
    case 'f':
        return ELEMENT(float, values, at);
    default:
        return ELEMENT(double, values, at);
    }
}

static double number_at(const struct ArrowArray *array, storage s, int64_t at) {
    if (is_null(array, s, at))
        return NAN;
    double value = stored_number(array->buffers[1], s.kind, at);
    return s.multiplier == s.divisor ? value : value * s.multiplier / s.divisor;
}

static const char *string_at(const struct ArrowArray *array, storage s, int64_t at,
                             size_t *length) {
    enum { VIEW_SIZE = 16, LONGEST_INLINE = 12 };
    if (s.kind == 'v') {
        const char *view = (const char *)array->buffers[1] + at * VIEW_SIZE;
        *length = (size_t)ELEMENT(int32_t, view, 0);
        if (*length <= LONGEST_INLINE)
            return view + sizeof(int32_t);
        return (const char *)array->buffers[2 + ELEMENT(int32_t, view, 2)] +
               ELEMENT(int32_t, view, 3);
    }
    char offsets = s.kind == 'u' ? 'i' : 'l';
    size_t begin = (size_t)stored_number(array->buffers[1], offsets, at);
    *length = (size_t)stored_number(array->buffers[1], offsets, at + 1) - begin;
    return *length ? (const char *)array->buffers[2] + begin : "";
}

typedef struct {
    struct ArrowSchema schema;
    HY_VECTOR(struct ArrowArray) batches;
    hy_table *table;
} table_import;

/* One column on its way in. */
typedef struct {
    hy_pool *scratch;
    hy_column *column;
    storage values, indices; /* `indices` for a dictionary */
    hy_dictionary levels;
} column_import;

static int32_t code_at(hy_run *run, column_import *in, const struct ArrowArray *array, int64_t at) {
    char digits[sizeof(hy_numeral)];
    size_t length, known = hy_dictionary_size(&in->levels);
    const char *text = digits;
    if (holds_strings(in->values) ? is_null(array, in->values, at)
                                  : isnan(number_at(array, in->values, at)))
        return HY_MISSING;
    if (holds_strings(in->values)) {
        text = string_at(array, in->values, at, &length);
    } else {
        length = (size_t)(stpcpy(digits, (in->values.is_date ? hy_date_text : hy_exact)(
                                             number_at(array, in->values, at))
                                             .text) -
                          digits);
    }
    int32_t code = hy_dictionary_add(run, in->scratch, &in->levels, text, length);
    if (code == (int32_t)known && !hy_is_utf8(text, length))
        hy_set_error(run, HY_BAD_DATA, "column '%.80s' holds a NUL or bytes that are not UTF-8",
                     in->column->name);
    return code;
}

static bool import_piece(hy_run *run, column_import *in, const struct ArrowArray *array,
                         int64_t offset, int64_t length, size_t row) {
    double *numbers = (double *)in->column->numbers;
    int32_t *codes = (int32_t *)in->column->codes;
    const struct ArrowArray *dictionary = array->dictionary;
    for (int64_t at = array->offset + offset, end = at + length; at < end; at++, row++) {
        if (numbers) {
            numbers[row] = number_at(array, in->values, at);
        } else if (!in->indices.kind) {
            codes[row] = code_at(run, in, array, at);
        } else {
            double index = number_at(array, in->indices, at);
            HY_REQUIRE(isnan(index) || (index >= 0 && index < (double)dictionary->length), run,
                       HY_BAD_DATA, "row %zu, column '%.80s': the index is outside its dictionary",
                       row + 1, in->column->name);
            codes[row] = isnan(index)
                             ? HY_MISSING
                             : code_at(run, in, dictionary, dictionary->offset + (int64_t)index);
        }
    }
    return hy_keep_going(run);
}

static bool import_column(hy_run *run, void *job, size_t j, size_t worker) {
    HY_SCRATCH(scratch);
    const table_import *all = job;
    hy_table *table = all->table;
    const struct ArrowSchema *field = all->schema.children[j];
    const char *format = field->dictionary ? field->dictionary->format : field->format;
    hy_column *column = &table->columns.items[j];
    column_import in = {&scratch, column, storage_of(format),
                        field->dictionary ? storage_of(field->format) : (storage){0}};
    HY_REQUIRE(in.values.kind, run, HY_BAD_DATA,
               "column '%.80s' holds neither numbers nor strings (its Arrow format is %.20s)",
               column->name, format);
    if (field->dictionary || holds_strings(in.values))
        column->codes = HY_NEW(run, &table->pool, int32_t, table->rows);
    else
        column->numbers = HY_NEW(run, &table->pool, double, table->rows);
    column->type = column->codes ? HY_CATEGORY : in.values.is_date ? HY_DATE : HY_NUMBER;
    column->stride = 1;
    for (size_t i = 0, row = 0; i < all->batches.count;
         row += (size_t)all->batches.items[i++].length) {
        const struct ArrowArray *batch = &all->batches.items[i];
        HY_TRY(hy_ok(run) &&
               import_piece(run, &in, batch->children[j], batch->offset, batch->length, row));
    }
    return !column->codes || hy_dictionary_strings(run, &table->pool, &in.levels, &column->levels);
}

static bool stream_failed(hy_run *run, struct ArrowArrayStream *stream) {
    const char *reason = stream->get_last_error(stream);
    return HY_FAIL(run, HY_BAD_DATA, "the Arrow stream failed: %s",
                   reason ? reason : "it gave no reason");
}

static bool import_stream(hy_run *run, hy_pool *scratch, struct ArrowArrayStream *stream,
                          hy_strings names, table_import *all) {
    hy_table *table = all->table;
    HY_REQUIRE(stream->release, run, HY_BAD_USAGE, "the Arrow stream has been released");
    HY_TRY(table && (stream->get_schema(stream, &all->schema) == 0 || stream_failed(run, stream)));
    size_t width = (size_t)all->schema.n_children;
    HY_REQUIRE(strcmp(all->schema.format, "+s") == 0, run, HY_BAD_DATA,
               "the Arrow stream is one column, not a table");
    HY_REQUIRE(!names.items || names.count == width, run, HY_BAD_DATA,
               "the table has %zu columns instead of %zu", width, names.count);
    for (;;) {
        HY_TRY(hy_keep_going(run) && HY_RESERVE(run, scratch, all->batches, 1));
        struct ArrowArray *batch = &all->batches.items[all->batches.count];
        HY_TRY(stream->get_next(stream, batch) == 0 || stream_failed(run, stream));
        if (!batch->release)
            break;
        all->batches.count++;
        table->rows += (size_t)batch->length;
        HY_REQUIRE(table->rows <= HY_MOST_ROWS, run, HY_BAD_DATA, "a table holds at most %d rows",
                   HY_MOST_ROWS);
    }
    for (size_t j = 0; j < width; j++) {
        const char *name = names.items ? names.items[j] : all->schema.children[j]->name;
        bool unnamed = !name || !*name;
        name = unnamed ? hy_format(run, &table->pool, "c%zu", j + 1)
                       : hy_copy_string(run, &table->pool, name);
        HY_TRY(HY_PUSH(run, &table->pool, table->columns,
                       (hy_column){.name = name, .unnamed = unnamed}));
    }
    return hy_parallel(run, "converting", width, import_column, all);
}

hy_status hy_table_from_arrow(const hy_context *context, struct ArrowArrayStream *stream,
                              const char *const *names, size_t n_names, hy_table **table,
                              hy_error *error) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    table_import all = {.table = *table = hy_handle_new(&run, sizeof **table)};
    import_stream(&run, &scratch, stream, (hy_strings){(const char **)names, n_names}, &all);
    for (size_t i = 0; i < all.batches.count; i++)
        all.batches.items[i].release(&all.batches.items[i]);
    if (all.schema.release)
        all.schema.release(&all.schema);
    hy_drop_table_if_failed(&run, table);
    return hy_run_end(&run);
}
