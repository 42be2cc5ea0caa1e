#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/avro/binary.h"
#include "service/kafka/wire.h"

enum {
    ABSENT = -1
};

static const int KEYS[] = {ABSENT, 0, 3, 200};
static const int VALUES[] = {ABSENT, 0, 1, 63, 64, 258, 8192, 0x8102, 1 << 20};

static void write_varint(int number, struct aw_buffer *out)
{
    aw_write_long(number, out);
}

static void write_four_bytes(int number, struct aw_buffer *out)
{
    uint32_t stored = htobe32((uint32_t)number);
    aw_buffer_append(out, &stored, sizeof stored);
}

static void write_nothing(int number, struct aw_buffer *out)
{
    (void)number;
    (void)out;
}

/* Zeros look most like "no headers". Returns where they start. */
static size_t write_zeros(void (*write_length)(int, struct aw_buffer *), int size,
                          struct aw_buffer *out)
{
    write_length(size, out);
    size_t start = out->size;
    for (int i = 0; i < size; i++)
        aw_buffer_append_byte(out, 0);
    return start;
}

static struct aw_bytes bytes_at(const uint8_t *start, int size)
{
    return size == ABSENT ? (struct aw_bytes){0} : (struct aw_bytes){start, (size_t)size};
}

/* The record fills its allocation, as one that was compressed alone does, so that a read outside
 * it fails the test. */
static bool shows_none(void (*write_length)(int, struct aw_buffer *), int key, int value,
                       int headers)
{
    struct aw_buffer bytes = {0};
    write_zeros(write_nothing, 5, &bytes);
    size_t key_start = write_zeros(write_length, key, &bytes);
    size_t value_start = write_zeros(write_length, value, &bytes);
    if (headers != ABSENT)
        aw_write_long(headers, &bytes);
    write_zeros(write_nothing, 2 * headers, &bytes);
    uint8_t *exact = realloc(bytes.data, bytes.size);
    bool shown = wire_shows_no_headers(&(struct record){
        .key = bytes_at(exact + key_start, key), .value = bytes_at(exact + value_start, value)});
    free(exact);
    return shown;
}

static void a_record_in_a_batch_shows_it_exactly_when_it_is_true(void **state)
{
    (void)state;
    static const int headers[] = {0, 1, 64};
    for (size_t k = 0; k < AW_COUNT_OF(KEYS); k++)
        for (size_t v = 0; v < AW_COUNT_OF(VALUES); v++)
            for (size_t h = 0; h < AW_COUNT_OF(headers); h++)
                assert_int_equal(shows_none(write_varint, KEYS[k], VALUES[v], headers[h]),
                                 headers[h] == 0 && VALUES[v] > 0);
}

static void an_older_format_or_a_copy_shows_nothing(void **state)
{
    (void)state;
    for (size_t k = 0; k < AW_COUNT_OF(KEYS); k++) {
        for (size_t v = 0; v < AW_COUNT_OF(VALUES); v++) {
            assert_false(shows_none(write_four_bytes, KEYS[k], VALUES[v], ABSENT));

            assert_false(shows_none(write_nothing, KEYS[k], VALUES[v], 0));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_in_a_batch_shows_it_exactly_when_it_is_true),
        cmocka_unit_test(an_older_format_or_a_copy_shows_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
