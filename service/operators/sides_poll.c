/* One round of reading the sides. */
#include "service/operators/sides_ends.h"
#include "service/operators/sides_memory.h"

static bool rebuild_if_needed(struct sides *sides, struct aw_error *err)
{
    for (size_t i = 0; i < sides->stream->count; i++) {
        const struct partition *partition = sides->stream->partitions[i];
        const struct aw_watermark *watermark = sides_stream_watermark(sides, partition);
        if (!watermark->has_record ||
            aw_timing_check(&sides->timing, watermark, watermark->position, watermark->next_time) !=
                AW_VERDICT_REBUILD)
            continue;
        log_write(
            LOG_LEVEL_INFO,
            "%s partition %d goes back further than the history that is kept; reading it again",
            partition->input->topic, partition->number);
        return sides_rebuild(sides, err);
    }
    return true;
}

/* A side's filter, computed values and keys were worked out in the types of an old plan. */
static bool reload_stale(struct sides *sides, struct aw_error *err)
{
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        if (!side->is_stale)
            continue;
        log_write(LOG_LEVEL_INFO,
                  "the key of %s, or a field that its match or expressions read, has a new type or "
                  "default; reading %s again",
                  side->input->settings->setting, side->input->topic);
        aw_timing_forget(&sides->timing, 1 + s);
        if (!side_empty(side, err) || (side->timed && !sides_rebuild(sides, err)))
            return false;
        side->is_stale = false;
    }
    return true;
}

static bool check_loaded(struct sides *sides, struct aw_error *err)
{
    bool is_loaded = true;
    for (size_t s = 0; s < sides->count; s++) {
        const struct side *side = sides->all[s];
        if (side->has_good_record)
            continue;
        bool at_end = aw_timing_is_at_end(&sides->timing, 1 + s);
        is_loaded &= at_end;
        if (at_end && side->has_bad_record)
            return sides_fail_for_bad_records(side, err);
    }
    sides->is_checked = is_loaded;
    return true;
}

static bool read_all(struct sides *sides, struct operator_poll *poll, struct aw_error *err)
{
    sides_sweep_when_due(sides, poll->now_ms);
    uint64_t passed = sides->passed;
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        size_t others = sides_state_bytes(sides) - side_bytes(side);
        size_t most = sides_max_state(sides) /
                      (side->timed && sides->timing.roomy ? SIDES_READ_AHEAD_DIVISOR : 1);
        if (others <= most &&
            !side_read(side, &sides->timing, 1 + s, most - others, &sides->passed, err))
            return false;
    }
    poll->progressed |= sides->passed != passed;
    return sides->is_checked || check_loaded(sides, err);
}

bool sides_poll(struct sides *first, struct operator_poll *poll, struct aw_error *err)
{
    size_t limit = sides_max_state(first);
    bool has_uncommitted = false;
    for (struct sides *each = first; each != NULL; each = sides_after(each)) {
        if (!reload_stale(each, err) || !sides_open(each, err))
            return false;
        has_uncommitted |= each->timing.uncommitted != INT64_MAX;
    }
    if (sides_count_bytes(first) > limit) {
        /* What is not committed holds the floor down. */
        if (has_uncommitted) {
            poll->needs_commit = true;
            return true;
        }
        if (!sides_make_room(first, err))
            return false;
    }
    for (struct sides *each = first; each != NULL; each = sides_after(each)) {
        sides_plan(each);
        if (!rebuild_if_needed(each, err))
            return false;
    }
    if (!sides_ask_for_ends_when_due(first, poll, err))
        return false;
    size_t total = sides_count_bytes(first);
    for (struct sides *each = first; each != NULL; each = sides_after(each)) {
        each->others_bytes = total - sides_own_bytes(each);
        if (!read_all(each, poll, err))
            return false;
        total = sides_state_bytes(each);
    }
    return true;
}

bool sides_prepare(struct sides *sides, struct operator_poll *poll, bool *is_ready,
                   struct aw_error *err)
{
    bool polled = sides_poll(sides, poll, err);
    *is_ready = !sides->timing.loading;
    return polled;
}
