/* Sorts the keys of a save, which are too many for a comparison of each pair. */
#pragma once

#include "lib/base/buffer.h"

struct aw_sorted_key {
    uint64_t word; /* for the sorting */
    const uint8_t *packed;
};

/* `keys` were each appended by aw_pack_bytes, and differ. Gives them in the order of those packed
 * bytes, which the result borrows. Release it with free(). */
AW_MUST_USE struct aw_sorted_key *aw_key_order_sort(struct aw_bytes keys, size_t *count);
