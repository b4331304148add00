/* Altering each field of a saved document in several ways, and signing it afresh each time. */
#ifndef TESTS_SUPPORT_ALTERING_H
#define TESTS_SUPPORT_ALTERING_H

#include "support/learning.h"

/* Says whether the text loaded, as the original must. */
typedef bool (*text_trier)(const char *text, const void *job);

/* `blocks_only` alters just the arrays that are held as base64. */
void alter_each_field(const char *text, bool blocks_only, text_trier try_text, const void *job);

#endif
