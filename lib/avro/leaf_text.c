/* The text forms of leaves, written and read. */
#include <math.h>
#include <resolv.h>
#include <unistr.h>
#include <uuid/uuid.h>

#include "lib/avro/leaf.h"
#include "lib/avro/temporal.h"

enum {
    UUID_TEXT_SIZE = UUID_STR_LEN - 1,
    MOST_BYTES_SHOWN = 48,
};

static void format_base64(struct aw_bytes bytes, struct aw_buffer *out)
{
    size_t size = (bytes.size + 2) / 3 * 4;
    (void)b64_ntop(bytes.data, bytes.size, (char *)aw_buffer_reserve(out, size + 1), size + 1);
    out->size += size;
}

static bool format_binary(const struct aw_type *type, struct aw_bytes bytes, struct aw_buffer *out,
                          struct aw_error *err)
{
    if (aw_type_is_decimal(type)) {
        struct aw_number number;
        struct aw_stored_decimal stored;
        if (!aw_leaf_stored_decimal(type, bytes, &stored, err) ||
            !aw_leaf_decimal(type, bytes, &number, err))
            return false;
        aw_number_format(&number, stored.scale > 0 ? stored.scale : 0, out);
    } else if (type->logical == AW_LOGICAL_UUID) {
        uuid_unparse_lower(bytes.data, (char *)aw_buffer_reserve(out, UUID_STR_LEN));
        out->size += UUID_TEXT_SIZE;
    } else {
        format_base64(bytes, out);
    }
    return true;
}

bool aw_leaf_format(const struct aw_type *type, union aw_leaf leaf, struct aw_buffer *out,
                    struct aw_error *err)
{
    if (aw_type_is_temporal(type))
        aw_temporal_format(type, leaf.integer, out);
    else if (aw_type_is_integer(type))
        aw_format_integer(leaf.integer, out);
    else if (aw_type_is_real(type))
        aw_format_real(leaf.real, type->kind == AW_FLOAT, out);
    else if (aw_type_is_binary(type) || type->kind == AW_RECORD)
        return format_binary(type, leaf.bytes, out, err);
    else if (type->kind == AW_STRING)
        aw_buffer_append(out, leaf.bytes.data, leaf.bytes.size);
    else if (type->kind == AW_ENUM)
        aw_buffer_append_text(out, type->symbols[leaf.integer]);
    else if (type->kind == AW_BOOLEAN)
        aw_buffer_append_text(out, leaf.integer != 0 ? "true" : "false");
    else
        aw_buffer_append_text(out, "null");
    return true;
}

static bool is_word(struct aw_bytes text, const char *word)
{
    return aw_bytes_equal(text, aw_bytes_of_text(word));
}

static bool parse_base64(const struct aw_type *type, struct aw_bytes text, struct aw_buffer *out)
{
    size_t start = type->kind == AW_BYTES ? aw_begin_bytes(out) : out->size;
    /* The decoder wants a C string, which is put behind the room for its result. */
    uint8_t *room = aw_buffer_reserve(out, 2 * text.size + 1);
    char *terminated = memcpy(room + text.size, text.data, text.size);
    terminated[text.size] = '\0';
    int size = strlen(terminated) == text.size ? b64_pton(terminated, room, text.size) : -1;
    if (size < 0 || ((size_t)size + 2) / 3 * 4 != text.size) /* it skips spaces; we do not */
        return false;
    out->size += (size_t)size;
    if (type->kind == AW_BYTES)
        aw_end_bytes(start, out);
    return type->kind == AW_BYTES || (size_t)size == type->size;
}

static bool parse_uuid(const struct aw_type *type, struct aw_bytes text, struct aw_buffer *out)
{
    uuid_t uuid;
    const char *start = (const char *)text.data;
    if (text.size != UUID_TEXT_SIZE || uuid_parse_range(start, start + text.size, uuid) != 0)
        return false;
    return aw_leaf_write_bytes(
        type, type->kind == AW_STRING ? text : (struct aw_bytes){uuid, sizeof uuid}, out);
}

