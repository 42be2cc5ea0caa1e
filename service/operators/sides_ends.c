#include "service/operators/sides_ends.h"

#include "service/base/clock.h"
#include "service/consumer/positions.h"

enum {
    QUERY_SOONEST_MS = 5,
    QUERY_LATEST_MS = 25,
    QUERY_RECORDS = 16384,
    QUERY_BYTES = 4 * 1024 * 1024,
};

/* A query for the ends costs a round trip, so it should serve all that the source has fetched. */
static bool is_query_due(const struct sides *sides, const struct operator_poll *poll)
{
    size_t records = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < sides->stream->count; i++) {
        records += sides->stream->partitions[i]->queued;
        bytes += sides->stream->partitions[i]->queued_bytes;
    }
    return records >= QUERY_RECORDS || bytes >= QUERY_BYTES ||
           poll->now_ms - sides->queried_ms >= (poll->drained ? QUERY_SOONEST_MS : QUERY_LATEST_MS);
}

static void add_query(struct aw_buffer *queries, const struct partition *partition)
{
    struct offset_query query = {partition_id(partition), SOURCE_END, 0};
    aw_buffer_append(queries, &query, sizeof query);
}

/* A stream partition with no leader holds up nothing but itself. */
static bool needs_stream_end(const struct sides *sides, const struct partition *partition)
{
    return partition->open && partition->has_leader && aw_timing_needs_end(&sides->timing, 0);
}

static bool add_queries(const struct sides *sides, struct aw_buffer *queries, struct aw_error *err)
{
    const struct assignment *stream = sides->stream;
    for (size_t i = 0; i < stream->count; i++) {
        if (needs_stream_end(sides, stream->partitions[i]))
            add_query(queries, stream->partitions[i]);
    }
    for (size_t s = 0; s < sides->count; s++) {
        for (int32_t p = 0; p < sides->all[s]->open_count; p++) {
            const struct partition *partition = side_partition(sides->all[s], p);
            if (!partition->has_leader)
                return positions_fail_for_leader(partition, err);
            add_query(queries, partition);
        }
    }
    return true;
}

/* Gives the answer after its own. */
static const struct offset_query *learn_ends(struct sides *sides, const struct offset_query *answer)
{
    const struct assignment *stream = sides->stream;
    for (size_t i = 0; i < stream->count; i++) {
        const struct partition *partition = stream->partitions[i];
        int64_t fetched = partition->state.fetched;
        aw_timing_learn_end(sides_stream_watermark(sides, partition),
                            needs_stream_end(sides, partition) ? (answer++)->offset : fetched,
                            fetched);
    }
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        for (int32_t p = 0; p < side->open_count; p++)
            aw_timing_learn_end(&sides->timing.inputs[1 + s].partitions[p], (answer++)->offset, 0);
        if (sides->timing.loading && sides_offsets_ahead(sides, s) > side->load_total)
            side->load_total = sides_offsets_ahead(sides, s);
    }
    sides->queried_ms = clock_monotonic_ms();
    sides_plan(sides);
    return answer;
}

bool sides_ask_for_ends_when_due(struct sides *first, const struct operator_poll *poll,
                                 struct aw_error *err)
{
    bool is_due = false;
    for (struct sides *each = first; each != NULL; each = sides_after(each)) {
        each->is_asking = aw_timing_wants_ends(&each->timing);
        is_due |= each->is_asking && is_query_due(each, poll);
    }
    if (!is_due)
        return true;
    first->queries.size = 0;
    for (const struct sides *each = first; each != NULL; each = sides_after(each)) {
        if (each->is_asking && !add_queries(each, &first->queries, err))
            return false;
    }
    struct offset_query *queries = (void *)first->queries.data;
    size_t count = first->queries.size / sizeof *queries;
    if (count > 0 && !first->source->find_offsets(first->source, queries, count, err))
        return false;
    const struct offset_query *answer = queries;
    for (struct sides *each = first; each != NULL; each = sides_after(each))
        answer = each->is_asking ? learn_ends(each, answer) : answer;
    return true;
}
