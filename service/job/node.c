#include "service/job/node.h"

#include <errno.h>
#include <stdio.h>

bool node_read_file(const char *path, struct aw_buffer *out, struct aw_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return AW_FAIL(err, AW_ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    size_t room = NODE_MAX_FILE_BYTES + 1;
    size_t size = fread(aw_buffer_reserve(out, room), 1, room, file);
    int failure = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (failure != 0)
        return AW_FAIL(err, AW_ERROR_USAGE, "cannot read %s: %s", path, strerror(failure));
    if (size == room)
        return AW_FAIL(err, AW_ERROR_USAGE, "%s is larger than the limit of 1 MiB", path);
    out->size += size;
    return true;
}

void node_add(struct aw_arena *arena, struct node *parent, const char *key, struct node *child)
{
    child->parent = parent;
    child->key = key;
    parent->children =
        aw_arena_extend(arena, parent->children, parent->count, sizeof(struct node *));
    parent->children[parent->count++] = child;
}

static struct node *get_by_span(const struct node *map, const char *key, size_t length)
{
    for (size_t i = 0; map != NULL && map->kind == NODE_MAP && i < map->count; i++) {
        const char *candidate = map->children[i]->key;
        if (strncmp(candidate, key, length) == 0 && candidate[length] == '\0')
            return map->children[i];
    }
    return NULL;
}

struct node *node_get(const struct node *map, const char *key)
{
    return get_by_span(map, key, strlen(key));
}

bool node_is_given(const struct node *node)
{
    return node != NULL && (node->kind != NODE_TEXT || (!node->is_null && *node->text != '\0'));
}

const struct node *node_find(const struct node *map, const char *path)
{
    size_t length = strcspn(path, ".");
    const struct node *child = get_by_span(map, path, length);
    if (path[length] == '.')
        return node_find(child, path + length + 1);
    return node_is_given(child) ? child : NULL;
}

int node_shown_length(const char *key)
{
    return (int)strcspn(key, ":=");
}

void node_append_path(struct aw_buffer *out, const struct node *node)
{
    const struct node *parent = node->parent;
    if (parent->parent != NULL) {
        node_append_path(out, parent);
        aw_buffer_append_byte(out, '.');
    }
    if (node->key != NULL) {
        aw_buffer_printf(out, "%.*s", node_shown_length(node->key), node->key);
        return;
    }
    size_t index = 0;
    while (parent->children[index] != node)
        index++;
    aw_buffer_printf(out, "%zu", index);
}

void node_locate(const struct node *node, struct aw_error *err)
{
    err->kind = AW_ERROR_USAGE;
    if (node->parent != NULL) {
        struct aw_buffer path = {0};
        node_append_path(&path, node);
        aw_error_prefix(err, "%.200s", aw_buffer_text(&path));
        aw_buffer_free(&path);
    }
    node_prefix_origin(node, err);
}

void node_prefix_origin(const struct node *node, struct aw_error *err)
{
    if (node->line > 0)
        aw_error_prefix(err, "%s:%zu", node->origin, node->line);
    else
        aw_error_prefix(err, "%s", node->origin);
}
