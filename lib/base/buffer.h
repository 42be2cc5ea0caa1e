/* A growing byte buffer. Zero is an empty one; set `size` to 0 to reuse its room. */
#pragma once

#include "lib/base/attributes.h"
#include "lib/base/bytes.h"

struct aw_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

AW_RARE void aw_buffer_grow(struct aw_buffer *buffer, size_t extra);
void aw_buffer_free(struct aw_buffer *buffer);
void aw_buffer_printf(struct aw_buffer *buffer, const char *format, ...) AW_PRINTF(2, 3);

/* The contents as a C string, valid until the next change. The NUL is not counted in `size`. */
const char *aw_buffer_text(struct aw_buffer *buffer);

/* Makes room for `extra` more bytes and returns where they go. The caller adds to `size`. */
static inline uint8_t *aw_buffer_reserve(struct aw_buffer *buffer, size_t extra)
{
    if (AW_UNLIKELY(buffer->capacity - buffer->size <= extra))
        aw_buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void aw_buffer_append(struct aw_buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = aw_buffer_reserve(buffer, size);
    if (size > 0)
        memcpy(room, data, size);
    buffer->size += size;
}

static inline void aw_buffer_append_byte(struct aw_buffer *buffer, uint8_t byte)
{
    *aw_buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline void aw_buffer_append_text(struct aw_buffer *buffer, const char *text)
{
    aw_buffer_append(buffer, text, strlen(text));
}

static inline struct aw_bytes aw_buffer_bytes(const struct aw_buffer *buffer)
{
    return (struct aw_bytes){buffer->data, buffer->size};
}
