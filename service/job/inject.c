#include "service/job/inject.h"

#include <stdlib.h>

#include "service/base/text.h"

struct injector {
    struct aw_arena *arena;
    struct aw_buffer out;
    size_t injected_bytes;
    struct aw_error *err;
};

static bool expand(struct injector *injector, const char *text, int depth);

static bool spend(struct injector *injector, size_t size)
{
    injector->injected_bytes += size;
    if (injector->injected_bytes > NODE_MAX_EXPANDED_BYTES)
        return AW_FAIL(injector->err, AW_ERROR_USAGE, "injected text passes the limit of 32 MiB");
    return true;
}

static bool append_injected(struct injector *injector, const char *text, size_t size,
                            const char *source)
{
    if (!spend(injector, size))
        return false;
    if (memchr(text, '\0', size) != NULL || !text_is_utf8(text, size))
        return AW_FAIL(injector->err, AW_ERROR_USAGE, "%s does not hold UTF-8 text", source);
    aw_buffer_append(&injector->out, text, size);
    return true;
}

/* The path may itself hold ${...}. */
static bool inject_file(struct injector *injector, const char *unexpanded, int depth)
{
    struct aw_buffer *out = &injector->out;
    size_t start = out->size;
    if (!expand(injector, unexpanded, depth + 1))
        return false;
    const char *path = aw_arena_copy_text(injector->arena, aw_buffer_text(out) + start);
    out->size = start;

    struct aw_buffer file = {0};
    bool ok = node_read_file(path, &file, injector->err);
    struct aw_bytes text = aw_without_byte_order_mark(aw_buffer_bytes(&file));
    if (text.size > 0 && text.data[text.size - 1] == '\n')
        text.size -= text.size > 1 && text.data[text.size - 2] == '\r' ? 2 : 1;
    ok = ok && append_injected(injector, (const char *)text.data, text.size, path);
    aw_buffer_free(&file);
    return ok;
}

static bool inject_variable(struct injector *injector, const char *reference, int depth)
{
    size_t length =
        strspn(reference, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    bool has_default = strncmp(reference + length, ":-", 2) == 0;
    if (length == 0 || (!has_default && reference[length] != '\0'))
        return AW_FAIL(injector->err, AW_ERROR_USAGE,
                       "this is not ${VAR}, ${VAR:-default} or ${file:PATH}\n"
                       "  write $${ for a literal ${");
    const char *name = aw_arena_copy_span(injector->arena, reference, length);
    const char *value = getenv(name);
    if (has_default && (value == NULL || *value == '\0'))
        return expand(injector, reference + length + 2, depth + 1);
    if (value == NULL)
        return AW_FAIL(injector->err, AW_ERROR_USAGE,
                       "the environment variable %s is not set\n"
                       "  set it, or give a default: ${%s:-value}",
                       name, name);
    return append_injected(injector, value, strlen(value), name);
}

/* `contents` is what lies between the braces. */
static bool inject(struct injector *injector, const char *contents, size_t length, int depth)
{
    if (!spend(injector, length))
        return false;
    const char *reference = aw_arena_copy_span(injector->arena, contents, length);
    if (strncmp(reference, "file:", 5) == 0)
        return inject_file(injector, reference + 5, depth);
    return inject_variable(injector, reference, depth);
}

/* The brace that closes a reference whose contents start at `text`, or NULL. */
static const char *find_closing_brace(const char *text)
{
    size_t open = 1;
    for (; *text != '\0'; text++) {
        if (*text == '{')
            open++;
        else if (*text == '}' && --open == 0)
            return text;
    }
    return NULL;
}

static bool expand(struct injector *injector, const char *text, int depth)
{
    if (depth > NODE_MAX_DEPTH)
        return AW_FAIL(injector->err, AW_ERROR_USAGE, "${...} is nested deeper than 32 levels");
    while (*text != '\0') {
        if (strncmp(text, "$${", 3) == 0) {
            aw_buffer_append_text(&injector->out, "${");
            text += 3;
        } else if (strncmp(text, "${", 2) == 0) {
            const char *end = find_closing_brace(text + 2);
            if (end == NULL)
                return AW_FAIL(injector->err, AW_ERROR_USAGE,
                               "a ${ is never closed\n  add the }, or write $${ for a literal ${");
            if (!inject(injector, text + 2, (size_t)(end - text - 2), depth))
                return false;
            text = end + 1;
        } else {
            aw_buffer_append_byte(&injector->out, (uint8_t)*text++);
        }
    }
    return true;
}

static bool inject_tree(struct injector *injector, struct node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        if (!inject_tree(injector, node->children[i]))
            return false;
    }
    if (node->kind != NODE_TEXT || node->is_literal || strstr(node->text, "${") == NULL)
        return true;
    injector->out.size = 0;
    if (!expand(injector, node->text, 0)) {
        node_locate(node, injector->err);
        return false;
    }
    node->text = aw_arena_copy_text(injector->arena, aw_buffer_text(&injector->out));
    return true;
}

bool node_inject(struct aw_arena *arena, struct node *root, struct aw_error *err)
{
    struct injector injector = {.arena = arena, .err = err};
    bool ok = inject_tree(&injector, root);
    aw_buffer_free(&injector.out);
    return ok;
}
