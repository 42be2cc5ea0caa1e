/* Mappings to the text that a join matches by, from a path in an input or in the row. A record of
 * one field is encoded as that field, so each step down a path is a record's mapping with one
 * child. */
#include "lib/reconcile/convert.h"
#include "lib/reconcile/mapper.h"
#include "lib/reconcile/match_forms.h"
#include "lib/reconcile/row_path.h"
#include "lib/reconcile/select.h"
#include "lib/reconcile/support.h"

struct text_mapper {
    struct aw_arena *arena;
    const struct aw_type *text;    /* ["null", "string"] */
    const struct aw_type *holder;  /* a record with one field of that type */
    struct aw_table found_by_step; /* struct text_step -> struct aw_mapping */
    struct mapper values;          /* for a path in the row */
    const struct aw_side_types *side;
    struct aw_side_types own; /* for the side's own half, which has no `side` */
};

struct text_step {
    const struct form *form; /* in the row; NULL for a path in the input */
    const struct variant *variant;
    size_t writer;
    const char *path;
};

static struct text_mapper begin_text(struct aw_arena *arena, const struct aw_side_types *side)
{
    struct aw_field *field = aw_arena_allocate(arena, 1, sizeof *field);
    field->name = "match";
    field->type = aw_type_or_null(arena, aw_type_primitive(AW_STRING));
    struct aw_type holder = {.kind = AW_RECORD, .name = "Match", .count = 1, .fields = field};
    return (struct text_mapper){
        .arena = arena, .text = field->type, .holder = aw_type_copy(arena, &holder), .side = side};
}

/* A writer's value, and for a path in the row the slot that it goes to. */
struct text_source {
    const struct slot *slot;
    const struct shape *shape;
    const struct member *member;
};

static const struct aw_mapping *text_of_member(struct text_mapper *mapper,
                                               struct text_source source, const char *path);

static const struct aw_mapping *text_of_topic(struct text_mapper *mapper)
{
    struct aw_arena *arena = mapper->arena;
    const struct aw_type *string = mapper->text->branches[1];
    return aw_map_constant(
        arena, aw_arena_keep_json(arena, json_string(mapper->values.subject->input->topic)),
        aw_map_into(arena, aw_map_to_leaf(arena, string, string), mapper->text, 1));
}

static const struct aw_mapping *text_of_field(struct text_mapper *mapper, struct text_step step,
                                              int *position)
{
    const char *rest = NULL;
    struct aw_bytes name = aw_path_split(step.path, &rest);
    const struct column *column = step.form != NULL ? aw_row_column(step.form, name) : NULL;
    if (column != NULL && column->is_source_field)
        return text_of_topic(mapper);
    const struct strand *strand = NULL;
    if (column != NULL)
        strand = aw_column_strand(column, mapper->values.subject);
    else if (step.form == NULL)
        strand = aw_table_get(&step.variant->by_own_name, name);
    if (strand == NULL)
        return aw_map_absent(mapper->arena, mapper->text);

    struct text_source source = {column != NULL ? column->slot : NULL, strand->shape,
                                 aw_shape_member(strand->shape, step.writer)};
    if (source.member != NULL) {
        *position = source.member->position;
        return text_of_member(mapper, source, rest);
    }
    source.member = aw_strand_default(strand, step.writer);
    if (source.member == NULL)
        return aw_map_absent(mapper->arena, mapper->text);
    return aw_map_constant(mapper->arena, source.member->field->default_value,
                           text_of_member(mapper, source, rest));
}

static const struct aw_mapping *text_inside(struct text_mapper *mapper, struct text_step step,
                                            const struct aw_type *from)
{
    struct aw_mapping *mapping = aw_table_get(&mapper->found_by_step, AW_BYTES_OF(step));
    if (mapping != NULL)
        return mapping;
    int *position = NULL;
    mapping = aw_mapping_new_record(mapper->arena, from, mapper->holder, &position);
    aw_table_put(&mapper->found_by_step, mapper->arena, AW_BYTES_OF(step), mapping);
    *position = AW_NO_SOURCE;
    mapping->children[0] = text_of_field(mapper, step, position);
    return mapping;
}

