#include "lib/join/key_order.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"
#include "lib/join/state.h"

enum {
    FEW = 24,
    DEEPEST = 64, /* bytes that keys share, before they are compared whole */
    DIGITS = 256,
};

static struct aw_bytes whole(const struct aw_sorted_key *key)
{
    const uint8_t *end = key->packed;
    (void)aw_unpack_bytes(&end);
    return (struct aw_bytes){key->packed, (size_t)(end - key->packed)};
}

static int compare_whole(const void *a, const void *b)
{
    return aw_bytes_compare(whole(a), whole(b));
}

static void load_word(struct aw_sorted_key *key, size_t depth)
{
    struct aw_bytes bytes = whole(key);
    uint64_t word = 0;
    if (bytes.size > depth)
        memcpy(&word, bytes.data + depth, MIN(bytes.size - depth, sizeof word));
    key->word = be64toh(word);
}

static void insert_each(struct aw_sorted_key *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct aw_sorted_key key = keys[i];
        size_t at = i;
        for (; at > 0 && (key.word != keys[at - 1].word ? key.word < keys[at - 1].word
                                                        : compare_whole(&key, &keys[at - 1]) < 0);
             at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* A radix sort of keys that share their first `depth` bytes. */
static void sort_from(struct aw_sorted_key *keys, struct aw_sorted_key *spare, size_t count,
                      size_t depth)
{
    if (depth == DEEPEST) {
        qsort(keys, count, sizeof *keys, compare_whole);
        return;
    }
    for (size_t i = 0; depth % sizeof keys->word == 0 && i < count; i++)
        load_word(&keys[i], depth);
    if (count <= FEW) {
        insert_each(keys, count);
        return;
    }
    size_t shift = 8 * (sizeof keys->word - 1 - depth % sizeof keys->word);
    uint32_t ends[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(uint8_t)(keys[i].word >> shift) + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        ends[digit + 1] += ends[digit];
    for (size_t i = 0; i < count; i++)
        spare[ends[(uint8_t)(keys[i].word >> shift)]++] = keys[i];
    memcpy(keys, spare, count * sizeof *keys);
    for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++]) {
        if (ends[digit] - start > 1)
            sort_from(keys + start, spare, ends[digit] - start, depth + 1);
    }
}

struct aw_sorted_key *aw_key_order_sort(struct aw_bytes keys, size_t *count)
{
    *count = 0;
    for (const uint8_t *at = keys.data; keys.size > 0 && at < keys.data + keys.size; ++*count)
        (void)aw_unpack_bytes(&at);
    struct aw_sorted_key *sorted = aw_allocate(*count, sizeof *sorted);
    const uint8_t *at = keys.data;
    for (size_t i = 0; i < *count; i++) {
        sorted[i].packed = at;
        (void)aw_unpack_bytes(&at);
    }
    struct aw_sorted_key *spare = aw_allocate(*count, sizeof *spare);
    sort_from(sorted, spare, *count, 0);
    free(spare);
    return sorted;
}
