/* Reads an enrichment's sides into their stores. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/engine/enrich.h"
#include "service/kafka/positions.h"

static bool resolve_start(struct enrich_side *side, struct engine *engine, size_t input)
{
    const struct job_input *settings = &engine->job->inputs[input];
    int32_t count = engine->inputs[input].lane_count;
    int64_t *starts = aw_allocate((size_t)count, sizeof *starts);
    if (settings->start.kind != JOB_AT_EARLIEST &&
        !positions_resolve_start(engine->job, engine->source, input, count,
                                 engine->launch_ends[input], starts, engine->err)) {
        free(starts);
        return false;
    }
    side->starts = starts;
    side->start_count = count;
    if (settings->as_of == JOB_AS_OF_EVENT_TIME &&
        engine->source->is_compacted(engine->source, input))
        log_write(LOG_LEVEL_WARNING,
                  "%s is compacted, so a replay may not find the event that a record first got\n"
                  "  use `as_of: now`, or set the topic's min.compaction.lag.ms above the age of "
                  "any record that you would replay",
                  settings->topic);
    return true;
}

bool enrich_open_side(struct enrich *enrich, struct engine *engine, size_t input)
{
    struct enrich_side *side = &enrich->sides[input];
    int32_t count = engine->inputs[input].lane_count;
    if (side->open_count == count)
        return true;
    if (side->starts == NULL && !resolve_start(side, engine, input))
        return false;
    int64_t *earliest = aw_allocate((size_t)count, sizeof *earliest);
    bool opened =
        positions_at(engine->source, input, count, SOURCE_EARLIEST, earliest, engine->err);
    for (; opened && side->open_count < count; side->open_count++) {
        int32_t partition = side->open_count;
        int64_t start = partition < side->start_count ? side->starts[partition] : 0;
        struct lane *lane = engine->inputs[input].lanes[partition];
        lane->mark.offset = start > earliest[partition] ? start : earliest[partition];
        opened = lane_open(lane, engine->err);
    }
    free(earliest);
    return opened;
}

bool enrich_empty_side(struct enrich *enrich, struct engine *engine, size_t input)
{
    struct enrich_side *side = &enrich->sides[input];
    aw_store_destroy(side->store);
    side->store = aw_store_create(enrich->pace.inputs[input].timed);
    for (; side->open_count > 0; side->open_count--) {
        if (!lane_close(engine->inputs[input].lanes[side->open_count - 1], engine->err))
            return false;
    }
    return true;
}

size_t enrich_state_bytes(const struct enrich *enrich)
{
    size_t bytes = 0;
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        if (i != enrich->pace.stream)
            bytes += aw_store_bytes(enrich->sides[i].store);
    }
    return bytes;
}

/* Fills in what the record is matched by, and the record key whose last write it retracts. They may
 * be built in `room`, the record's probes. */
static enum step find_keys(struct enrich *enrich, struct engine *engine, struct lane *lane,
                           const struct record *record, struct headers headers,
                           const struct resolved *value, struct enrich_probe *room,
                           struct aw_side_record *event)
{
    size_t input = lane->place.input;
    enum job_match_kind kind = enrich->job->inputs[input].match.kind;
    if (kind != JOB_MATCH_KEY) {
        /* A key that is not Avro can still retract by its bytes. */
        enum step step = enrich_record_key(engine, lane, record, headers,
                                           &room[enrich->pace.stream].text, &event->record_key);
        if (step != STEP_DONE && step != STEP_BAD)
            return step;
        /* With no key to retract by, a tombstone can only mean that a signal is over. */
        bool ends_signal = kind == JOB_MATCH_NONE && record->key.data == NULL;
        if (record->value.data == NULL && !ends_signal)
            return STEP_DONE;
    }
    struct aw_bytes match = {0};
    enum step step =
        enrich_match_key(engine, lane, record, headers, input, value, &room[input].text, &match);
    event->match = aw_store_key_of(match);
    return step;
}

