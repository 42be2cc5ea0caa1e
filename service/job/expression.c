#include "service/job/expression.h"

#include <strings.h>

typedef const struct aw_expr *parser(struct aw_arena *arena, const char *setting,
                                     struct aw_bytes text, struct aw_error *err);

static const struct aw_expr *parse(const struct job_reader *reader, const struct node *node,
                                   parser *parse_text)
{
    if (!job_expect_kind(reader, node, NODE_TEXT)) {
        aw_error_advise(reader->err, "an expression is text; put one that YAML misreads in quotes");
        return NULL;
    }
    struct aw_buffer setting = {0};
    node_append_path(&setting, node);
    const struct aw_expr *expr = parse_text(&reader->job->arena, aw_buffer_text(&setting),
                                            aw_bytes_of_text(node->text), reader->err);
    aw_buffer_free(&setting);
    if (expr == NULL)
        node_prefix_origin(node, reader->err);
    return expr;
}

bool job_read_expression(const struct job_reader *reader, const struct node *node,
                         const struct aw_expr **expr)
{
    *expr = parse(reader, node, aw_expr_parse);
    return *expr != NULL;
}

static const char *read_key(const struct job_reader *reader, const struct node *entry)
{
    if (job_is_avro_name(entry->key, false))
        return aw_arena_copy_text(&reader->job->arena, entry->key);
    aw_error_set(reader->err, AW_ERROR_USAGE,
                 "this is not a name\n  use ASCII letters, digits and `_`, with no digit first and "
                 "no dots; inside {...} a comma ends a value, so put one that has any in quotes");
    node_locate(entry, reader->err);
    return NULL;
}

/* `email: null` is how one blanks a field, which must not pass unmasked instead. A flag's null
 * still takes an entry away. */
static bool is_computed_entry(const struct node *entry)
{
    return node_is_given(entry) ||
           (entry->is_null && !entry->is_literal && strcasecmp(entry->text, "null") == 0);
}

static bool read_entries(const struct job_reader *reader, const struct node *node,
                         bool (*counts)(const struct node *), struct job_expressions *list)
{
    if (!job_expect_kind(reader, node, NODE_MAP))
        return false;
    /* Names first: a stray one says best why the expression before it ends too soon. */
    list->items = aw_arena_allocate(&reader->job->arena, node->count, sizeof *list->items);
    for (size_t i = 0; i < node->count; i++) {
        if ((list->items[i].name = read_key(reader, node->children[i])) == NULL)
            return false;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (!counts(node->children[i]))
            continue;
        struct job_expression *item = &list->items[list->count++];
        item->name = list->items[i].name;
        if (!job_read_expression(reader, node->children[i], &item->expr))
            return false;
    }
    return true;
}

bool job_read_expressions(const struct job_reader *reader, const struct node *node,
                          struct job_expressions *list)
{
    return read_entries(reader, node, is_computed_entry, list);
}

bool job_read_key(const struct job_reader *reader, const struct node *node, struct job_key *key)
{
    if (node->kind == NODE_LIST)
        return NODE_FAIL(node, reader->err,
                         "expected an expression, or a map of names to expressions\n"
                         "  for a key of several fields, write {shop: shop, id: id}");
    key->is_record = node->kind == NODE_MAP;
    if (key->is_record)
        return read_entries(reader, node, node_is_given, &key->parts) &&
               (key->parts.count > 0 ||
                NODE_FAIL(node, reader->err,
                          "the key has no fields\n  name at least one, or remove it"));
    key->parts.items = aw_arena_allocate(&reader->job->arena, 1, sizeof *key->parts.items);
    key->parts.count = 1;
    return job_read_expression(reader, node, &key->parts.items->expr);
}

/* Schemas are read leniently, so `order-id` and `unit price` can be the names of fields. */
static bool is_path(const char *text)
{
    size_t length = strlen(text);
    if (strspn(text, "0123456789.-") == length || text[0] == '.' || text[length - 1] == '.' ||
        strstr(text, "..") != NULL)
        return false;
    if (strspn(text, LETTERS_AND_DIGITS "_.-") == length)
        return true;
    if (text[0] == '$' || strpbrk(text, "()[]'\"|+*<>=\n") != NULL)
        return false;
    struct aw_arena scratch = {0};
    struct aw_error ignored;
    const struct aw_expr *expr =
        aw_expr_parse_match(&scratch, "", aw_bytes_of_text(text), &ignored);
    bool is_name = expr == NULL || (expr->is_bare_path && strchr(text, ' ') == NULL);
    aw_arena_free(&scratch);
    return is_name;
}

bool job_read_expression_list(const struct job_reader *reader, const struct node *node,
                              struct job_expressions *list)
{
    bool is_list = node->kind == NODE_LIST;
    list->count = is_list ? node->count : 1;
    list->items = aw_arena_allocate(&reader->job->arena, list->count, sizeof *list->items);
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].expr =
            parse(reader, is_list ? node->children[i] : node, aw_expr_parse_order);
        if (list->items[i].expr == NULL)
            return false;
    }
    return true;
}

bool job_read_match_half(const struct job_reader *reader, const struct node *node,
                         struct job_match *match, const char ***texts)
{
    struct aw_arena *arena = &reader->job->arena;
    bool is_single = node->kind == NODE_TEXT;
    if (!is_single && !job_expect_kind(reader, node, NODE_LIST))
        return false;
    match->path_count = is_single ? 1 : node->count;
    if (match->path_count == 0)
        return NODE_FAIL(node, reader->err, "the list is empty\n  name at least one, or remove it");
    const struct aw_expr **exprs = aw_arena_allocate(arena, match->path_count, sizeof *exprs);
    *(texts == &match->stream_paths ? &match->stream_exprs : &match->side_exprs) = exprs;
    *texts = aw_arena_allocate(arena, match->path_count, sizeof **texts);
    for (size_t i = 0; i < match->path_count; i++) {
        const struct node *item = is_single ? node : node->children[i];
        if ((item->kind != NODE_TEXT || !is_path(item->text)) &&
            (exprs[i] = parse(reader, item, aw_expr_parse_match)) == NULL)
            return false;
        (*texts)[i] = aw_arena_copy_text(arena, item->text);
    }
    return true;
}

bool job_read_vars(const struct job_reader *reader, const struct node *node, struct job_pairs *vars)
{
    if (!job_expect_kind(reader, node, NODE_MAP))
        return false;
    struct aw_arena *arena = &reader->job->arena;
    for (size_t i = 0; i < node->count; i++) {
        const struct node *entry = node->children[i];
        const char *name = read_key(reader, entry);
        if (name == NULL || !job_expect_kind(reader, entry, NODE_TEXT))
            return false;
        if (entry->is_null)
            continue;
        log_hide_secret(entry->text);
        struct job_pair var = {name, aw_arena_copy_text(arena, entry->text)};
        AW_PUSH(arena, vars->items, vars->count, var);
    }
    return true;
}
