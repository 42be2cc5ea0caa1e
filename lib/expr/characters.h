/* Steps through text that is known to be UTF-8. */
#pragma once

#include "lib/base/bytes.h"

static inline bool aw_starts_character(uint8_t byte)
{
    return (byte & 0xC0U) != 0x80U;
}

/* The offset that lies `count` characters after `offset`, or the end. */
static inline size_t aw_skip_characters(struct aw_bytes text, size_t offset, int64_t count)
{
    for (; count > 0 && offset < text.size; count--) {
        do
            offset++;
        while (offset < text.size && !aw_starts_character(text.data[offset]));
    }
    return offset;
}

static inline int64_t aw_count_characters(struct aw_bytes text)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += aw_starts_character(text.data[i]);
    return count;
}

static inline struct aw_bytes aw_slice(struct aw_bytes text, size_t start, size_t end)
{
    return (struct aw_bytes){text.data + start, end - start};
}
