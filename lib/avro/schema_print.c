/* The schema model as JSON for a registry, and as a few words for people. */
#include "lib/avro/label.h"
#include "lib/avro/type.h"

enum {
    MOST_PARTS_DESCRIBED = 8
};

struct printer {
    struct aw_arena arena;
    struct aw_table defined; /* the named nodes that were printed */
    struct aw_table names;   /* and their full names */
};

static json_t *print_type(struct printer *printer, const struct aw_type *type, const char *space);

static json_t *print_texts(const char **texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(texts[i]));
    return list;
}

static void add_annotations(json_t *object, const char **aliases, size_t alias_count,
                            const json_t *properties)
{
    if (alias_count > 0)
        json_object_set_new(object, "aliases", print_texts(aliases, alias_count));
    if (properties != NULL)
        json_object_update_missing_new(object, json_deep_copy(properties));
}

static json_t *print_fields(struct printer *printer, const struct aw_type *record,
                            const char *space)
{
    json_t *list = json_array();
    for (size_t i = 0; i < record->count; i++) {
        const struct aw_field *field = &record->fields[i];
        json_t *object = json_pack("{ss so}", "name", field->name, "type",
                                   print_type(printer, field->type, space));
        if (field->default_value != NULL)
            json_object_set_new(object, "default", json_deep_copy(field->default_value));
        add_annotations(object, field->aliases, field->alias_count, field->properties);
        json_array_append_new(list, object);
    }
    return list;
}

/* Returns the namespace of what the type contains. */
static const char *add_name(struct printer *printer, json_t *object, const char *full_name,
                            const char *space)
{
    const char *own_space = aw_namespace_of(&printer->arena, full_name);
    json_object_set_new(object, "name", json_string(aw_simple_name(full_name)));
    if (strcmp(own_space, space) != 0)
        json_object_set_new(object, "namespace", json_string(own_space));
    return own_space;
}

/* A leading dot means "no namespace". Not every parser knows it, so it is used only where the
 * bare name would mean another type. */
static json_t *print_reference(struct printer *printer, const char *name, const char *space)
{
    if (strchr(name, '.') != NULL)
        return json_string(name);
    const char *rival = aw_arena_printf(&printer->arena, "%s.%s", space, name);
    bool is_shadowed = aw_named_get(&printer->names, rival) != NULL;
    return json_sprintf("%s%s", is_shadowed ? "." : "", name);
}

static json_t *print_definition(struct printer *printer, const struct aw_type *type,
                                const char *space)
{
    json_t *object = json_pack("{ss}", "type", aw_kind_name(type->kind));
    if (type->name != NULL)
        space = add_name(printer, object, type->name, space);
    if (type->kind == AW_FIXED)
        json_object_set_new(object, "size", json_integer((json_int_t)type->size));
    else if (type->kind == AW_ENUM)
        json_object_set_new(object, "symbols", print_texts(type->symbols, type->count));
    else if (type->kind == AW_RECORD)
        json_object_set_new(object, "fields", print_fields(printer, type, space));
    else if (type->kind == AW_ARRAY || type->kind == AW_MAP)
        json_object_set_new(object, type->kind == AW_ARRAY ? "items" : "values",
                            print_type(printer, type->element, space));
    if (aw_type_logical_name(type) != NULL)
        json_object_set_new(object, "logicalType", json_string(aw_type_logical_name(type)));
    if (type->logical == AW_LOGICAL_DECIMAL && !aw_type_is_only_labelled(type)) {
        json_object_set_new(object, "precision", json_integer(type->precision));
        json_object_set_new(object, "scale", json_integer(type->scale));
    }
    add_annotations(object, type->aliases, type->alias_count, type->properties);
    return object;
}

static json_t *print_type(struct printer *printer, const struct aw_type *type, const char *space)
{
    if (type->kind == AW_UNION) {
        json_t *list = json_array();
        for (size_t i = 0; i < type->count; i++)
            json_array_append_new(list, print_type(printer, type->branches[i], space));
        return list;
    }
    if (type->kind <= AW_STRING && type->logical == AW_LOGICAL_NONE &&
        json_object_size(type->properties) == 0)
        return json_string(aw_kind_name(type->kind));
    if (type->name != NULL) {
        if (!aw_set_add(&printer->defined, &printer->arena, AW_BYTES_OF(type)))
            return print_reference(printer, type->name, space);
        aw_named_put(&printer->names, &printer->arena, type->name, type);
    }
    return print_definition(printer, type, space);
}

json_t *aw_schema_to_json(const struct aw_type *type)
{
    struct printer printer = {0};
    json_t *json = print_type(&printer, type, "");
    aw_arena_free(&printer.arena);
    return json;
}

static void describe_union(const struct aw_type *type, struct aw_buffer *out)
{
    size_t others = 0;
    for (size_t i = 0; i < type->count; i++) {
        if (type->branches[i]->kind == AW_NULL || ++others > MOST_PARTS_DESCRIBED)
            continue;
        aw_buffer_append_text(out, others > 1 ? "|" : "");
        aw_type_describe(type->branches[i], out);
    }
    aw_buffer_append_text(out, others > MOST_PARTS_DESCRIBED ? "|..." : "");
    if (others == 0)
        aw_buffer_append_text(out, type->count > 0 ? "null" : "union");
    else if (others < type->count)
        aw_buffer_append_text(out, "?");
}

static void describe_structure(const struct aw_type *type, struct aw_buffer *out)
{
    aw_buffer_append_text(out, aw_kind_name(type->kind));
    if (type->kind == AW_FIXED) {
        aw_buffer_printf(out, "(%zu)", type->size);
    } else if (type->kind == AW_ENUM) {
        aw_buffer_append_text(out, "(");
        for (size_t i = 0; i < type->count && i < MOST_PARTS_DESCRIBED; i++)
            aw_buffer_printf(out, "%s%s", i > 0 ? "," : "", type->symbols[i]);
        aw_buffer_append_text(out, type->count > MOST_PARTS_DESCRIBED ? ",...)" : ")");
    } else if (type->kind == AW_ARRAY || type->kind == AW_MAP) {
        aw_buffer_append_text(out, "<");
        aw_type_describe(type->element, out);
        aw_buffer_append_text(out, ">");
    }
}

void aw_type_describe(const struct aw_type *type, struct aw_buffer *out)
{
    if (type->kind == AW_UNION) {
        describe_union(type, out);
        return;
    }
    if (aw_type_logical_name(type) == NULL || type->logical == AW_LOGICAL_OTHER) {
        describe_structure(type, out);
        if (type->logical == AW_LOGICAL_OTHER)
            aw_buffer_printf(out, "[%s]", type->logical_name);
        if (type->logical == AW_LOGICAL_DECIMAL)
            aw_buffer_printf(out, "(%d,%d)", type->precision, type->scale);
    } else {
        aw_buffer_append_text(out, aw_type_logical_name(type));
        if (type->logical == AW_LOGICAL_DECIMAL)
            aw_buffer_printf(out, "(%d,%d)", type->precision, type->scale);
        if (type->kind == AW_FIXED)
            aw_buffer_printf(out, "[fixed(%zu)]", type->size);
    }
    if (aw_type_connect_name(type) != NULL)
        aw_buffer_printf(out, "[%s]", aw_type_connect_name(type));
    else if (aw_type_is_decimal_record(type))
        aw_buffer_printf(out, "[%s]", type->label->name);
}
