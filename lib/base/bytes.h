/* A borrowed run of bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* `data` is NULL for "absent" (a null key, a tombstone), which differs from empty. */
struct aw_bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct aw_bytes aw_bytes_of_text(const char *text)
{
    return (struct aw_bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool aw_bytes_equal(struct aw_bytes a, struct aw_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline struct aw_bytes aw_without_byte_order_mark(struct aw_bytes text)
{
    const struct aw_bytes mark = aw_bytes_of_text("\xEF\xBB\xBF");
    if (text.size < mark.size || memcmp(text.data, mark.data, mark.size) != 0)
        return text;
    return (struct aw_bytes){text.data + mark.size, text.size - mark.size};
}

/* Either may be NULL. */
static inline bool aw_same_name(const char *a, const char *b)
{
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

/* The bytes of a variable, such as a pointer that is a table's key. */
#define AW_BYTES_OF(variable) ((struct aw_bytes){(const uint8_t *)&(variable), sizeof(variable)})
