#include "service/operators/letter_headers.h"

#include "service/job/job.h"
#include "service/job/quantity.h"

enum {
    NUMBER_SIZE = 24
};

static bool read_text(struct aw_bytes value, char *text, size_t size)
{
    if (value.data == NULL || value.size >= size)
        return false;
    memcpy(text, value.data, value.size);
    text[value.size] = '\0';
    return strlen(text) == value.size;
}

static bool read_number(struct aw_bytes value, int64_t least, int64_t most, int64_t *number)
{
    char text[NUMBER_SIZE];
    if (!read_text(value, text, sizeof text) ||
        !quantity_parse_count(text + (text[0] == '-'), number))
        return false;
    *number = text[0] == '-' ? -*number : *number;
    return *number >= least && *number <= most;
}

/* The record may have such headers too, if it was once a dead letter itself. */
static struct headers added_last(struct headers headers)
{
    for (size_t i = headers.count; i-- > 0;) {
        if (strcmp(headers.items[i].name, LETTER_TOPIC) == 0)
            return (struct headers){headers.items + i, headers.count - i};
    }
    return (struct headers){0};
}

bool letter_headers_read(struct headers headers, struct letter_headers *letter)
{
    struct headers added = added_last(headers);
    struct aw_bytes timestamp = headers_last(added, LETTER_TIMESTAMP);
    letter->job = headers_last(added, LETTER_JOB);
    letter->has_timestamp = timestamp.data != NULL;
    letter->is_cut = headers_last(added, LETTER_TRUNCATED).data != NULL;
    int64_t partition = 0;
    bool is_read = read_text(headers_last(added, LETTER_TOPIC), letter->topic, LETTER_TOPIC_SIZE) &&
                   job_is_topic_name(letter->topic) &&
                   read_number(headers_last(added, LETTER_PARTITION), 0, INT32_MAX, &partition) &&
                   read_number(headers_last(added, LETTER_OFFSET), 0, INT64_MAX, &letter->offset) &&
                   (!letter->has_timestamp ||
                    read_number(timestamp, INT64_MIN, INT64_MAX, &letter->timestamp_ms));
    letter->partition = (int32_t)partition;
    return is_read;
}

void letter_headers_remove(struct headers *headers)
{
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i++) {
        if (strncmp(headers->items[i].name, LETTER_PREFIX, strlen(LETTER_PREFIX)) != 0)
            headers->items[kept++] = headers->items[i];
    }
    headers->count = kept;
}
