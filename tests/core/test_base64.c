#include "core/base64.h"
#include "core/random.h"
#include "support/check.h"

static void encodes_the_rfc_4648_examples(void **state) {
    const char *expected[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t count = 0; count <= 6; count++) {
        char text[9] = {0};
        hy_base64_encode((const unsigned char *)"foobar", count, text);
        assert_string_equal(text, expected[count]);
        assert_int_equal(hy_base64_length(count), strlen(text));
    }
}

static void any_bytes_read_back(void **state) {
    hy_random random = hy_random_new(5, 0);
    unsigned char bytes[200], again[200];
    char text[300];
    for (size_t count = 1; count < sizeof bytes; count++) {
        for (size_t i = 0; i < count; i++)
            bytes[i] = (unsigned char)hy_random_bits(&random);
        hy_base64_encode(bytes, count, text);
        assert_true(hy_base64_decode(text, count, again));
        assert_memory_equal(bytes, again, count);
    }
}

static void refuses_strange_characters_and_wrong_padding(void **state) {
    unsigned char bytes[3];
    assert_false(hy_base64_decode("Zm 9", 3, bytes));
    assert_false(hy_base64_decode("Zm9\xff", 3, bytes));
    assert_false(hy_base64_decode("Zm8=", 3, bytes));
    assert_false(hy_base64_decode("Zm9v", 2, bytes));
    assert_false(hy_base64_decode("Zm8=", 1, bytes));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodes_the_rfc_4648_examples),
        cmocka_unit_test(any_bytes_read_back),
        cmocka_unit_test(refuses_strange_characters_and_wrong_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
