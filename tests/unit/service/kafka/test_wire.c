#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/avro/binary.h"
#include "service/kafka/wire.h"

enum {
    ABSENT = -1,
    BATCH_ROOM = 64 * 1024,
};

struct sizes {
    int key;
    int value;
    int headers;
};

/* Zeros, which look most like "no headers". Returns where they start. */
static size_t write_zeros(int size, struct aw_buffer *out)
{
    aw_write_long(size, out);
    size_t start = out->size;
    for (int i = 0; i < size; i++)
        aw_buffer_append_byte(out, 0);
    return start;
}

static struct aw_bytes bytes_at(const uint8_t *start, int size)
{
    return size == ABSENT ? (struct aw_bytes){0} : (struct aw_bytes){start, (size_t)size};
}

/* Appends a record as Kafka stores it, to a batch that has the room. */
static struct record write_record(struct sizes sizes, struct aw_buffer *batch)
{
    struct aw_buffer body = {0};
    aw_buffer_append_byte(&body, 0);
    aw_write_long(1234, &body);
    aw_write_long(1, &body);
    size_t key = write_zeros(sizes.key, &body);
    size_t value = write_zeros(sizes.value, &body);
    aw_write_long(sizes.headers, &body);
    for (int i = 0; i < 2 * sizes.headers; i++)
        write_zeros(0, &body);
    aw_write_bytes(aw_buffer_bytes(&body), batch);
    const uint8_t *start = batch->data + batch->size - body.size;
    aw_buffer_free(&body);
    return (struct record){.key = bytes_at(start + key, sizes.key),
                           .value = bytes_at(start + value, sizes.value)};
}

static struct sizes sizes_of(size_t kind)
{
    static const int keys[] = {ABSENT, 0, 3, 200};
    static const int values[] = {ABSENT, 0, 1, 60, 9000};
    return (struct sizes){keys[kind % 4], values[kind / 4 % 5], (int)(kind / 20)};
}

static void neighbours_with_values_prove_it_exactly_when_it_is_true(void **state)
{
    (void)state;
    const size_t kinds = 60;
    struct aw_buffer batch = {0};
    (void)aw_buffer_reserve(&batch, BATCH_ROOM);
    for (size_t pair = 0; pair < kinds * kinds; pair++) {
        struct sizes a = sizes_of(pair / kinds);
        struct sizes b = sizes_of(pair % kinds);
        batch.size = 0;
        struct record first = write_record(a, &batch);
        struct record second = write_record(b, &batch);
        assert_int_equal(wire_proves_no_headers(&first, &second),
                         a.headers + b.headers == 0 && a.value != ABSENT && b.value != ABSENT);
    }
    aw_buffer_free(&batch);
}

static void records_that_are_not_neighbours_prove_nothing(void **state)
{
    (void)state;
    struct aw_buffer batch = {0};
    (void)aw_buffer_reserve(&batch, BATCH_ROOM);
    struct record records[3];
    for (size_t i = 0; i < AW_COUNT_OF(records); i++)
        records[i] = write_record((struct sizes){ABSENT, 1, 0}, &batch);
    assert_false(wire_proves_no_headers(&records[0], &records[2]));
    assert_false(wire_proves_no_headers(&records[1], &records[0]));
    assert_false(wire_proves_no_headers(&records[1], &records[1]));
    aw_buffer_free(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_with_values_prove_it_exactly_when_it_is_true),
        cmocka_unit_test(records_that_are_not_neighbours_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
