#include "lib/reconcile/fixed_key.h"

#include "lib/avro/convert.h"
#include "lib/reconcile/convert.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/key_form.h"
#include "lib/reconcile/support.h"

/* Maps the schema that would be published to the one that is. */
struct narrower {
    struct aw_arena *arena;
    struct aw_table records; /* struct form -> struct aw_mapping */
    struct aw_error *err;
};

static const struct aw_mapping *narrow_slot(struct narrower *narrower, const struct slot *slot,
                                            const char *path);

static const struct aw_mapping *refuse(struct narrower *narrower, const char *path,
                                       const char *change)
{
    if (*path == '\0')
        aw_error_set(narrower->err, AW_ERROR_SCHEMA, "the key %s", change);
    else
        aw_error_set(narrower->err, AW_ERROR_SCHEMA, "key field `%s` %s", path, change);
    return NULL;
}

static const struct aw_mapping *narrow_record(struct narrower *narrower, const struct form *form,
                                              const struct aw_type *to, const char *path)
{
    struct aw_mapping *mapping = aw_table_get(&narrower->records, AW_BYTES_OF(form));
    if (mapping != NULL)
        return mapping;
    int *sources = NULL;
    mapping = aw_mapping_new_record(narrower->arena, &form->type, to, &sources);
    aw_table_put(&narrower->records, narrower->arena, AW_BYTES_OF(form), mapping);
    /* Published fields all stay, in their order, and new ones follow them. */
    for (size_t i = 0; i < form->type.count; i++) {
        const struct column *column = &form->columns[i];
        const char *inner = aw_path_join(narrower->arena, path, column->name);
        if (column->published == NULL || i >= to->count)
            return refuse(narrower, inner, "is new");
        if (column->lacking && !aw_holds_null(column->published->type))
            return refuse(narrower, inner, "is published, but some keys lack it");
        sources[i] = (int)i;
        mapping->children[i] = narrow_slot(narrower, column->slot, inner);
        if (mapping->children[i] == NULL)
            return NULL;
    }
    return form->type.count == to->count ? mapping : refuse(narrower, path, "has lost a field");
}

static const json_t *allowed_by(const struct aw_type *type)
{
    return json_object_get(json_object_get(type->properties, "connect.parameters"), "allowed");
}

/* No conversion looks at these, so values would pass that the schema says it has not. */
static const char *outgrown_property(const struct aw_type *from, const struct aw_type *to)
{
    const json_t *width = json_object_get(to->properties, "connect.type");
    if (width != NULL && !json_equal(width, json_object_get(from->properties, "connect.type")))
        return "has outgrown its published `connect.type`";
    if (allowed_by(to) != NULL && !json_equal(allowed_by(to), allowed_by(from)))
        return "has outgrown its published `allowed` list";
    return NULL;
}

static const struct aw_mapping *narrow_leaf(struct narrower *narrower, const struct aw_type *from,
                                            const struct aw_type *to, const char *path)
{
    const char *outgrown = outgrown_property(from, to);
    return outgrown != NULL ? refuse(narrower, path, outgrown)
                            : aw_map_to_leaf(narrower->arena, from, to);
}

static const struct aw_mapping *narrow_form(struct narrower *narrower, const struct form *form,
                                            const struct aw_type *to, const char *path)
{
    struct aw_arena *arena = narrower->arena;
    const struct aw_type *from = &form->type;
    if (aw_conversion_between(from, to) != AW_CONVERSION_NONE)
        return narrow_leaf(narrower, from, to, path);
    if (from->kind != to->kind || aw_type_is_leaf(to)) {
        return refuse(narrower, path,
                      aw_arena_printf(arena, "is published as %s, which holds no %s",
                                      aw_type_text(arena, to), aw_type_text(arena, from)));
    }
    if (from->kind == AW_RECORD)
        return narrow_record(narrower, form, to, path);
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_ELEMENTS, from, to, 1);
    mapping->children[0] = narrow_slot(narrower, form->element, path);
    return mapping->children[0] != NULL ? mapping : NULL;
}

/* The branch of that name, or else the only one. SIZE_MAX if there is neither. */
static size_t find_branch(const struct aw_type *published, const struct aw_type *from)
{
    for (size_t i = 0; i < aw_branch_count(published); i++) {
        const struct aw_type *branch = aw_branch_at(published, i);
        bool is_only = branch->kind != AW_NULL && aw_value_branch_count(published) == 1;
        if (is_only || strcmp(aw_type_branch_name(branch), aw_type_branch_name(from)) == 0)
            return i;
    }
    return SIZE_MAX;
}

