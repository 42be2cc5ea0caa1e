/* Integers to decimal digits, sixteen at a time. A loop over the digits would mispredict its end.
 */
#pragma once

#include <endian.h>

#include "lib/base/attributes.h"
#include "lib/base/bytes.h"

enum {
    AW_DIGITS_AT_ONCE = 16,
    AW_DIGITS_ROOM = 24, /* these functions may write so many bytes */
};

typedef uint16_t aw_lanes_16 __attribute__((vector_size(AW_DIGITS_AT_ONCE)));
typedef uint32_t aw_lanes_32 __attribute__((vector_size(AW_DIGITS_AT_ONCE)));
typedef uint64_t aw_lanes_64 __attribute__((vector_size(AW_DIGITS_AT_ONCE)));

static inline uint64_t aw_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* `exponent` is at most 19. */
static inline uint64_t aw_power_of_ten(unsigned exponent)
{
    static const uint64_t powers[] = {
        1U,
        10U,
        100U,
        1000U,
        10000U,
        100000U,
        1000000U,
        10000000U,
        100000000U,
        1000000000U,
        10000000000U,
        100000000000U,
        1000000000000U,
        10000000000000U,
        100000000000000U,
        1000000000000000U,
        10000000000000000U,
        100000000000000000U,
        1000000000000000000U,
        10000000000000000000U,
    };
    return powers[exponent];
}

static inline unsigned aw_count_digits(uint64_t value)
{
    /* 1233 / 4096 is just below the logarithm of 2, so the guess is right or one too few. */
    unsigned guess = ((63U ^ (unsigned)__builtin_clzll(value | 1U)) + 1) * 1233 >> 12U;
    return guess + ((value | 1U) >= aw_power_of_ten(guess));
}

/* The two halves of a number below 10^8, in the two halves of a word. */
static inline uint64_t aw_split_eight_digits(uint32_t value)
{
    return ((uint64_t)value << 32U) - value / 10000 * ((UINT64_C(10000) << 32U) - 1);
}

/* Writes `count` digits, from 1 to 16, of a value that has no more, and returns where they end. */
static AW_ALWAYS_INLINE uint8_t *aw_put_exact_digits(uint8_t *room, uint64_t value, unsigned count)
{
    /* Zeros are added on the right, so that the digits start where they belong. Each step then
     * halves the lanes. */
    value *= aw_power_of_ten(AW_DIGITS_AT_ONCE - count);
    aw_lanes_64 fours = {aw_split_eight_digits((uint32_t)(value / 100000000)),
                         aw_split_eight_digits((uint32_t)(value % 100000000))};
    aw_lanes_16 hundreds = (aw_lanes_16)fours / 100;
    aw_lanes_32 below_hundred = (aw_lanes_32)((aw_lanes_16)fours - hundreds * 100);
    aw_lanes_16 twos = hundreds | (aw_lanes_16)(below_hundred << 16U);
    aw_lanes_16 tens = twos / 10;
    aw_lanes_64 text = (aw_lanes_64)((tens | (twos - tens * 10) << 8U) | 0x3030U);
    text = (aw_lanes_64){htole64(text[0]), htole64(text[1])};
    memcpy(room, &text, sizeof text);
    return room + count;
}

/* Writes at least `width` digits, from 1 to 16, and returns where they end. */
static AW_ALWAYS_INLINE uint8_t *aw_put_digits(uint8_t *room, uint64_t value, unsigned width)
{
    unsigned count = aw_count_digits(value);
    if (AW_UNLIKELY(count > AW_DIGITS_AT_ONCE)) {
        uint64_t unit = aw_power_of_ten(AW_DIGITS_AT_ONCE);
        room = aw_put_exact_digits(room, value / unit, count - AW_DIGITS_AT_ONCE);
        value %= unit;
        count = AW_DIGITS_AT_ONCE;
    }
    return aw_put_exact_digits(room, value, width <= 1 || count > width ? count : width);
}

static AW_ALWAYS_INLINE uint8_t *aw_put_integer(uint8_t *room, int64_t value)
{
    *room = '-';
    return aw_put_digits(room + (value < 0), aw_magnitude(value), 1);
}
