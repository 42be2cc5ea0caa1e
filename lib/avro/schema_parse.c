/* JSON text to the schema model. Each key that the model has a member for is taken out of its
 * JSON object; what remains are the properties. */
#include "lib/avro/label.h"
#include "lib/avro/lenient.h"
#include "lib/avro/type.h"
#include "lib/base/json.h"

struct parser {
    struct aw_arena *arena;
    struct aw_arena scratch;
    json_t *taken; /* an array that owns, while parsing, the document and what was taken from it */
    json_t *kept;  /* owns only what the model points to, as the rest is ten times its size */
    struct aw_table *names;
    struct aw_table defined; /* by this text, which may shadow a name from a reference */
    size_t depth;
    bool located; /* the error already names its field */
    struct aw_error *err;
};

#define REFUSE(parser, ...) AW_FAIL((parser)->err, AW_ERROR_SCHEMA, __VA_ARGS__)

static const struct aw_type *parse_type(struct parser *parser, json_t *json, const char *space);

static json_t *take(struct parser *parser, json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    if (value != NULL) {
        json_array_append(parser->taken, value);
        json_object_del(object, key);
    }
    return value;
}

static const json_t *keep(struct parser *parser, json_t *value)
{
    if (value != NULL)
        json_array_append(parser->kept, value);
    return value;
}

static const json_t *what_remains(struct parser *parser, json_t *object)
{
    return json_object_size(object) > 0 ? keep(parser, object) : NULL;
}

/* A JSON string that C can hold, or NULL. */
static const char *text_of(const json_t *json)
{
    const char *text = json_string_value(json);
    return text != NULL && strlen(text) == json_string_length(json) ? text : NULL;
}

static bool is_new(struct parser *parser, struct aw_table *seen, const char *name)
{
    return aw_set_add(seen, &parser->scratch, aw_bytes_of_text(name));
}

/* A leading dot means "no namespace", so no full name keeps one. */
static const char *qualify(struct aw_arena *arena, const char *space, const char *name)
{
    space += strspn(space, ".");
    if (space[0] == '\0' || strchr(name, '.') != NULL)
        return aw_arena_copy_text(arena, name + strspn(name, "."));
    return aw_arena_printf(arena, "%s.%s", space, name);
}

static const char **take_aliases(struct parser *parser, json_t *object, const char *space,
                                 size_t *count)
{
    const json_t *list = take(parser, object, "aliases");
    if (json_array_size(list) == 0)
        return NULL;
    const char **aliases = aw_arena_allocate(parser->arena, json_array_size(list), sizeof *aliases);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *alias = text_of(json_array_get(list, i));
        if (alias != NULL)
            aliases[(*count)++] = qualify(parser->arena, space, alias);
    }
    return aliases;
}

static bool define(struct parser *parser, json_t *json, const char *space, struct aw_type *type)
{
    const char *name = text_of(take(parser, json, "name"));
    const char *own_space = text_of(take(parser, json, "namespace"));
    if (name == NULL || name[0] == '\0' || name[strlen(name) - 1] == '.')
        return REFUSE(parser, "the %s has no `name`", aw_kind_name(type->kind));
    type->name = qualify(parser->arena, own_space != NULL ? own_space : space, name);
    if (strlen(type->name) > AW_SCHEMA_MAX_NAME_BYTES)
        return REFUSE(parser, "the name `%.40s...` is longer than %d bytes", type->name,
                      AW_SCHEMA_MAX_NAME_BYTES);
    if (aw_type_primitive_named(type->name) != NULL)
        return REFUSE(parser, "the primitive type `%s` cannot be defined again", type->name);
    if (!is_new(parser, &parser->defined, type->name))
        return REFUSE(parser, "the type `%s` is defined twice", type->name);
    aw_named_put(parser->names, parser->arena, type->name, type);
    type->aliases = take_aliases(parser, json, aw_namespace_of(&parser->scratch, type->name),
                                 &type->alias_count);
    return true;
}

static bool parse_field(struct parser *parser, json_t *json, const char *space,
                        struct aw_field *field)
{
    json_t *type = take(parser, json, "type");
    if (type == NULL)
        return REFUSE(parser, "it has no `type`");
    field->type = parse_type(parser, type, space);
    field->default_value = keep(parser, take(parser, json, "default"));
    field->aliases = take_aliases(parser, json, "", &field->alias_count);
    field->properties = what_remains(parser, json);
    return field->type != NULL;
}