static const struct aw_mapping *narrow_slot(struct narrower *narrower, const struct slot *slot,
                                            const char *path)
{
    struct aw_arena *arena = narrower->arena;
    const struct aw_type *to = slot->published;
    if (to == NULL)
        return refuse(narrower, path, "has a new type");
    const struct aw_mapping **branches = aw_branch_mappings(arena, slot->type);
    if (slot->nullable) {
        branches[slot->null_branch] =
            aw_holds_null(to)
                ? aw_map_null(arena, to)
                : aw_mapping_new(arena, AW_MAPPING_CONVERT, aw_type_primitive(AW_NULL), to, 0);
    }
    for (size_t i = 0; i < slot->form_count; i++) {
        size_t branch = find_branch(to, &slot->forms[i]->type);
        if (branch == SIZE_MAX)
            return refuse(narrower, path, "has a new branch");
        const struct aw_mapping *value =
            narrow_form(narrower, slot->forms[i], aw_branch_at(to, branch), path);
        if (value == NULL)
            return NULL;
        branches[aw_slot_branch(slot, i)] = aw_map_into(arena, value, to, branch);
    }
    return aw_map_branches(arena, slot->type, to, branches);
}

static const struct strand *find_strand(const struct variant *record, const char *name)
{
    const struct strand *found = aw_named_get(&record->by_own_name, name);
    for (size_t i = 0; found == NULL && i < record->strand_count; i++) {
        const struct aw_field *field = aw_shape_newest(record->strands[i].shape)->field;
        for (size_t k = 0; k < field->alias_count; k++)
            found = strcmp(field->aliases[k], name) == 0 ? &record->strands[i] : found;
    }
    return found;
}

static void keep_names(struct aw_arena *arena, struct aw_reconcile_input *input,
                       const struct aw_type *published)
{
    struct aw_reconciled folded;
    struct aw_error met_again;
    if (!aw_key_fold(arena, input, &folded, &met_again))
        return;
    const struct shape *shape = folded.detail->subjects->whole;
    struct aw_table taken = {0};
    for (size_t i = 0; i < published->count; i++)
        aw_named_put(&taken, arena, published->fields[i].name, published);
    struct aw_selection selection = {0};
    for (size_t i = 0; shape->variant_count == 1 && i < published->count; i++) {
        const struct strand *strand = find_strand(shape->variants[0], published->fields[i].name);
        if (strand != NULL && aw_set_add(&taken, arena, aw_bytes_of_text(strand->own_name))) {
            struct aw_rename rename = {strand->own_name, published->fields[i].name};
            AW_PUSH(arena, selection.renames, selection.rename_count, rename);
        }
    }
    input->selection = selection;
}

void aw_keep_published_key_names(struct aw_arena *arena, struct aw_reconcile_request *request)
{
    const struct aw_type *published =
        request->published != NULL ? aw_value_branch(request->published) : NULL;
    if (published == NULL || published->kind != AW_RECORD)
        return;
    struct aw_reconcile_input *inputs =
        aw_arena_allocate(arena, request->input_count, sizeof *inputs);
    for (size_t i = 0; i < request->input_count; i++) {
        inputs[i] = request->inputs[i];
        keep_names(arena, &inputs[i], published);
    }
    request->inputs = inputs;
}

bool aw_keep_published_key(struct aw_arena *arena, struct aw_reconciled *keys, struct aw_error *err)
{
    const struct slot *top = keys->detail->top;
    if (top->published == NULL || !keys->changed)
        return true;
    keys->into_published = narrow_slot(&(struct narrower){.arena = arena, .err = err}, top, "");
    keys->output = top->published;
    keys->changed = false;
    return keys->into_published != NULL;
}

const struct aw_mapping *aw_written_key_mapping(struct aw_arena *arena,
                                                const struct aw_reconciled *keys, size_t input,
                                                size_t writer, struct aw_error *err)
{
    const struct aw_mapping *first = aw_reconciled_mapping(arena, keys, input, writer, err);
    if (first == NULL || keys->into_published == NULL)
        return first;
    struct aw_mapping *chain =
        aw_mapping_new(arena, AW_MAPPING_CHAIN, first->from, keys->output, 2);
    chain->children[0] = first;
    chain->children[1] = keys->into_published;
    return chain;
}
