#include "service/kafka/parcel.h"

#include <librdkafka/rdkafka.h>
#include <stdlib.h>

#include "lib/base/memory.h"

enum {
    LARGEST_RECORD = 512
};

struct parcel {
    size_t records;
    uint8_t bytes[];
};

static bool fits(const struct record *record, uint32_t input)
{
    return record->place.input == input && record->lacks_headers &&
           record->key.size + record->value.size <= LARGEST_RECORD;
}

static uint8_t *move_bytes(struct aw_bytes *bytes, uint8_t *to)
{
    if (bytes->data != NULL)
        bytes->data = memcpy(to, bytes->data, bytes->size);
    return to + bytes->size;
}

void parcel_pack(struct record *records, size_t count, uint32_t input)
{
    size_t packed = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        records[i].is_packed = fits(&records[i], input);
        packed += records[i].is_packed;
        size += records[i].is_packed ? records[i].key.size + records[i].value.size : 0;
    }
    if (packed == 0)
        return;
    struct parcel *parcel = aw_reallocate(NULL, 1, sizeof *parcel + size);
    parcel->records = packed;
    uint8_t *to = parcel->bytes;
    for (struct record *record = records; record < records + count; record++) {
        if (!record->is_packed)
            continue;
        to = move_bytes(&record->value, move_bytes(&record->key, to));
        rd_kafka_message_destroy(record->handle);
        record->handle = parcel;
    }
}

void parcel_release(const struct record *record)
{
    struct parcel *parcel = record->handle;
    if (--parcel->records == 0)
        free(parcel);
}
