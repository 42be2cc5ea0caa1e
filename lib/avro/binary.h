/* Avro's binary encoding of primitives. A read fails when the bytes run out or are no value of
 * the type, and then leaves the cursor where it was. */
#pragma once

#include <endian.h>

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"

enum {
    AW_INT_MAX_BYTES = 5,
    AW_LONG_MAX_BYTES = 10,
};

struct aw_varint {
    uint64_t value;
    size_t size; /* 0 if there is none */
};

/* The general case of aw_read_varint. It takes no cursor, so that the caller's stays in registers.
 */
struct aw_varint aw_peek_varint(const uint8_t *at, size_t left);

/* Eight bytes, the first of them lowest. */
static inline uint64_t aw_load_word(const uint8_t *at)
{
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* The top bit of each byte in `word` at which a varint would end. */
static inline uint64_t aw_varint_stops(uint64_t word)
{
    return ~word & 0x8080808080808080U;
}

static inline size_t aw_varint_size(uint64_t stops)
{
    return (size_t)((unsigned)__builtin_ctzll(stops) / 8) + 1;
}

/* Joins the 7-bit groups of a varint that fills the low bytes of `word`. */
static inline uint64_t aw_join_groups(uint64_t word)
{
    word = (word & 0x007F007F007F007FU) | ((word & 0x7F007F007F007F00U) >> 1U);
    word = (word & 0x00003FFF00003FFFU) | ((word & 0x3FFF00003FFF0000U) >> 2U);
    return (word & 0x000000000FFFFFFFU) | ((word & 0x0FFFFFFF00000000U) >> 4U);
}

AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_varint(struct aw_cursor *in, uint64_t *value)
{
    /* Eight bytes at a time, because a branch on each byte is mispredicted. */
    if (AW_LIKELY(aw_cursor_left(in) >= sizeof(uint64_t))) {
        uint64_t word = aw_load_word(in->at);
        uint64_t stops = aw_varint_stops(word);
        if (AW_LIKELY(stops != 0)) {
            in->at += aw_varint_size(stops);
            *value = aw_join_groups(word & (stops ^ (stops - 1)));
            return true;
        }
    }
    struct aw_varint varint = aw_peek_varint(in->at, aw_cursor_left(in));
    in->at += varint.size;
    *value = varint.value;
    return varint.size > 0;
}

static inline int64_t aw_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1U) ^ (0 - (value & 1U)));
}

AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_long(struct aw_cursor *in, int64_t *value)
{
    uint64_t raw = 0;
    bool found = aw_read_varint(in, &raw);
    *value = aw_unzigzag(raw);
    return found;
}

AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_int(struct aw_cursor *in, int64_t *value)
{
    struct aw_cursor ahead = *in;
    uint64_t raw = 0;
    if (AW_UNLIKELY(!aw_read_varint(&ahead, &raw) || raw > UINT32_MAX ||
                    ahead.at - in->at > AW_INT_MAX_BYTES))
        return false;
    *in = ahead;
    *value = aw_unzigzag(raw);
    return true;
}

/* A length or an index: an int that is not negative and is below `limit`. */
AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_below(struct aw_cursor *in, size_t limit,
                                                       size_t *value)
{
    struct aw_cursor ahead = *in;
    int64_t number = 0;
    if (AW_LIKELY(ahead.at < ahead.end && (*ahead.at & 0x81U) == 0))
        number = *ahead.at++ >> 1U;
    else if (!aw_read_int(&ahead, &number))
        return false;
    if (AW_UNLIKELY((uint64_t)number >= limit))
        return false;
    *in = ahead;
    *value = (size_t)number;
    return true;
}

/* The contents of a `bytes` or `string`, which stay in the cursor's memory. */
AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_bytes(struct aw_cursor *in, struct aw_bytes *value)
{
    struct aw_cursor ahead = *in;
    size_t size = 0;
    if (AW_UNLIKELY(!aw_read_below(&ahead, INT32_MAX, &size) ||
                    !aw_cursor_take(&ahead, size, value)))
        return false;
    *in = ahead;
    return true;
}

AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_boolean(struct aw_cursor *in, bool *value)
{
    if (AW_UNLIKELY(in->at == in->end || *in->at > 1))
        return false;
    *value = *in->at++ == 1;
    return true;
}

/* The head of a block of array or map items. */
struct aw_block {
    uint64_t count;     /* 0 ends the array or map */
    const uint8_t *end; /* where the items end, if the writer said so; else NULL */
};

AW_MUST_USE static AW_ALWAYS_INLINE bool aw_read_block(struct aw_cursor *in, struct aw_block *block)
{
    struct aw_cursor ahead = *in;
    int64_t count = 0;
    int64_t size = 0;
    if (AW_UNLIKELY(!aw_read_long(&ahead, &count)))
        return false;
    *block = (struct aw_block){.count = (uint64_t)count};
    if (AW_UNLIKELY(count < 0)) {
        if (!aw_read_long(&ahead, &size) || (uint64_t)size > aw_cursor_left(&ahead))
            return false;
        *block = (struct aw_block){0 - (uint64_t)count, ahead.at + size};
    }
    *in = ahead;
    return true;
}

AW_MUST_USE bool aw_read_float(struct aw_cursor *in, float *value);
AW_MUST_USE bool aw_read_double(struct aw_cursor *in, double *value);

/* Writes at most AW_LONG_MAX_BYTES at `room`, and returns where they end. */
static inline uint8_t *aw_put_long(uint8_t *room, int64_t value)
{
    uint64_t raw = ((uint64_t)value << 1U) ^ (value < 0 ? UINT64_MAX : 0);
    for (; raw >= 0x80U; raw >>= 7U)
        *room++ = (uint8_t)(raw | 0x80U);
    *room++ = (uint8_t)raw;
    return room;
}

/* Also writes an int, a length or an index. */
static inline void aw_write_long(int64_t value, struct aw_buffer *out)
{
    uint8_t *end = aw_put_long(aw_buffer_reserve(out, AW_LONG_MAX_BYTES), value);
    out->size = (size_t)(end - out->data);
}

void aw_write_float(float value, struct aw_buffer *out);
void aw_write_double(double value, struct aw_buffer *out);
void aw_write_bytes(struct aw_bytes value, struct aw_buffer *out);

/* For a `bytes` or `string` of unknown length: begin, append its contents, then end with what
 * the beginning returned. */
static inline size_t aw_begin_bytes(struct aw_buffer *out)
{
    aw_buffer_append_byte(out, 0);
    return out->size;
}

void aw_end_bytes(size_t start, struct aw_buffer *out);
