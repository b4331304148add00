/* Reports: what a call found, held as data and rendered on request. */
#ifndef HYALO_REPORT_H
#define HYALO_REPORT_H

#include "base.h"

typedef struct hy_report hy_report;

/* Renders as `format`: "text" or "json". Free the result with hy_text_free. */
HY_API hy_status hy_report_render(const hy_report *report, const char *format, char **text,
                                  hy_error *error);

/* The number at a dotted `path` in the report's JSON, such as "results.0.accuracy". NaN if there is
 * none or it is undefined. */
HY_API double hy_report_number(const hy_report *report, const char *path);

HY_API void hy_report_free(hy_report *report);

#endif
