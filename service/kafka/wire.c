#include "service/kafka/wire.h"

#include "lib/avro/binary.h"

/* A record in a batch is: its length, attributes, timestamp, offset, key, value, the number of its
 * headers, and those. Numbers are varints as in Avro, and a key or value starts with its length. */
enum {
    LARGEST_GAP = 32 /* from a value to the next key or value; far less than a page */
};

bool wire_proves_no_headers(const struct record *first, const struct record *second)
{
    if (first->value.data == NULL || second->value.data == NULL)
        return false;
    struct aw_bytes next = second->key.data != NULL ? second->key : second->value;
    struct aw_cursor gap = {first->value.data + first->value.size, next.data + next.size};
    int64_t length = 0;
    /* The second's length must leave one byte behind its value: no room for a header. */
    return (uintptr_t)next.data - (uintptr_t)gap.at <= LARGEST_GAP && aw_cursor_accept(&gap, 0) &&
           aw_read_long(&gap, &length) &&
           (uintptr_t)gap.at + (uint64_t)length ==
               (uintptr_t)second->value.data + second->value.size + 1;
}
