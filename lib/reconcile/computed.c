#include "lib/reconcile/computed.h"

#include "lib/reconcile/support.h"

#define RECORD_NAME "avroweld.Computed"

/* The computed fields, then those of `rest`, which may be NULL. */
static const struct aw_type *record_of(struct aw_arena *arena, struct aw_computed_list computed,
                                       const struct aw_type *rest)
{
    struct aw_type *record =
        aw_type_copy(arena, rest != NULL ? rest : &(struct aw_type){.kind = AW_RECORD});
    struct aw_field *fields =
        aw_arena_allocate(arena, computed.count + record->count, sizeof *fields);
    for (size_t i = 0; i < computed.count; i++) {
        const struct aw_type *type = computed.items[i].type;
        fields[i].name = computed.items[i].name;
        fields[i].type = type != NULL ? type : aw_type_primitive(AW_NULL);
    }
    for (size_t i = 0; i < record->count; i++)
        fields[computed.count + i] = record->fields[i];
    record->name = record->name != NULL ? record->name : RECORD_NAME;
    record->fields = fields;
    record->count += computed.count;
    return record;
}

static struct shape *copy_shape(struct aw_arena *arena, const struct shape *shape,
                                struct member **members)
{
    struct shape *copy = aw_arena_allocate(arena, 1, sizeof *copy);
    *copy = *shape;
    copy->members = *members = aw_arena_allocate(arena, shape->member_count, sizeof **members);
    memcpy(*members, shape->members, shape->member_count * sizeof **members);
    return copy;
}

static struct strand shift_strand(struct aw_arena *arena, struct strand strand, size_t places)
{
    struct member *members = NULL;
    strand.shape = copy_shape(arena, strand.shape, &members);
    for (size_t i = 0; i < strand.shape->member_count; i++)
        members[i].position += (int)places;
    return strand;
}

/* A field that its producer renames does not escape from a `compute` that masks it. */
static struct strand *find_replaced(const struct variant *selected, const struct aw_table *by_name,
                                    struct strand *strands, const char *name)
{
    struct strand *strand = aw_named_get(by_name, name);
    if (strand != NULL)
        return strand;
    const struct strand *former = aw_named_get(&selected->by_own_name, name);
    strand = former != NULL ? &strands[former - selected->strands] : NULL;
    return strand != NULL && !strand->renamed && !strand->is_computed ? strand : NULL;
}

static void add_strands(struct aw_arena *arena, const struct variant *selected,
                        const struct variant *computed, struct variant *record)
{
    struct strand *strands =
        aw_arena_allocate(arena, selected->strand_count + computed->strand_count, sizeof *strands);
    struct aw_table by_name = {0};
    for (size_t i = 0; i < selected->strand_count; i++) {
        strands[i] = shift_strand(arena, selected->strands[i], computed->strand_count);
        aw_named_put(&by_name, arena, strands[i].name, &strands[i]);
    }
    for (size_t i = 0; i < computed->strand_count; i++) {
        struct strand strand = computed->strands[i];
        struct strand *place = find_replaced(selected, &by_name, strands, strand.name);
        strand.is_computed = true;
        /* The own name ties it to a published field, so no two may share one. */
        if (place != NULL && place->renamed) {
            strand.own_name = place->own_name;
            strand.renamed = true;
        } else if (place == NULL && aw_named_get(&selected->by_own_name, strand.name) != NULL) {
            strand.own_name = aw_path_join(arena, "compute", strand.name);
        }
        if (place != NULL) {
            strand.former_names = place->former_names;
            strand.former_name_count = place->former_name_count;
        }
        *(place != NULL ? place : &strands[record->strand_count++]) = strand;
    }
    record->strands = strands;
    record->by_own_name = (struct aw_table){0};
    for (size_t i = 0; i < record->strand_count; i++)
        aw_strand_index(&strands[i], &record->by_own_name, arena);
}

