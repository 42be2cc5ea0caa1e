/* A side that collects. Its share of a row is not one of its records but an array of items. An item
 * is what aw_reconciled_mapping makes of a record, and then what expressions read of that record:
 * they also see what `output.drop` takes, and in types that nothing published constrains. */
#pragma once

#include "lib/reconcile/projection.h"

/* One side's array. */
struct aw_collection {
    const struct aw_reconciled *reconciled;
    size_t input;
    struct aw_found *values; /* that follow the written part of an item */
    size_t value_count;
};

/* Makes room in each item for a value that was found in the side's share, if it needs any. */
void aw_collection_add(struct aw_collection *collection, struct aw_arena *arena,
                       const struct aw_found *value);

/* Whether the output has the array, which `output.drop` may take. */
bool aw_collection_is_written(const struct aw_collection *collection);

/* From a record of one writer to its item. `written` is that writer's aw_reconciled_mapping. */
AW_MUST_USE const struct aw_mapping *aw_collection_item(const struct aw_collection *collection,
                                                        struct aw_arena *arena, size_t writer,
                                                        const struct aw_mapping *written);

/* From the array to its share of the output. */
AW_MUST_USE const struct aw_mapping *aw_collection_mapping(const struct aw_collection *collection,
                                                           struct aw_arena *arena);

/* From the array to some of the values that were added, one after another. */
AW_MUST_USE const struct aw_mapping *
aw_collection_projection(const struct aw_collection *collection, struct aw_arena *arena,
                         const struct aw_found *values, size_t count);
