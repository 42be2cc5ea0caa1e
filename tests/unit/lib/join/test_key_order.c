#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/join/key_order.h"
#include "lib/join/packed.h"
#include "lib/join/state.h"

enum {
    COUNT = 3000
};

static struct aw_bytes packed_key(struct aw_sorted_key key)
{
    const uint8_t *end = key.packed;
    (void)aw_unpack_bytes(&end);
    return (struct aw_bytes){key.packed, (size_t)(end - key.packed)};
}

/* Each key has `shared` zeros, and then a number in few or many bytes. */
static void check_order(size_t shared)
{
    struct aw_buffer keys = {0};
    struct aw_buffer key = {0};
    for (uint64_t i = 0; i < COUNT; i++) {
        key.size = 0;
        while (key.size < shared)
            aw_buffer_append_byte(&key, 0);
        aw_pack_number(&key, i * 1999 % COUNT << (i % 2 * 40));
        aw_pack_bytes(&keys, aw_buffer_bytes(&key));
    }
    size_t count = 0;
    struct aw_sorted_key *sorted = aw_key_order_sort(aw_buffer_bytes(&keys), &count);
    assert_int_equal(count, COUNT);
    for (size_t i = 1; i < count; i++)
        assert_true(aw_bytes_compare(packed_key(sorted[i - 1]), packed_key(sorted[i])) < 0);
    free(sorted);
    aw_buffer_free(&keys);
    aw_buffer_free(&key);
}

static void keys_come_in_order_whatever_they_share(void **unused)
{
    (void)unused;
    for (size_t shared = 0; shared < 140; shared += shared < 10 ? 1 : 13)
        check_order(shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keys_come_in_order_whatever_they_share)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
