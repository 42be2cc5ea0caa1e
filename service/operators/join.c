#include "service/operators/join.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/join_report.h"
#include "service/operators/side_wait.h"

/* One row's look-up in one side. */
struct lookup {
    struct aw_buffer text;
    struct aw_store_key key;
    bool is_made;
    enum aw_lookup answer;
    size_t row_count; /* in a side that collects */
};

struct join {
    struct stream_operator base;
    const struct catalog_plan *plan;
    struct sides sides;
    struct side_tasks tasks;
    struct sides *task;                   /* of the rows at hand; NULL with no partitioned side */
    struct side **holders;                /* by side: it, or its part in that task */
    struct collector **collectors;        /* by side; NULL for one that does not collect */
    struct lookup (*lookups)[BATCH_ROWS]; /* by side and row */
    struct side_wait *waits;              /* by side */
    /* By row: the side whose miss keeps it from the output, or NULL. */
    const struct side *obstacles[BATCH_ROWS];
    struct aw_buffer scratch;
    struct join_report report;
};

static size_t count_due(const struct sides *sides, const struct row *rows, size_t count)
{
    size_t due = 0;
    while (due < count &&
           (aw_timing_check(&sides->timing, sides_stream_watermark(sides, rows[due].partition),
                            rows[due].record->offset,
                            rows[due].record->timestamp_ms) == AW_VERDICT_GO ||
            row_is_repeat(&rows[due])))
        due++;
    return due;
}

/* Takes only the first rows that have one task, which it selects. */
AW_NEVER_INLINE static size_t count_due_in_task(struct join *join, const struct row *rows,
                                                size_t count)
{
    size_t alike = 0;
    while (alike < count && rows[alike].partition->number == rows[0].partition->number)
        alike++;
    join->task = side_tasks_select(&join->tasks, rows[0].partition, join->holders);
    return join->tasks.is_in_doubt ? 0 : count_due(join->task, rows, alike);
}

/* Cuts `*count` short at a row whose key cannot be had, and says why. */
static enum operator_result find_keys(struct join *join, size_t s, const struct row *rows,
                                      size_t *count, struct aw_error *err)
{
    const struct side *side = join->sides.all[s];
    /* Sides among the inputs all read the stream's own fields, so none comes after another. */
    bool follows_others = side->matcher.follows_others;
    for (size_t i = 0; i < *count; i++) {
        struct lookup *lookup = &join->lookups[s][i];
        lookup->is_made = rows[i].kind == ROW_VALUE && !(follows_others && join->obstacles[i]);
        struct aw_bytes key = {0};
        enum operator_result result =
            lookup->is_made ? match_key(&side->matcher, &rows[i], join->plan->match_shares[s],
                                        &lookup->text, &key, err)
                            : OPERATOR_DONE;
        if (AW_UNLIKELY(result != OPERATOR_DONE)) {
            *count = i;
            return result;
        }
        lookup->key = aw_store_key_of(key);
        if (rows[i].matches != NULL)
            rows[i].matches[s] = key;
    }
    return OPERATOR_DONE;
}

static void note_miss(struct join *join, const struct side *side, size_t row)
{
    const struct side *earlier = join->obstacles[row];
    /* A dead letter goes before a drop, as it loses nothing. */
    if (side->input->settings->on_miss != JOB_MISS_KEEP &&
        (earlier == NULL || earlier->input->settings->on_miss == JOB_MISS_DROP))
        join->obstacles[row] = side;
}

/* Cuts `*count` short as the collector does. */
static enum operator_result collect(struct join *join, size_t s, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    struct lookup *lookups = join->lookups[s];
    struct collection collections[BATCH_ROWS];
    for (size_t i = 0; i < *count; i++)
        collections[i].match = lookups[i].key.bytes;
    enum operator_result result =
        collector_fill(join->collectors[s], join->plan, rows, collections, count, err);
    for (size_t i = 0; i < *count; i++) {
        lookups[i].row_count = collections[i].row_count;
        lookups[i].answer = AW_LOOKUP_HIT;
        if (collections[i].row_count > 0 || !lookups[i].is_made)
            continue;
        lookups[i].answer =
            collections[i].match.data != NULL ? AW_LOOKUP_NO_KEY : AW_LOOKUP_NULL_KEY;
        note_miss(join, join->sides.all[s], i);
    }
    return result;
}

