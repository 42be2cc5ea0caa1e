/* Walks the draft beside one writer's schema, and writes down what becomes of each value. */
#include "lib/reconcile/mapper.h"

#include "lib/reconcile/convert.h"
#include "lib/reconcile/support.h"

/* A default brings in values of a newer writer. */
struct record_key {
    const struct form *form;
    const struct variant *variant;
    size_t writer;
};

static const struct aw_mapping *map_topic_name(struct mapper *mapper, const struct slot *slot)
{
    const struct member text = {.type = aw_type_primitive(AW_STRING)};
    json_t *topic = aw_arena_keep_json(mapper->arena, json_string(mapper->subject->input->topic));
    return aw_map_constant(mapper->arena, topic,
                           aw_map_member(mapper, slot, slot->shapes[0], &text));
}

static const struct aw_mapping *map_column(struct mapper *mapper, const struct column *column,
                                           size_t writer, int *source)
{
    if (column->is_source_field)
        return map_topic_name(mapper, column->slot);
    const struct strand *strand = aw_column_strand(column, mapper->subject);
    if (strand == NULL)
        return aw_map_absent(mapper->arena, column->slot->type);
    const struct member *member = aw_shape_member(strand->shape, writer);
    if (member != NULL) {
        *source = member->position;
        return aw_map_member(mapper, column->slot, strand->shape, member);
    }
    member = aw_strand_default(strand, writer);
    if (member == NULL)
        return aw_map_absent(mapper->arena, column->slot->type);
    return aw_map_constant(mapper->arena, member->field->default_value,
                           aw_map_member(mapper, column->slot, strand->shape, member));
}

static const struct aw_mapping *map_record(struct mapper *mapper, struct record_key key,
                                           const struct aw_type *from)
{
    struct aw_mapping *mapping = aw_table_get(&mapper->records, AW_BYTES_OF(key));
    if (mapping != NULL)
        return mapping;
    int *sources = NULL;
    mapping = aw_mapping_new_record(mapper->arena, from, &key.form->type, &sources);
    aw_table_put(&mapper->records, mapper->arena, AW_BYTES_OF(key), mapping);
    for (size_t i = 0; i < mapping->count; i++) {
        const struct column *column = &key.form->columns[i];
        sources[i] = AW_NO_SOURCE;
        if (key.form != mapper->shared_top || column->owner == mapper->share)
            mapping->children[i] = map_column(mapper, column, key.writer, &sources[i]);
    }
    return mapping;
}

const struct aw_mapping *aw_map_form(struct mapper *mapper, const struct form *form,
                                     const struct shape *shape, const struct member *member,
                                     size_t branch)
{
    if (aw_form_converts(form, aw_shape_variant(shape, member, branch), shape))
        return aw_map_branch_to_leaf(mapper->arena, shape, member, branch, &form->type);
    const struct aw_type *from = aw_branch_at(member->type, branch);
    const struct variant *variant = aw_shape_variant(shape, member, branch);
    if (from->kind == AW_RECORD)
        return map_record(mapper, (struct record_key){form, variant, member->writer}, from);
    struct aw_mapping *mapping =
        aw_mapping_new(mapper->arena, AW_MAPPING_ELEMENTS, from, &form->type, 1);
    mapping->children[0] = aw_map_member(mapper, form->element, variant->element,
                                         aw_shape_member(variant->element, member->writer));
    return mapping;
}

size_t aw_form_index(const struct slot *slot, const struct shape *shape,
                     const struct member *member, size_t branch)
{
    if (slot->form_count == 1)
        return 0;
    const struct variant *variant =
        shape->uncast != NULL ? shape->variants[0] : aw_shape_variant(shape, member, branch);
    const struct form **entry = aw_table_get(&slot->form_of, AW_BYTES_OF(variant));
    return (size_t)(entry - slot->forms);
}

const struct aw_mapping *aw_map_member(struct mapper *mapper, const struct slot *slot,
                                       const struct shape *shape, const struct member *member)
{
    const struct aw_mapping **branches = aw_branch_mappings(mapper->arena, member->type);
    for (size_t i = 0; i < aw_branch_count(member->type); i++) {
        if (aw_branch_at(member->type, i)->kind == AW_NULL) {
            branches[i] = aw_map_null(mapper->arena, slot->type);
            continue;
        }
        size_t index = aw_form_index(slot, shape, member, i);
        branches[i] =
            aw_map_into(mapper->arena, aw_map_form(mapper, slot->forms[index], shape, member, i),
                        slot->type, aw_slot_branch(slot, index));
    }
    return aw_map_branches(mapper->arena, member->type, slot->type, branches);
}

const struct aw_mapping *aw_reconciled_mapping(struct aw_arena *arena,
                                               const struct aw_reconciled *reconciled, size_t input,
                                               size_t writer, struct aw_error *err)
{
    const struct aw_reconcile_detail *detail = reconciled->detail;
    struct mapper mapper = {
        .arena = arena,
        .subject = aw_writer_subject(detail, input, writer, err),
        .shared_top = detail->share_count > 1 ? detail->top->forms[0] : NULL,
    };
    if (mapper.subject == NULL)
        return NULL;
    mapper.share = (int)detail->shares[input];
    /* The whole record becomes the share's one field. */
    const struct column *into = aw_into_column(detail, input);
    const struct slot *slot = into != NULL && !into->is_dropped ? into->slot : detail->top;
    if (into != NULL && into->collects)
        slot = into->slot->forms[0]->element;
    const struct shape *shape = mapper.subject->selected;
    return aw_map_member(&mapper, slot, shape, aw_shape_member(shape, writer));
}

const struct aw_mapping *aw_reconciled_computed_mapping(struct aw_arena *arena,
                                                        const struct aw_reconciled *reconciled)
{
    const struct aw_reconcile_detail *detail = reconciled->detail;
    struct mapper mapper = {.arena = arena,
                            .subject = detail->computed,
                            .shared_top = detail->top->forms[0],
                            .share = (int)detail->share_count - 1};
    const struct shape *shape = detail->computed->selected;
    return aw_map_member(&mapper, detail->top, shape, shape->members);
}
