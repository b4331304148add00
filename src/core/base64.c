#include "core/base64.h"

#include <stdint.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void hy_base64_encode(const unsigned char *bytes, size_t count, char *text) {
    for (size_t at = 0; at < count; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < count ? bytes[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            *text++ = (char)(at + i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '=');
    }
}

bool hy_base64_decode(const char *text, size_t count, unsigned char *bytes) {
    uint8_t value_plus_one[256] = {0};
    for (uint8_t value = 0; value < 64; value++)
        value_plus_one[(unsigned char)alphabet[value]] = value + 1;
    for (size_t at = 0; at < count; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 4; i++, text++) {
            uint32_t digit = at + i <= count ? value_plus_one[(unsigned char)*text] : *text == '=';
            if (!digit)
                return false;
            group = group << 6 | (digit - 1);
        }
        for (size_t i = 0; i < 3 && at + i < count; i++)
            bytes[at + i] = (unsigned char)(group >> (16 - 8 * i));
    }
    return true;
}