/* In the row, the value first becomes what the output would hold. */
static const struct aw_mapping *text_of_branch(struct text_mapper *mapper,
                                               struct text_source source, size_t branch,
                                               const struct form *form)
{
    struct aw_arena *arena = mapper->arena;
    const struct aw_type *string = mapper->text->branches[1];
    const struct aw_type *type = aw_branch_at(source.member->type, branch);
    const struct aw_mapping *value = NULL;
    if (form != NULL) {
        type = &form->type;
        value = aw_map_form(&mapper->values, form, source.shape, source.member, branch);
    } else if (source.shape->uncast != NULL) {
        type = source.shape->variants[0]->type;
        value = aw_map_branch_to_leaf(arena, source.shape, source.member, branch, type);
    } else if (aw_type_is_leaf(type)) {
        bool changes_unit = aw_match_unit(type, &mapper->own) != type;
        return aw_map_to_match_text(arena, type, changes_unit ? &mapper->own : mapper->side);
    } else {
        return aw_map_branch_to_leaf(arena, source.shape, source.member, branch, string);
    }
    struct aw_mapping *chain = aw_mapping_new(arena, AW_MAPPING_CHAIN, value->from, string, 2);
    chain->children[0] = value;
    chain->children[1] = aw_map_to_match_text(arena, type, mapper->side);
    return chain;
}

/* `path` is NULL at the value itself. */
static const struct aw_mapping *text_of_member(struct text_mapper *mapper,
                                               struct text_source source, const char *path)
{
    struct aw_arena *arena = mapper->arena;
    const struct member *member = source.member;
    const struct aw_mapping **branches = aw_branch_mappings(arena, member->type);
    for (size_t i = 0; i < aw_branch_count(member->type); i++) {
        const struct aw_type *branch = aw_branch_at(member->type, i);
        if (branch->kind == AW_NULL) {
            branches[i] = aw_map_null(arena, mapper->text);
            continue;
        }
        const struct form *form = NULL;
        if (source.slot != NULL)
            form = source.slot->forms[aw_form_index(source.slot, source.shape, member, i)];
        struct text_step step = {form, aw_shape_variant(source.shape, member, i), member->writer,
                                 path};
        branches[i] = path != NULL ? text_inside(mapper, step, branch)
                                   : aw_map_into(arena, text_of_branch(mapper, source, i, form),
                                                 mapper->text, 1);
    }
    return aw_map_branches(arena, member->type, mapper->text, branches);
}

/* A recursive type, or unions of records, can reach one record by many ways. */
static void gather_types(struct aw_arena *arena, const struct shape *shape, const char *path,
                         struct aw_table *tried, struct aw_side_types *side)
{
    for (size_t i = 0; i < shape->variant_count; i++) {
        const struct variant *variant = shape->variants[i];
        for (size_t j = 0; path == NULL && j < variant->version_count; j++)
            AW_PUSH(arena, side->types, side->count, variant->versions[j]);
        const void *attempt[] = {variant, path};
        if (path == NULL || !aw_set_add(tried, arena, AW_BYTES_OF(attempt)))
            continue;
        const char *rest = NULL;
        const struct strand *strand =
            aw_table_get(&variant->by_own_name, aw_path_split(path, &rest));
        if (strand != NULL)
            gather_types(arena, strand->shape, rest, tried, side);
    }
}

struct aw_side_types aw_reconciled_path_types(struct aw_arena *arena,
                                              const struct aw_reconciled *reconciled, size_t input,
                                              const char *path)
{
    struct aw_side_types side = {0};
    size_t count = 0;
    const struct subject *subjects = aw_input_subjects(reconciled->detail, input, &count);
    for (size_t i = 0; i < count; i++)
        gather_types(arena, subjects[i].cast_only, path, &(struct aw_table){0}, &side);
    return side;
}

struct aw_side_types aw_reconciled_row_types(struct aw_arena *arena,
                                             const struct aw_reconciled *reconciled,
                                             const char *path)
{
    struct aw_side_types row = {0};
    struct row_search search = {.share_count = reconciled->share_count, .single = true};
    const struct slot *slot =
        aw_row_search(&search, reconciled->detail->top->forms[0], path) ? search.last->slot : NULL;
    for (size_t i = 0; slot != NULL && i < slot->form_count; i++)
        AW_PUSH(arena, row.types, row.count, &slot->forms[i]->type);
    return row;
}

