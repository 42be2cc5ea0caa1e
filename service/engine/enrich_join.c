/* Joins an enrichment's stream records to their side events. */
#include "service/engine/enrich.h"

/* Records from the front of a lane that may go. Their keys are in `enrich->probes`. */
struct batch {
    size_t count;
    struct resolved values[ENRICH_BATCH]; /* with no entry for a tombstone */
};

static enum step add_to_batch(struct enrich *enrich, struct engine *engine, struct lane *lane,
                              const struct record *record, struct batch *batch)
{
    struct headers headers = step_headers(engine, record);
    struct resolved *value = &batch->values[batch->count];
    value->entry = NULL;
    if (record->value.data == NULL)
        return STEP_DONE;
    enum step step = step_resolve(engine, lane, record, headers, CATALOG_VALUE, value);
    struct enrich_probe *probes = enrich_probes(enrich, batch->count);
    for (size_t side = 0; side < enrich->job->input_count && step == STEP_DONE; side++) {
        if (side == enrich->pace.stream)
            continue;
        struct aw_bytes key = {0};
        step =
            enrich_match_key(engine, lane, record, headers, side, value, &probes[side].text, &key);
        probes[side].key = aw_store_key_of(key);
    }
    return step;
}

/* Stops short of a record that cannot be joined, and says why only when that is the first. */
static enum step fill_batch(struct enrich *enrich, struct engine *engine, struct lane *lane,
                            struct batch *batch)
{
    const struct aw_track *track = enrich_track(enrich, lane);
    enum step step = STEP_DONE;
    batch->count = 0;
    while (step == STEP_DONE && batch->count < ENRICH_BATCH && batch->count < lane->held_count) {
        const struct record *record = lane_held(lane, batch->count);
        bool may_go = record->handle != NULL &&
                      aw_pace_judge(&enrich->pace, track, record->offset, record->timestamp_ms) ==
                          AW_VERDICT_GO;
        step = may_go ? add_to_batch(enrich, engine, lane, record, batch) : STEP_WAIT;
        batch->count += step == STEP_DONE;
    }
    return batch->count > 0 ? STEP_DONE : step;
}

/* In tight loops, since the processor overlaps only the misses that are near one another. */
static void prefetch(const struct enrich *enrich, const struct batch *batch)
{
    for (size_t side = 0; side < enrich->job->input_count; side++) {
        if (side == enrich->pace.stream)
            continue;
        const struct aw_store *store = enrich->sides[side].store;
        for (size_t i = 0; i < batch->count; i++)
            aw_store_prefetch_slot(store, enrich_probes(enrich, i)[side].key);
        for (size_t i = 0; i < batch->count; i++)
            aw_store_prefetch_event(store, enrich_probes(enrich, i)[side].key);
    }
}

/* Fills in the sides' shares. Returns the side whose miss keeps the record from the output, or the
 * stream if there is none. A dead letter goes before a drop, as it loses nothing. */
static size_t look_up(struct enrich *enrich, const struct engine *engine, int64_t time,
                      struct enrich_probe *probes)
{
    const struct job *job = enrich->job;
    size_t stream = enrich->pace.stream;
    size_t obstacle = stream;
    for (size_t side = 0; side < job->input_count; side++) {
        if (side == stream)
            continue;
        struct aw_store_hit hit;
        probes[side].answer =
            aw_store_find(enrich->sides[side].store, probes[side].key, time, &hit);
        if (probes[side].answer == AW_LOOKUP_HIT) {
            enrich->shares[enrich_share(job, side)] = (struct aw_share){
                catalog_recall(engine->schema_inputs[side], hit.handle)->program, hit.value};
            continue;
        }
        enrich->shares[enrich_share(job, side)] = (struct aw_share){0};
        if (job->inputs[side].on_miss != JOB_MISS_KEEP &&
            (obstacle == stream || job->inputs[obstacle].on_miss == JOB_MISS_DROP))
            obstacle = side;
    }
    return obstacle;
}

static enum step emit(struct enrich *enrich, struct engine *engine, struct lane *lane,
                      const struct record *record, struct headers headers,
                      const struct resolved *value)
{
    const struct catalog_plan *plan = engine->schemas.plan;
    enrich->shares[0] = (struct aw_share){value->entry->program, value->body};
    engine->value.size = 0;
    aw_frame_write_prefix(plan->value_id, &engine->value);
    if (AW_UNLIKELY(!aw_assembler_run(plan->assembler, enrich->shares, engine->workspace,
                                      &engine->value, engine->err)))
        return STEP_BAD;
    struct aw_bytes result = aw_buffer_bytes(&engine->value);
    if (!catalog_check_first(plan, value->entry, CATALOG_VALUE, result, engine->err))
        return STEP_FAILED;
    return step_emit(engine, lane, record, headers, record->key, result);
}

