#include "lib/reconcile/projection.h"

#include "lib/avro/temporal.h"
#include "lib/reconcile/convert.h"
#include "lib/reconcile/mapper.h"
#include "lib/reconcile/narrow.h"
#include "lib/reconcile/properties.h"
#include "lib/reconcile/row_path.h"
#include "lib/reconcile/support.h"

/* The way from one subject's top level to the value. */
struct trail {
    const struct subject *subject;
    const struct shape *top;
    const struct strand **strands;
    size_t length;
    const struct shape *end; /* NULL if the subject has nothing there */
};

struct aw_trails {
    struct trail *items;
    size_t count;
    bool lacking;
    const struct aw_reconcile_detail *detail; /* these two settled `slot` */
    struct aw_names path;
    struct steps steps;       /* that the trails' ends are narrowed to */
    const struct slot *slot;  /* NULL for `source_field`; for a collected array, an item's */
    const struct slot *inner; /* where the steps end */
};

bool aw_fold_inputs(struct aw_arena *arena, const struct aw_reconcile_request *request,
                    struct aw_folded *folded, struct aw_error *err)
{
    struct aw_reconcile_detail *detail = aw_arena_allocate(arena, 1, sizeof *detail);
    detail->request = *request;
    folded->detail = detail;
    return aw_prepare_subjects(arena, detail, err);
}

static void begin_trail(struct aw_arena *arena, struct aw_trails *trails,
                        const struct subject *subject, const struct shape *top)
{
    struct trail trail = {.subject = subject, .top = top, .end = top};
    AW_PUSH(arena, trails->items, trails->count, trail);
}

/* `strand` is NULL where the trail is lost. */
static void extend_trail(struct aw_arena *arena, struct aw_trails *trails, struct trail *trail,
                         const struct strand *strand)
{
    const struct shape *parent = trail->end;
    trails->lacking |= parent == NULL || strand == NULL || strand->lacking || parent->nullable ||
                       parent->variant_count > 1;
    trail->end = strand != NULL ? strand->shape : NULL;
    AW_PUSH(arena, trail->strands, trail->length, strand);
}

/* If no subject has the way, all is kept, so that the expression can say what there is. */
static void narrow_trails(struct aw_arena *arena, struct aw_trails *trails, struct steps steps)
{
    const struct shape **ends = aw_arena_allocate(arena, trails->count, sizeof *ends);
    bool is_reached = false;
    for (size_t i = 0; i < trails->count; i++) {
        if (trails->items[i].end != NULL)
            ends[i] = aw_narrow(arena, trails->items[i].end, steps, &is_reached);
    }
    for (size_t i = 0; is_reached && i < trails->count; i++)
        trails->items[i].end = ends[i];
    trails->steps = is_reached ? steps : (struct steps){0};
}

static struct step *list_steps(struct aw_arena *arena, struct aw_names path)
{
    struct step *steps = aw_arena_allocate(arena, path.step_count, sizeof *steps);
    for (size_t i = 0; i < path.step_count; i++)
        steps[i].name = path.steps[i];
    return steps;
}

static const struct aw_type *array_of(struct aw_arena *arena, const struct aw_type *item)
{
    return aw_type_copy(arena, &(struct aw_type){.kind = AW_ARRAY, .element = item});
}

static bool settle_type(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                        struct aw_names path, struct aw_trails *trails, struct aw_found *found,
                        struct aw_error *err)
{
    struct column *column = aw_arena_allocate(arena, 1, sizeof *column);
    *column = (struct column){.name = "", .lacking = trails->lacking};
    for (size_t i = 0; i < path.count; i++)
        column->name = aw_path_join(arena, column->name, path.items[i]);
    for (size_t i = 0, subject_count = 0; i < trails->count; i++) {
        const struct trail *trail = &trails->items[i];
        if (trail->end == NULL)
            continue;
        struct strand *strand = aw_arena_allocate(arena, 1, sizeof *strand);
        *strand =
            (struct strand){.name = column->name, .own_name = column->name, .shape = trail->end};
        AW_PUSH(arena, column->subjects, subject_count, trail->subject);
        AW_PUSH(arena, column->strands, column->strand_count, strand);
    }
    if (!aw_merge_column(arena, detail, column, err))
        return false;
    aw_settle_properties(arena, column->slot, false);
    const struct slot *inner = aw_narrowed_end(column->slot, trails->steps);
    /* An expression sees an enum's symbols as they are written, not as the output spells them. */
    for (size_t i = 0; i < inner->form_count; i++) {
        struct form *form = (struct form *)inner->forms[i];
        if (form->type.unrepaired != NULL)
            form->type = *form->type.unrepaired;
    }
    trails->detail = detail;
    trails->path = path;
    trails->slot = column->slot;
    trails->inner = inner;
    found->type = found->is_collected ? array_of(arena, column->slot->type) : column->slot->type;
    found->is_conflict = aw_slot_text_source(inner) != NULL;
    found->trails = trails;
    return true;
}

