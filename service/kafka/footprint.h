/* The memory that librdkafka takes for a record. Its own limits count values only. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <string.h>

enum {
    FOOTPRINT_OF_RECORD = 224,
    FOOTPRINT_OF_HEADER = 96,
};

/* `size` is of key, value and headers. */
static inline size_t footprint_unpacked(size_t size, size_t header_count)
{
    return FOOTPRINT_OF_RECORD + size + header_count * FOOTPRINT_OF_HEADER;
}

/* A record that is being sent is also in its request. */
static inline size_t footprint_sent(size_t size, size_t header_count)
{
    return footprint_unpacked(size, header_count) + size;
}

/* Adds the bytes of the headers' names and values to `*size`, and returns how many there are. */
static inline size_t footprint_measure_headers(const rd_kafka_message_t *message, size_t *size)
{
    rd_kafka_headers_t *headers = NULL;
    if (rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return 0;
    size_t count = rd_kafka_header_cnt(headers);
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        const void *value = NULL;
        size_t value_size = 0;
        (void)rd_kafka_header_get_all(headers, i, &name, &value, &value_size);
        *size += strlen(name) + value_size;
    }
    return count;
}
