#include "lib/reconcile/support.h"

bool aw_holds_null(const struct aw_type *type)
{
    return aw_value_branch_count(type) < aw_branch_count(type);
}

size_t aw_value_branch_count(const struct aw_type *type)
{
    size_t count = 0;
    for (size_t i = 0; i < aw_branch_count(type); i++)
        count += aw_branch_at(type, i)->kind != AW_NULL;
    return count;
}

const struct aw_type *aw_value_branch(const struct aw_type *type)
{
    for (size_t i = 0; i < aw_branch_count(type); i++) {
        if (aw_branch_at(type, i)->kind != AW_NULL)
            return aw_branch_at(type, i);
    }
    return NULL;
}

bool aw_is_bare_string(const struct aw_type *type)
{
    return type->kind == AW_STRING && type->logical == AW_LOGICAL_NONE &&
           aw_type_connect_name(type) == NULL;
}

struct aw_type *aw_type_copy(struct aw_arena *arena, const struct aw_type *type)
{
    struct aw_type *copy = aw_arena_allocate(arena, 1, sizeof *copy);
    *copy = *type;
    return copy;
}

const struct aw_type *aw_type_or_null(struct aw_arena *arena, const struct aw_type *type)
{
    const struct aw_type **branches = aw_arena_allocate(arena, 2, sizeof *branches);
    branches[0] = aw_type_primitive(AW_NULL);
    branches[1] = type;
    return aw_type_copy(arena,
                        &(struct aw_type){.kind = AW_UNION, .count = 2, .branches = branches});
}

const struct aw_type *aw_type_as_record(struct aw_arena *arena, const struct aw_type *type)
{
    if (type->kind == AW_RECORD)
        return type;
    struct aw_field *field = aw_arena_allocate(arena, 1, sizeof *field);
    *field = (struct aw_field){.name = "value", .type = type};
    return aw_type_copy(arena, &(struct aw_type){.kind = AW_RECORD, .count = 1, .fields = field});
}

const char *aw_take_text(struct aw_arena *arena, struct aw_buffer *buffer)
{
    const char *text = aw_arena_copy_text(arena, aw_buffer_text(buffer));
    aw_buffer_free(buffer);
    return text;
}

const char *aw_type_text(struct aw_arena *arena, const struct aw_type *type)
{
    struct aw_buffer buffer = {0};
    aw_type_describe(type, &buffer);
    return aw_take_text(arena, &buffer);
}

const char *aw_path_join(struct aw_arena *arena, const char *parent, const char *name)
{
    return *parent == '\0' ? name : aw_arena_printf(arena, "%s.%s", parent, name);
}
