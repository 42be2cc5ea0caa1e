#include "lib/reconcile/key_form.h"

#include <stdlib.h>

#include "lib/avro/leaf.h"
#include "lib/reconcile/convert.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/match_forms.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

/* A form is encoded as a union of these. */
enum form_branch {
    FORM_NULL,
    FORM_TEXT,
    FORM_FIELDS,
    FORM_OF_NO_KEY,
    FORM_BRANCH_COUNT,
};

struct former {
    struct aw_arena *arena;
    const struct aw_type *form;
    const struct aw_mapping **defaults;
    size_t default_count;
    const char *lone_field;
    const char *unlike_types;
};

/* A record's fields. Any other value is its own only field, with no name. */
struct fields {
    const struct column *columns;
    size_t count;
};

static const struct aw_mapping *map_slot(struct former *former, const struct slot *slot,
                                         const struct slot *like, bool is_top);

bool aw_key_fold(struct aw_arena *arena, const struct aw_reconcile_input *input,
                 struct aw_reconciled *folded, struct aw_error *err)
{
    /* Widening keeps an instant equal to itself in a finer unit, as text would not. */
    const struct aw_reconcile_request request = {.combination = AW_COMBINE_KEYS,
                                                 .inputs = input,
                                                 .input_count = 1,
                                                 .on_conflict = AW_CONFLICT_WIDEN};
    return aw_reconcile(arena, &request, folded, err);
}

/* A recursive record, like an array or a map, is compared by its text. */
static bool has_fields(const struct form *form)
{
    return form->type.kind == AW_RECORD && !aw_type_is_scalar(&form->type) &&
           !form->variants[0]->recursive;
}

static const struct form *record_in(const struct slot *slot)
{
    return slot->form_count == 1 && has_fields(slot->forms[0]) ? slot->forms[0] : NULL;
}

static bool wraps_a_record(const struct form *form)
{
    return form != NULL && form->type.count == 1 && record_in(form->columns[0].slot) != NULL;
}

static struct fields fields_of(struct aw_arena *arena, const struct slot *slot)
{
    const struct form *record = record_in(slot);
    if (record != NULL)
        return (struct fields){record->columns, record->type.count};
    struct column *itself = aw_arena_allocate(arena, 1, sizeof *itself);
    itself->slot = slot;
    return (struct fields){itself, 1};
}

/* What the field is in a key that lacks it, or NULL. */
static const json_t *default_of(const struct column *column)
{
    if (column->strand_count == 0)
        return NULL;
    const struct slot *slot = column->slot;
    const struct shape *shape = column->strands[0]->shape;
    for (size_t i = shape->member_count; i-- > 0;) {
        const json_t *value = shape->members[i].field->default_value;
        if (json_is_null(value) && slot->nullable)
            break;
        if (slot->form_count == 1 && aw_default_fits(&slot->forms[0]->type, value))
            return value;
    }
    return slot->nullable ? json_null() : NULL;
}

