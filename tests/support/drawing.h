/* Checking what is drawn. */
#ifndef TESTS_SUPPORT_DRAWING_H
#define TESTS_SUPPORT_DRAWING_H

#include <hyalo/hyalo.h>

/* Why the report's sheet is not well-formed XML whose lengths are all numbers, or NULL.  */
const char *drawing_fault(const hy_report *report);

#endif
