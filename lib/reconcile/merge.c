/* Merges the subjects' shapes and the published schema into the draft of the output. */
#include "lib/reconcile/merger.h"

#include "lib/reconcile/computed.h"
#include "lib/reconcile/provenance.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

#define NAME_OF_UNNAMED_TOP "avroweld.Record"

static bool settle_slot(struct merger *merger, struct slot *slot, bool lacking);
static bool settle_into(struct merger *merger, struct slot *slot, const struct column *column);

static bool refuse_size(struct merger *merger)
{
    aw_error_set(merger->err, AW_ERROR_SCHEMA,
                 "the output schema would have over %d fields, or nest over %d deep",
                 AW_SCHEMA_MAX_FIELDS, AW_SCHEMA_MAX_DEPTH);
    aw_error_advise(merger->err, "keep less of the inputs, with `fields` or `drop`");
    return false;
}

static void name_form(struct aw_arena *arena, struct form *form, const struct group *group)
{
    form->name_is_published = group->published != NULL;
    if (form->name_is_published) {
        form->type.name = group->published->name;
        return;
    }
    const char *name = form->type.name;
    for (size_t i = 0; name == NULL && i < group->count; i++)
        name = group->variants[i]->type->name;
    form->type.name = aw_strict_full_name(arena, name != NULL ? name : NAME_OF_UNNAMED_TOP);
}

/* What is published stays as it is, also where someone else wrote it with aliases or defaults. */
static struct form *begin_form(struct aw_arena *arena, const struct group *group)
{
    struct form *form = aw_arena_allocate(arena, 1, sizeof *form);
    form->variants = group->variants;
    form->variant_count = group->count;
    if (group->leaf != NULL)
        form->type = *group->leaf;
    else
        form->type = group->published != NULL ? *group->published : *group->variants[0]->type;
    if (group->published == NULL) {
        form->type.alias_count = 0;
        form->type.properties = aw_strict_properties(arena, form->type.properties);
        /* Kafka Connect's default for a whole record would spell out the dropped fields. */
        if (group->variants[0]->reshaped) {
            form->type.properties =
                aw_properties_without(arena, form->type.properties, "connect.default");
        }
    }
    if (form->type.kind == AW_RECORD || form->type.name != NULL)
        name_form(arena, form, group);
    return form;
}

static void claim_name(struct aw_arena *arena, struct aw_table *taken, struct aw_field *field,
                       const char *wanted)
{
    size_t *next_suffix = aw_named_get(taken, wanted);
    for (field->name = wanted; next_suffix != NULL && aw_named_get(taken, field->name) != NULL;)
        field->name = aw_arena_printf(arena, "%s_%zu", wanted, (*next_suffix)++);
    aw_named_put(taken, arena, field->name, aw_arena_allocate(arena, 1, sizeof *next_suffix));
}

/* The names that need no repair are claimed first. */
static void name_new_fields(struct aw_arena *arena, struct aw_table *taken,
                            const struct column *columns, struct aw_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fields[i].name == NULL && aw_strict_name(arena, columns[i].name) == columns[i].name)
            claim_name(arena, taken, &fields[i], columns[i].name);
    }
    for (size_t i = 0; i < count; i++) {
        if (fields[i].name == NULL)
            claim_name(arena, taken, &fields[i], aw_strict_name(arena, columns[i].name));
    }
}

static bool begins_a_side(const struct column *column)
{
    return column->published == NULL && column->strand_count > 0 &&
           column->subjects[0]->input->role == AW_ROLE_SIDE && column[-1].owner != column->owner;
}

/* Published names are claimed first, then the inputs', then each side's in turn. */
static void name_fields(struct aw_arena *arena, struct columns columns, struct aw_field *fields)
{
    struct aw_table taken = {0};
    for (size_t i = 0; i < columns.count; i++) {
        if (columns.items[i].published != NULL)
            claim_name(arena, &taken, &fields[i], columns.items[i].published->name);
    }
    for (size_t first = 0, end = 1; first < columns.count; first = end++) {
        while (end < columns.count && !begins_a_side(&columns.items[end]))
            end++;
        name_new_fields(arena, &taken, &columns.items[first], &fields[first], end - first);
    }
}

