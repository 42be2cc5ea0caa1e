#include "lib/join/row_header.h"

enum {
    FORMAT = 1,
    LONGEST_NUMBER = 21, /* with its space */
};

static const char DIGITS[] = "0123456789abcdef";

static AW_ALWAYS_INLINE void write_number(uint64_t number, unsigned base, struct aw_buffer *out)
{
    char text[LONGEST_NUMBER];
    char *start = text + sizeof text;
    do
        *--start = DIGITS[number % base];
    while ((number /= base) > 0);
    *--start = ' ';
    aw_buffer_append(out, start, (size_t)(text + sizeof text - start));
}

void aw_row_header_write(const struct aw_row_header *header, struct aw_buffer *out)
{
    const char format[] = {DIGITS[FORMAT], ' '};
    aw_buffer_append(out, format, sizeof format);
    aw_buffer_append(out, header->topic.data, header->topic.size);
    write_number((uint64_t)header->partition, 10, out);
    write_number((uint64_t)header->offset, 10, out);
    if (header->fingerprint != 0)
        write_number(header->fingerprint, 16, out);
}

/* Empty at the end. */
static struct aw_bytes take_word(struct aw_bytes *rest)
{
    const uint8_t *space = memchr(rest->data, ' ', rest->size);
    struct aw_bytes word = {rest->data, space != NULL ? (size_t)(space - rest->data) : rest->size};
    size_t taken = word.size + (space != NULL);
    *rest = (struct aw_bytes){rest->data + taken, rest->size - taken};
    return word;
}

static bool take_number(struct aw_bytes *rest, unsigned base, uint64_t most, uint64_t *number)
{
    struct aw_bytes word = take_word(rest);
    *number = 0;
    for (size_t i = 0; i < word.size; i++) {
        unsigned digit = word.data[i] >= 'a' ? word.data[i] - 'a' + 10U : word.data[i] - 48U;
        if (digit >= base || (uint8_t)DIGITS[digit] != word.data[i] ||
            __builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    }
    return word.size > 0 && *number <= most;
}

enum aw_row_header_reading aw_row_header_read(struct aw_bytes text, struct aw_row_header *header)
{
    uint64_t format = 0;
    if (text.data == NULL || !take_number(&text, 10, UINT16_MAX, &format) || format < FORMAT)
        return AW_ROW_HEADER_NONE;
    if (format > FORMAT)
        return AW_ROW_HEADER_LATER_FORMAT;
    *header = (struct aw_row_header){.topic = take_word(&text)};
    uint64_t partition = 0;
    uint64_t offset = 0;
    bool is_whole = take_number(&text, 10, INT32_MAX, &partition) &&
                    take_number(&text, 10, INT64_MAX - 1, &offset) &&
                    (text.size == 0 || take_number(&text, 16, UINT64_MAX, &header->fingerprint));
    header->partition = (int32_t)partition;
    header->offset = (int64_t)offset;
    return is_whole && text.size == 0 ? AW_ROW_HEADER_READ : AW_ROW_HEADER_NONE;
}
