#include "lib/expr/sort_key.h"

#include <math.h>

#include "lib/expr/decimal.h"

/* A key's first byte. */
enum {
    MINUS_INFINITY = 1,
    NEGATIVE,
    ZERO,
    POSITIVE,
    PLUS_INFINITY,
    NOT_A_NUMBER,
    TIME,
    TEXT,
    NULL_KEY = 0xFF,
};

/* The magnitude and then the digits, inverted below zero. */
static void write_number(const struct aw_number *number, struct aw_buffer *out)
{
    aw_buffer_append_byte(out, number->count == 0 ? ZERO : number->negative ? NEGATIVE : POSITIVE);
    if (number->count == 0)
        return;
    size_t start = out->size;
    uint16_t magnitude = htobe16((uint16_t)(number->count + number->exponent + 0x8000));
    aw_buffer_append(out, &magnitude, sizeof magnitude);
    aw_buffer_append(out, number->digits, (size_t)number->count);
    aw_buffer_append_byte(out, 0);
    for (size_t i = start; number->negative && i < out->size; i++)
        out->data[i] = (uint8_t)~out->data[i];
}

/* A zero byte is followed by 0xFF, so that two zeros end the text. */
static void write_text(struct aw_bytes text, struct aw_buffer *out)
{
    aw_buffer_append_byte(out, TEXT);
    for (size_t i = 0; i < text.size; i++) {
        aw_buffer_append_byte(out, text.data[i]);
        if (text.data[i] == 0)
            aw_buffer_append_byte(out, 0xFF);
    }
    aw_buffer_append(out, "\0", 2);
}

static void write_nanos(__int128_t nanos, struct aw_buffer *out)
{
    uint64_t halves[] = {htobe64((uint64_t)((__uint128_t)nanos >> 64U) ^ UINT64_C(1) << 63U),
                         htobe64((uint64_t)nanos)};
    aw_buffer_append_byte(out, TIME);
    aw_buffer_append(out, halves, sizeof halves);
}

void aw_sort_key_write(enum aw_category category, const struct aw_datum *value,
                       struct aw_buffer *out)
{
    if (value->null) {
        aw_buffer_append_byte(out, NULL_KEY);
    } else if (category == AW_CATEGORY_TEXT || category == AW_CATEGORY_BYTES) {
        write_text(value->bytes, out);
    } else if (category == AW_CATEGORY_NANOS) {
        write_nanos(value->nanos, out);
    } else if (category == AW_CATEGORY_REAL && !isfinite(value->real)) {
        uint8_t infinity = value->real < 0 ? MINUS_INFINITY : PLUS_INFINITY;
        aw_buffer_append_byte(out, isnan(value->real) ? NOT_A_NUMBER : infinity);
    } else {
        struct aw_number number;
        if (category == AW_CATEGORY_REAL)
            aw_number_from_real(&number, value->real, false);
        else if (category == AW_CATEGORY_DECIMAL)
            aw_decimal_to_number(value->decimal, &number);
        else
            aw_number_from_integer(&number, value->integer);
        write_number(&number, out);
    }
}