static bool parse_fields(struct parser *parser, json_t *json, struct aw_type *record)
{
    json_t *list = take(parser, json, "fields");
    if (!json_is_array(list))
        return REFUSE(parser, "the record `%s` has no list of `fields`", record->name);
    const char *space = aw_namespace_of(&parser->scratch, record->name);
    struct aw_table seen = {0};
    record->count = json_array_size(list);
    struct aw_field *fields = aw_arena_allocate(parser->arena, record->count, sizeof *fields);
    record->fields = fields;
    for (size_t i = 0; i < record->count; i++) {
        json_t *field = json_array_get(list, i);
        const char *name = text_of(take(parser, field, "name"));
        if (name == NULL || name[0] == '\0')
            return REFUSE(parser, "field %zu of `%s` has no `name`", i + 1, record->name);
        if (!is_new(parser, &seen, name))
            return REFUSE(parser, "the record `%s` has two fields `%s`", record->name, name);
        fields[i].name = aw_arena_copy_text(parser->arena, name);
        if (!parse_field(parser, field, space, &fields[i])) {
            if (!parser->located)
                aw_error_prefix(parser->err, "field `%s` of `%s`", name, record->name);
            parser->located = true;
            return false;
        }
    }
    return true;
}

static bool parse_symbols(struct parser *parser, json_t *json, struct aw_type *type)
{
    const json_t *list = take(parser, json, "symbols");
    if (!json_is_array(list))
        return REFUSE(parser, "the enum `%s` has no list of `symbols`", type->name);
    struct aw_table seen = {0};
    type->count = json_array_size(list);
    type->symbols = aw_arena_allocate(parser->arena, type->count, sizeof *type->symbols);
    for (size_t i = 0; i < type->count; i++) {
        const char *symbol = text_of(json_array_get(list, i));
        if (symbol == NULL)
            return REFUSE(parser, "symbol %zu of `%s` is not a string", i + 1, type->name);
        if (!is_new(parser, &seen, symbol))
            return REFUSE(parser, "the enum `%s` has the symbol `%s` twice", type->name, symbol);
        type->symbols[i] = aw_arena_copy_text(parser->arena, symbol);
    }
    return true;
}

static bool parse_size(struct parser *parser, json_t *json, struct aw_type *type)
{
    int size = aw_count_of(take(parser, json, "size"));
    if (size < 0)
        return REFUSE(parser, "the fixed `%s` has no valid `size`", type->name);
    type->size = (size_t)size;
    return true;
}

static bool parse_element(struct parser *parser, json_t *json, const char *space,
                          struct aw_type *type)
{
    const char *key = type->kind == AW_ARRAY ? "items" : "values";
    json_t *element = take(parser, json, key);
    if (element == NULL)
        return REFUSE(parser, "the %s has no `%s`", aw_kind_name(type->kind), key);
    type->element = parse_type(parser, element, space);
    return type->element != NULL;
}

static bool parse_container(struct parser *parser, json_t *json, const char *space,
                            struct aw_type *type)
{
    if (parser->depth == AW_SCHEMA_MAX_DEPTH)
        return aw_type_refuse_depth(parser->err);
    parser->depth++;
    bool parsed = type->kind == AW_RECORD
                      ? define(parser, json, space, type) && parse_fields(parser, json, type)
                      : parse_element(parser, json, space, type);
    parser->depth--;
    return parsed;
}

static void parse_logical(struct parser *parser, json_t *json, struct aw_type *type)
{
    if (text_of(json_object_get(json, "logicalType")) == NULL)
        return;
    type->logical_name =
        aw_arena_copy_text(parser->arena, text_of(take(parser, json, "logicalType")));
    const json_t *scale = json_object_get(json, "scale");
    type->precision = aw_count_of(json_object_get(json, "precision"));
    type->scale = scale != NULL ? aw_count_of(scale) : 0;
    aw_type_resolve_logical(type);
    if (type->logical == AW_LOGICAL_DECIMAL) {
        json_object_del(json, "precision");
        json_object_del(json, "scale");
    }
}

static bool find_kind(const char *word, enum aw_kind *kind)
{
    /* Protocols declare their exceptions as records of type "error". */
    word = strcmp(word, "error") == 0 ? "record" : word;
    for (*kind = AW_NULL; *kind < AW_UNION; (*kind)++) {
        if (strcmp(word, aw_kind_name(*kind)) == 0)
            return true;
    }
    return false;
}

static const struct aw_type *parse_object(struct parser *parser, json_t *json, const char *space)
{
    json_t *inner = take(parser, json, "type");
    const char *word = text_of(inner);
    enum aw_kind kind = AW_NULL;
    if (word == NULL || !find_kind(word, &kind))
        return parse_type(parser, inner, space);
    if (kind <= AW_STRING && json_object_size(json) == 0)
        return aw_type_primitive(kind);

    struct aw_type *type = aw_arena_allocate(parser->arena, 1, sizeof *type);
    type->kind = kind;
    bool parsed = true;
    if (kind == AW_FIXED)
        parsed = define(parser, json, space, type) && parse_size(parser, json, type);
    else if (kind == AW_ENUM)
        parsed = define(parser, json, space, type) && parse_symbols(parser, json, type);
    else if (!aw_type_is_leaf(type))
        parsed = parse_container(parser, json, space, type);
    parse_logical(parser, json, type);
    type->properties = what_remains(parser, json);
    aw_type_resolve_label(type);
    return parsed ? type : NULL;
}

