#include "service/engine/relay.h"

#include "service/engine/steps.h"

/* Replaces `*bytes`, the record's value or key, by its framed form in the output's schema. */
static enum step transcode(struct engine *engine, struct lane *lane, const struct record *record,
                           struct headers headers, enum catalog_part part, struct aw_bytes *bytes)
{
    struct resolved resolved;
    enum step step = step_resolve(engine, lane, record, headers, part, &resolved);
    if (AW_UNLIKELY(step != STEP_DONE))
        return step;
    const struct catalog_plan *plan = engine->schemas.plan;
    bool is_key = part == CATALOG_KEY;
    struct aw_buffer *out = is_key ? &engine->key : &engine->value;
    out->size = 0;
    aw_frame_write_prefix(is_key ? plan->key_id : plan->value_id, out);
    if (AW_UNLIKELY(!aw_program_run(resolved.entry->program, resolved.body, engine->workspace, out,
                                    engine->err))) {
        if (is_key)
            aw_error_prefix(engine->err, "its key");
        return STEP_BAD;
    }
    *bytes = aw_buffer_bytes(out);
    return catalog_check_first(plan, resolved.entry, part, *bytes, engine->err) ? STEP_DONE
                                                                                : STEP_FAILED;
}

static enum step relay_record(struct engine *engine, struct lane *lane, const struct record *record)
{
    struct headers headers = step_headers(engine, record);
    struct aw_bytes key = record->key;
    struct aw_bytes value = record->value;
    enum step step = STEP_DONE;
    if (value.data != NULL)
        step = transcode(engine, lane, record, headers, CATALOG_VALUE, &value);
    if (step == STEP_DONE && key.data != NULL && engine->job->keys == JOB_KEYS_AVRO)
        step = transcode(engine, lane, record, headers, CATALOG_KEY, &key);
    if (step == STEP_DONE)
        step = step_emit(engine, lane, record, headers, key, value);
    return step == STEP_BAD ? step_reject(engine, lane, record, headers) : step;
}

AW_FLATTEN bool relay_lane(struct engine *engine, struct lane *lane)
{
    enum step step = STEP_DONE;
    const struct record *record = NULL;
    while (step == STEP_DONE && (record = lane_peek(lane)) != NULL)
        step = relay_record(engine, lane, record);
    return step != STEP_FAILED;
}
