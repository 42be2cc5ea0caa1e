/* What a store takes and answers, in memory or in a state. */
#pragma once

#include "lib/base/bytes.h"

/* A match key and its hash. A signal is a side whose events all match the empty key. */
struct aw_store_key {
    struct aw_bytes bytes;
    uint32_t hash;
};

/* Each of the three may be absent. */
struct aw_side_record {
    struct aw_store_key match;  /* absent: it matches nothing, and only retracts */
    struct aw_bytes record_key; /* it retracts what this key last wrote */
    struct aw_bytes value;      /* absent: it deletes `match` */
    uint32_t schema_id;         /* of the value, in the registry */
    int32_t partition;
    int64_t time;
};

enum aw_lookup {
    AW_LOOKUP_HIT,
    AW_LOOKUP_NULL_KEY,
    AW_LOOKUP_NO_KEY,
    AW_LOOKUP_TOO_EARLY,
    AW_LOOKUP_DELETED,
    AW_LOOKUP_TOO_LATE,
};

/* Valid until the store next changes, or its state is released. */
struct aw_store_hit {
    struct aw_bytes value;
    uint32_t schema_id;
};

/* What a store in a state knows beyond its spaces. */
struct aw_event_counts {
    size_t keys;
    uint64_t arrivals;
    int64_t pruned_until; /* the floor must not start below this */
};