static const json_t *with_provenance(struct aw_arena *arena, const json_t *properties,
                                     const json_t *provenance)
{
    json_t *all = properties != NULL ? json_deep_copy(properties) : json_object();
    json_object_set_new(all, AW_PROVENANCE_PROPERTY, json_deep_copy(provenance));
    return aw_arena_keep_json(arena, all);
}

static void annotate_field(struct aw_arena *arena, const struct column *column,
                           struct aw_field *field)
{
    const json_t *provenance = column->provenance;
    if (column->published != NULL) {
        field->aliases = column->published->aliases;
        field->alias_count = column->published->alias_count;
        field->properties = column->published->properties;
    } else if (column->strand_count > 0) {
        const json_t *own = aw_shape_newest(column->strands[0]->shape)->field->properties;
        field->properties =
            aw_properties_without(arena, aw_strict_properties(arena, own), AW_PROVENANCE_PROPERTY);
        if (provenance == NULL && strcmp(field->name, column->name) != 0)
            provenance = aw_provenance_write(arena, (struct provenance){.field = column->name});
    }
    if (provenance != NULL && (column->has_new_source ||
                               json_object_get(field->properties, AW_PROVENANCE_PROPERTY) == NULL))
        field->properties = with_provenance(arena, field->properties, provenance);
}

/* Naming drops a published default that no longer fits its type. */
static const json_t *default_for(struct aw_arena *arena, const struct column *column)
{
    if (column->collects && !column->slot->nullable)
        return aw_arena_keep_json(arena, json_array());
    const struct aw_type *published = column->slot->published;
    if (published != NULL && aw_holds_null(published) == column->slot->nullable)
        return column->published->default_value;
    return column->slot->nullable ? json_null() : NULL;
}

static bool settle_column(struct merger *merger, struct column *column)
{
    struct aw_arena *arena = merger->arena;
    struct slot *slot = aw_arena_allocate(arena, 1, sizeof *slot);
    column->slot = slot;
    if (column->published != NULL && !column->is_dropped)
        slot->published = column->published->type;
    for (size_t i = 0; i < column->strand_count; i++)
        AW_PUSH(arena, slot->shapes, slot->shape_count, column->strands[i]->shape);
    if (column->is_source_field) {
        AW_PUSH(
            arena, slot->shapes, slot->shape_count,
            aw_shape_as_leaf(arena, merger->detail->subjects->whole, aw_type_primitive(AW_STRING)));
    }
    merger->trail[merger->trail_length++] = column;
    struct drop_rule *outer_drops = merger->drops;
    merger->drops = column->inner_drops;
    bool settled = column->is_into ? settle_into(merger, slot, column)
                                   : settle_slot(merger, slot, column->lacking);
    merger->drops = outer_drops;
    merger->trail_length--;
    return settled;
}

static bool fill_record(struct merger *merger, struct form *form, const struct group *group,
                        struct columns columns)
{
    merger->column_count += columns.count;
    if (merger->column_count > AW_SCHEMA_MAX_FIELDS || merger->depth >= AW_RECONCILE_MAX_DEPTH)
        return refuse_size(merger);
    struct aw_field *fields = aw_arena_allocate(merger->arena, columns.count, sizeof *fields);
    name_fields(merger->arena, columns, fields);
    if (!aw_check_into_names(merger, columns, fields))
        return false;
    if (merger->trail_length == 0 && merger->detail->computed != NULL)
        aw_place_output_computed(merger, &columns, &fields);
    form->type.fields = fields;
    form->type.count = aw_set_dropped_aside(merger, &columns, fields);
    form->columns = columns.items;
    form->column_count = columns.count;
    for (size_t i = 0; i < columns.count; i++) {
        struct column *column = &columns.items[i];
        /* Records that are already in the output lack a new field. */
        column->lacking |=
            group->published != NULL && column->published == NULL && !column->is_dropped;
        if (!settle_column(merger, column))
            return false;
        fields[i].type = column->slot->type;
        fields[i].default_value = default_for(merger->arena, column);
        annotate_field(merger->arena, column, &fields[i]);
    }
    return true;
}

/* The same variants merge once, which also closes the cycles of recursive types. */
static struct form *merge_records(struct merger *merger, const struct group *group)
{
    const void **parts = aw_arena_allocate(merger->arena, group->count + 2, sizeof *parts);
    parts[0] = group->published;
    parts[1] = merger->drops;
    for (size_t i = 0; i < group->count; i++)
        parts[i + 2] = group->variants[i];
    struct aw_bytes key = {(const uint8_t *)parts, (group->count + 2) * sizeof *parts};
    struct form *form = aw_table_get(&merger->records, key);
    if (form != NULL)
        return form;
    form = begin_form(merger->arena, group);
    aw_table_put(&merger->records, merger->arena, key, form);
    struct columns columns = aw_columns_by_name(merger->arena, group, NULL);
    return fill_record(merger, form, group, columns) ? form : NULL;
}

