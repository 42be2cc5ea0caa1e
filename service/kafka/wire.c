#include "service/kafka/wire.h"

#include "lib/avro/binary.h"

/* A record in a batch ends with its key, its value, the number of its headers, and those. A key or
 * value starts with its length, and numbers are varints as in Avro. Kafka's older formats have
 * four-byte lengths, which never pass for these, and nothing behind the value. */
enum {
    NO_KEY = 1 /* the length -1 */
};

bool wire_shows_no_headers(const struct record *record)
{
    struct aw_bytes key = record->key;
    struct aw_bytes value = record->value;
    if (value.size == 0)
        return false;
    uint8_t expected[AW_LONG_MAX_BYTES];
    size_t width = (size_t)(aw_put_long(expected, (int64_t)value.size) - expected);
    const uint8_t *length = value.data - width;
    bool is_in_batch = key.data != NULL ? key.data + key.size == length : length[-1] == NO_KEY;
    for (size_t i = 0; is_in_batch && i < width; i++)
        is_in_batch = length[i] == expected[i];
    return is_in_batch && value.data[value.size] == 0;
}
