/* Lines up the fields of records by name, with each other and with the published record. */
#include "lib/reconcile/merger.h"

#include "lib/reconcile/provenance.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

struct columns aw_gather_columns(struct aw_arena *arena, const struct group *group,
                                 struct aw_table *by_name)
{
    struct column **found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        for (size_t j = 0; j < group->variants[i]->strand_count; j++) {
            const struct strand *strand = &group->variants[i]->strands[j];
            struct column *column = aw_named_get(by_name, strand->name);
            if (column == NULL) {
                column = aw_arena_allocate(arena, 1, sizeof *column);
                column->name = strand->name;
                aw_named_put(by_name, arena, strand->name, column);
                AW_PUSH(arena, found, count, column);
            }
            size_t subject_count = column->strand_count;
            AW_PUSH(arena, column->subjects, subject_count, strand->shape->subject);
            AW_PUSH(arena, column->strands, column->strand_count, strand);
            column->lacking |= strand->lacking;
        }
    }
    struct columns columns = {aw_arena_allocate(arena, count, sizeof *columns.items), count};
    for (size_t i = 0; i < count; i++) {
        columns.items[i] = *found[i];
        columns.items[i].lacking |= found[i]->strand_count < group->count;
        aw_named_put(by_name, arena, found[i]->name, &columns.items[i]);
    }
    return columns;
}

bool aw_group_excludes(const struct group *group, const char *name)
{
    bool all_closed = group->count > 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct variant *variant = group->variants[i];
        if (aw_named_get(&variant->left_out, name) != NULL)
            return true;
        all_closed &= variant->closed && aw_named_get(&variant->by_own_name, name) == NULL;
    }
    return all_closed;
}

/* A published field's name in the inputs, which differs if it was repaired. A field with a topic is
 * at the top of an enrichment, which a recursive type also has inside; it may differ for other
 * reasons, such as a suffix. */
static const char *input_name(struct aw_arena *arena, const struct aw_field *published)
{
    struct provenance from;
    bool repaired =
        aw_provenance_read(published, &from) && from.field != NULL &&
        (from.topic == NULL || strcmp(aw_strict_name(arena, from.field), published->name) == 0);
    return repaired ? from.field : published->name;
}

bool aw_continue_by_name(struct aw_arena *arena, const struct group *group,
                         const struct aw_table *by_name, const struct aw_field *field,
                         const struct aw_reconcile_request *top, struct column *column)
{
    struct provenance from;
    *column = (struct column){.name = field->name, .lacking = group->count > 0, .published = field};
    if (aw_provenance_read(field, &from) && aw_provenance_is_of_side(from))
        return true;
    column->name = input_name(arena, field);
    struct column *supplied = aw_named_get(by_name, column->name);
    if (supplied == NULL || supplied->published != NULL)
        return !aw_group_excludes(group, column->name) || aw_adds_field(top, field->name);
    supplied->published = field;
    *column = *supplied;
    return true;
}

struct columns aw_columns_by_name(struct aw_arena *arena, const struct group *group,
                                  const struct aw_reconcile_request *top)
{
    struct aw_table by_name = {0};
    struct columns supplied = aw_gather_columns(arena, group, &by_name);
    struct columns columns = {0};
    for (size_t i = 0; group->published != NULL && i < group->published->count; i++) {
        struct column column;
        if (aw_continue_by_name(arena, group, &by_name, &group->published->fields[i], top, &column))
            AW_PUSH(arena, columns.items, columns.count, column);
    }
    for (size_t i = 0; i < supplied.count; i++) {
        if (supplied.items[i].published == NULL)
            AW_PUSH(arena, columns.items, columns.count, supplied.items[i]);
    }
    return columns;
}

static bool refuse_source_field(struct merger *merger, const struct strand *taken_by)
{
    const struct shape *shape = taken_by->shape;
    aw_error_set(merger->err, AW_ERROR_SCHEMA, "output.source_field `%s` is also a field of %s",
                 merger->detail->request.source_field,
                 aw_writer_text(merger->arena, shape->subject, aw_shape_newest(shape)->writer));
    aw_error_advise(merger->err, "choose another name, or drop or rename `%s` in %s",
                    taken_by->own_name, shape->subject->input->topic);
    return false;
}

bool aw_add_source_field(struct merger *merger, struct columns *columns)
{
    const struct aw_reconcile_request *request = &merger->detail->request;
    struct column source = {.name = request->source_field, .is_source_field = true};
    for (size_t i = 0; request->combination == AW_COMBINE_SIDE_BY_SIDE && i < request->input_count;
         i++) {
        if (request->inputs[i].role == AW_ROLE_INPUT)
            source.provenance = aw_provenance_write(
                merger->arena, (struct provenance){.topic = request->inputs[i].topic});
    }
    for (size_t i = 0; i < columns->count; i++) {
        struct column *column = &columns->items[i];
        const char *name = column->published != NULL ? column->published->name : column->name;
        /* A new `into` is refused when it is named, for this as for any other field. */
        if (strcmp(name, request->source_field) != 0 ||
            (column->is_into && column->published == NULL))
            continue;
        if (column->is_into)
            return AW_FAIL(merger->err, AW_ERROR_SCHEMA,
                           "output.source_field `%s` is also the `into` of a side\n"
                           "  choose another name",
                           name);
        if (column->strand_count > 0)
            return refuse_source_field(merger, column->strands[0]);
        source.published = column->published;
        *column = source;
        return true;
    }
    AW_PUSH(merger->arena, columns->items, columns->count, source);
    return true;
}