static struct aw_mapping *begin_fields(struct former *former, const struct aw_type *from,
                                       size_t count, int **sources)
{
    struct aw_field *fields = aw_arena_allocate(former->arena, count, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        fields[i] = (struct aw_field){.name = "form", .type = former->form};
    struct aw_type to = {.kind = AW_RECORD, .name = "Form", .count = count, .fields = fields};
    return aw_mapping_new_record(former->arena, from, aw_type_copy(former->arena, &to), sources);
}

/* `like` is NULL for a key's own form. */
static const struct aw_mapping *map_text(struct former *former, const struct form *form,
                                         const struct slot *like)
{
    struct aw_arena *arena = former->arena;
    const struct aw_type *from =
        form->type.unrepaired != NULL ? form->type.unrepaired : &form->type;
    struct aw_side_types types = {0};
    for (size_t i = 0; like != NULL && i < like->form_count; i++)
        AW_PUSH(arena, types.types, types.count, &like->forms[i]->type);
    if (former->unlike_types == NULL)
        former->unlike_types =
            aw_match_unlike_types(arena, (struct aw_side_types){&from, 1}, types);
    return aw_map_into(arena, aw_map_to_match_text(arena, from, like != NULL ? &types : NULL),
                       former->form, FORM_TEXT);
}

static const struct aw_mapping *map_own(struct former *former, const struct form *form)
{
    if (!has_fields(form))
        return map_text(former, form, NULL);
    int *sources = NULL;
    struct aw_mapping *mapping = begin_fields(former, &form->type, form->type.count, &sources);
    for (size_t i = 0; i < mapping->count; i++) {
        sources[i] = (int)i;
        mapping->children[i] = map_slot(former, form->columns[i].slot, NULL, false);
    }
    return mapping->count == 1 ? mapping
                               : aw_map_into(former->arena, mapping, former->form, FORM_FIELDS);
}

static void note_lone_field(struct former *former, const struct column *column)
{
    if (former->lone_field == NULL)
        former->lone_field = column->name != NULL ? column->name : "value";
}

static const struct aw_mapping *map_default(struct former *former, const struct column *column)
{
    const json_t *value = default_of(column);
    if (value == NULL)
        note_lone_field(former, column);
    if (value == NULL || json_is_null(value))
        return aw_map_absent(former->arena, former->form);
    return aw_map_constant(former->arena, value, map_own(former, column->slot->forms[0]));
}

/* Its own name first, then each other that it has or had. NULL after the last. */
static const char *name_of(const struct column *column, size_t index)
{
    if (index == 0 || column->strand_count == 0)
        return index == 0 ? column->name : NULL;
    const struct strand *strand = column->strands[0];
    if (--index < strand->former_name_count)
        return strand->former_names[index];
    index -= strand->former_name_count;
    const struct aw_field *field = aw_shape_newest(strand->shape)->field;
    return index < field->alias_count ? field->aliases[index] : NULL;
}

struct pairing {
    int *partner_of; /* for each of the other's fields, one of ours or AW_NO_SOURCE */
    bool *is_taken;  /* of ours */
    size_t count;
};

static void pair(struct pairing *pairing, size_t ours, size_t theirs)
{
    if (pairing->is_taken[ours] || pairing->partner_of[theirs] != AW_NO_SOURCE)
        return;
    pairing->partner_of[theirs] = (int)ours;
    pairing->is_taken[ours] = true;
    pairing->count++;
}

/* By each field's first `most_names` names. */
static void pair_by_name(struct aw_arena *arena, struct pairing *pairing, struct fields ours,
                         struct fields theirs, size_t most_names)
{
    struct aw_table by_name = {0};
    const char *name = NULL;
    for (size_t i = 0; i < ours.count; i++) {
        for (size_t n = 0; n < most_names && (name = name_of(&ours.columns[i], n)) != NULL; n++) {
            if (!pairing->is_taken[i])
                aw_named_put(&by_name, arena, name, &ours.columns[i]);
        }
    }
    for (size_t i = 0; i < theirs.count; i++) {
        for (size_t n = 0; n < most_names && (name = name_of(&theirs.columns[i], n)) != NULL; n++) {
            const struct column *found = aw_named_get(&by_name, name);
            if (found != NULL)
                pair(pairing, (size_t)(found - ours.columns), i);
        }
    }
}

/* The only field, or the only one with no default; else SIZE_MAX. */
static size_t main_field(struct fields fields)
{
    size_t found = SIZE_MAX;
    size_t count = 0;
    for (size_t i = 0; i < fields.count; i++) {
        if (fields.count == 1 || default_of(&fields.columns[i]) == NULL) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : SIZE_MAX;
}

static struct pairing pair_fields(struct aw_arena *arena, struct fields ours, struct fields theirs)
{
    struct pairing pairing = {aw_arena_allocate(arena, theirs.count, sizeof *pairing.partner_of),
                              aw_arena_allocate(arena, ours.count, sizeof *pairing.is_taken), 0};
    for (size_t i = 0; i < theirs.count; i++)
        pairing.partner_of[i] = AW_NO_SOURCE;
    pair_by_name(arena, &pairing, ours, theirs, 1);
    pair_by_name(arena, &pairing, ours, theirs, SIZE_MAX);
    if (pairing.count == 0 && main_field(ours) != SIZE_MAX && main_field(theirs) != SIZE_MAX)
        pair(&pairing, main_field(ours), main_field(theirs));
    return pairing;
}

static const struct aw_mapping *map_fields(struct former *former, const struct form *form,
                                           const struct slot *like, bool is_top)
{
    struct aw_arena *arena = former->arena;
    struct slot alone = {.type = &form->type, .forms = &form, .form_count = 1};
    struct fields ours = fields_of(arena, &alone);
    struct fields theirs = fields_of(arena, like);
    struct pairing pairing = pair_fields(arena, ours, theirs);
    if (pairing.count == 0 && ours.count + theirs.count > 0)
        note_lone_field(former, theirs.count > 0 ? theirs.columns : ours.columns);
    int *sources = NULL;
    struct aw_mapping *mapping =
        begin_fields(former, &form->type, theirs.count + ours.count - pairing.count, &sources);
    for (size_t i = 0; i < theirs.count; i++) {
        sources[i] = pairing.partner_of[i];
        mapping->children[i] =
            sources[i] != AW_NO_SOURCE
                ? map_slot(former, ours.columns[sources[i]].slot, theirs.columns[i].slot, false)
                : map_default(former, &theirs.columns[i]);
    }
    for (size_t i = 0, next = theirs.count; i < ours.count; i++) {
        if (pairing.is_taken[i])
            continue;
        /* Only the end of a form can be cut off. */
        if (!is_top)
            note_lone_field(former, &ours.columns[i]);
        const struct aw_mapping *value = map_default(former, &ours.columns[i]);
        AW_PUSH(arena, former->defaults, former->default_count, value);
        sources[next] = (int)i;
        mapping->children[next++] = map_slot(former, ours.columns[i].slot, NULL, false);
    }
    return theirs.count == 1 ? mapping : aw_map_into(arena, mapping, former->form, FORM_FIELDS);
}

static const struct aw_mapping *map_like(struct former *former, const struct form *form,
                                         const struct slot *like, bool is_top)
{
    while (wraps_a_record(record_in(like)))
        like = like->forms[0]->columns[0].slot;
    if (!has_fields(form) && record_in(like) == NULL)
        return map_text(former, form, like);
    if (!has_fields(form) || !wraps_a_record(form))
        return map_fields(former, form, like, is_top);
    int *sources = NULL;
    struct aw_mapping *mapping = begin_fields(former, &form->type, 1, &sources);
    mapping->children[0] = map_slot(former, form->columns[0].slot, like, is_top);
    return mapping;
}

/* Among the branches of a union of several, a record is compared by its text. */
static const struct aw_mapping *map_slot(struct former *former, const struct slot *slot,
                                         const struct slot *like, bool is_top)
{
    const struct aw_mapping **branches = aw_branch_mappings(former->arena, slot->type);
    if (slot->nullable)
        branches[slot->null_branch] = aw_map_null(former->arena, former->form);
    for (size_t i = 0; i < slot->form_count; i++) {
        const struct form *form = slot->forms[i];
        const struct aw_mapping **branch = &branches[aw_slot_branch(slot, i)];
        if (slot->form_count > 1)
            *branch = map_text(former, form, like);
        else
            *branch = like != NULL ? map_like(former, form, like, is_top) : map_own(former, form);
    }
    return aw_map_branches(former->arena, slot->type, former->form, branches);
}

static struct former begin_former(struct aw_arena *arena)
{
    const struct aw_type **branches = aw_arena_allocate(arena, FORM_BRANCH_COUNT, sizeof *branches);
    branches[FORM_NULL] = aw_type_primitive(AW_NULL);
    branches[FORM_TEXT] = aw_type_primitive(AW_STRING);
    branches[FORM_FIELDS] = branches[FORM_OF_NO_KEY] =
        aw_type_copy(arena, &(struct aw_type){.kind = AW_RECORD, .name = "Form"});
    struct aw_type form = {.kind = AW_UNION, .count = FORM_BRANCH_COUNT, .branches = branches};
    return (struct former){.arena = arena, .form = aw_type_copy(arena, &form)};
}

const struct aw_mapping *aw_key_form(struct aw_arena *arena, const struct aw_reconciled *folded)
{
    struct former former = begin_former(arena);
    return map_slot(&former, folded->detail->top, NULL, true);
}

struct aw_key_search aw_key_search(struct aw_arena *arena, const struct aw_reconciled *folded,
                                   const struct aw_reconciled *other)
{
    struct former former = begin_former(arena);
    const struct slot *top = folded->detail->top;
    const struct aw_mapping *mapping = map_slot(&former, top, other->detail->top, true);
    int *sources = NULL;
    if (former.lone_field != NULL) {
        former.default_count = 0;
        mapping = aw_map_into(arena, begin_fields(&former, top->type, 0, &sources), former.form,
                              FORM_OF_NO_KEY);
    }
    struct aw_mapping *defaults =
        begin_fields(&former, aw_type_primitive(AW_NULL), former.default_count, &sources);
    for (size_t i = 0; i < former.default_count; i++) {
        sources[i] = AW_NO_SOURCE;
        defaults->children[i] = former.defaults[i];
    }
    return (struct aw_key_search){mapping, defaults, former.lone_field, former.unlike_types};
}

static void sign_leaf(const struct aw_type *type, struct aw_buffer *out)
{
    bool is_plain = type->logical == AW_LOGICAL_NONE &&
                    (aw_type_is_integer(type) || type->kind == AW_STRING || type->kind == AW_ENUM);
    if (is_plain)
        aw_buffer_append_text(out, "text");
    else
        aw_type_describe(type, out);
    aw_buffer_append_text(out, aw_type_is_only_labelled(type) ? " by label" : "");
}

static void sign_slot(const struct slot *slot, size_t version_count, struct aw_buffer *out)
{
    if (slot->form_count != 1 || !has_fields(slot->forms[0])) {
        if (slot->form_count == 1 && aw_type_is_scalar(&slot->forms[0]->type))
            sign_leaf(&slot->forms[0]->type, out);
        else /* any new version may change such a text */
            aw_buffer_printf(out, "of %zu versions", version_count);
        return;
    }
    const struct form *record = slot->forms[0];
    for (size_t i = 0; i < record->type.count; i++) {
        const struct column *column = &record->columns[i];
        const struct member *filler = column->strands[0]->default_from;
        char *value =
            filler != NULL ? json_dumps(filler->field->default_value, JSON_ENCODE_ANY) : NULL;
        aw_buffer_printf(out, "(%s = %s: ", column->name, value != NULL ? value : "");
        free(value);
        sign_slot(column->slot, version_count, out);
        aw_buffer_append_byte(out, ')');
    }
}

const char *aw_key_form_signature(struct aw_arena *arena, const struct aw_reconciled *folded)
{
    struct aw_buffer text = {0};
    sign_slot(folded->detail->top, folded->detail->request.inputs[0].writer_count, &text);
    return aw_take_text(arena, &text);
}
