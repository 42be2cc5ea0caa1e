#include "service/engine/steps.h"

#include "service/base/clock.h"
#include "service/engine/transaction.h"

enum {
    SCHEMA_WAIT_MS = 5,
};

AW_RARE static bool begin_doubt(struct engine *engine, struct lane *lane,
                                const struct record *record)
{
    struct offset_query query = {.place = lane->place, .time_ms = SOURCE_END};
    if (!engine->source->find_offsets(engine->source, &query, 1, engine->err))
        return false;
    lane->doubt.end = query.offset > record->offset ? query.offset : record->offset + 1;
    lane->doubt.deadline_ms = clock_monotonic_ms() + CATALOG_PATIENCE_MS;
    return true;
}

enum step step_resolve(struct engine *engine, struct lane *lane, const struct record *record,
                       struct headers headers, enum catalog_part part, struct resolved *resolved)
{
    bool is_key = part == CATALOG_KEY;
    struct aw_frame_headers framing = {0};
    for (size_t i = 0; i < headers.count; i++)
        aw_frame_note_header(&framing, is_key, headers.items[i].name, headers.items[i].value);
    struct aw_schema_ref ref;
    bool doubted = record->offset < lane->doubt.end;
    enum catalog_answer answer = CATALOG_BAD;
    if (AW_LIKELY(aw_frame_split(engine->job->inputs[lane->place.input].framing,
                                 is_key ? record->key : record->value, &framing, &ref,
                                 &resolved->body, engine->err)))
        answer = catalog_find(engine->schema_inputs[lane->place.input], part, &ref,
                              doubted ? lane->doubt.deadline_ms : INT64_MAX, &resolved->entry,
                              engine->err);
    if (AW_LIKELY(answer == CATALOG_FOUND))
        return STEP_DONE;
    if (answer == CATALOG_BAD) {
        if (is_key)
            aw_error_prefix(engine->err, "its key");
        return STEP_BAD;
    }
    if (answer == CATALOG_MISSING && !doubted && !begin_doubt(engine, lane, record))
        return STEP_FAILED;
    engine->awaits_schema = true;
    if (engine->schemas.registry_up)
        engine_wake_in(engine, SCHEMA_WAIT_MS);
    return STEP_WAIT;
}

enum step step_write(struct engine *engine, const struct outgoing *outgoing)
{
    struct transaction *transaction = &engine->transaction;
    if (AW_UNLIKELY(transaction_must_end(engine)))
        return STEP_WAIT;
    switch (engine->sink->write(engine->sink, outgoing, engine->err)) {
    case SINK_DONE:
        transaction->records++;
        return STEP_DONE;
    case SINK_RETRY:
        engine_wake_in(engine, 0);
        return STEP_WAIT;
    case SINK_REFUSED:
        return STEP_BAD;
    case SINK_ABORT:
        transaction_doom(engine, engine->err);
        return STEP_WAIT;
    default:
        transaction->hopeless = true;
        return STEP_FAILED;
    }
}

static bool names_a_schema(const char *header, const char *confluent, const char *apicurio)
{
    return strcmp(header, confluent) == 0 || strncmp(header, apicurio, strlen(apicurio)) == 0;
}

static struct headers surviving_headers(struct engine *engine, struct headers headers)
{
    bool rekeyed = engine->job->keys == JOB_KEYS_AVRO && engine->job->mode != JOB_ENRICH;
    struct headers kept = {
        (void *)aw_buffer_reserve(&engine->header_list, headers.count * sizeof *headers.items), 0};
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = headers.items[i].name;
        if (!names_a_schema(name, AW_VALUE_SCHEMA_HEADER, "apicurio.value.") &&
            !(rekeyed && names_a_schema(name, AW_KEY_SCHEMA_HEADER, "apicurio.key.")))
            kept.items[kept.count++] = headers.items[i];
    }
    return kept;
}

enum step step_emit(struct engine *engine, struct lane *lane, const struct record *record,
                    struct headers headers, struct aw_bytes key, struct aw_bytes value)
{
    struct outgoing result = {
        .destination = TO_OUTPUT,
        .origin = {engine_topic(engine, lane), lane->place.partition, record->offset},
        .timestamp_ms = record->timestamp_ms,
        .key = key,
        .value = value,
        .headers = headers.count > 0 ? surviving_headers(engine, headers) : headers,
    };
    enum step step = step_write(engine, &result);
    if (AW_LIKELY(step == STEP_DONE)) {
        engine->transaction.bytes += key.size + value.size;
        lane->mark.bad_run = 0;
        lane_pass(lane);
    }
    return step;
}
