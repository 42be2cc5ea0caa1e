#include "lib/reconcile/convert.h"

#include "lib/reconcile/support.h"

struct aw_mapping *aw_mapping_new(struct aw_arena *arena, enum aw_mapping_kind kind,
                                  const struct aw_type *from, const struct aw_type *to,
                                  size_t count)
{
    struct aw_mapping *mapping = aw_arena_allocate(arena, 1, sizeof *mapping);
    *mapping = (struct aw_mapping){.kind = kind, .from = from, .to = to, .count = count};
    mapping->children = aw_arena_allocate(arena, count, sizeof *mapping->children);
    return mapping;
}

struct aw_mapping *aw_mapping_new_record(struct aw_arena *arena, const struct aw_type *from,
                                         const struct aw_type *to, int **sources)
{
    if (from->kind == AW_RECORD && from->name == NULL)
        from = from->fields[0].type;
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_RECORD, from, to, to->count);
    mapping->sources = *sources = aw_arena_allocate(arena, to->count, sizeof **sources);
    return mapping;
}

const struct aw_mapping *aw_map_into(struct aw_arena *arena, const struct aw_mapping *inner,
                                     const struct aw_type *to, size_t branch)
{
    if (to->kind != AW_UNION)
        return inner;
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_BRANCH, inner->from, to, 1);
    mapping->branch = branch;
    mapping->children[0] = inner;
    return mapping;
}

const struct aw_mapping *aw_map_null(struct aw_arena *arena, const struct aw_type *to)
{
    size_t branch = 0;
    while (aw_branch_at(to, branch)->kind != AW_NULL)
        branch++;
    const struct aw_type *null = aw_type_primitive(AW_NULL);
    return aw_map_into(arena, aw_mapping_new(arena, AW_MAPPING_COPY, null, null, 0), to, branch);
}

const struct aw_mapping *aw_map_constant(struct aw_arena *arena, const json_t *value,
                                         const struct aw_mapping *inner)
{
    struct aw_mapping *mapping =
        aw_mapping_new(arena, AW_MAPPING_CONSTANT, inner->from, inner->to, 1);
    mapping->constant = value;
    mapping->children[0] = inner;
    return mapping;
}

const struct aw_mapping *aw_map_absent(struct aw_arena *arena, const struct aw_type *to)
{
    return aw_map_constant(arena, json_null(), aw_map_null(arena, to));
}

const struct aw_mapping **aw_branch_mappings(struct aw_arena *arena, const struct aw_type *from)
{
    return aw_arena_allocate(arena, aw_branch_count(from), sizeof(const struct aw_mapping *));
}

const struct aw_mapping *aw_map_branches(struct aw_arena *arena, const struct aw_type *from,
                                         const struct aw_type *to,
                                         const struct aw_mapping **branches)
{
    if (from->kind != AW_UNION)
        return branches[0];
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_UNION, from, to, 0);
    mapping->count = from->count;
    mapping->children = branches;
    return mapping;
}

static const struct aw_mapping *chain(struct aw_arena *arena, const struct aw_mapping *first,
                                      const struct aw_mapping *second)
{
    if (second->kind == AW_MAPPING_COPY)
        return first;
    struct aw_mapping *mapping =
        aw_mapping_new(arena, AW_MAPPING_CHAIN, first->from, second->to, 2);
    mapping->children[0] = first;
    mapping->children[1] = second;
    return mapping;
}

/* Two enums are compared when they are compiled, once for all the fields that have them. */
static bool same_encoding(const struct aw_type *from, const struct aw_type *to)
{
    if (from->kind == AW_ENUM && to->kind == AW_ENUM)
        return from->symbols == to->symbols && from->count <= to->count;
    return aw_type_identical(from, to) || (from->kind == AW_STRING && aw_is_bare_string(to));
}

const struct aw_mapping *aw_map_to_leaf(struct aw_arena *arena, const struct aw_type *from,
                                        const struct aw_type *to)
{
    if (!aw_type_is_scalar(from) && !aw_is_bare_string(to)) {
        const struct aw_type *text = aw_type_primitive(AW_STRING);
        return chain(arena, aw_map_to_leaf(arena, from, text), aw_map_to_leaf(arena, text, to));
    }
    to = to->unrepaired != NULL ? to->unrepaired : to;
    enum aw_mapping_kind kind = same_encoding(from, to) ? AW_MAPPING_COPY : AW_MAPPING_CONVERT;
    return aw_mapping_new(arena, kind, from, to, 0);
}