static struct form *merge_group(struct merger *merger, const struct group *group)
{
    if (group->leaf != NULL)
        return begin_form(merger->arena, group);
    if ((group->count > 0 ? group->variants[0]->type : group->published)->kind == AW_RECORD)
        return merge_records(merger, group);
    struct form *form = begin_form(merger->arena, group);
    struct slot *element = aw_arena_allocate(merger->arena, 1, sizeof *element);
    element->published = group->published != NULL ? group->published->element : NULL;
    for (size_t i = 0; i < group->count; i++)
        AW_PUSH(merger->arena, element->shapes, element->shape_count, group->variants[i]->element);
    if (!settle_slot(merger, element, false))
        return NULL;
    form->element = element;
    form->type.element = element->type;
    return form;
}

/* Null comes first, unless it is published elsewhere. */
static void place_null(struct slot *slot)
{
    for (size_t i = 0; slot->published != NULL && i < aw_branch_count(slot->published); i++) {
        if (aw_branch_at(slot->published, i)->kind == AW_NULL)
            slot->null_branch = i < slot->form_count ? i : slot->form_count;
    }
}

static const struct aw_type *join_branches(struct aw_arena *arena, const struct slot *slot)
{
    size_t count = slot->form_count + slot->nullable;
    const struct aw_type **branches = aw_arena_allocate(arena, count, sizeof *branches);
    if (slot->nullable)
        branches[slot->null_branch] = aw_type_primitive(AW_NULL);
    for (size_t i = 0; i < slot->form_count; i++)
        branches[aw_slot_branch(slot, i)] = &slot->forms[i]->type;
    if (count == 1)
        return branches[0];
    return aw_type_copy(arena,
                        &(struct aw_type){.kind = AW_UNION, .count = count, .branches = branches});
}

static bool settle_nullability(struct merger *merger, struct slot *slot, bool lacking)
{
    slot->nullable = lacking || slot->form_count == 0;
    for (size_t i = 0; i < slot->shape_count; i++)
        slot->nullable |= slot->shapes[i]->nullable;
    if (slot->published == NULL)
        return true;
    if (slot->nullable && !aw_holds_null(slot->published) &&
        merger->detail->request.on_conflict == AW_CONFLICT_FAIL)
        return aw_refuse_null(merger, slot);
    slot->nullable |= aw_holds_null(slot->published);
    place_null(slot);
    return true;
}

static bool settle_slot(struct merger *merger, struct slot *slot, bool lacking)
{
    bool known_identical = merger->known_identical;
    merger->depth++;
    struct grouping grouping = {0};
    if (!aw_group_variants(merger, slot, &grouping))
        return false;
    slot->form_count = grouping.count;
    slot->forms = aw_arena_allocate(merger->arena, grouping.count, sizeof *slot->forms);
    if (!settle_nullability(merger, slot, lacking))
        return false;
    for (size_t i = 0; i < grouping.count; i++) {
        const struct group *group = &grouping.groups[i];
        slot->forms[i] = merge_group(merger, group);
        if (slot->forms[i] == NULL)
            return false;
        for (size_t j = 0; grouping.count > 1 && j < group->count; j++)
            aw_table_put(&slot->form_of, merger->arena, AW_BYTES_OF(group->variants[j]),
                         &slot->forms[i]);
    }
    slot->type = join_branches(merger->arena, slot);
    merger->known_identical = known_identical;
    merger->depth--;
    return true;
}

/* The subjects' whole records, which merge whatever their names. */
static struct group group_records(struct aw_arena *arena, const struct slot *slot,
                                  const struct aw_type *published)
{
    struct group group = {.count = slot->shape_count};
    group.variants = aw_arena_allocate(arena, group.count, sizeof *group.variants);
    if (published != NULL && published->kind == AW_RECORD)
        group.published = published;
    for (size_t i = 0; i < slot->shape_count; i++)
        group.variants[i] = slot->shapes[i]->variants[0];
    return group;
}

