#include "lib/reconcile/shape.h"

#include <stdlib.h>

#include "lib/reconcile/support.h"

struct shape *aw_shape_as_leaf(struct aw_arena *arena, const struct shape *shape,
                               const struct aw_type *type)
{
    struct variant *variant = aw_arena_allocate(arena, 1, sizeof *variant);
    *variant = (struct variant){.subject = shape->subject, .type = type};
    AW_PUSH(arena, variant->versions, variant->version_count, type);
    aw_leaves_add(&variant->leaves, arena, type);
    struct shape *leaf = aw_arena_allocate(arena, 1, sizeof *leaf);
    *leaf = (struct shape){
        .subject = shape->subject, .members = shape->members, .member_count = shape->member_count};
    AW_PUSH(arena, leaf->variants, leaf->variant_count, variant);
    return leaf;
}

static int compare_writer(const void *writer, const void *member)
{
    size_t wanted = *(const size_t *)writer;
    size_t found = ((const struct member *)member)->writer;
    return (wanted > found) - (wanted < found);
}

const struct member *aw_shape_member(const struct shape *shape, size_t writer)
{
    return bsearch(&writer, shape->members, shape->member_count, sizeof *shape->members,
                   compare_writer);
}

const struct member *aw_shape_newest(const struct shape *shape)
{
    return &shape->members[shape->member_count - 1];
}

const struct variant *aw_shape_variant(const struct shape *shape, const struct member *member,
                                       size_t branch)
{
    const struct shape *own = shape->uncast != NULL ? shape->uncast : shape;
    return own->variants[member->variant_of != NULL ? member->variant_of[branch] : 0];
}

const struct member *aw_strand_default(const struct strand *strand, size_t writer)
{
    const struct member *from = strand->default_from;
    return from != NULL && from->writer > writer ? from : NULL;
}

void aw_strand_index(const struct strand *strand, struct aw_table *table, struct aw_arena *arena)
{
    aw_named_put(table, arena, strand->own_name, strand);
    for (size_t i = 0; i < strand->former_name_count; i++)
        aw_named_put(table, arena, strand->former_names[i], strand);
}

const char *aw_writer_text(struct aw_arena *arena, const struct subject *subject, size_t writer)
{
    const struct aw_reconcile_input *input = subject->input;
    int version = input->writers[writer].version;
    if (subject->is_computed)
        return input->topic;
    if (version == 0)
        return aw_arena_printf(arena, "%s (a schema from outside its subjects)", input->topic);
    if (subject->writer_count == input->writer_count)
        return aw_arena_printf(arena, "%s (version %d)", input->topic, version);
    return aw_arena_printf(arena, "%s (version %d of %s)", input->topic, version,
                           input->writers[writer].subject);
}