/* The chosen fields keep the writer's own order and names, unless renamed. */
static const struct aw_mapping *select_fields(struct aw_arena *arena, const struct variant *variant,
                                              size_t writer, const struct aw_type *from)
{
    const struct strand **by_position = aw_arena_allocate(arena, from->count, sizeof *by_position);
    struct aw_type *to = aw_type_copy(arena, from);
    to->count = 0;
    for (size_t i = 0; i < variant->strand_count; i++) {
        const struct member *member = aw_shape_member(variant->strands[i].shape, writer);
        if (member != NULL) {
            by_position[member->position] = &variant->strands[i];
            to->count++;
        }
    }
    struct aw_field *fields = aw_arena_allocate(arena, to->count, sizeof *fields);
    to->fields = fields;
    int *sources = NULL;
    struct aw_mapping *mapping = aw_mapping_new_record(arena, from, to, &sources);
    for (size_t i = 0, next = 0; i < from->count; i++) {
        const struct strand *strand = by_position[i];
        if (strand == NULL)
            continue;
        sources[next] = (int)i;
        mapping->children[next] =
            aw_map_selected(arena, strand->shape, aw_shape_member(strand->shape, writer));
        fields[next].name = strand->renamed ? strand->name : from->fields[i].name;
        fields[next].type = mapping->children[next]->to;
        next++;
    }
    return mapping;
}

static const struct aw_mapping *select_variant(struct aw_arena *arena,
                                               const struct variant *variant, size_t writer,
                                               const struct aw_type *from)
{
    if (!variant->reshaped)
        return aw_mapping_new(arena, AW_MAPPING_COPY, from, from, 0);
    if (from->kind == AW_RECORD)
        return select_fields(arena, variant, writer, from);
    struct aw_type *to = aw_type_copy(arena, from);
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_ELEMENTS, from, to, 1);
    mapping->children[0] =
        aw_map_selected(arena, variant->element, aw_shape_member(variant->element, writer));
    to->element = mapping->children[0]->to;
    return mapping;
}

const struct aw_mapping *aw_map_branch_to_leaf(struct aw_arena *arena, const struct shape *shape,
                                               const struct member *member, size_t branch,
                                               const struct aw_type *to)
{
    if (shape->uncast != NULL) {
        const struct aw_type *cast = shape->variants[0]->type;
        return chain(arena, aw_map_branch_to_leaf(arena, shape->uncast, member, branch, cast),
                     aw_map_to_leaf(arena, cast, to));
    }
    const struct aw_type *from = aw_branch_at(member->type, branch);
    const struct variant *variant = aw_shape_variant(shape, member, branch);
    if (!variant->reshaped)
        return aw_map_to_leaf(arena, from, to);
    const struct aw_mapping *selected = select_variant(arena, variant, member->writer, from);
    return chain(arena, selected, aw_map_to_leaf(arena, selected->to, to));
}

static const struct aw_mapping *select_cast(struct aw_arena *arena, const struct shape *shape,
                                            const struct member *member)
{
    const struct aw_type *from = member->type;
    const struct aw_type *cast = shape->variants[0]->type;
    const struct aw_type *to = aw_holds_null(from) ? aw_type_or_null(arena, cast) : cast;
    const struct aw_mapping **branches = aw_branch_mappings(arena, from);
    for (size_t i = 0; i < aw_branch_count(from); i++) {
        branches[i] =
            aw_branch_at(from, i)->kind == AW_NULL
                ? aw_map_null(arena, to)
                : aw_map_into(arena, aw_map_branch_to_leaf(arena, shape, member, i, cast), to, 1);
    }
    return aw_map_branches(arena, from, to, branches);
}

const struct aw_mapping *aw_map_selected(struct aw_arena *arena, const struct shape *shape,
                                         const struct member *member)
{
    const struct aw_type *from = member->type;
    if (!shape->reshaped)
        return aw_mapping_new(arena, AW_MAPPING_COPY, from, from, 0);
    if (shape->uncast != NULL)
        return select_cast(arena, shape, member);
    struct aw_type *to = aw_type_copy(arena, from);
    const struct aw_type **types = aw_arena_allocate(arena, aw_branch_count(from), sizeof *types);
    to->branches = types;
    const struct aw_mapping **branches = aw_branch_mappings(arena, from);
    for (size_t i = 0; i < aw_branch_count(from); i++) {
        const struct aw_type *branch = aw_branch_at(from, i);
        const struct aw_mapping *inner =
            branch->kind == AW_NULL
                ? aw_map_null(arena, branch)
                : select_variant(arena, aw_shape_variant(shape, member, i), member->writer, branch);
        types[i] = inner->to;
        branches[i] = aw_map_into(arena, inner, to, i);
    }
    return aw_map_branches(arena, from, to, branches);
}
