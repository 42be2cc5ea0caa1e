/* A job file as a tree of text, lists and maps, in which every node knows where it came from. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/buffer.h"
#include "lib/base/error.h"

enum {
    NODE_MAX_FILE_BYTES = 1024 * 1024,
    NODE_MAX_DEPTH = 32,
    NODE_MAX_EXPANDED_BYTES = 32 * 1024 * 1024, /* by aliases, and again by injection */
};

enum node_kind {
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP,
};

struct node {
    enum node_kind kind;
    const char *text;
    bool is_null;    /* YAML's null, in whichever spelling `text` has */
    bool is_literal; /* from the command line, so `${` means nothing in it */
    const char *origin;
    size_t line; /* 0 on the command line */
    struct node *parent;
    const char *key; /* in a map */
    struct node **children;
    size_t count;
};

/* Appends the file, which may be a pipe, unless it is larger than NODE_MAX_FILE_BYTES. */
AW_MUST_USE bool node_read_file(const char *path, struct aw_buffer *out, struct aw_error *err);

/* `key` is NULL in a list. */
void node_add(struct aw_arena *arena, struct node *parent, const char *key, struct node *child);

/* NULL when `map` is NULL, is no map or lacks the key. */
struct node *node_get(const struct node *map, const char *key);

/* False for NULL, null and empty text: all leave a setting at its default. */
bool node_is_given(const struct node *node);

/* The node at a dotted path if it is given, else NULL. */
const struct node *node_find(const struct node *map, const char *path);

/* How much of a key is safe to show: with a missing space or a `=`, a secret becomes part of it. */
int node_shown_length(const char *key);

/* The setting's dotted path, as in `inputs.0.where`. Not for the root. */
void node_append_path(struct aw_buffer *out, const struct node *node);

/* Puts "FILE:LINE: " before the message. */
void node_prefix_origin(const struct node *node, struct aw_error *err);

/* Makes `err` a usage error at this node: puts "FILE:LINE: PATH: " before its message. */
void node_locate(const struct node *node, struct aw_error *err);

/* Sets such an error and is false, for `return NODE_FAIL(...)`. */
#define NODE_FAIL(node, err, ...)                                                                  \
    (aw_error_set(err, AW_ERROR_USAGE, __VA_ARGS__), node_locate(node, err), false)
