#include "service/runtime/dead_letter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "service/operators/letter_headers.h"

enum {
    ADDED_HEADERS = 8,
    NUMBER_SIZE = 24,
    /* Upper bounds on Kafka's own framing. */
    BATCH_OVERHEAD = 128,
    HEADER_OVERHEAD = 10,
};

/* The sizes to try in turn when the broker refuses a dead letter and will not tell its limit. */
static const size_t GUESSED_LIMITS[] = {SIZE_MAX, 1000 * 1000, 64 * 1024, 4 * 1024};

struct letter {
    struct outgoing outgoing;
    size_t own_headers; /* the record's; they come first */
    char partition[NUMBER_SIZE];
    char offset[NUMBER_SIZE];
    char timestamp[NUMBER_SIZE];
    char size[NUMBER_SIZE];
};

static void add_header(struct letter *letter, const char *name, const char *text)
{
    struct headers *headers = &letter->outgoing.headers;
    headers->items[headers->count++] = (struct header){name, aw_bytes_of_text(text)};
}

static void compose(struct letter *letter, struct dead_letters *letters, const struct row *row,
                    const struct aw_error *cause)
{
    const struct record *record = row->record;
    struct row_origin origin = row->origin;
    struct headers headers = row->headers;
    struct header *items = (void *)aw_buffer_reserve(
        &letters->header_list, (headers.count + ADDED_HEADERS) * sizeof *items);
    for (size_t i = 0; i < headers.count; i++)
        items[i] = headers.items[i];
    /* It gets the present time, since its own may be what the broker refused. */
    letter->outgoing = (struct outgoing){
        .destination = TO_DEAD_LETTERS,
        .origin = {origin.input->topic, origin.partition, origin.offset},
        .timestamp_ms = OUTGOING_NOW,
        .key = record->key,
        .value = record->value,
        .headers = {items, headers.count},
    };
    letter->own_headers = headers.count;
    (void)snprintf(letter->size, NUMBER_SIZE, "%zu", outgoing_size(&letter->outgoing));
    (void)snprintf(letter->partition, NUMBER_SIZE, "%d", origin.partition);
    (void)snprintf(letter->offset, NUMBER_SIZE, "%" PRId64, origin.offset);
    (void)snprintf(letter->timestamp, NUMBER_SIZE, "%" PRId64, record->timestamp_ms);
    add_header(letter, LETTER_TOPIC, origin.input->topic);
    add_header(letter, LETTER_PARTITION, letter->partition);
    add_header(letter, LETTER_OFFSET, letter->offset);
    add_header(letter, LETTER_REASON, aw_error_kind_name(cause->kind));
    add_header(letter, LETTER_ERROR, cause->message);
    add_header(letter, LETTER_JOB, letters->job->name);
    add_header(letter, LETTER_TIMESTAMP, letter->timestamp);
}

static size_t excess(const struct outgoing *outgoing, size_t limit)
{
    size_t size =
        outgoing_size(outgoing) + BATCH_OVERHEAD + outgoing->headers.count * HEADER_OVERHEAD;
    return size > limit ? size - limit : 0;
}

static void shorten(struct aw_bytes *bytes, size_t by)
{
    bytes->size -= by < bytes->size ? by : bytes->size;
}

/* Gives up the end of the value, then the record's headers, then the end of the key. */
static void cut_to_fit(struct letter *letter, size_t limit)
{
    struct outgoing *outgoing = &letter->outgoing;
    if (excess(outgoing, limit) == 0)
        return;
    add_header(letter, LETTER_TRUNCATED, letter->size);
    shorten(&outgoing->value, excess(outgoing, limit));
    if (excess(outgoing, limit) > 0) {
        outgoing->headers.items += letter->own_headers;
        outgoing->headers.count -= letter->own_headers;
    }
    shorten(&outgoing->key, excess(outgoing, limit));
}

static enum operator_result stop_at(struct dead_letters *letters, const struct row *row,
                                    const struct aw_error *cause, struct aw_error *err)
{
    letters->stopped_by = row->record->handle;
    aw_error_set(err, AW_ERROR_RUNTIME, "bad record in %s partition %d at offset %" PRId64 ": %s",
                 row->origin.input->topic, row->origin.partition, row->origin.offset,
                 cause->message);
    return OPERATOR_FAILED;
}

static enum operator_result send_letter(struct dead_letters *letters, const struct row *row,
                                        const struct aw_error *cause, struct aw_error *err)
{
    size_t known = letters->transaction->sink->dead_letter_limit;
    for (size_t attempt = 0; attempt < AW_COUNT_OF(GUESSED_LIMITS); attempt++) {
        size_t limit = GUESSED_LIMITS[attempt];
        struct letter letter;
        compose(&letter, letters, row, cause);
        cut_to_fit(&letter, known > 0 && known < limit ? known : limit);
        enum operator_result result =
            transaction_write(letters->transaction, &letter.outgoing, err);
        if (result != OPERATOR_BAD)
            return result;
    }
    stop_at(letters, row, cause, err);
    aw_error_advise(err,
                    "and %s refuses it as a dead letter; that topic must not be compacted, and its "
                    "max.message.bytes must be at least 4096",
                    letters->job->dead_letter.topic);
    return OPERATOR_FAILED;
}

/* A message may quote a value that an earlier step made from a var. */
static struct aw_error without_secrets(const struct aw_error *err)
{
    struct aw_error safe;
    char *message = log_sanitize(err->message);
    aw_error_set(&safe, err->kind, "%s", message);
    free(message);
    return safe;
}

enum operator_result dead_letter_write(struct dead_letters *letters, const struct row *row,
                                       struct aw_error *err)
{
    const struct aw_error cause = without_secrets(err);
    struct input *input = row->origin.input;
    struct aw_progress *progress = &row->partition->state.progress;
    bool counts = cause.kind != AW_ERROR_NO_MATCH;
    if (letters->job->dead_letter.topic == NULL) {
        stop_at(letters, row, &cause, err);
        aw_error_advise(err, "to set such records aside and go on, set dead_letter.topic");
        return OPERATOR_FAILED;
    }
    if (counts && progress->bad_run >= letters->job->dead_letter.max_consecutive) {
        stop_at(letters, row, &cause, err);
        aw_error_advise(err,
                        "it follows %" PRId64 " bad records in a row; mend the cause, or raise "
                        "dead_letter.max_consecutive",
                        progress->bad_run);
        return OPERATOR_FAILED;
    }
    enum operator_result result = send_letter(letters, row, &cause, err);
    if (result != OPERATOR_DONE)
        return result;
    log_throttled(&input->bad_record_log, LOG_LEVEL_WARNING,
                  "dead letter from %s partition %d at offset %" PRId64 ": %s", input->topic,
                  row->origin.partition, row->origin.offset, cause.message);
    input->metrics.bad_records[cause.kind]++;
    progress->bad_run = counts ? progress->bad_run + 1 : 0;
    return OPERATOR_DONE;
}