/* Names the largest array in a row that the output has refused. */
AW_RARE static void explain_refusal(const struct join *join, const struct row *row, size_t index,
                                    struct aw_error *err)
{
    size_t largest = SIZE_MAX;
    for (size_t s = 0; s < join->sides.count; s++) {
        if (join->collectors[s] != NULL &&
            (largest == SIZE_MAX ||
             row->shares[1 + s].record.size > row->shares[1 + largest].record.size))
            largest = s;
    }
    if (largest == SIZE_MAX)
        return;
    const struct lookup *lookup = &join->lookups[largest][index];
    collector_explain(join->collectors[largest], row,
                      (struct collection){lookup->key.bytes, lookup->row_count}, err);
}

AW_NEVER_INLINE static void look_up_in_table(struct join *join, size_t s, struct row *rows,
                                             size_t count)
{
    struct side *side = join->holders[s];
    struct lookup *lookups = join->lookups[s];
    struct aw_bytes matches[BATCH_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        matches[i] = lookups[i].key.bytes;
    aw_side_table_prefetch(&side->table, matches, count);
    for (size_t i = 0; i < count; i++) {
        struct aw_side_row found = aw_side_table_newest(&side->table, matches[i]);
        bool is_hit = found.value.data != NULL;
        row_set_share(&rows[i], 1 + s,
                      is_hit ? catalog_recall(side->input->schemas, found.schema_id) : NULL,
                      found.value);
        enum aw_lookup miss = matches[i].data != NULL ? AW_LOOKUP_NO_KEY : AW_LOOKUP_NULL_KEY;
        lookups[i].answer = is_hit ? AW_LOOKUP_HIT : miss;
        if (!is_hit && lookups[i].is_made)
            note_miss(join, side, i);
    }
}

AW_NEVER_INLINE static void fetch_from_disk(const struct side *side, const struct lookup *lookups,
                                            size_t count)
{
    struct aw_bytes keys[BATCH_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        keys[i] = lookups[i].key.bytes;
    aw_store_prefetch_all(side->store, keys, count);
}

static void look_up(struct join *join, size_t s, struct row *rows, size_t count)
{
    const struct side *side = join->holders[s];
    struct lookup *lookups = join->lookups[s];
    if (side->state != NULL)
        fetch_from_disk(side, lookups, count);
    /* In tight loops, since the processor overlaps only the misses that are near one another. */
    for (size_t i = 0; i < count; i++)
        aw_store_prefetch_slot(side->store, lookups[i].key);
    for (size_t i = 0; i < count; i++)
        aw_store_prefetch_event(side->store, lookups[i].key);
    for (size_t i = 0; i < count; i++) {
        struct aw_store_hit hit;
        lookups[i].answer =
            aw_store_find(side->store, lookups[i].key, rows[i].record->timestamp_ms, &hit);
        if (AW_LIKELY(lookups[i].answer == AW_LOOKUP_HIT)) {
            row_set_share(&rows[i], 1 + s, catalog_recall(side->input->schemas, hit.schema_id),
                          hit.value);
            continue;
        }
        row_set_share(&rows[i], 1 + s, NULL, (struct aw_bytes){0});
        if (lookups[i].is_made)
            note_miss(join, side, i);
    }
}

/* Cuts `*count` short at a row that is held for its match. */
static enum operator_result wait_for_matches(struct join *join, size_t s, const struct row *rows,
                                             size_t *count, struct aw_error *err)
{
    const struct side *side = join->sides.all[s];
    for (size_t i = 0; i < *count; i++) {
        const struct lookup *lookup = &join->lookups[s][i];
        if (!lookup->is_made || lookup->answer == AW_LOOKUP_HIT)
            continue;
        enum operator_result result =
            side_wait_hold(&join->waits[s], side->input, &rows[i], lookup->answer, err);
        if (result != OPERATOR_DONE) {
            *count = i;
            return result;
        }
    }
    return OPERATOR_DONE;
}

static enum operator_result turn_away(struct join *join, struct row *row, size_t index,
                                      struct aw_error *err)
{
    const struct side *side = join->obstacles[index];
    /* A malformed record is bad whether or not it would have missed. */
    if (!aw_share_check(row->shares[0], side->matcher.workspace, &join->scratch, err))
        return OPERATOR_BAD;
    if (side->input->settings->on_miss == JOB_MISS_DEAD_LETTER) {
        aw_error_set(err, AW_ERROR_NO_MATCH, "no match in %s: %s", side->input->topic,
                     join_miss_text(join->lookups[side->matcher.side][index].answer));
        return OPERATOR_BAD;
    }
    row_filter_out(row, join->sides.job->output.on_filtered);
    return OPERATOR_DONE;
}

static void pass_stream(struct sides *sides, const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        aw_timing_pass_stream(&sides->timing, sides_stream_watermark(sides, rows[i].partition),
                              rows[i].record->timestamp_ms);
}

static void note_finished(struct join *join, const struct row *rows, size_t count)
{
    struct sides *sides = &join->sides;
    size_t first = 0;
    while (first < count && row_is_repeat(&rows[first]))
        first++;
    pass_stream(sides, rows + first, count - first);
    if (join->task != NULL)
        pass_stream(join->task, rows + first, count - first);
    sides->passed += count;
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = join->holders[s];
        for (size_t i = first; i < count; i++) {
            const struct lookup *lookup = &join->lookups[s][i];
            int64_t time = rows[i].record->timestamp_ms;
            if (!lookup->is_made)
                continue;
            if (AW_LIKELY(lookup->answer == AW_LOOKUP_HIT))
                side->input->metrics.hits++;
            else
                join_report_miss(side->whole, &rows[i], lookup->answer);
            /* A wild timestamp would make every event after it look late. */
            if (side->timed && time <= sides->timing.wall_clock)
                side_note_joined(side, lookup->key, time);
        }
    }
}

AW_FLATTEN static enum operator_result process(struct stream_operator *self, struct row *rows,
                                               size_t *count, struct aw_error *err)
{
    struct join *join = (struct join *)self;
    size_t looked_up = count_due(&join->sides, rows, *count);
    if (join->tasks.side_count > 0)
        looked_up = count_due_in_task(join, rows, looked_up);
    enum operator_result result = OPERATOR_NOT_YET;
    for (size_t i = 0; i < looked_up; i++)
        join->obstacles[i] = NULL;
    for (size_t s = 0; s < join->sides.count && looked_up > 0; s++) {
        result = find_keys(join, s, rows, &looked_up, err);
        if (join->sides.all[s]->store != NULL)
            look_up(join, s, rows, looked_up);
        else if (join->collectors[s] == NULL)
            look_up_in_table(join, s, rows, looked_up);
        else if (looked_up > 0)
            result = collect(join, s, rows, &looked_up, err);
        if (join->sides.all[s]->state != NULL && !aw_state_check(join->sides.all[s]->state, err)) {
            *count = 0;
            return OPERATOR_FAILED;
        }
        if (join->sides.all[s]->input->settings->wait_ms > 0 && looked_up > 0)
            result = wait_for_matches(join, s, rows, &looked_up, err);
    }
    size_t ready = 0;
    while (ready < looked_up &&
           (AW_LIKELY(join->obstacles[ready] == NULL) ||
            (result = turn_away(join, &rows[ready], ready, err)) == OPERATOR_DONE))
        ready++;
    result = operator_forward(self, rows, ready, result, count, err);
    if (AW_UNLIKELY(result == OPERATOR_BAD && *count < ready))
        explain_refusal(join, &rows[*count], *count, err);
    /* What a malformed record was looked up by means nothing. */
    bool bad_counts = result == OPERATOR_BAD && looked_up > 0 && err->kind != AW_ERROR_MALFORMED;
    note_finished(join, rows, *count + bad_counts);
    for (size_t s = 0; s < join->sides.count; s++) {
        if (join->sides.all[s]->state != NULL)
            aw_state_release(join->sides.all[s]->state);
    }
    return result;
}

static bool bind_plan(struct stream_operator *self, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    struct join *join = (struct join *)self;
    join->plan = plan;
    for (size_t s = 0; s < join->sides.count; s++) {
        if (!chain_bind(join->sides.all[s]->chain, plan, err))
            return false;
    }
    return side_tasks_bind(&join->tasks, plan, err);
}

static bool prepare(struct stream_operator *self, struct operator_poll *poll, bool *is_ready,
                    struct aw_error *err)
{
    return sides_prepare(&((struct join *)self)->sides, poll, is_ready, err);
}

static bool poll_sides(struct stream_operator *self, struct operator_poll *poll,
                       struct aw_error *err)
{
    struct join *join = (struct join *)self;
    for (size_t s = 0; s < join->sides.count; s++)
        side_wait_poll(&join->waits[s], poll);
    return side_tasks_poll(&join->tasks, poll, err) && sides_poll(&join->sides, poll, err) &&
           side_tasks_check(&join->tasks, err);
}

static void committed(struct stream_operator *self)
{
    for (struct sides *each = &((struct join *)self)->sides; each != NULL; each = each->next)
        aw_timing_commit(&each->timing);
}

static void restore(struct stream_operator *self, const struct assignment *assignment)
{
    struct join *join = (struct join *)self;
    sides_restore(&join->sides, assignment);
    side_tasks_restore(&join->tasks, assignment);
    for (size_t s = 0; s < join->sides.count; s++)
        side_wait_restore(&join->waits[s], assignment);
    join->report.moved_ms = 0;
}

static bool resume(struct stream_operator *self, bool *is_done, struct aw_error *err)
{
    return sides_resume(&((struct join *)self)->sides, is_done, err);
}

static void checkpoint(struct stream_operator *self)
{
    struct join *join = (struct join *)self;
    sides_checkpoint(&join->sides);
    side_tasks_checkpoint(&join->tasks);
}

static void report(struct stream_operator *self, struct metrics *metrics, int64_t now_ms)
{
    struct join *join = (struct join *)self;
    for (size_t s = 0; s < join->sides.count; s++)
        join->sides.all[s]->input->metrics.held_records =
            side_wait_count_held(&join->waits[s], join->sides.stream);
    join_report(&join->report, &join->sides, metrics, now_ms);
}

static void destroy(struct stream_operator *self)
{
    struct join *join = (struct join *)self;
    for (size_t s = 0; s < join->sides.count; s++) {
        side_wait_free(&join->waits[s]);
        for (size_t i = 0; i < BATCH_ROWS; i++)
            aw_buffer_free(&join->lookups[s][i].text);
        collector_destroy(join->collectors[s]);
    }
    free(join->waits);
    free(join->lookups);
    free(join->collectors);
    free(join->holders);
    side_tasks_free(&join->tasks);
    sides_free(&join->sides);
    aw_buffer_free(&join->scratch);
    free(join);
}

struct sides *join_sides(struct stream_operator *join)
{
    return &((struct join *)join)->sides;
}

struct stream_operator *join_create(struct side_builder builder, struct side **sides, size_t count,
                                    struct sink *sink)
{
    struct join *join = aw_allocate(1, sizeof *join);
    join->base = (struct stream_operator){.bind = bind_plan,
                                          .prepare = prepare,
                                          .process = process,
                                          .poll = poll_sides,
                                          .committed = committed,
                                          .restore = restore,
                                          .resume = resume,
                                          .checkpoint = checkpoint,
                                          .report = report,
                                          .destroy = destroy};
    join->lookups = aw_allocate(count, sizeof *join->lookups);
    join->waits = aw_allocate(count, sizeof *join->waits);
    sides_init(&join->sides, builder.job, sides, count);
    side_tasks_init(&join->tasks, &join->sides, builder);
    join->holders = aw_allocate(count, sizeof *join->holders);
    memcpy(join->holders, sides, count * sizeof *sides);
    join->collectors = aw_allocate(count, sizeof *join->collectors);
    for (size_t s = 0; s < count; s++) {
        if (sides[s]->input->settings->collects)
            join->collectors[s] = collector_create(sides[s], sink);
    }
    return &join->base;
}
