#include "service/job/yaml.h"

#include <stdlib.h>
#include <yaml.h>

#include "lib/base/table.h"
#include "service/base/text.h"

struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    struct aw_bytes text;
    const char *origin;
    struct aw_arena *arena;
    struct aw_table anchors;
    size_t expanded_bytes;
    struct aw_error *err;
};

static struct node *read_node(struct yaml_reader *reader, int depth);

static struct node *fail_at(struct yaml_reader *reader, size_t line, const char *problem)
{
    aw_error_set(reader->err, AW_ERROR_USAGE, "%s:%zu: %s", reader->origin, line, problem);
    return NULL;
}

static size_t current_line(const struct yaml_reader *reader)
{
    return reader->event.start_mark.line + 1;
}

static size_t line_of_offset(struct aw_bytes text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < text.size; i++)
        line += text.data[i] == '\n';
    return line;
}

/* libyaml says what it expected; this says what people more likely did. */
static const char *guess_cause(struct yaml_reader *reader, size_t line_number)
{
    const char *text =
        aw_arena_copy_span(reader->arena, (const char *)reader->text.data, reader->text.size);
    const char *line = text;
    for (size_t number = 1; number < line_number && strchr(line, '\n') != NULL; number++)
        line = strchr(line, '\n') + 1;
    line = aw_arena_copy_span(reader->arena, line, strcspn(line, "\n"));
    if (line[strspn(line, " -")] == '\t')
        return "the line is indented with a tab; YAML needs spaces";
    if (strncmp(line, "```", 3) == 0)
        return "remove the ``` lines, which are Markdown";
    if (strstr(text, "\xC2\xA0") != NULL)
        return "the file has no-break spaces, as from a web page; use ordinary ones";
    if (strncmp(text, "//", 2) == 0 || strstr(text, " // ") != NULL)
        return "a comment starts with #, not //";
    if (strstr(line, "${") != NULL)
        return "inside [...] or {...}, put a value with ${...} in quotes";
    return "check the indentation and the space after each `:`, and put values with punctuation in "
           "quotes";
}

/* The line itself is never shown: it may hold a secret. */
static void report_syntax_error(struct yaml_reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        abort();
    if (parser->error == YAML_READER_ERROR) {
        fail_at(reader, line_of_offset(reader->text, parser->problem_offset), parser->problem);
        aw_error_advise(reader->err, "save the file as plain text in UTF-8");
        return;
    }
    size_t number = parser->problem_mark.line + 1;
    const char *problem =
        parser->context == NULL
            ? parser->problem
            : aw_arena_printf(reader->arena, "%s %s from line %zu", parser->problem,
                              parser->context, parser->context_mark.line + 1);
    fail_at(reader, number, aw_arena_printf(reader->arena, "not valid YAML: %s", problem));
    aw_error_advise(reader->err, "%s", guess_cause(reader, number));
}

static bool advance(struct yaml_reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    report_syntax_error(reader);
    return false;
}

static struct node *new_node(struct yaml_reader *reader, enum node_kind kind)
{
    struct node *node = aw_arena_allocate(reader->arena, 1, sizeof *node);
    *node = (struct node){.kind = kind, .origin = reader->origin, .line = current_line(reader)};
    return node;
}

/* A copy, so that overriding one use of an anchor leaves the others alone. */
static struct node *copy_node(struct yaml_reader *reader, const struct node *source, int depth)
{
    reader->expanded_bytes += sizeof *source + (source->text != NULL ? strlen(source->text) : 0) +
                              (source->key != NULL ? strlen(source->key) : 0);
    if (reader->expanded_bytes > NODE_MAX_EXPANDED_BYTES || depth > NODE_MAX_DEPTH)
        return fail_at(reader, current_line(reader),
                       "aliases expand past the limit of 32 MiB and 32 levels");
    struct node *copy = aw_arena_allocate(reader->arena, 1, sizeof *copy);
    *copy = *source;
    copy->parent = NULL;
    copy->children = NULL;
    copy->count = 0;
    for (size_t i = 0; i < source->count; i++) {
        struct node *child = copy_node(reader, source->children[i], depth + 1);
        if (child == NULL)
            return NULL;
        node_add(reader->arena, copy, child->key, child);
    }
    return copy;
}

static struct node *read_alias(struct yaml_reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct node *target = aw_table_get(&reader->anchors, aw_bytes_of_text(name));
    if (target == NULL)
        return fail_at(reader, current_line(reader),
                       "this alias has no complete anchor before it\n"
                       "  if the `*` is part of a value, put the value in quotes");
    return copy_node(reader, target, depth);
}

static struct node *read_scalar(struct yaml_reader *reader)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *value = (const char *)reader->event.data.scalar.value;
    if (strlen(value) != reader->event.data.scalar.length)
        return fail_at(reader, current_line(reader), "a value cannot hold a NUL character");
    struct node *node = new_node(reader, NODE_TEXT);
    node->text = aw_arena_copy_text(reader->arena, value);
    node->is_null = reader->event.data.scalar.plain_implicit && text_find_word(nulls, value) >= 0;
    return node;
}

static struct node *read_list(struct yaml_reader *reader, int depth)
{
    struct node *list = new_node(reader, NODE_LIST);
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        struct node *item = read_node(reader, depth + 1);
        if (item == NULL)
            break;
        node_add(reader->arena, list, NULL, item);
    }
    return NULL;
}

