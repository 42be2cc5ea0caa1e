/* The parts that stored keys and values are made of. Readers trust their bytes, which only these
 * writers made. */
#pragma once

#include <endian.h>

#include "lib/base/buffer.h"

enum {
    AW_PACKED_NUMBER_MOST = 10
};

/* Seven bits to a byte. Gives the place after it. */
static inline uint8_t *aw_pack_number_at(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static inline void aw_pack_number(struct aw_buffer *out, uint64_t number)
{
    uint8_t *end = aw_pack_number_at(aw_buffer_reserve(out, AW_PACKED_NUMBER_MOST), number);
    out->size = (size_t)(end - out->data);
}

static inline uint64_t aw_unpack_number(const uint8_t **at)
{
    uint64_t number = *(*at)++;
    if (AW_LIKELY(number < 0x80))
        return number;
    number &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

/* They may be absent. */
static inline void aw_pack_bytes(struct aw_buffer *out, struct aw_bytes bytes)
{
    aw_pack_number(out, bytes.data != NULL ? bytes.size + 1 : 0);
    if (bytes.data != NULL)
        aw_buffer_append(out, bytes.data, bytes.size);
}

static inline struct aw_bytes aw_unpack_bytes(const uint8_t **at)
{
    size_t size = aw_unpack_number(at);
    if (size-- == 0)
        return (struct aw_bytes){0};
    *at += size;
    return (struct aw_bytes){*at - size, size};
}

/* Big-endian, so that the bytes sort as the numbers do. */
static inline void aw_pack_u32(struct aw_buffer *out, uint32_t number)
{
    number = htobe32(number);
    aw_buffer_append(out, &number, sizeof number);
}

static inline void aw_pack_u64(struct aw_buffer *out, uint64_t number)
{
    number = htobe64(number);
    aw_buffer_append(out, &number, sizeof number);
}

static inline uint32_t aw_unpack_u32(const uint8_t **at)
{
    uint32_t number = 0;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    return be32toh(number);
}

static inline uint64_t aw_unpack_u64(const uint8_t **at)
{
    uint64_t number = 0;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    return be64toh(number);
}

/* What is left of `whole` from `at` on. */
static inline struct aw_bytes aw_unpack_rest(const uint8_t *at, struct aw_bytes whole)
{
    return (struct aw_bytes){at, whole.size - (size_t)(at - whole.data)};
}
