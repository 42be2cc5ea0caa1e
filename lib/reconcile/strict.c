#include "lib/reconcile/strict.h"

#include <unistr.h>

#include "lib/avro/json_value.h"
#include "lib/reconcile/support.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

static bool starts_badly(const char *name)
{
    return *name == '\0' || strspn(name, DIGITS) > 0;
}

bool aw_is_strict_name(const char *name)
{
    return !starts_badly(name) && name[strspn(name, NAME_CHARACTERS)] == '\0';
}

/* Spells out a character beyond ASCII, or names in other scripts would all become `__`. */
static void append_valid(const char *name, const char *end, struct aw_buffer *out)
{
    if (name == end || starts_badly(name))
        aw_buffer_append_byte(out, '_');
    while (name < end) {
        ucs4_t point = 0;
        name += u8_mbtouc(&point, (const uint8_t *)name, (size_t)(end - name));
        if (point >= 0x80U)
            aw_buffer_printf(out, "_u%04X", point);
        else
            aw_buffer_append_byte(out, strchr(NAME_CHARACTERS, (int)point) ? (uint8_t)point : '_');
    }
}

const char *aw_strict_name(struct aw_arena *arena, const char *name)
{
    if (aw_is_strict_name(name))
        return name;
    struct aw_buffer valid = {0};
    append_valid(name, name + strlen(name), &valid);
    return aw_take_text(arena, &valid);
}

const char *aw_strict_full_name(struct aw_arena *arena, const char *name)
{
    struct aw_buffer valid = {0};
    for (const char *dot = strchr(name, '.'); dot != NULL; dot = strchr(name, '.')) {
        append_valid(name, dot, &valid);
        aw_buffer_append_byte(&valid, '.');
        name = dot + 1;
    }
    append_valid(name, name + strlen(name), &valid);
    for (enum aw_kind kind = AW_NULL; kind <= AW_STRING; kind++) {
        if (strcmp(name, aw_kind_name(kind)) == 0)
            aw_buffer_append_byte(&valid, '_');
    }
    return aw_take_text(arena, &valid);
}

const char *aw_escaped_name(struct aw_arena *arena, const char *symbol)
{
    struct aw_buffer escaped = {0};
    aw_buffer_append_text(&escaped, starts_badly(symbol) ? "_x" : "");
    for (; *symbol != '\0'; symbol++) {
        if (strchr(NAME_CHARACTERS, *symbol) != NULL)
            aw_buffer_append_byte(&escaped, (uint8_t)*symbol);
        else
            aw_buffer_printf(&escaped, "_x%02X", (unsigned char)*symbol);
    }
    return aw_take_text(arena, &escaped);
}

json_t *aw_properties_copy(struct aw_arena *arena, const json_t *properties)
{
    return aw_arena_keep_json(arena,
                              properties != NULL ? json_copy((json_t *)properties) : json_object());
}

const json_t *aw_properties_without(struct aw_arena *arena, const json_t *properties,
                                    const char *key)
{
    if (json_object_get(properties, key) == NULL)
        return properties;
    json_t *copy = aw_properties_copy(arena, properties);
    json_object_del(copy, key);
    return copy;
}

static bool is_sort_order(const char *text)
{
    return text != NULL && (strcmp(text, "ascending") == 0 || strcmp(text, "descending") == 0 ||
                            strcmp(text, "ignore") == 0);
}

const json_t *aw_strict_properties(struct aw_arena *arena, const json_t *properties)
{
    if (!json_is_string(json_object_get(properties, "doc")))
        properties = aw_properties_without(arena, properties, "doc");
    if (!is_sort_order(json_string_value(json_object_get(properties, "order"))))
        properties = aw_properties_without(arena, properties, "order");
    return aw_properties_without(arena, properties, "default");
}

bool aw_default_fits(const struct aw_type *type, const json_t *value)
{
    if (value == NULL)
        return false;
    struct aw_buffer encoded = {0};
    struct aw_error ignored;
    bool fits = aw_default_encode(type, value, &encoded, &ignored);
    aw_buffer_free(&encoded);
    return fits;
}
