/* Base64 with the standard alphabet and padding. */
#ifndef HY_CORE_BASE64_H
#define HY_CORE_BASE64_H

#include <stdbool.h>
#include <stddef.h>

static inline size_t hy_base64_length(size_t bytes) {
    return (bytes + 2) / 3 * 4;
}

/* The text is hy_base64_length(count) characters, without a NUL. */
void hy_base64_encode(const unsigned char *bytes, size_t count, char *text);
bool hy_base64_decode(const char *text, size_t count, unsigned char *bytes);

#endif
