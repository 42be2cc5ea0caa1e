#include "lib/reconcile/optional_top.h"

#include "lib/avro/leaf.h"
#include "lib/reconcile/provenance.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

#define VALUE "value"

const struct aw_type *aw_optional_record(const struct aw_type *schema)
{
    if (schema->kind != AW_UNION || aw_value_branch_count(schema) != 1)
        return NULL;
    return aw_value_branch(schema)->kind == AW_RECORD ? aw_value_branch(schema) : NULL;
}

/* The record that a writer's paths start at, or NULL if they start at `value` in any case. */
static const struct aw_type *top_record(const struct aw_writer *writer)
{
    return writer->schema->kind == AW_RECORD ? writer->schema : aw_optional_record(writer->schema);
}

static const struct aw_type *field_type(const struct aw_type *record, const char *name)
{
    for (size_t i = 0; record->kind == AW_RECORD && i < record->count; i++) {
        if (strcmp(record->fields[i].name, name) == 0)
            return record->fields[i].type;
    }
    return NULL;
}

static bool starts_at_value(const char *path)
{
    return strcspn(path, ".") == strlen(VALUE) && strncmp(path, VALUE, strlen(VALUE)) == 0;
}

/* Whether the input's settings name a `value` that only the wrapping would give it. */
static bool selects_value(const struct aw_reconcile_input *input)
{
    for (size_t i = 0; i < input->writer_count; i++) {
        const struct aw_type *record = top_record(&input->writers[i]);
        if (record == NULL || field_type(record, VALUE) != NULL)
            return false;
    }
    const struct aw_selection *selection = &input->selection;
    bool selects = false;
    for (size_t i = 0; i < selection->field_count; i++)
        selects |= starts_at_value(selection->fields[i]);
    for (size_t i = 0; i < selection->drop_count; i++)
        selects |= starts_at_value(selection->drops[i]);
    for (size_t i = 0; i < selection->rename_count; i++)
        selects |= starts_at_value(selection->renames[i].path);
    for (size_t i = 0; i < selection->cast_count; i++)
        selects |= starts_at_value(selection->casts[i].path);
    return selects;
}

/* Naming may have repaired the name, and added a suffix. */
static bool is_named_after(struct aw_arena *arena, const struct aw_type *type,
                           const struct aw_type *record)
{
    type = type != NULL ? aw_value_branch(type) : NULL;
    if (type == NULL || type->kind != AW_RECORD)
        return false;
    const char *stem = aw_simple_name(aw_strict_full_name(arena, record->name));
    const char *name = aw_simple_name(aw_strict_full_name(arena, type->name));
    if (strncmp(name, stem, strlen(stem)) != 0)
        return false;
    const char *suffix = name + strlen(stem);
    return *suffix == '\0' || (*suffix == '_' && suffix[strspn(suffix, "_0123456789")] == '\0');
}

/* What the inputs give to a field `value` when no optional record is wrapped. */
struct rivals {
    bool has_plain_top; /* neither a record nor an optional one */
    const struct aw_type **fields;
    size_t field_count;
};

static struct rivals find_rivals(struct aw_arena *arena, const struct aw_reconcile_request *request)
{
    struct rivals rivals = {0};
    for (size_t i = 0; i < request->input_count; i++) {
        for (size_t j = 0; j < request->inputs[i].writer_count; j++) {
            const struct aw_writer *writer = &request->inputs[i].writers[j];
            const struct aw_type *record = top_record(writer);
            const struct aw_type *own = record != NULL ? field_type(record, VALUE) : NULL;
            rivals.has_plain_top |= record == NULL;
            if (own != NULL && aw_value_branch(own) != NULL &&
                aw_value_branch(own)->kind == AW_RECORD)
                AW_PUSH(arena, rivals.fields, rivals.field_count, own);
        }
    }
    return rivals;
}

static bool shares_a_field(const struct aw_type *published, const struct aw_type *record)
{
    for (size_t i = 0; i < record->count; i++) {
        if (field_type(published, record->fields[i].name) != NULL)
            return true;
    }
    return false;
}