bool aw_found_keep_typed(struct aw_arena *arena, struct aw_found *found, struct aw_error *err)
{
    const struct aw_type *widened = found->is_conflict ? found->trails->inner->widened : NULL;
    if (widened == NULL || !(aw_type_is_decimal(widened) || aw_type_is_temporal(widened) ||
                             aw_type_is_variable_decimal(widened)))
        return true;
    struct aw_trails *trails = aw_arena_allocate(arena, 1, sizeof *trails);
    *trails = *found->trails;
    struct aw_reconcile_detail *widening = aw_arena_allocate(arena, 1, sizeof *widening);
    *widening = *trails->detail;
    widening->request.on_conflict = AW_CONFLICT_WIDEN;
    return settle_type(arena, widening, trails->path, trails, found, err);
}

static const char *refuse_non_record(struct aw_arena *arena, const struct aw_type *type)
{
    const struct aw_type *value = aw_value_branch(type);
    return aw_arena_printf(
        arena, "looks for a field in a value of type %s%s", aw_type_text(arena, type),
        value != NULL && value->kind == AW_MAP ? "; an entry is map['key']" : "");
}

static const char *const in_several_branches =
    "is in several records of a union, so it has no one type";

static void list_own_names(struct aw_arena *arena, const struct aw_trails *trails,
                           struct aw_found *found)
{
    const char **names = NULL;
    size_t count = 0;
    const struct shape *any = NULL;
    bool has_record = false;
    struct aw_table seen = {0};
    for (size_t i = 0; i < trails->count; i++) {
        const struct shape *shape = trails->items[i].end;
        any = shape != NULL ? shape : any;
        for (size_t v = 0; shape != NULL && v < shape->variant_count; v++) {
            const struct variant *variant = shape->variants[v];
            has_record |= variant->type->kind == AW_RECORD;
            for (size_t s = 0; s < variant->strand_count; s++) {
                if (aw_set_add(&seen, arena, aw_bytes_of_text(variant->strands[s].own_name)))
                    AW_PUSH(arena, names, count, variant->strands[s].own_name);
            }
        }
    }
    AW_PUSH(arena, names, count, NULL);
    found->known = names;
    if (!has_record && any != NULL)
        found->refusal = refuse_non_record(arena, aw_shape_newest(any)->type);
}

static const struct strand *find_own(const struct shape *shape, const char *name,
                                     struct aw_found *found)
{
    const struct strand *first = NULL;
    for (size_t i = 0; shape != NULL && i < shape->variant_count; i++) {
        const struct strand *strand = aw_named_get(&shape->variants[i]->by_own_name, name);
        if (strand != NULL && first != NULL)
            found->refusal = in_several_branches;
        first = first != NULL ? first : strand;
    }
    return first;
}

static bool step_by_own_name(struct aw_arena *arena, struct aw_trails *trails, const char *name,
                             struct aw_found *found)
{
    bool is_known = false;
    for (size_t i = 0; i < trails->count; i++)
        is_known |= find_own(trails->items[i].end, name, found) != NULL;
    if (!is_known)
        list_own_names(arena, trails, found);
    if (!is_known || found->refusal != NULL)
        return false;
    for (struct trail *trail = trails->items; trail < trails->items + trails->count; trail++)
        extend_trail(arena, trails, trail, find_own(trail->end, name, found));
    return true;
}

/* A recursive type has paths of any length. */
static bool is_too_long(struct aw_names path, struct aw_found *found)
{
    *found = (struct aw_found){0};
    if (path.count > AW_SCHEMA_MAX_DEPTH)
        found->refusal = "has more names than a schema has levels";
    return found->refusal != NULL;
}