static bool parse_branches(struct parser *parser, json_t *json, const char *space,
                           struct aw_type *type)
{
    struct aw_table seen = {0};
    for (size_t i = 0; i < type->count; i++) {
        const struct aw_type *branch = parse_type(parser, json_array_get(json, i), space);
        if (branch == NULL)
            return false;
        if (branch->kind == AW_UNION)
            return REFUSE(parser, "a union cannot be a branch of a union");
        /* As for Avro's Java parser, a map and a record named `map` are one branch twice. */
        if (!is_new(parser, &seen, aw_type_branch_name(branch)))
            return REFUSE(parser, "a union has the branch `%s` twice", aw_type_branch_name(branch));
        type->branches[i] = branch;
    }
    return true;
}

static const struct aw_type *parse_union(struct parser *parser, json_t *json, const char *space)
{
    struct aw_type *type = aw_arena_allocate(parser->arena, 1, sizeof *type);
    type->kind = AW_UNION;
    type->count = json_array_size(json);
    type->branches = aw_arena_allocate(parser->arena, type->count, sizeof(const struct aw_type *));
    return parse_branches(parser, json, space, type) ? type : NULL;
}

static const struct aw_type *look_up(struct parser *parser, const char *name, const char *space)
{
    const struct aw_type *type = aw_type_primitive_named(name);
    if (type == NULL)
        type = aw_named_get(parser->names, qualify(&parser->scratch, space, name));
    if (type == NULL)
        type = aw_named_get(parser->names, name);
    if (type == NULL)
        aw_error_set(parser->err, AW_ERROR_SCHEMA,
                     "the type `%s` is not defined before its use, nor by a reference", name);
    return type;
}

static const struct aw_type *parse_type(struct parser *parser, json_t *json, const char *space)
{
    if (json_is_object(json))
        return parse_object(parser, json, space);
    if (json_is_array(json))
        return parse_union(parser, json, space);
    if (text_of(json) != NULL)
        return look_up(parser, text_of(json), space);
    aw_error_set(parser->err, AW_ERROR_SCHEMA,
                 "a type is a name in quotes, a list of branches, or an object with `type`");
    return NULL;
}

static json_t *load_json(struct aw_bytes text, json_error_t *problem)
{
    const char *start = text.data != NULL ? (const char *)text.data : "";
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_t *json = json_loadb(start, text.size, flags, problem);
    /* A double's default may be written as an integer that no long holds. */
    if (json == NULL && json_error_code(problem) == json_error_numeric_overflow)
        json = json_loadb(start, text.size, flags | JSON_DECODE_INT_AS_REAL, problem);
    return json;
}

static json_t *load(struct aw_bytes text, struct aw_error *err)
{
    if (text.size > AW_SCHEMA_MAX_BYTES) {
        aw_error_set(err, AW_ERROR_SCHEMA, "the schema is larger than %d MiB",
                     AW_SCHEMA_MAX_BYTES / (1024 * 1024));
        return NULL;
    }
    text = aw_without_byte_order_mark(text);
    json_error_t problem;
    json_t *json = load_json(text, &problem);
    if (json == NULL) {
        struct aw_buffer strict = {0};
        aw_lenient_to_json(text, &strict);
        json = load_json(aw_buffer_bytes(&strict), &problem);
        aw_buffer_free(&strict);
    }
    if (json == NULL && json_error_code(&problem) == json_error_stack_overflow)
        (void)aw_type_refuse_depth(err);
    else if (json == NULL)
        aw_error_set(err, AW_ERROR_SCHEMA, "the schema is not JSON: line %d, column %d: %s",
                     problem.line, problem.column, problem.text);
    return json;
}

const struct aw_type *aw_schema_parse(struct aw_arena *arena, struct aw_bytes text,
                                      struct aw_table *names, struct aw_error *err)
{
    json_t *document = load(text, err);
    if (document == NULL)
        return NULL;
    struct aw_table own_names = {0};
    struct parser parser = {
        .arena = arena,
        .taken = json_array(),
        .kept = aw_arena_keep_json(arena, json_array()),
        .names = names != NULL ? names : &own_names,
        .err = err,
    };
    json_array_append_new(parser.taken, document);
    const struct aw_type *type = parse_type(&parser, document, "");
    json_decref(parser.taken);
    aw_arena_free(&parser.scratch);
    return type != NULL && aw_type_check_extent(type, err) ? type : NULL;
}