/* `<<` adds the keys that the map lacks; among several sources the first wins. */
static bool merge_into(struct yaml_reader *reader, struct node *map, struct aw_table *keys,
                       const struct node *source)
{
    if (source->kind == NODE_TEXT)
        return fail_at(reader, source->line, "`<<` takes a map or a list of maps") != NULL;
    for (size_t i = 0; i < source->count; i++) {
        struct node *child = source->children[i];
        if (source->kind == NODE_LIST) {
            if (!merge_into(reader, map, keys, child))
                return false;
        } else if (aw_table_get(keys, aw_bytes_of_text(child->key)) == NULL) {
            aw_table_put(keys, reader->arena, aw_bytes_of_text(child->key), child);
            node_add(reader->arena, map, child->key, child);
        }
    }
    return true;
}

static const struct node *read_key(struct yaml_reader *reader, struct aw_table *keys, int depth)
{
    struct node *key = read_node(reader, depth);
    if (key == NULL)
        return NULL;
    if (key->kind != NODE_TEXT)
        return fail_at(reader, key->line,
                       "a key must be plain text\n"
                       "  if a template left {{...}} here, fill it in or write \"${NAME}\"");
    const struct node *first = aw_table_get(keys, aw_bytes_of_text(key->text));
    if (first != NULL)
        return fail_at(reader, key->line,
                       aw_arena_printf(reader->arena,
                                       "the key `%.*s` is repeated\n"
                                       "  it is first on line %zu; keep one of the two",
                                       node_shown_length(key->text), key->text, first->line));
    aw_table_put(keys, reader->arena, aw_bytes_of_text(key->text), key);
    return key;
}

static struct node *read_map(struct yaml_reader *reader, int depth)
{
    struct node *map = new_node(reader, NODE_MAP);
    struct aw_table keys = {0};
    const struct node *merged = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return merged == NULL || merge_into(reader, map, &keys, merged) ? map : NULL;
        const struct node *key = read_key(reader, &keys, depth + 1);
        struct node *value = key != NULL && advance(reader) ? read_node(reader, depth + 1) : NULL;
        if (value == NULL)
            break;
        value->line = key->line;
        if (strcmp(key->text, "<<") == 0)
            merged = value;
        else
            node_add(reader->arena, map, key->text, value);
    }
    return NULL;
}

/* Starts at the node's first event, and ends at its last. */
static struct node *read_node(struct yaml_reader *reader, int depth)
{
    static const char standard_tags[] = "tag:yaml.org,2002:";
    const yaml_event_t *event = &reader->event;
    if (depth > NODE_MAX_DEPTH)
        return fail_at(reader, current_line(reader), "nested deeper than the limit of 32 levels");
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);

    /* The three kinds of node begin with the same two members. */
    const char *tag = (const char *)event->data.scalar.tag;
    const char *anchor = (const char *)event->data.scalar.anchor;
    if (tag != NULL && strncmp(tag, standard_tags, strlen(standard_tags)) != 0)
        return fail_at(reader, current_line(reader),
                       "YAML tags are not supported\n"
                       "  if the `!` is part of a value, put the value in quotes");
    if (anchor != NULL)
        anchor = aw_arena_copy_text(reader->arena, anchor);

    struct node *node = NULL;
    if (event->type == YAML_SCALAR_EVENT)
        node = read_scalar(reader);
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        node = read_list(reader, depth);
    else
        node = read_map(reader, depth);
    if (node != NULL && anchor != NULL)
        aw_table_put(&reader->anchors, reader->arena, aw_bytes_of_text(anchor), node);
    return node;
}

/* Empty documents, as a stray `---` makes, do not count. */
static struct node *read_stream(struct yaml_reader *reader)
{
    struct node *root = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return root != NULL ? root : new_node(reader, NODE_MAP);
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node *document = advance(reader) ? read_node(reader, 0) : NULL;
        if (document == NULL)
            break;
        if (!node_is_given(document))
            continue;
        if (root != NULL)
            return fail_at(reader, document->line,
                           "a second YAML document starts here\n  keep one job in each file");
        root = document;
    }
    return NULL;
}

/* The one thing in JSON that is not YAML: an escaped surrogate pair, which libyaml refuses. */
static struct aw_bytes join_surrogates(struct aw_arena *arena, struct aw_bytes text)
{
    enum {
        PAIR_LENGTH = sizeof "\\uD83D\\uDE00" - 1
    };
    json_t *json = json_loadb((const char *)text.data, text.size, 0, NULL);
    if (json == NULL)
        return text;
    json_decref(json);
    char *joined = aw_arena_copy_span(arena, (const char *)text.data, text.size);
    char *to = joined;
    for (const char *from = joined; *from != '\0';) {
        if (from[0] == '\\' && from[1] == 'u' && strchr("dD", from[2]) != NULL && from[3] >= '8') {
            json = json_loads(aw_arena_printf(arena, "\"%.*s\"", PAIR_LENGTH, from),
                              JSON_DECODE_ANY, NULL);
            to = mempcpy(to, json_string_value(json), json_string_length(json));
            json_decref(json);
            from += PAIR_LENGTH;
            continue;
        }
        if (*from == '\\')
            *to++ = *from++;
        *to++ = *from++;
    }
    return (struct aw_bytes){(const uint8_t *)joined, (size_t)(to - joined)};
}

struct node *node_parse_yaml(struct aw_arena *arena, struct aw_bytes text, const char *origin,
                             struct aw_error *err)
{
    text = aw_without_byte_order_mark(text);
    struct yaml_reader reader = {
        .text = text.size > 0 ? join_surrogates(arena, text) : aw_bytes_of_text(""),
        .origin = origin,
        .arena = arena,
        .err = err,
    };
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input_string(&reader.parser, reader.text.data, reader.text.size);
    struct node *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