bool aw_find_in_inputs(struct aw_arena *arena, struct aw_folded folded,
                       struct aw_input_range inputs, struct aw_names path, struct aw_found *found,
                       struct aw_error *err)
{
    if (is_too_long(path, found))
        return true;
    const struct aw_reconcile_detail *detail = folded.detail;
    struct aw_trails *trails = aw_arena_allocate(arena, 1, sizeof *trails);
    trails->lacking = inputs.may_be_absent;
    for (size_t i = 0; i < detail->subject_count; i++) {
        const struct subject *subject = &detail->subjects[i];
        if (subject->input_index - inputs.first < inputs.count)
            begin_trail(arena, trails, subject,
                        inputs.after_casts ? subject->cast_only : subject->whole);
    }
    for (; found->unknown < path.count; found->unknown++) {
        if (!step_by_own_name(arena, trails, path.items[found->unknown], found))
            return true;
    }
    narrow_trails(arena, trails, (struct steps){list_steps(arena, path), path.step_count});
    return settle_type(arena, detail, path, trails, found, err);
}

static bool is_visible(const struct column *column, size_t share_count)
{
    return aw_column_is_supplied(column) && column->owner < (int)share_count;
}

static const struct column *find_in_record(const struct form *record, const char *name,
                                           size_t share_count)
{
    for (size_t i = 0; i < record->column_count; i++) {
        const struct column *column = &record->columns[i];
        if (column->is_computed && is_visible(column, share_count) &&
            strcmp(record->type.fields[i].name, name) == 0)
            return column;
    }
    return aw_row_column(record, aw_bytes_of_text(name));
}

static void list_row_names(struct aw_arena *arena, const struct slot *slot, size_t share_count,
                           struct aw_found *found)
{
    const char **names = NULL;
    size_t count = 0;
    bool has_record = false;
    for (size_t i = 0; i < slot->form_count; i++) {
        const struct form *form = slot->forms[i];
        has_record |= form->type.kind == AW_RECORD;
        for (size_t c = 0; c < form->column_count; c++) {
            if (is_visible(&form->columns[c], share_count))
                AW_PUSH(arena, names, count, form->type.fields[c].name);
        }
    }
    AW_PUSH(arena, names, count, NULL);
    found->known = names;
    if (!has_record)
        found->refusal = refuse_non_record(arena, slot->type);
}

static const struct column *find_column(struct aw_arena *arena, const struct slot *slot,
                                        const char *name, size_t share_count,
                                        struct aw_found *found)
{
    const struct column *first = NULL;
    for (size_t i = 0; i < slot->form_count; i++) {
        const struct column *column = find_in_record(slot->forms[i], name, share_count);
        if (column != NULL && first != NULL)
            found->refusal = in_several_branches;
        first = first != NULL ? first : column;
    }
    if (first == NULL)
        list_row_names(arena, slot, share_count, found);
    else if (!is_visible(first, share_count))
        found->refusal = "is of this side or a later one; sides are joined in order, so put the "
                         "side that has it first";
    return found->refusal == NULL ? first : NULL;
}

static void begin_share(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                        const struct column *column, struct aw_trails *trails)
{
    if (column->is_computed) {
        begin_trail(arena, trails, detail->computed, detail->computed->selected);
        return;
    }
    for (size_t i = 0; i < detail->subject_count; i++) {
        const struct subject *subject = &detail->subjects[i];
        if (detail->shares[subject->input_index] != (size_t)column->owner)
            continue;
        begin_trail(arena, trails, subject, subject->selected);
        trails->lacking |= subject->input->may_be_absent;
    }
}

/* By output names. None, if the row has no such way. */
static struct steps find_steps(struct aw_arena *arena, const struct slot *slot,
                               struct aw_names path, size_t share_count)
{
    struct step *steps = list_steps(arena, path);
    for (size_t i = 0; i < path.step_count; i++) {
        if (slot->form_count != 1)
            return (struct steps){0};
        const struct form *form = slot->forms[0];
        if (steps[i].name != NULL)
            steps[i].column = find_in_record(form, steps[i].name, share_count);
        if (steps[i].name != NULL ? steps[i].column == NULL : form->element == NULL)
            return (struct steps){0};
        slot = steps[i].name != NULL ? steps[i].column->slot : form->element;
    }
    return (struct steps){steps, path.step_count};
}

static bool settle_in_row(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                          struct aw_names path, struct steps steps, struct aw_trails *trails,
                          struct aw_found *found, struct aw_error *err)
{
    static const struct aw_type nothing = {.kind = AW_RECORD, .name = "Nothing"};
    if (found->is_collected && path.is_counted) {
        found->type = array_of(arena, &nothing);
        found->trails = trails;
        return true;
    }
    /* The trails of a collected array start at an item. */
    if (found->is_collected) {
        trails->lacking = false;
        steps = steps.count > 0 ? (struct steps){steps.items + 1, steps.count - 1} : steps;
    }
    narrow_trails(arena, trails, steps);
    return settle_type(arena, detail, path, trails, found, err);
}