const struct shape *aw_add_computed(struct aw_arena *arena, const struct shape *selected,
                                    struct aw_error *err)
{
    struct aw_computed_list list = selected->subject->input->computed;
    if (list.count == 0)
        return selected;
    const struct shape *computed =
        aw_fold_constant(arena, selected->subject, record_of(arena, list, NULL), err);
    if (computed == NULL)
        return NULL;
    struct variant *record = aw_arena_allocate(arena, 1, sizeof *record);
    *record = *selected->variants[0];
    record->reshaped = true;
    record->recursive = false; /* a cycle leads back to the original */
    add_strands(arena, selected->variants[0], computed->variants[0], record);

    struct member *members = NULL;
    struct shape *shape = copy_shape(arena, selected, &members);
    for (size_t i = 0; i < shape->member_count; i++)
        members[i].type = record_of(arena, list, members[i].type);
    shape->reshaped = true;
    shape->variants = aw_arena_allocate(arena, 1, sizeof *shape->variants);
    shape->variants[0] = record;
    return shape;
}

bool aw_fold_output_computed(struct aw_arena *arena, struct aw_reconcile_detail *detail,
                             struct aw_error *err)
{
    if (detail->request.computed.count == 0)
        return true;
    struct aw_writer *writer = aw_arena_allocate(arena, 1, sizeof *writer);
    *writer = (struct aw_writer){.schema = record_of(arena, detail->request.computed, NULL),
                                 .subject = "output.compute"};
    struct aw_reconcile_input *input = aw_arena_allocate(arena, 1, sizeof *input);
    *input =
        (struct aw_reconcile_input){.topic = writer->subject, .writers = writer, .writer_count = 1};
    struct subject *subject = aw_arena_allocate(arena, 1, sizeof *subject);
    *subject = (struct subject){.input = input,
                                .input_index = detail->request.input_count,
                                .is_computed = true,
                                .writer_count = 1};
    subject->whole = subject->selected = aw_fold(arena, subject, true, err);
    detail->computed = subject;
    detail->share_count++;
    return subject->whole != NULL;
}

/* `replaced` gives it its place in the published schema, and the source that keeps its name. */
static struct column make_column(const struct merger *merger, size_t index, struct column replaced)
{
    const struct aw_reconcile_detail *detail = merger->detail;
    struct column column = {
        .name = replaced.name,
        .is_computed = true,
        .has_new_source = replaced.has_new_source,
        .owner = (int)detail->share_count - 1,
        .provenance = replaced.provenance,
        .published = aw_is_typing_computed(&detail->request) ? NULL : replaced.published,
    };
    size_t subject_count = 0;
    AW_PUSH(merger->arena, column.subjects, subject_count, detail->computed);
    AW_PUSH(merger->arena, column.strands, column.strand_count,
            &detail->computed->selected->variants[0]->strands[index]);
    return column;
}

void aw_place_output_computed(struct merger *merger, struct columns *columns,
                              struct aw_field **fields)
{
    struct aw_arena *arena = merger->arena;
    struct aw_computed_list list = merger->detail->request.computed;
    struct column *all = aw_arena_allocate(arena, columns->count + list.count, sizeof *all);
    struct aw_field *named = aw_arena_allocate(arena, columns->count + list.count, sizeof *named);
    struct aw_table by_name = {0};
    for (size_t i = 0; i < columns->count; i++) {
        all[i] = columns->items[i];
        named[i] = (*fields)[i];
        aw_named_put(&by_name, arena, named[i].name, &all[i]);
    }
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.items[i].name;
        struct column *place = aw_named_get(&by_name, name);
        struct column replaced = place != NULL ? *place : (struct column){.name = name};
        if (place == NULL || aw_column_is_supplied(place)) {
            named[columns->count].name = name;
            all[columns->count] = replaced;
            all[columns->count].is_dropped = all[columns->count].is_replaced = true;
            place = place != NULL ? place : &all[columns->count];
            columns->count++;
        }
        *place = make_column(merger, i, replaced);
    }
    columns->items = all;
    *fields = named;
}
