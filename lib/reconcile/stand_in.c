#include "lib/reconcile/stand_in.h"

#include "lib/avro/convert.h"
#include "lib/reconcile/convert.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/support.h"

/* A record's mapping that reads only one field. Being a record's, it has no top-level `bytes`. */
static const struct aw_mapping *map_one_field(struct aw_arena *arena, const struct aw_type *record,
                                              int position, const struct aw_mapping *value)
{
    int *sources = NULL;
    struct aw_mapping *mapping =
        aw_mapping_new_record(arena, record, aw_type_as_record(arena, value->to), &sources);
    sources[0] = position;
    mapping->children[0] = value;
    return mapping;
}

/* Only the index of its branch matters, so it may hold a union. */
static const struct aw_type *flagged_type(struct aw_arena *arena)
{
    return aw_type_or_null(arena, aw_type_primitive(AW_STRING));
}

static const struct aw_mapping *flagged(struct aw_arena *arena, const struct aw_mapping *value)
{
    return aw_map_into(arena, value, flagged_type(arena), 1);
}

const struct aw_mapping *aw_stand_in_computed(struct aw_arena *arena, struct aw_origin origin)
{
    const struct member *member = origin.strand->shape->members;
    struct aw_field *field = aw_arena_allocate(arena, 1, sizeof *field);
    *field = (struct aw_field){.name = origin.strand->name, .type = member->type};
    struct aw_type holder = {.kind = AW_RECORD, .name = "Computed", .count = 1, .fields = field};
    return map_one_field(arena, aw_type_copy(arena, &holder), 0,
                         flagged(arena, aw_projection_below(arena, origin, member)));
}

const struct aw_mapping *aw_stand_in_topic(struct aw_arena *arena, const char *topic)
{
    const struct aw_type *string = aw_type_primitive(AW_STRING);
    return map_one_field(arena, aw_type_primitive(AW_NULL), AW_NO_SOURCE,
                         aw_map_constant(arena, aw_arena_keep_json(arena, json_string(topic)),
                                         flagged(arena, aw_map_to_leaf(arena, string, string))));
}

/* Into the newest version of the field that has this type, or else that it converts to. From there
 * it goes the way of a record's own value, so that both give the same key. */
static const struct aw_mapping *map_leaf(struct aw_arena *arena, struct aw_origin origin,
                                         const struct aw_type *from, bool must_be_identical)
{
    const struct shape *shape = origin.strand->shape;
    for (const struct member *member = shape->members + shape->member_count;
         member-- > shape->members;) {
        for (size_t i = 0; i < aw_branch_count(member->type); i++) {
            const struct aw_type *to = aw_branch_at(member->type, i);
            if (aw_conversion_between(from, to) == AW_CONVERSION_NONE ||
                (must_be_identical && !aw_type_identical(from, to)))
                continue;
            const struct aw_mapping *rest = aw_projection_below(arena, origin, member);
            struct aw_mapping *chain = aw_mapping_new(arena, AW_MAPPING_CHAIN, from, rest->to, 2);
            chain->children[0] =
                aw_map_into(arena, aw_map_to_leaf(arena, from, to), member->type, i);
            chain->children[1] = rest;
            return flagged(arena, chain);
        }
    }
    return must_be_identical ? map_leaf(arena, origin, from, false) : NULL;
}

/* Null, and with `values` each of the slot's forms; NULL if one of those has no mapping. */
static const struct aw_mapping *map_slot(struct aw_arena *arena, const struct slot *slot,
                                         const struct aw_mapping *const *values)
{
    const struct aw_type *to = flagged_type(arena);
    const struct aw_mapping **branches = aw_branch_mappings(arena, slot->type);
    if (slot->nullable)
        branches[slot->null_branch] = aw_map_null(arena, to);
    for (size_t i = 0; i < slot->form_count; i++) {
        if (values[i] == NULL)
            return NULL;
        branches[aw_slot_branch(slot, i)] = values[i];
    }
    return aw_map_branches(arena, slot->type, to, branches);
}

static const struct strand *find_namesake(const struct variant *key, const struct strand *field)
{
    const struct strand *found = aw_named_get(&key->by_own_name, field->own_name);
    for (size_t i = field->former_name_count; found == NULL && i-- > 0;)
        found = aw_named_get(&key->by_own_name, field->former_names[i]);
    return found;
}

const struct aw_mapping *aw_stand_in_key(struct aw_arena *arena, struct aw_origin origin,
                                         const struct aw_reconciled *folded)
{
    const struct slot *top = folded->detail->top;
    const struct form *key = top->form_count == 1 ? top->forms[0] : NULL;
    if (key == NULL || key->type.kind != AW_RECORD || aw_type_is_scalar(&key->type))
        return NULL;
    const struct strand *namesake = find_namesake(key->variants[0], origin.strand);
    for (size_t i = 0; i < key->type.count; i++) {
        const struct slot *slot = key->columns[i].slot;
        if (key->columns[i].strands[0] != namesake)
            continue;
        const struct aw_mapping **leaves =
            aw_arena_allocate(arena, slot->form_count, sizeof *leaves);
        for (size_t k = 0; k < slot->form_count; k++) {
            const struct aw_type *type = &slot->forms[k]->type;
            leaves[k] =
                map_leaf(arena, origin, type->unrepaired != NULL ? type->unrepaired : type, true);
        }
        const struct aw_mapping *field = map_slot(arena, slot, leaves);
        const struct aw_mapping *record =
            field != NULL ? map_one_field(arena, &key->type, (int)i, field) : NULL;
        return map_slot(arena, top, &record);
    }
    return NULL;
}

void aw_write_any_value(const struct aw_type *type, struct aw_buffer *out)
{
    static const uint8_t zeros[] = {
        [AW_BOOLEAN] = 1, [AW_INT] = 1,  [AW_LONG] = 1,  [AW_FLOAT] = 4, [AW_DOUBLE] = 8,
        [AW_STRING] = 1,  [AW_ENUM] = 1, [AW_ARRAY] = 1, [AW_MAP] = 1,   [AW_UNION] = 0};
    for (size_t i = 0; i < zeros[type->kind] + type->size; i++)
        aw_buffer_append_byte(out, 0);
    if (type->kind == AW_BYTES) /* as a decimal, none are too few */
        aw_write_bytes((struct aw_bytes){(const uint8_t *)"", 1}, out);
    for (size_t i = 0; type->kind == AW_RECORD && i < type->count; i++)
        aw_write_any_value(type->fields[i].type, out);
    if (type->kind != AW_UNION || type->count == 0)
        return;
    /* The simplest branch, which ends a recursive type. */
    size_t simplest = 0;
    for (size_t i = 1; i < type->count; i++) {
        if (type->branches[simplest]->kind == AW_RECORD || type->branches[i]->kind == AW_NULL)
            simplest = i;
    }
    aw_write_long((int64_t)simplest, out);
    aw_write_any_value(type->branches[simplest], out);
}
