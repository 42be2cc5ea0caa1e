#include "tests/unit/lib/reconcile/shorthand.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/base/json.h"

struct reader {
    struct aw_arena *arena;
    const char *at;
};

char *shorthand_requote(struct aw_arena *arena, const char *text)
{
    char *copy = aw_arena_copy_text(arena, text);
    for (char *quote = strchr(copy, '\''); quote != NULL; quote = strchr(quote, '\''))
        *quote = '"';
    return copy;
}

static bool take(struct reader *reader, const char *mark)
{
    reader->at += strspn(reader->at, " ");
    if (strncmp(reader->at, mark, strlen(mark)) != 0)
        return false;
    reader->at += strlen(mark);
    return true;
}

static void expect(struct reader *reader, const char *mark)
{
    if (!take(reader, mark))
        fail_msg("expected `%s` at `%s`", mark, reader->at);
}

static const char *read_word(struct reader *reader)
{
    take(reader, "");
    size_t length = strcspn(reader->at, " ,:@=?|{}[]<>()");
    reader->at += length;
    return aw_arena_copy_span(reader->arena, reader->at - length, length);
}

static json_t *read_json(struct reader *reader)
{
    json_error_t error;
    json_t *json = json_loads(reader->at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    if (json == NULL)
        fail_msg("%s at `%s`", error.text, reader->at);
    reader->at += error.position;
    return json;
}

static json_t *read_union(struct reader *reader, const char *path);

static json_t *read_record(struct reader *reader, const char *name)
{
    json_t *fields = json_array();
    while (!take(reader, "}")) {
        const char *field_name = read_word(reader);
        json_t *field = json_pack("{s:s, s:[]}", "name", field_name, "aliases");
        while (take(reader, "@"))
            json_array_append_new(json_object_get(field, "aliases"),
                                  json_string(read_word(reader)));
        expect(reader, ":");
        const char *path = aw_arena_printf(reader->arena, "%s_%s", name, field_name);
        json_object_set_new(field, "type", read_union(reader, path));
        if (take(reader, "="))
            json_object_set_new(field, "default", read_json(reader));
        json_array_append_new(fields, field);
        take(reader, ",");
    }
    return json_pack("{s:s, s:s, s:o}", "type", "record", "name", name, "fields", fields);
}

static json_t *read_enum(struct reader *reader, const char *name)
{
    json_t *symbols = json_array();
    for (; !take(reader, ")"); take(reader, ","))
        json_array_append_new(symbols, json_string(read_word(reader)));
    return json_pack("{s:s, s:s, s:o}", "type", "enum", "name", name, "symbols", symbols);
}

static json_t *read_named(struct reader *reader, const char *name)
{
    if (take(reader, "{"))
        return read_record(reader, name);
    if (take(reader, "enum("))
        return read_enum(reader, name);
    if (!take(reader, "fixed("))
        return NULL;
    json_t *size = read_json(reader);
    expect(reader, ")");
    return json_pack("{s:s, s:s, s:o}", "type", "fixed", "name", name, "size", size);
}

static json_t *read_branch(struct reader *reader, const char *path)
{
    take(reader, "");
    if (strncmp(reader->at, "{\"", 2) == 0)
        return read_json(reader);
    bool is_map = take(reader, "map<");
    if (is_map || take(reader, "[")) {
        json_t *element = read_union(reader, path);
        expect(reader, is_map ? ">" : "]");
        return json_pack("{s:s, s:o}", "type", is_map ? "map" : "array",
                         is_map ? "values" : "items", element);
    }
    json_t *named = read_named(reader, path);
    if (named != NULL)
        return named;
    const char *word = read_word(reader);
    if (*reader->at == '(') {
        int length = (int)strcspn(reader->at, ")") + 1;
        word = aw_arena_printf(reader->arena, "%s%.*s", word, length, reader->at);
        reader->at += length;
    }
    struct aw_error not_a_leaf;
    const struct aw_type *leaf = aw_type_from_spelling(reader->arena, word, &not_a_leaf);
    if (leaf != NULL)
        return aw_schema_to_json(leaf);
    named = read_named(reader, word);
    return named != NULL ? named : json_string(word);
}

static json_t *read_union(struct reader *reader, const char *path)
{
    json_t *branches = aw_arena_keep_json(reader->arena, json_array());
    do {
        json_array_append_new(branches, read_branch(reader, path));
    } while (take(reader, "|"));
    if (take(reader, "?"))
        json_array_insert_new(branches, 0, json_string("null"));
    return json_incref(json_array_size(branches) > 1 ? branches : json_array_get(branches, 0));
}

const struct aw_type *shorthand_parse(struct aw_arena *arena, const char *text)
{
    struct reader reader = {arena, shorthand_requote(arena, text)};
    json_t *json = NULL;
    if (strspn(reader.at, "{[\"") > 0) {
        json = read_json(&reader);
    } else if (text[strcspn(text, ":{")] == '{') {
        json = read_branch(&reader, "");
    } else {
        reader.at = aw_arena_printf(arena, "%s}", reader.at);
        json = read_record(&reader, "Row");
    }
    char *schema = json_dumps(aw_arena_keep_json(arena, json), JSON_ENCODE_ANY);
    aw_arena_defer(arena, free, schema);
    struct aw_error err;
    const struct aw_type *type = aw_schema_parse(arena, aw_bytes_of_text(schema), NULL, &err);
    if (type == NULL)
        fail_msg("%s: %s", schema, err.message);
    return type;
}

struct enclosing {
    const struct aw_type *record;
    const struct enclosing *outer;
};

static void show(const struct aw_type *type, const struct enclosing *outer, struct aw_buffer *out);

static void show_record(const struct aw_type *type, const struct enclosing *outer,
                        struct aw_buffer *out)
{
    for (const struct enclosing *each = outer; each != NULL; each = each->outer) {
        if (each->record == type) {
            aw_buffer_append_text(out, type->name);
            return;
        }
    }
    aw_buffer_append_text(out, outer != NULL ? "{" : "");
    for (size_t i = 0; i < type->count; i++) {
        aw_buffer_printf(out, "%s%s: ", i > 0 ? ", " : "", type->fields[i].name);
        show(type->fields[i].type, &(struct enclosing){type, outer}, out);
    }
    aw_buffer_append_text(out, outer != NULL ? "}" : "");
}

static void show(const struct aw_type *type, const struct enclosing *outer, struct aw_buffer *out)
{
    if (type->kind == AW_RECORD) {
        show_record(type, outer, out);
    } else if (type->element != NULL) {
        aw_buffer_append_text(out, type->kind == AW_MAP ? "map<" : "[");
        show(type->element, outer, out);
        aw_buffer_append_text(out, type->kind == AW_MAP ? ">" : "]");
    } else if (type->kind == AW_UNION) {
        size_t first = type->count > 1 && type->branches[0]->kind == AW_NULL;
        for (size_t i = first; i < type->count; i++) {
            aw_buffer_append_text(out, i > first ? "|" : "");
            show(type->branches[i], outer, out);
        }
        aw_buffer_append_text(out, first > 0 ? "?" : "");
    } else {
        aw_type_describe(type, out);
    }
}

const char *shorthand_show(struct aw_arena *arena, const struct aw_type *type)
{
    struct aw_buffer out = {0};
    show(type, NULL, &out);
    const char *text = aw_arena_copy_text(arena, aw_buffer_text(&out));
    aw_buffer_free(&out);
    return text;
}