bool aw_find_in_row(struct aw_arena *arena, const struct aw_reconciled *reconciled,
                    size_t share_count, struct aw_names path, struct aw_found *found,
                    struct aw_error *err)
{
    if (is_too_long(path, found))
        return true;
    const struct aw_reconcile_detail *detail = reconciled->detail;
    struct aw_trails *trails = aw_arena_allocate(arena, 1, sizeof *trails);
    const struct column *column = NULL;
    for (; found->unknown < path.count; found->unknown++) {
        column = find_column(arena, column != NULL ? column->slot : detail->top,
                             path.items[found->unknown], share_count, found);
        if (column == NULL)
            return true;
        if (found->unknown == 0) {
            found->share = (size_t)column->owner;
            begin_share(arena, detail, column, trails);
        }
        if (column->is_into || column->is_source_field)
            continue;
        for (struct trail *trail = trails->items; trail < trails->items + trails->count; trail++)
            extend_trail(arena, trails, trail,
                         trail->end != NULL ? aw_column_strand(column, trail->subject) : NULL);
    }
    if (column != NULL && column->is_source_field) {
        found->type = aw_type_primitive(AW_STRING);
        found->trails = trails;
        return true;
    }
    found->is_collected = column != NULL && column->collects;
    struct steps steps =
        find_steps(arena, column != NULL ? column->slot : detail->top, path, share_count);
    return settle_in_row(arena, detail, path, steps, trails, found, err);
}

static const struct trail *find_trail(const struct aw_trails *trails, size_t input, size_t writer)
{
    const struct trail *trail = trails->items;
    for (; trail + 1 < trails->items + trails->count; trail++) {
        const struct subject *subject = trail->subject;
        if (subject->input_index == input && writer - subject->first_writer < subject->writer_count)
            break;
    }
    return trail;
}

/* One value's mapping in the making. A record of one field is encoded as that field, so each step
 * down the trail is a record's mapping with one child. */
struct descent {
    struct mapper mapper;
    const struct trail *trail;
    const struct slot *slot;
    const struct aw_type *holder; /* a record whose one field has the value's type */
};

static const struct aw_type *record_of(struct aw_arena *arena, const struct aw_field *fields,
                                       size_t count)
{
    return aw_type_copy(
        arena,
        &(struct aw_type){.kind = AW_RECORD, .name = "Values", .count = count, .fields = fields});
}

static const struct aw_type *holder_of(struct aw_arena *arena, const struct aw_type *type)
{
    struct aw_field *field = aw_arena_allocate(arena, 1, sizeof *field);
    field->type = type;
    return record_of(arena, field, 1);
}

static const struct aw_mapping *descend(struct descent *descent, size_t step,
                                        const struct member *member);

static const struct aw_mapping *descend_field(struct descent *descent, size_t step, size_t writer,
                                              int *source)
{
    struct aw_arena *arena = descent->mapper.arena;
    const struct strand *strand = descent->trail->strands[step];
    const struct member *member = aw_shape_member(strand->shape, writer);
    *source = member != NULL ? member->position : AW_NO_SOURCE;
    if (member != NULL)
        return descend(descent, step + 1, member);
    member = aw_strand_default(strand, writer);
    if (member == NULL)
        return aw_map_absent(arena, descent->slot->type);
    return aw_map_constant(arena, member->field->default_value, descend(descent, step + 1, member));
}

static bool has_strand(const struct variant *variant, const struct strand *strand)
{
    return (uintptr_t)strand - (uintptr_t)variant->strands < variant->strand_count * sizeof *strand;
}

static const struct aw_mapping *descend(struct descent *descent, size_t step,
                                        const struct member *member)
{
    struct aw_arena *arena = descent->mapper.arena;
    const struct trail *trail = descent->trail;
    if (step == trail->length)
        return aw_map_member(&descent->mapper, descent->slot, trail->end, member);
    const struct shape *shape = step == 0 ? trail->top : trail->strands[step - 1]->shape;
    const struct aw_mapping **branches = aw_branch_mappings(arena, member->type);
    for (size_t i = 0; i < aw_branch_count(member->type); i++) {
        const struct aw_type *branch = aw_branch_at(member->type, i);
        if (branch->kind == AW_NULL) {
            branches[i] = aw_map_null(arena, descent->slot->type);
            continue;
        }
        int *source = NULL;
        struct aw_mapping *record = aw_mapping_new_record(arena, branch, descent->holder, &source);
        *source = AW_NO_SOURCE;
        record->children[0] = has_strand(aw_shape_variant(shape, member, i), trail->strands[step])
                                  ? descend_field(descent, step, member->writer, source)
                                  : aw_map_absent(arena, descent->slot->type);
        branches[i] = record;
    }
    return aw_map_branches(arena, member->type, descent->slot->type, branches);
}

