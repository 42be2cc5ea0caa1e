/* A record on its way through the operators. Its bytes are borrowed from the partition's queue,
 * from a side's state or from an operator, and hold until that operator is next called. */
#pragma once

#include "service/consumer/partition.h"

enum row_kind {
    ROW_VALUE,
    ROW_TOMBSTONE,
    ROW_DROPPED, /* it gives no result, and operators only pass it on */
};

struct row {
    enum row_kind kind;
    struct partition *partition;
    const struct record *record;
    struct headers headers;
    struct aw_bytes key; /* to write; the record's, until an operator makes another */
    /* By share: the record's own value, then one for each side. A side that missed has no entry. */
    struct aw_share *shares;
    const struct catalog_entry **entries;
};

static inline void row_set_share(struct row *row, size_t share, const struct catalog_entry *entry,
                                 struct aw_bytes body)
{
    row->entries[share] = entry;
    row->shares[share] = (struct aw_share){entry != NULL ? entry->program : NULL, body};
}