static enum step make_event(struct enrich *enrich, struct engine *engine, struct lane *lane,
                            size_t index, struct aw_side_record *event)
{
    const struct record *record = lane_held(lane, index);
    struct headers headers = step_headers(engine, record);
    *event =
        (struct aw_side_record){.partition = lane->place.partition, .time = record->timestamp_ms};
    struct resolved value = {0};
    enum step step = STEP_DONE;
    if (record->value.data != NULL) {
        step = step_resolve(engine, lane, record, headers, CATALOG_VALUE, &value);
        if (step != STEP_DONE)
            return step;
        event->value = value.body;
        event->handle = value.entry->schema_id;
    }
    step = find_keys(enrich, engine, lane, record, headers, &value, enrich_probes(enrich, index),
                     event);
    return step == STEP_DONE && record->value.data != NULL ? enrich_check_value(engine, &value)
                                                           : step;
}

static void note_bad_record(struct engine *engine, const struct lane *lane, int64_t offset)
{
    engine->metrics.inputs[lane->place.input].bad_records[engine->err->kind]++;
    log_throttled(&engine->inputs[lane->place.input].bad_record_log, LOG_LEVEL_WARNING,
                  "skipping a bad record in %s partition %d at offset %" PRId64 ": %s",
                  engine_topic(engine, lane), lane->place.partition, offset, engine->err->message);
}

/* Warns once of a side that is read as a signal, but looks like a table. */
static void notice_key(struct enrich *enrich, size_t input)
{
    const struct job_input *settings = &enrich->job->inputs[input];
    enrich->sides[input].warned_of_keys = true;
    if (settings->match.kind == JOB_MATCH_NONE)
        log_write(LOG_LEVEL_WARNING,
                  "%s has keys but no `match`, so every record gets its one last event, whatever "
                  "the key\n  for the last event per key, add `match: key` or "
                  "`match: {stream: FIELD, side: FIELD}` to that input",
                  settings->topic);
}

/* Records from the front of a lane that the pace has passed. A bad one stores nothing. */
struct batch {
    size_t count;
    struct aw_side_record events[ENRICH_BATCH];
};

/* STEP_DONE if another batch may follow. */
static enum step fill_batch(struct enrich *enrich, struct engine *engine, struct lane *lane,
                            struct batch *batch)
{
    size_t input = lane->place.input;
    struct aw_track *track = enrich_track(enrich, lane);
    size_t state_bytes = enrich_state_bytes(enrich);
    for (batch->count = 0; batch->count < ENRICH_BATCH && batch->count < lane->held_count;
         batch->count++) {
        const struct record *record = lane_held(lane, batch->count);
        if (record->handle == NULL)
            break;
        if (!aw_pace_may_read(&enrich->pace, input, track) ||
            state_bytes > (size_t)enrich->job->enrich.max_state_bytes)
            return STEP_WAIT;
        enum step step =
            make_event(enrich, engine, lane, batch->count, &batch->events[batch->count]);
        if (step == STEP_WAIT || step == STEP_FAILED)
            return step;
        if (step == STEP_BAD) {
            note_bad_record(engine, lane, record->offset);
            batch->events[batch->count] = (struct aw_side_record){0};
        }
        if (AW_UNLIKELY(!enrich->sides[input].warned_of_keys && record->key.data != NULL))
            notice_key(enrich, input);
        aw_pace_pass_side(&enrich->pace, input, track, record->timestamp_ms);
        state_bytes += record->key.size + record->value.size;
    }
    return STEP_DONE;
}

bool enrich_read_side(struct enrich *enrich, struct engine *engine, struct lane *lane)
{
    enum step step = STEP_DONE;
    while (step == STEP_DONE && lane_peek(lane) != NULL) {
        struct batch batch;
        step = fill_batch(enrich, engine, lane, &batch);
        aw_store_put_all(enrich->sides[lane->place.input].store, batch.events, batch.count);
        for (size_t i = 0; i < batch.count; i++)
            lane_pass(lane);
        enrich->passed += batch.count;
    }
    return step != STEP_FAILED;
}
