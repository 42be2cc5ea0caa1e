#include "service/catalog/collected.h"

#include "lib/reconcile/collect.h"

const struct catalog_collected *collected_compile(const struct aw_reconciled *reconciled,
                                                  const struct catalog_topic *inputs,
                                                  size_t input_count, struct aw_arena *arena,
                                                  struct aw_error *err)
{
    struct catalog_collected *sides =
        aw_arena_allocate(arena, reconciled->share_count, sizeof *sides);
    for (size_t i = 0; i < input_count; i++) {
        if (!inputs[i].settings->collects)
            continue;
        struct catalog_collected *side = &sides[reconciled->shares[i] - 1];
        side->is_written = aw_collected_is_written(reconciled, i);
        side->entry.program =
            aw_program_compile(arena, aw_collected_mapping(arena, reconciled, i), err);
        if (side->entry.program == NULL)
            return NULL;
    }
    return sides;
}
