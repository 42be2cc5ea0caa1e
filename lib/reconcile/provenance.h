/* The field property `avroweld.from`, which ties a published field to its source:
 *
 *   {"version": 1, "topic": "rooms", "field": "timestamp", "as": "seen"}
 *
 * An enrichment gives one to each top-level field; `as` is its `rename`, and the `source_field` has
 * no `field`. Elsewhere only a field whose name was repaired or has a suffix has one, without
 * `topic`. Version 2 is for a side that its topic may not identify, and has one more member:
 *
 *   {"version": 2, "topic": "people", "field": "name", "side": "buyer = id, as of now"}
 *   {"version": 2, "topic": "people", "into": "buyer"} */
#pragma once

#include "lib/avro/schema.h"

#define AW_PROVENANCE_PROPERTY "avroweld.from"

/* Each is NULL when absent. */
struct provenance {
    const char *topic;
    const char *field;
    const char *as;
    const char *side;
    const char *into;
};

static inline bool aw_provenance_is_of_side(struct provenance provenance)
{
    return provenance.side != NULL || provenance.into != NULL;
}

const json_t *aw_provenance_write(struct aw_arena *arena, struct provenance provenance);

/* False, leaving `provenance` empty, if the field has the property in a format that is not ours. */
bool aw_provenance_read(const struct aw_field *field, struct provenance *provenance);
