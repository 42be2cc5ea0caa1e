#include "lib/reconcile/collect.h"

#include "lib/reconcile/convert.h"
#include "lib/reconcile/draft.h"

const struct aw_mapping *aw_collected_value(struct aw_arena *arena,
                                            const struct aw_reconciled *reconciled, size_t input)
{
    const struct slot *slot = aw_into_column(reconciled->detail, input)->slot;
    const struct aw_type *array = &slot->forms[0]->type;
    return aw_map_into(arena, aw_mapping_new(arena, AW_MAPPING_COPY, array, array, 0), slot->type,
                       aw_slot_branch(slot, 0));
}

bool aw_collected_is_written(const struct aw_reconciled *reconciled, size_t input)
{
    return !aw_into_column(reconciled->detail, input)->is_dropped;
}

const struct aw_mapping *aw_collected_mapping(struct aw_arena *arena,
                                              const struct aw_reconciled *reconciled, size_t input)
{
    static const struct aw_type nothing = {.kind = AW_RECORD, .name = "Nothing"};
    const struct aw_mapping *value = aw_collected_value(arena, reconciled, input);
    if (aw_collected_is_written(reconciled, input))
        return value;
    return aw_mapping_new(arena, AW_MAPPING_RECORD, value->from, &nothing, 0);
}
