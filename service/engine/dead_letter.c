/* step_reject of steps.h: what becomes of a bad record. */
#include <inttypes.h>
#include <stdio.h>

#include "service/engine/steps.h"

enum {
    ADDED_HEADERS = 6,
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
    char size[NUMBER_SIZE];
};

static void add_header(struct letter *letter, const char *name, const char *text)
{
    struct headers *headers = &letter->outgoing.headers;
    headers->items[headers->count++] = (struct header){name, aw_bytes_of_text(text)};
}

static void compose(struct letter *letter, struct engine *engine, const struct record *record,
                    struct headers headers, const struct aw_error *cause)
{
    struct header *items = (void *)aw_buffer_reserve(
        &engine->header_list, (headers.count + ADDED_HEADERS) * sizeof *items);
    for (size_t i = 0; i < headers.count; i++)
        items[i] = headers.items[i];
    /* It gets the present time, since its own may be what the broker refused. */
    letter->outgoing = (struct outgoing){
        .destination = TO_DEAD_LETTERS,
        .origin = {engine->job->inputs[record->place.input].topic, record->place.partition,
                   record->offset},
        .timestamp_ms = OUTGOING_NOW,
        .key = record->key,
        .value = record->value,
        .headers = {items, headers.count},
    };
    letter->own_headers = headers.count;
    (void)snprintf(letter->size, NUMBER_SIZE, "%zu", outgoing_size(&letter->outgoing));
    (void)snprintf(letter->partition, NUMBER_SIZE, "%d", record->place.partition);
    (void)snprintf(letter->offset, NUMBER_SIZE, "%" PRId64, record->offset);
    add_header(letter, "avroweld.topic", engine->job->inputs[record->place.input].topic);
    add_header(letter, "avroweld.partition", letter->partition);
    add_header(letter, "avroweld.offset", letter->offset);
    add_header(letter, "avroweld.reason", aw_error_kind_name(cause->kind));
    add_header(letter, "avroweld.error", cause->message);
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
    add_header(letter, "avroweld.truncated", letter->size);
    shorten(&outgoing->value, excess(outgoing, limit));
    if (excess(outgoing, limit) > 0) {
        outgoing->headers.items += letter->own_headers;
        outgoing->headers.count -= letter->own_headers;
    }
    shorten(&outgoing->key, excess(outgoing, limit));
}

static enum step stop_at(struct engine *engine, const struct lane *lane, int64_t offset,
                         const struct aw_error *cause)
{
    aw_error_set(engine->err, AW_ERROR_RUNTIME,
                 "bad record in %s partition %d at offset %" PRId64 ": %s",
                 engine_topic(engine, lane), lane->place.partition, offset, cause->message);
    return STEP_FAILED;
}

static enum step send_letter(struct engine *engine, struct lane *lane, const struct record *record,
                             struct headers headers, const struct aw_error *cause)
{
    enum step step = STEP_BAD;
    for (size_t attempt = 0; step == STEP_BAD && attempt < AW_COUNT_OF(GUESSED_LIMITS); attempt++) {
        size_t known = engine->sink->dead_letter_limit;
        size_t limit = GUESSED_LIMITS[attempt];
        struct letter letter;
        compose(&letter, engine, record, headers, cause);
        cut_to_fit(&letter, known > 0 && known < limit ? known : limit);
        step = step_write(engine, &letter.outgoing);
    }
    if (step != STEP_BAD)
        return step;
    stop_at(engine, lane, record->offset, cause);
    aw_error_advise(engine->err,
                    "and %s refuses it as a dead letter; that topic must not be compacted, and its "
                    "max.message.bytes must be at least 4096",
                    engine->job->dead_letter.topic);
    return STEP_FAILED;
}

AW_NEVER_INLINE enum step step_reject(struct engine *engine, struct lane *lane,
                                      const struct record *record, struct headers headers)
{
    const struct aw_error cause = *engine->err;
    bool counts = cause.kind != AW_ERROR_NO_MATCH;
    if (engine->job->dead_letter.topic == NULL) {
        stop_at(engine, lane, record->offset, &cause);
        aw_error_advise(engine->err, "to set such records aside and go on, set dead_letter.topic");
        return STEP_FAILED;
    }
    if (counts && lane->mark.bad_run >= engine->job->dead_letter.max_consecutive) {
        stop_at(engine, lane, record->offset, &cause);
        aw_error_advise(engine->err,
                        "it follows %" PRId64 " bad records in a row; mend the cause, or raise "
                        "dead_letter.max_consecutive",
                        lane->mark.bad_run);
        return STEP_FAILED;
    }
    enum step step = send_letter(engine, lane, record, headers, &cause);
    if (step != STEP_DONE)
        return step;
    log_throttled(&engine->inputs[lane->place.input].bad_record_log, LOG_LEVEL_WARNING,
                  "dead letter from %s partition %d at offset %" PRId64 ": %s",
                  engine_topic(engine, lane), lane->place.partition, record->offset, cause.message);
    engine->metrics.inputs[lane->place.input].bad_records[cause.kind]++;
    engine->transaction.dead_letters++;
    lane->mark.bad_run = counts ? lane->mark.bad_run + 1 : 0;
    lane_pass(lane);
    return STEP_DONE;
}
