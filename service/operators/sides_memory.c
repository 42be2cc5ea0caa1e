#include "service/operators/sides_memory.h"

#include <inttypes.h>

#include "service/base/clock.h"

enum {
    /* A state that cannot be brought this share below `max_state` would be swept without end. */
    HEADROOM_DIVISOR = 16,
    /* Sweeps that only make room to read ahead take about this share of the time. */
    SWEEP_TIME_DIVISOR = 10,
    KIB = 1024,
};

static void sweep(struct sides *sides, size_t s)
{
    struct side *side = sides->all[s];
    int64_t complete_before = sides->timing.inputs[1 + s].complete_before;
    if (side->store != NULL)
        aw_store_sweep(side->store, complete_before);
    else if (!sides->timing.loading)
        (void)aw_side_table_forget_deletions(&side->table, complete_before);
}

void sides_sweep_when_due(struct sides *sides, int64_t now_ms)
{
    bool for_reading_ahead = sides->reads_ahead && !sides->timing.roomy &&
                             sides->timing.floor > sides->swept_floor &&
                             now_ms >= sides->sweep_due_ms;
    for (size_t s = 0; s < sides->count; s++) {
        if (sides->all[s]->last_rows_state != NULL && !sides->timing.loading)
            (void)aw_side_table_forget_deletions(&sides->all[s]->last_rows,
                                                 sides->timing.inputs[1 + s].complete_before);
        if (for_reading_ahead && sides->all[s]->timed && sides_offsets_ahead(sides, s) > 0) {
            sweep(sides, s);
            sides->swept_floor = sides->timing.floor;
            sides->sweep_due_ms = now_ms + (clock_monotonic_ms() - now_ms + 1) * SWEEP_TIME_DIVISOR;
        } else if (sides->all[s]->store == NULL || aw_store_wants_sweep(sides->all[s]->store)) {
            sweep(sides, s);
        }
    }
}

static bool fail_for_memory(const struct sides *first, struct aw_error *err)
{
    const struct side *largest = first->all[0];
    size_t most_bytes = 0;
    struct sides_sum sum = {0};
    for (size_t s = 0; s < first->count; s++) {
        struct sides_sum own = sides_sum(first, s);
        if (own.bytes >= most_bytes) {
            largest = first->all[s];
            most_bytes = own.bytes;
            sum = own;
        }
    }
    const struct job_input *settings = largest->input->settings;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "the state has outgrown enrich.max_state (%zu KiB): %s holds %zu keys "
                   "in %zu KiB, with %" PRIu64 " offsets still to read\n"
                   "  raise enrich.max_state, and the memory limit with it%s%s, or set state.dir; "
                   "then start again, and the job goes on where it stopped",
                   sides_max_state(first) / KIB, largest->input->topic, sum.keys, sum.bytes / KIB,
                   sum.offsets_ahead,
                   settings->as_of == JOB_AS_OF_EVENT_TIME ? ", or shorten enrich.history" : "",
                   settings->is_partitioned ? ", or add replicas" : "");
}

bool sides_make_room(struct sides *first, struct aw_error *err)
{
    size_t limit = sides_max_state(first);
    for (struct sides *each = first; each != NULL; each = sides_after(each)) {
        each->timing.cramped = true;
        sides_plan(each);
        each->timing.cramped = false;
        for (size_t s = 0; s < each->count; s++)
            sweep(each, s);
    }
    if (sides_count_bytes(first) <= limit - limit / HEADROOM_DIVISOR)
        return true;
    bool has_read_ahead = false;
    for (struct sides *each = first; each != NULL; each = sides_after(each)) {
        if (!each->reads_ahead || !each->timing.has_read_ahead)
            continue;
        has_read_ahead = true;
        each->reads_ahead = false;
        if (!sides_rebuild(each, err))
            return false;
    }
    if (!has_read_ahead)
        return fail_for_memory(first, err);
    log_write(LOG_LEVEL_WARNING, "enrich.max_state leaves no room to read the sides ahead of the "
                                 "stream; reading them again, only as far as enrich.history");
    sides_count_bytes(first);
    return true;
}