static const struct aw_mapping *map_topic(struct aw_arena *arena, const struct subject *subject)
{
    const struct aw_type *string = aw_type_primitive(AW_STRING);
    return aw_map_constant(arena, aw_arena_keep_json(arena, json_string(subject->input->topic)),
                           aw_map_to_leaf(arena, string, string));
}

const struct aw_mapping *aw_projection(struct aw_arena *arena, const struct aw_found *values,
                                       size_t count, size_t input, size_t writer)
{
    const struct trail *first = find_trail(values->trails, input, writer);
    const struct member *top = first->subject->writer_count == 1
                                   ? first->top->members
                                   : aw_shape_member(first->top, writer);
    struct aw_field *fields = aw_arena_allocate(arena, count, sizeof *fields);
    /* One pass over the fields serves all values, unless one of them is the whole record. */
    bool reads_whole = top->type->kind != AW_RECORD;
    for (size_t i = 0; i < count; i++) {
        fields[i].type = values[i].type;
        reads_whole |= values[i].trails->slot != NULL &&
                       find_trail(values[i].trails, input, writer)->length == 0;
    }
    bool needs_holder = reads_whole && top->type->kind == AW_RECORD && top->type->name != NULL;
    int *sources = NULL;
    struct aw_mapping *mapping =
        aw_mapping_new_record(arena, needs_holder ? holder_of(arena, top->type) : top->type,
                              record_of(arena, fields, count), &sources);
    for (size_t i = 0; i < count; i++) {
        struct descent descent = {.mapper = {.arena = arena, .subject = first->subject},
                                  .trail = find_trail(values[i].trails, input, writer),
                                  .slot = values[i].trails->slot,
                                  .holder = holder_of(arena, values[i].type)};
        sources[i] = AW_NO_SOURCE;
        if (descent.slot == NULL) {
            mapping->children[i] = map_topic(arena, first->subject);
        } else if (descent.trail->end == NULL) {
            mapping->children[i] = aw_map_absent(arena, values[i].type);
        } else if (reads_whole) {
            sources[i] = 0;
            mapping->children[i] = descend(&descent, 0, top);
        } else {
            mapping->children[i] = descend_field(&descent, 0, top->writer, &sources[i]);
        }
    }
    return mapping;
}

const struct aw_mapping *aw_item_projection(struct aw_arena *arena, const struct aw_found *value,
                                            size_t input, size_t writer)
{
    const struct trail *trail = find_trail(value->trails, input, writer);
    struct mapper mapper = {.arena = arena, .subject = trail->subject};
    return aw_map_member(&mapper, value->trails->slot, trail->end,
                         aw_shape_member(trail->end, writer));
}

struct aw_origin aw_found_origin(const struct aw_found *value, size_t input)
{
    const struct aw_trails *trails = value->trails;
    struct aw_origin origin = {.is_topic = trails->slot == NULL && !value->is_collected};
    for (const struct trail *trail = trails->items; trail < trails->items + trails->count;
         trail++) {
        const struct subject *subject = trail->subject;
        if (trail->end == NULL || trail->length == 0 ||
            (value->share == 0 && subject->input_index != input))
            continue;
        const struct strand *strand = trail->strands[0];
        return (struct aw_origin){.strand = strand,
                                  .input = subject->input_index,
                                  .is_computed = strand->is_computed || subject->is_computed,
                                  .is_of_output = subject->is_computed,
                                  .computed = (size_t)strand->shape->members->position,
                                  .value = value,
                                  .trail = trail};
    }
    return origin;
}

const struct aw_mapping *aw_projection_below(struct aw_arena *arena, struct aw_origin origin,
                                             const struct member *member)
{
    struct descent descent = {.mapper = {.arena = arena, .subject = origin.trail->subject},
                              .trail = origin.trail,
                              .slot = origin.value->trails->slot,
                              .holder = holder_of(arena, origin.value->type)};
    return descend(&descent, 1, member);
}

const struct aw_mapping *aw_empty_projection(struct aw_arena *arena, const struct aw_type *schema)
{
    int *sources = NULL;
    return aw_mapping_new_record(arena, schema, record_of(arena, NULL, 0), &sources);
}