static enum step turn_away(struct engine *engine, struct lane *lane, const struct resolved *value,
                           const struct job_input *side, enum aw_lookup answer)
{
    /* A malformed record is bad whether or not it would have missed. */
    if (enrich_check_value(engine, value) == STEP_BAD)
        return STEP_BAD;
    if (side->on_miss == JOB_MISS_DEAD_LETTER) {
        aw_error_set(engine->err, AW_ERROR_NO_MATCH, "no match in %s: %s", side->topic,
                     enrich_miss_text(answer));
        return STEP_BAD;
    }
    lane->mark.bad_run = 0;
    lane_pass(lane);
    return STEP_DONE;
}

static void count_answers(struct enrich *enrich, struct engine *engine, const struct lane *lane,
                          int64_t offset, const struct enrich_probe *probes)
{
    for (size_t side = 0; side < enrich->job->input_count; side++) {
        if (side == enrich->pace.stream)
            continue;
        if (AW_LIKELY(probes[side].answer == AW_LOOKUP_HIT))
            engine->metrics.inputs[side].hits++;
        else
            enrich_note_miss(enrich, engine, lane, offset, side, probes[side].answer);
    }
}

static enum step join(struct enrich *enrich, struct engine *engine, struct lane *lane,
                      const struct record *record, const struct batch *batch, size_t index)
{
    const struct resolved *value = &batch->values[index];
    struct enrich_probe *probes = enrich_probes(enrich, index);
    struct headers headers = step_headers(engine, record);
    int64_t offset = record->offset;
    enum step step = STEP_DONE;
    if (value->entry == NULL) {
        step = step_emit(engine, lane, record, headers, record->key, record->value);
    } else {
        size_t obstacle = look_up(enrich, engine, record->timestamp_ms, probes);
        step = obstacle == enrich->pace.stream
                   ? emit(enrich, engine, lane, record, headers, value)
                   : turn_away(engine, lane, value, &enrich->job->inputs[obstacle],
                               probes[obstacle].answer);
    }
    /* What a malformed record was looked up by means nothing. */
    bool counts =
        value->entry != NULL && !(step == STEP_BAD && engine->err->kind == AW_ERROR_MALFORMED);
    if (step == STEP_BAD)
        step = step_reject(engine, lane, record, headers);
    if (step == STEP_DONE && counts)
        count_answers(enrich, engine, lane, offset, probes);
    return step;
}

static void note_passed(struct enrich *enrich, const struct lane *lane, int64_t time)
{
    aw_pace_pass_stream(&enrich->pace, enrich_track(enrich, lane), time);
    enrich->passed++;
}

static enum step join_batch(struct enrich *enrich, struct engine *engine, struct lane *lane,
                            const struct batch *batch)
{
    prefetch(enrich, batch);
    for (size_t i = 0; i < batch->count; i++) {
        const struct record *record = lane_peek(lane);
        int64_t time = record->timestamp_ms;
        enum step step = join(enrich, engine, lane, record, batch, i);
        if (AW_UNLIKELY(step != STEP_DONE))
            return step;
        note_passed(enrich, lane, time);
    }
    return STEP_DONE;
}

static enum step reject(struct enrich *enrich, struct engine *engine, struct lane *lane,
                        const struct record *record)
{
    int64_t time = record->timestamp_ms;
    enum step step = step_reject(engine, lane, record, step_headers(engine, record));
    if (step == STEP_DONE)
        note_passed(enrich, lane, time);
    return step;
}

AW_FLATTEN bool enrich_join_lane(struct enrich *enrich, struct engine *engine, struct lane *lane)
{
    enum step step = STEP_DONE;
    const struct record *first = NULL;
    while (step == STEP_DONE && (first = lane_peek(lane)) != NULL) {
        struct batch batch;
        step = fill_batch(enrich, engine, lane, &batch);
        if (step == STEP_DONE)
            step = join_batch(enrich, engine, lane, &batch);
        else if (step == STEP_BAD)
            step = reject(enrich, engine, lane, first);
    }
    return step != STEP_FAILED;
}