static bool settle_side_record(struct merger *merger, struct slot *slot, bool lacking)
{
    struct group group = group_records(
        merger->arena, slot, slot->published != NULL ? aw_value_branch(slot->published) : NULL);
    merger->depth++;
    const struct form *form = merge_records(merger, &group);
    merger->depth--;
    AW_PUSH(merger->arena, slot->forms, slot->form_count, form);
    if (form == NULL || !settle_nullability(merger, slot, lacking))
        return false;
    slot->type = join_branches(merger->arena, slot);
    return true;
}

/* It is never null: a miss is empty, and so is the default for records that are in the output. */
static bool settle_side_array(struct merger *merger, struct slot *slot,
                              const struct aw_type *published)
{
    struct slot *element = aw_arena_allocate(merger->arena, 1, sizeof *element);
    element->shapes = slot->shapes;
    element->shape_count = slot->shape_count;
    element->published = published != NULL ? published->element : NULL;
    if (!settle_side_record(merger, element, false))
        return false;
    struct form *form = aw_arena_allocate(merger->arena, 1, sizeof *form);
    form->type = published != NULL ? *published : (struct aw_type){.kind = AW_ARRAY};
    form->type.element = element->type;
    form->element = element;
    AW_PUSH(merger->arena, slot->forms, slot->form_count, form);
    if (!settle_nullability(merger, slot, false))
        return false;
    slot->type = join_branches(merger->arena, slot);
    return true;
}

static bool settle_into(struct merger *merger, struct slot *slot, const struct column *column)
{
    const struct aw_type *published =
        slot->published != NULL ? aw_value_branch(slot->published) : NULL;
    if (published != NULL && (published->kind == AW_ARRAY) != column->collects)
        return aw_refuse_change_of_collect(merger, column);
    return column->collects ? settle_side_array(merger, slot, published)
                            : settle_side_record(merger, slot, column->lacking);
}

/* A top level with fields of its own is not the type that a recursive input refers to. */
static struct form *merge_top_record(struct merger *merger, const struct group *top)
{
    const struct aw_reconcile_request *request = &merger->detail->request;
    struct columns columns = {0};
    if (request->combination == AW_COMBINE_SIDE_BY_SIDE || merger->detail->share_count > 1) {
        if (!aw_columns_side_by_side(merger, top, &columns))
            return NULL;
    } else if (request->source_field != NULL) {
        columns = aw_columns_by_name(merger->arena, top, request);
        if (!aw_add_source_field(merger, &columns))
            return NULL;
    } else {
        return merge_records(merger, top);
    }
    struct form *form = begin_form(merger->arena, top);
    return fill_record(merger, form, top, columns) ? form : NULL;
}

static bool settle_top_record(struct merger *merger, struct slot *slot)
{
    struct group top = group_records(merger->arena, slot, slot->published);
    while (top.variants[top.count - 1]->subject->input->role == AW_ROLE_SIDE)
        top.count--;
    if (!aw_begin_drops(merger, &top))
        return false;
    merger->depth++;
    struct form *form = merge_top_record(merger, &top);
    /* A path may lead into a computed field, which has no type in the first pass. */
    bool is_final = !aw_is_typing_computed(&merger->detail->request);
    if (form == NULL || (is_final && !aw_finish_drops(merger, form)))
        return false;
    const char *record_name = merger->detail->request.record_name;
    if (record_name != NULL)
        form->type.name = aw_strict_full_name(merger->arena, record_name);
    AW_PUSH(merger->arena, slot->forms, slot->form_count, form);
    slot->type = &form->type;
    return true;
}

const struct slot *aw_merge(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                            struct aw_error *err)
{
    struct merger merger = {.arena = arena, .detail = detail, .err = err};
    struct slot *top = aw_arena_allocate(arena, 1, sizeof *top);
    top->published = detail->request.published;
    for (size_t i = 0; i < detail->subject_count; i++)
        AW_PUSH(arena, top->shapes, top->shape_count, detail->subjects[i].selected);
    bool settled = detail->request.combination == AW_COMBINE_KEYS ? settle_slot(&merger, top, false)
                                                                  : settle_top_record(&merger, top);
    return settled ? top : NULL;
}

bool aw_merge_column(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                     struct column *column, struct aw_error *err)
{
    struct merger merger = {.arena = arena, .detail = detail, .err = err};
    return settle_column(&merger, column);
}
