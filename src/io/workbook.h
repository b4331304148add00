/* An xlsx file is a zip of XML parts. `package` opens those, `workbook` finds the sheet and what
 * its cells refer to, and `sheet` writes it out as CSV, so that it is read as any other table is.
 */
#ifndef HY_IO_WORKBOOK_H
#define HY_IO_WORKBOOK_H

#include "io/reading.h"

typedef struct {
    hy_run *run;
    const hy_source *source;
    void *archive;
    size_t offset;   /* that minizip has reached in the source */
    double unpacked; /* bytes so far */
} hy_package;

/* A package that is closed when the enclosing block ends. */
#define HY_PACKAGE(name) __attribute__((cleanup(hy_package_close))) hy_package name = {0}

bool hy_package_open(hy_run *run, const hy_source *source, hy_package *package);
void hy_package_close(hy_package *package);
bool hy_package_has(const hy_package *package, const char *part);

/* Names come without their prefix. A handler stops the parse by failing the run. `close` is given
 * the characters since the last tag. */
typedef struct {
    void (*open)(hy_run *run, void *state, const char *name, const char **attributes);
    void (*close)(hy_run *run, void *state, const char *name, const char *characters);
} hy_xml_handlers;

bool hy_parse_part(hy_package *package, const char *part, hy_xml_handlers handlers, void *state);

/* Its value, or "". */
const char *hy_xml_attribute(const char **attributes, const char *name);

typedef enum {
    HY_PLAIN_STYLE,
    HY_DATE_STYLE,
    HY_PADDED_STYLE /* + digits, as 00000 for postcodes */
} hy_cell_style;

typedef struct {
    hy_pool *pool;
    bool from_1904;
    HY_VECTOR(uint8_t) styles;
    hy_text strings; /* the shared ones, each followed by a NUL */
    HY_VECTOR(size_t) string_starts;
} hy_workbook;

/* Appends a string as a workbook stores it, undoing escapes such as _x000D_. */
void hy_append_unescaped(hy_text *text, const char *characters);

/* Gives the sheet as CSV whose line N is row N, or nothing if it is empty. */
bool hy_sheet_to_csv(hy_package *package, const hy_workbook *book, const char *part, hy_text *csv);

#endif
