/* The common case of the common ops. Each does all of its work or, if it is false, nothing that
 * aw_run_step would do twice.
 *
 * These do not ask whether a byte is left before they read it: the fence behind the input
 * (see run.h) is no varint, index or boolean, so an op that reaches it is false. */
#pragma once

#include "lib/avro/digits.h"
#include "lib/transcode/run.h"

enum {
    AW_QUICK_ROOM = AW_WIDE_COPY, /* the most that an op writes past `full` */
};
_Static_assert(AW_QUICK_ROOM - AW_DIGITS_ROOM > 0, "a length and its digits must fit");

/* Quick writes do not look at the limit on the result. They stop at the buffer's capacity, and the
 * whole result is checked at its end. */
struct aw_registers {
    const uint8_t *at;
    const uint8_t *end;
    const uint8_t *pending;
    uint8_t *to;
    uint8_t *full;
};

static AW_ALWAYS_INLINE bool aw_quick_boolean(struct aw_registers *now)
{
    if (AW_UNLIKELY(*now->at > 1))
        return false;
    now->at++;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_int(struct aw_registers *now)
{
    /* The fifth byte has room for four bits. */
    uint64_t stops = ~aw_load_word(now->at) & 0x80808080U;
    if (AW_UNLIKELY(stops == 0) && now->at[AW_INT_MAX_BYTES - 1] > 0x0F)
        return false;
    now->at += stops != 0 ? aw_varint_size(stops) : AW_INT_MAX_BYTES;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_long(struct aw_registers *now)
{
    uint64_t stops = aw_varint_stops(aw_load_word(now->at));
    if (AW_LIKELY(stops != 0)) {
        now->at += aw_varint_size(stops);
        return true;
    }
    size_t has_tenth = now->at[8] >> 7U;
    if (has_tenth && now->at[9] > 1)
        return false;
    now->at += 9 + has_tenth;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_fixed(struct aw_registers *now, size_t size)
{
    if (AW_UNLIKELY((size_t)(now->end - now->at) < size))
        return false;
    now->at += size;
    return true;
}

/* A length or an index of one or two bytes. `*after` is where it ends. */
static AW_ALWAYS_INLINE bool aw_quick_count(const uint8_t *at, size_t *count, const uint8_t **after)
{
    size_t first = at[0];
    *count = first >> 1U;
    *after = at + 1;
    if (AW_LIKELY((first & 0x81U) == 0))
        return true;
    *count = (*count & 0x3FU) | (size_t)at[1] << 6U;
    *after = at + 2;
    return (first & 1U) == 0 && at[1] < 0x80U;
}

static AW_ALWAYS_INLINE bool aw_quick_index(struct aw_registers *now, size_t limit, size_t *index)
{
    const uint8_t *after = NULL;
    if (AW_UNLIKELY(!aw_quick_count(now->at, index, &after) || *index >= limit))
        return false;
    now->at = after;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_bytes(struct aw_registers *now, size_t most)
{
    size_t size = 0;
    const uint8_t *after = NULL;
    if (AW_UNLIKELY(!aw_quick_count(now->at, &size, &after) || size > most ||
                    size > (size_t)(now->end - after)))
        return false;
    now->at = after + size;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_short_bytes(struct aw_registers *now)
{
    size_t length = *now->at;
    if (AW_UNLIKELY((length & 0x81U) != 0))
        return false;
    const uint8_t *next = now->at + 1 + length / 2;
    if (AW_UNLIKELY(next > now->end))
        return false;
    now->at = next;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_accept(struct aw_registers *now, uint8_t expected)
{
    if (*now->at != expected)
        return false;
    now->at++;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_copy(struct aw_registers *now, const uint8_t *start,
                                           const uint8_t *end)
{
    size_t size = (size_t)(end - start);
    if (AW_UNLIKELY((uintptr_t)now->to + size > (uintptr_t)now->full))
        return false;
    aw_copy_wide(now->to, start, size);
    now->to += size;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_flush(struct aw_registers *now)
{
    if (!aw_quick_copy(now, now->pending, now->at))
        return false;
    now->pending = now->at;
    return true;
}

/* Only after a copy, which has checked the room. */
static AW_ALWAYS_INLINE bool aw_quick_text(struct aw_registers *now, const struct aw_op *op)
{
    memcpy(now->to, op->text, sizeof op->text);
    now->to += op->count;
    return true;
}

/* `count` is the largest varint that the type allows, as a little-endian number. */
static AW_ALWAYS_INLINE bool aw_quick_digits(struct aw_registers *now, const struct aw_op *op)
{
    uint64_t word = aw_load_word(now->at);
    uint64_t stops = aw_varint_stops(word);
    word &= stops ^ (stops - 1);
    if (AW_UNLIKELY(stops == 0 || word > op->count) || !aw_quick_flush(now))
        return false;
    uint64_t zigzag = aw_join_groups(word);
    now->to[1] = '-';
    uint8_t *end = aw_put_digits(now->to + 1 + zigzag % 2, (zigzag + 1) / 2, 1);
    *now->to = (uint8_t)((end - now->to - 1) * 2);
    now->to = end;
    now->at += aw_varint_size(stops);
    now->pending = now->at;
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_cut(const struct aw_registers *now, struct aw_buffer *cuts,
                                          const struct aw_buffer *out)
{
    size_t size = cuts->size;
    if (AW_UNLIKELY(size + sizeof(size_t) > cuts->capacity))
        return false;
    *(size_t *)(cuts->data + size) = (size_t)((now->to - out->data) + (now->at - now->pending));
    cuts->size = size + sizeof(size_t);
    return true;
}

static AW_ALWAYS_INLINE bool aw_quick_span(struct aw_registers *now, const struct aw_op *op,
                                           const uint8_t *const *marks)
{
    return aw_quick_copy(now, marks[op->marks[0]], marks[op->marks[1]]) && aw_quick_text(now, op);
}