static bool parse_symbol(const struct aw_type *type, struct aw_bytes text, struct aw_buffer *out)
{
    for (size_t i = 0; i < type->count; i++) {
        if (is_word(text, type->symbols[i])) {
            aw_write_long((int64_t)i, out);
            return true;
        }
    }
    return false;
}

/* The places that the text of a number shows, trailing zeros too. */
static int written_scale(const struct aw_number *number, struct aw_bytes text)
{
    const uint8_t *point = memchr(text.data, '.', text.size);
    int scale = number->exponent < 0 ? -number->exponent : 0;
    if (point == NULL || memchr(text.data, 'e', text.size) != NULL ||
        memchr(text.data, 'E', text.size) != NULL)
        return scale;
    return (int)(text.data + text.size - point - 1);
}

static bool parse_number(const struct aw_type *type, struct aw_bytes text, struct aw_buffer *out)
{
    struct aw_number number;
    if (aw_number_parse(&number, text)) {
        return aw_type_is_variable_decimal(type)
                   ? aw_leaf_write_scaled(type, &number, written_scale(&number, text), out)
                   : aw_leaf_write_number(type, &number, out);
    }
    if (!aw_type_is_real(type))
        return false;
    if (is_word(text, "Infinity") || is_word(text, "-Infinity"))
        return aw_leaf_write_real(type, text.data[0] == '-' ? -INFINITY : INFINITY, out);
    return is_word(text, "NaN") && aw_leaf_write_real(type, NAN, out);
}

bool aw_leaf_parse(const struct aw_type *type, struct aw_bytes text, struct aw_buffer *out)
{
    int64_t units = 0;
    if (aw_type_is_temporal(type))
        return aw_temporal_parse(type, text, &units) && aw_leaf_write_integer(type, units, out);
    if (type->logical == AW_LOGICAL_UUID)
        return parse_uuid(type, text, out);
    if (aw_type_is_decimal(type) || aw_type_is_integer(type) || aw_type_is_real(type))
        return parse_number(type, text, out);
    if (aw_type_is_binary(type))
        return parse_base64(type, text, out);
    if (type->kind == AW_ENUM)
        return parse_symbol(type, text, out);
    if (type->kind == AW_BOOLEAN)
        return (is_word(text, "true") || is_word(text, "false")) &&
               aw_leaf_write_integer(type, text.data[0] == 't', out);
    return type->kind == AW_STRING && aw_leaf_write_bytes(type, text, out);
}

static const char *example_of(const struct aw_type *type)
{
    switch (type->logical) {
    case AW_LOGICAL_DATE:
        return ", such as 2020-04-08";
    case AW_LOGICAL_TIME:
        return ", such as 21:08:24.915";
    case AW_LOGICAL_TIMESTAMP:
        return ", such as 2020-04-08T21:08:24.915Z";
    case AW_LOGICAL_LOCAL_TIMESTAMP:
        return ", such as 2020-04-08T21:08:24.915";
    case AW_LOGICAL_DECIMAL:
    case AW_LOGICAL_BIG_DECIMAL:
    case AW_LOGICAL_UUID:
        return "";
    default:
        return aw_type_is_binary(type) ? ", whose text is base64" : "";
    }
}

bool aw_leaf_refuse(const struct aw_type *type, struct aw_bytes text, struct aw_error *err)
{
    size_t most = text.size < MOST_BYTES_SHOWN ? text.size : MOST_BYTES_SHOWN;
    const uint8_t *invalid = u8_check(text.data, most);
    size_t valid = invalid != NULL ? (size_t)(invalid - text.data) : most;
    size_t shown = 0;
    while (shown < valid && text.data[shown] >= ' ')
        shown++;
    struct aw_buffer name = {0};
    aw_type_describe(type, &name);
    aw_error_set(err, AW_ERROR_CONVERSION, "`%.*s%s` does not convert exactly to %s%s", (int)shown,
                 (const char *)text.data, shown < text.size ? "..." : "", aw_buffer_text(&name),
                 example_of(type));
    aw_buffer_free(&name);
    return false;
}
