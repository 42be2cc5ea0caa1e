#include "lib/reconcile/collect.h"

#include "lib/reconcile/convert.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/support.h"

static const struct aw_type nothing = {.kind = AW_RECORD, .name = "Nothing"};

static bool has_empty_items(const struct aw_found *value)
{
    const struct aw_type *item = value->type->element;
    return item->kind == AW_RECORD && item->count == 0;
}

void aw_collection_add(struct aw_collection *collection, struct aw_arena *arena,
                       const struct aw_found *value)
{
    if (!has_empty_items(value))
        AW_PUSH(arena, collection->values, collection->value_count, *value);
}

static const struct column *column_of(const struct aw_collection *collection)
{
    return aw_into_column(collection->reconciled->detail, collection->input);
}

bool aw_collection_is_written(const struct aw_collection *collection)
{
    return !column_of(collection)->is_dropped;
}

static const struct aw_type *record_of(struct aw_arena *arena, const struct aw_field *fields,
                                       size_t count)
{
    return aw_type_copy(
        arena,
        &(struct aw_type){.kind = AW_RECORD, .name = "Parts", .count = count, .fields = fields});
}

static const struct aw_type *item_type(const struct aw_collection *collection,
                                       struct aw_arena *arena)
{
    const struct aw_type *written = column_of(collection)->slot->forms[0]->type.element;
    if (collection->value_count == 0)
        return written;
    struct aw_field *parts = aw_arena_allocate(arena, 1 + collection->value_count, sizeof *parts);
    parts[0].type = written;
    for (size_t i = 0; i < collection->value_count; i++)
        parts[1 + i].type = collection->values[i].type->element;
    return record_of(arena, parts, 1 + collection->value_count);
}

static const struct aw_type *array_type(const struct aw_collection *collection,
                                        struct aw_arena *arena)
{
    return aw_type_copy(
        arena, &(struct aw_type){.kind = AW_ARRAY, .element = item_type(collection, arena)});
}

/* Each child of the result reads all of a `from`. */
static struct aw_mapping *map_repeatedly(struct aw_arena *arena, const struct aw_type *from,
                                         const struct aw_type *to)
{
    struct aw_field *whole = aw_arena_allocate(arena, 1, sizeof *whole);
    whole->type = from;
    int *sources = NULL; /* all 0 */
    return aw_mapping_new_record(arena, from->kind == AW_RECORD ? record_of(arena, whole, 1) : from,
                                 to, &sources);
}

const struct aw_mapping *aw_collection_item(const struct aw_collection *collection,
                                            struct aw_arena *arena, size_t writer,
                                            const struct aw_mapping *written)
{
    if (collection->value_count == 0)
        return written;
    struct aw_mapping *item = map_repeatedly(arena, written->from, item_type(collection, arena));
    item->children[0] = written;
    for (size_t i = 0; i < collection->value_count; i++)
        item->children[1 + i] =
            aw_item_projection(arena, &collection->values[i], collection->input, writer);
    return item;
}

/* To an array of one part of each item, or with AW_NO_SOURCE of nothing. */
static const struct aw_mapping *map_part(struct aw_arena *arena, const struct aw_type *array,
                                         int part, const struct aw_type *to)
{
    const struct aw_type *item = array->element;
    const struct aw_type *kept =
        part != AW_NO_SOURCE ? record_of(arena, &item->fields[part], 1) : &nothing;
    int *sources = NULL;
    struct aw_mapping *record = aw_mapping_new_record(arena, item, kept, &sources);
    if (part != AW_NO_SOURCE) {
        sources[0] = part;
        record->children[0] =
            aw_mapping_new(arena, AW_MAPPING_COPY, kept->fields->type, kept->fields->type, 0);
    }
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_ELEMENTS, array, to, 1);
    mapping->children[0] = record;
    return mapping;
}

const struct aw_mapping *aw_collection_mapping(const struct aw_collection *collection,
                                               struct aw_arena *arena)
{
    const struct aw_type *array = array_type(collection, arena);
    if (!aw_collection_is_written(collection))
        return aw_mapping_new(arena, AW_MAPPING_RECORD, array, &nothing, 0);
    const struct slot *slot = column_of(collection)->slot;
    const struct aw_type *written = &slot->forms[0]->type;
    return aw_map_into(arena,
                       collection->value_count > 0
                           ? map_part(arena, array, 0, written)
                           : aw_mapping_new(arena, AW_MAPPING_COPY, written, written, 0),
                       slot->type, aw_slot_branch(slot, 0));
}

static int part_of(const struct aw_collection *collection, const struct aw_found *value)
{
    for (size_t i = 0; i < collection->value_count; i++) {
        if (collection->values[i].trails == value->trails)
            return 1 + (int)i;
    }
    return AW_NO_SOURCE;
}

const struct aw_mapping *aw_collection_projection(const struct aw_collection *collection,
                                                  struct aw_arena *arena,
                                                  const struct aw_found *values, size_t count)
{
    const struct aw_type *array = array_type(collection, arena);
    struct aw_field *fields = aw_arena_allocate(arena, count, sizeof *fields);
    struct aw_mapping *mapping = map_repeatedly(arena, array, record_of(arena, fields, count));
    for (size_t i = 0; i < count; i++) {
        fields[i].type = values[i].type;
        mapping->children[i] =
            map_part(arena, array, part_of(collection, &values[i]), values[i].type);
    }
    return mapping;
}
