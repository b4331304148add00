/* Workbooks made in memory. */
#ifndef TESTS_SUPPORT_ZIP_H
#define TESTS_SUPPORT_ZIP_H

#include "core/text.h"

/* The XML inside each part's outer element. */
typedef struct {
    const char *book, *sheet, *second_sheet, *strings, *styles;
} workbook_parts;

/* Appends an xlsx file whose parts are stored without compression. NULL parts are the usual ones.
 */
void append_workbook(hy_text *zip, workbook_parts parts);

#endif
