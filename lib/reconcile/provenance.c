#include "lib/reconcile/provenance.h"

#include "lib/reconcile/support.h"

/* The lowest version that can say it. */
static int version_for(struct provenance provenance)
{
    return aw_provenance_is_of_side(provenance) ? 2 : 1;
}

const json_t *aw_provenance_write(struct aw_arena *arena, struct provenance provenance)
{
    return aw_arena_keep_json(arena, json_pack("{s:i, s:s*, s:s*, s:s*, s:s*, s:s*}", "version",
                                               version_for(provenance), "topic", provenance.topic,
                                               "field", provenance.field, "as", provenance.as,
                                               "side", provenance.side, "into", provenance.into));
}

bool aw_provenance_read(const struct aw_field *field, struct provenance *provenance)
{
    const json_t *json = json_object_get(field->properties, AW_PROVENANCE_PROPERTY);
    struct provenance read = {
        .topic = json_string_value(json_object_get(json, "topic")),
        .field = json_string_value(json_object_get(json, "field")),
        .as = json_string_value(json_object_get(json, "as")),
        .side = json_string_value(json_object_get(json, "side")),
        .into = json_string_value(json_object_get(json, "into")),
    };
    bool is_ours = json_integer_value(json_object_get(json, "version")) == version_for(read);
    *provenance = is_ours ? read : (struct provenance){0};
    return is_ours || json == NULL;
}
