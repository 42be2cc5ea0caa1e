#include "lib/reconcile/built_key.h"

#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

#define SETTING "output.key"

static bool is_plain_int(const struct aw_type *type)
{
    return type->kind == AW_INT && type->logical == AW_LOGICAL_NONE &&
           aw_type_connect_name(type) == NULL;
}

/* The schema can never grow, so it starts with room: longs, and no list of allowed strings. */
static const struct aw_type *roomy(struct aw_arena *arena, const struct aw_type *type,
                                   struct aw_table *records)
{
    if (is_plain_int(type))
        return aw_type_primitive(AW_LONG);
    bool stays =
        aw_type_is_scalar(type) ? type->kind != AW_STRING : aw_value_branch_count(type) > 1;
    struct aw_type *copy = aw_table_get(records, AW_BYTES_OF(type));
    if (stays || copy != NULL)
        return stays ? type : copy;
    copy = aw_type_copy(arena, type);
    aw_table_put(records, arena, AW_BYTES_OF(type), copy);
    copy->properties = aw_properties_without(arena, type->properties, "connect.parameters");
    if (type->element != NULL)
        copy->element = roomy(arena, type->element, records);
    if (type->kind == AW_UNION) {
        copy->branches = aw_arena_allocate(arena, type->count, sizeof *copy->branches);
        for (size_t i = 0; i < type->count; i++)
            copy->branches[i] = roomy(arena, type->branches[i], records);
    } else if (type->kind == AW_RECORD) {
        struct aw_field *fields = aw_arena_allocate(arena, type->count, sizeof *fields);
        copy->fields = fields;
        for (size_t i = 0; i < type->count; i++) {
            fields[i] = type->fields[i];
            fields[i].type = roomy(arena, fields[i].type, records);
        }
    }
    return copy;
}

static bool check_none_is_gone(const struct aw_type *published, struct aw_computed_list parts,
                               struct aw_error *err)
{
    for (size_t i = 0; published != NULL && published->kind == AW_RECORD && i < published->count;
         i++) {
        size_t k = 0;
        while (k < parts.count && strcmp(parts.items[k].name, published->fields[i].name) != 0)
            k++;
        if (k == parts.count)
            return AW_FAIL(err, AW_ERROR_SCHEMA,
                           "the published key schema never changes, and it has a field `%s`\n"
                           "  add that to " SETTING ", or write to a new topic under a new `name`",
                           published->fields[i].name);
    }
    return true;
}

bool aw_reconcile_built_key(struct aw_arena *arena, struct aw_computed_list parts,
                            const struct aw_type *published, struct aw_reconciled *keys,
                            struct aw_error *err)
{
    struct aw_field *fields = aw_arena_allocate(arena, parts.count, sizeof *fields);
    for (size_t i = 0; i < parts.count; i++)
        fields[i] = (struct aw_field){.name = parts.items[i].name, .type = parts.items[i].type};
    const struct aw_type *record = aw_type_copy(arena, &(struct aw_type){.kind = AW_RECORD,
                                                                         .name = "avroweld.Key",
                                                                         .count = parts.count,
                                                                         .fields = fields});
    /* As two versions of a subject, the first is promoted to the second. */
    struct aw_writer *writers = aw_arena_allocate(arena, 2, sizeof *writers);
    writers[0] = (struct aw_writer){record, SETTING, 1};
    writers[1] = (struct aw_writer){roomy(arena, record, &(struct aw_table){0}), SETTING, 2};
    struct aw_reconcile_input *input = aw_arena_allocate(arena, 1, sizeof *input);
    *input = (struct aw_reconcile_input){.topic = SETTING, .writers = writers, .writer_count = 2};
    const struct aw_reconcile_request request = {.combination = AW_COMBINE_KEYS,
                                                 .inputs = input,
                                                 .input_count = 1,
                                                 .on_conflict = AW_CONFLICT_WIDEN,
                                                 .published = published};
    return check_none_is_gone(published, parts, err) && aw_reconcile(arena, &request, keys, err);
}