/* Whether a published `value` holds the record: as itself, or as text after a conflict. */
static bool holds_record(struct aw_arena *arena, const struct aw_reconcile_request *request,
                         const struct aw_reconcile_input *input, const struct aw_type *value,
                         const struct aw_type *record)
{
    const struct aw_type *branch = aw_value_branch(value);
    bool is_text = branch != NULL && aw_is_bare_string(branch);
    if (!aw_holds_null(value) || !(is_text || is_named_after(arena, value, record)))
        return false;
    struct rivals rivals = find_rivals(arena, request);
    if (is_text) {
        const struct aw_selection *selection = &input->selection;
        return rivals.has_plain_top && record->count > 0 &&
               selection->field_count + selection->drop_count + selection->rename_count == 0 &&
               !shares_a_field(request->published, record);
    }
    for (size_t i = 0; i < rivals.field_count; i++) {
        if (is_named_after(arena, value, aw_value_branch(rivals.fields[i])))
            return false;
    }
    return true;
}

static bool is_published_as_value(struct aw_arena *arena,
                                  const struct aw_reconcile_request *request,
                                  const struct aw_reconcile_input *input,
                                  const struct aw_type *record)
{
    const struct aw_type *published = request->published;
    for (size_t i = 0; published != NULL && published->kind == AW_RECORD && i < published->count;
         i++) {
        const struct aw_field *field = &published->fields[i];
        struct provenance from;
        bool has_source = aw_provenance_read(field, &from) && from.field != NULL;
        if (strcmp(has_source ? from.field : field->name, VALUE) == 0 &&
            holds_record(arena, request, input, field->type, record))
            return true;
    }
    return false;
}

static bool keeps_value_field(const struct aw_reconcile_request *request)
{
    struct aw_arena scratch = {0};
    bool keeps = false;
    for (size_t i = 0; !keeps && i < request->input_count; i++) {
        const struct aw_reconcile_input *input = &request->inputs[i];
        bool has_optional = false;
        for (size_t j = 0; !keeps && j < input->writer_count; j++) {
            const struct aw_type *record = aw_optional_record(input->writers[j].schema);
            has_optional |= record != NULL;
            keeps = record != NULL && is_published_as_value(&scratch, request, input, record);
        }
        keeps |= has_optional && selects_value(input);
    }
    aw_arena_free(&scratch);
    return keeps;
}

void aw_unwrap_optional_tops(struct aw_arena *arena, struct aw_reconcile_request *request)
{
    if (keeps_value_field(request))
        return;
    struct aw_reconcile_input *inputs =
        aw_arena_allocate(arena, request->input_count, sizeof *inputs);
    for (size_t i = 0; i < request->input_count; i++) {
        inputs[i] = request->inputs[i];
        struct aw_writer *writers =
            aw_arena_allocate(arena, inputs[i].writer_count, sizeof *writers);
        for (size_t j = 0; j < inputs[i].writer_count; j++) {
            writers[j] = inputs[i].writers[j];
            if (aw_optional_record(writers[j].schema) != NULL)
                writers[j].schema = aw_optional_record(writers[j].schema);
        }
        inputs[i].writers = writers;
    }
    request->inputs = inputs;
}

bool aw_open_optional_top(const struct aw_type *schema, struct aw_bytes *body, struct aw_error *err)
{
    struct aw_cursor in = aw_cursor_over(*body);
    size_t index = 0;
    if (!aw_read_below(&in, schema->count, &index))
        return aw_leaf_explain(schema, in, err);
    bool is_null = schema->branches[index]->kind == AW_NULL;
    if (is_null && aw_cursor_left(&in) > 0) {
        return AW_FAIL(err, AW_ERROR_MALFORMED, "the record has %zu bytes after its end",
                       aw_cursor_left(&in));
    }
    *body = (struct aw_bytes){is_null ? NULL : in.at, aw_cursor_left(&in)};
    return true;
}