const struct aw_mapping *aw_reconciled_path_text(struct aw_arena *arena,
                                                 const struct aw_reconciled *reconciled,
                                                 size_t input, size_t writer, const char *path,
                                                 const struct aw_side_types *side,
                                                 struct aw_error *err)
{
    const struct subject *subject = aw_writer_subject(reconciled->detail, input, writer, err);
    if (subject == NULL)
        return NULL;
    size_t count = 0;
    const struct subject *all = aw_input_subjects(reconciled->detail, input, &count);
    if (!aw_path_check(all, count, "match", path, true, err))
        return NULL;
    struct text_mapper mapper = begin_text(arena, side);
    if (side == NULL)
        mapper.own = aw_reconciled_path_types(arena, reconciled, input, path);
    const struct shape *shape = subject->cast_only;
    return text_of_member(&mapper,
                          (struct text_source){NULL, shape, aw_shape_member(shape, writer)}, path);
}

bool aw_reconciled_row_share(const struct aw_reconciled *reconciled, size_t side, const char *path,
                             size_t *share, struct aw_error *err)
{
    struct row_search search = {.share_count = reconciled->shares[side], .single = true};
    if (!aw_row_search(&search, reconciled->detail->top->forms[0], path)) {
        aw_error_set(err, AW_ERROR_USAGE,
                     "`match` names `%s`, which neither the inputs nor an earlier side has", path);
        aw_row_search_advise(&search, path, err);
        return false;
    }
    if (search.first->collects) {
        aw_error_set(err, AW_ERROR_USAGE, "`match` names `%s`, which is a collected array", path);
        aw_error_advise(err, "match by one value, such as a field of `%s[1]`", path);
        return false;
    }
    if (search.has_drops_inside) {
        aw_error_set(err, AW_ERROR_USAGE,
                     "`match` names all of `%s`, but output.drop takes a field out of it", path);
        aw_error_advise(err, "match by a list of its fields");
        return false;
    }
    *share = (size_t)search.first->owner;
    return true;
}

const struct aw_mapping *aw_reconciled_row_text(struct aw_arena *arena,
                                                const struct aw_reconciled *reconciled,
                                                size_t input, size_t writer, const char *path,
                                                const struct aw_side_types *side,
                                                struct aw_error *err)
{
    const struct aw_reconcile_detail *detail = reconciled->detail;
    const struct subject *subject = aw_writer_subject(detail, input, writer, err);
    if (subject == NULL)
        return NULL;
    struct text_mapper mapper = begin_text(arena, side);
    mapper.values = (struct mapper){.arena = arena, .subject = subject};
    struct text_source source = {detail->top, subject->selected,
                                 aw_shape_member(subject->selected, writer)};
    const struct column *into = aw_into_column(detail, input);
    if (into != NULL) {
        source.slot = into->slot;
        (void)aw_path_split(path, &path);
    }
    return text_of_member(&mapper, source, path);
}

const struct aw_mapping *aw_result_text(struct aw_arena *arena, const struct aw_type *type,
                                        const struct aw_side_types *side)
{
    struct text_mapper mapper = begin_text(arena, side);
    const struct aw_mapping **branches = aw_branch_mappings(arena, type);
    for (size_t i = 0; i < aw_branch_count(type); i++) {
        const struct aw_type *branch = aw_branch_at(type, i);
        branches[i] =
            branch->kind == AW_NULL
                ? aw_map_null(arena, mapper.text)
                : aw_map_into(arena, aw_map_to_match_text(arena, branch, side), mapper.text, 1);
    }
    struct aw_field *field = aw_arena_allocate(arena, 1, sizeof *field);
    field->type = type;
    struct aw_type *from = aw_type_copy(arena, mapper.holder);
    from->fields = field;
    int *source = NULL;
    struct aw_mapping *mapping = aw_mapping_new_record(arena, from, mapper.holder, &source);
    mapping->children[0] = aw_map_branches(arena, type, mapper.text, branches);
    return mapping;
}

const struct aw_mapping *aw_mapping_to_text(struct aw_arena *arena, const struct aw_type *schema)
{
    const struct aw_type *string = aw_type_primitive(AW_STRING);
    const struct aw_type *text = aw_type_or_null(arena, string);
    const struct aw_mapping **branches = aw_branch_mappings(arena, schema);
    for (size_t i = 0; i < aw_branch_count(schema); i++) {
        const struct aw_type *branch = aw_branch_at(schema, i);
        branches[i] = branch->kind == AW_NULL
                          ? aw_map_null(arena, text)
                          : aw_map_into(arena, aw_map_to_leaf(arena, branch, string), text, 1);
    }
    return aw_map_branches(arena, schema, text, branches);
}
