/* The only file that uses avro-c. Its parser refuses some valid schemas, so it is given one with
 * the same encoding, made-up names, and nothing empty. */
#include "lib/avro/oracle.h"

#include <avro.h>
#include <stdlib.h>

struct outline {
    struct aw_arena arena;
    struct aw_table names; /* named type -> its made-up name */
    struct aw_table empties;
    bool has_empty_items; /* avro-c allocates for each, and five bytes can hold millions */
};

static json_t *outline_type(struct outline *outline, const struct aw_type *type);

static json_t *outline_named(struct outline *outline, const struct aw_type *type)
{
    char *name = aw_table_get(&outline->names, AW_BYTES_OF(type));
    if (name != NULL)
        return json_string(name);
    name = aw_arena_printf(&outline->arena, "T%zu", outline->names.count);
    aw_table_put(&outline->names, &outline->arena, AW_BYTES_OF(type), name);
    if (type->kind == AW_FIXED && type->size > 0)
        return json_pack("{ss ss sI}", "type", "fixed", "name", name, "size",
                         (json_int_t)type->size);
    json_t *parts = json_array();
    for (size_t i = 0; i == 0 || i < type->count; i++) {
        json_t *part = json_sprintf("p%zu", i);
        if (type->kind != AW_ENUM) {
            json_t *inner =
                type->count > 0 ? outline_type(outline, type->fields[i].type) : json_string("null");
            part = json_pack("{so so}", "name", part, "type", inner);
        }
        json_array_append_new(parts, part);
    }
    bool is_enum = type->kind == AW_ENUM;
    return json_pack("{ss ss so}", "type", is_enum ? "enum" : "record", "name", name,
                     is_enum ? "symbols" : "fields", parts);
}

static json_t *outline_type(struct outline *outline, const struct aw_type *type)
{
    if (type->kind <= AW_STRING)
        return json_pack("{ss}", "type", aw_kind_name(type->kind));
    if (type->kind <= AW_RECORD)
        return outline_named(outline, type);
    if (type->kind == AW_UNION) {
        json_t *branches = type->count > 0 ? json_array() : json_pack("[s]", "null");
        for (size_t i = 0; i < type->count; i++)
            json_array_append_new(branches, outline_type(outline, type->branches[i]));
        return branches;
    }
    if (type->kind == AW_ARRAY)
        outline->has_empty_items |=
            aw_type_is_empty(type->element, &outline->empties, &outline->arena);
    return json_pack("{ss so}", "type", aw_kind_name(type->kind),
                     type->kind == AW_ARRAY ? "items" : "values",
                     outline_type(outline, type->element));
}

static bool decodes(avro_schema_t schema, avro_reader_t reader)
{
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    if (class == NULL)
        return false;
    avro_value_t value;
    bool decoded = avro_generic_value_new(class, &value) == 0;
    if (decoded) {
        decoded = avro_value_read(reader, &value) == 0;
        avro_value_decref(&value);
    }
    avro_value_iface_decref(class);
    return decoded;
}

static bool check(const char *schema_text, bool only_skip, struct aw_bytes body,
                  struct aw_error *err)
{
    avro_schema_t schema = NULL;
    if (avro_schema_from_json_length(schema_text, strlen(schema_text), &schema) != 0)
        return AW_FAIL(err, AW_ERROR_RUNTIME, "avro-c refuses the schema: %s", avro_strerror());
    avro_reader_t reader = avro_reader_memory((const char *)body.data, (int64_t)body.size);
    bool agrees = only_skip ? avro_skip_data(reader, schema) == 0 : decodes(schema, reader);
    if (!agrees)
        aw_error_set(err, AW_ERROR_RUNTIME, "avro-c cannot decode it: %s", avro_strerror());
    else if (avro_skip(reader, 1) == 0)
        agrees = AW_FAIL(err, AW_ERROR_RUNTIME, "avro-c finds bytes after its end");
    avro_reader_free(reader);
    avro_schema_decref(schema);
    return agrees;
}

AW_RARE bool aw_oracle_check(const struct aw_type *schema, struct aw_bytes body,
                             struct aw_error *err)
{
    /* A top-level `bytes` has no length, so anything is one. */
    if (body.size > AW_ORACLE_MAX_BYTES || schema->kind == AW_BYTES)
        return true;
    struct outline outline = {0};
    json_t *json = outline_type(&outline, schema);
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    bool agrees = text != NULL && check(text, outline.has_empty_items, body, err);
    if (!agrees) {
        aw_error_prefix(err, "an output record failed its independent check");
        aw_error_advise(err, "this is a bug in avroweld; please report it with the input schemas");
    }
    free(text);
    json_decref(json);
    aw_arena_free(&outline.arena);
    return agrees;
}
