#include "service/operators/side.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/avro/binary.h"
#include "lib/base/memory.h"
#include "lib/join/memory_state.h"
#include "service/consumer/positions.h"
#include "service/operators/row_order.h"

enum {
    /* Keys that share a slot can only make an event look late that is not. */
    JOINED_SLOTS = 1 << 16
};

static void create_state(struct side *side)
{
    side->store = aw_store_create(side->timed);
    side->joined_until = side->timed ? aw_allocate(JOINED_SLOTS, sizeof *side->joined_until) : NULL;
}

static void destroy_state(struct side *side)
{
    if (side->store != NULL)
        aw_store_destroy(side->store);
    free(side->joined_until);
}

static void open_last_rows(struct side *side, struct aw_state *state)
{
    struct aw_buffer name = {0};
    aw_buffer_printf(&name, "%s.unwrap", side->name);
    side->last_rows_state = state;
    aw_side_table_init(&side->last_rows, state, aw_buffer_text(&name), AW_SIDE_NEWEST);
    aw_buffer_free(&name);
}

static void close_last_rows(struct side *side)
{
    aw_side_table_free(&side->last_rows);
    if (side->last_rows_state != NULL && side->last_rows_state != side->state)
        side->last_rows_state->destroy(side->last_rows_state);
}

size_t side_bytes(const struct side *side)
{
    size_t bytes = side->last_rows_state != NULL ? aw_side_table_bytes(&side->last_rows) : 0;
    return bytes +
           (side->store != NULL ? aw_store_bytes(side->store) : aw_side_table_bytes(&side->table));
}

size_t side_keys(const struct side *side)
{
    return side->store != NULL ? aw_store_keys(side->store) : side->table.row_count;
}

void side_note_joined(struct side *side, struct aw_store_key key, int64_t time)
{
    int64_t *until = &side->joined_until[key.hash % JOINED_SLOTS];
    *until = time > *until ? time : *until;
}

static void note_if_late(struct side *side, const struct row *row,
                         const struct aw_side_record *event)
{
    int64_t until = side->joined_until[event->match.hash % JOINED_SLOTS];
    if (AW_LIKELY(until == 0 || event->time > until || event->match.bytes.data == NULL))
        return;
    side->input->metrics.late_events++;
    log_throttled(&side->late_log, LOG_LEVEL_WARNING,
                  "%s partition %d offset %" PRId64 " came too late: records up to %" PRId64
                  " ms after its time were joined without it\n"
                  "  the side is written later than the stream, or is out of order by more than "
                  "enrich.history and than enrich.max_state lets it be read ahead",
                  side->input->topic, row->partition->number, row->record->offset,
                  until - event->time);
}

/* Warns once of a side that is read as a signal, but looks like a table. */
static void note_first_key(struct side *side)
{
    side->has_seen_a_key = true;
    if (side->matcher.match->kind == JOB_MATCH_NONE)
        log_write(LOG_LEVEL_WARNING,
                  "%s has keys but no `match`, so every record gets its one last event, whatever "
                  "the key\n  for the last event per key, add `match: key` or "
                  "`match: {stream: FIELD, side: FIELD}` to %s",
                  side->input->topic, side->input->settings->setting);
}

/* Fills in what the record is matched by, and the record key whose last write it retracts. */
static enum operator_result find_keys(struct side *side, const struct row *row, size_t index,
                                      struct aw_side_record *event, struct aw_error *err)
{
    enum job_match_kind kind = side->matcher.match->kind;
    if (kind != JOB_MATCH_KEY) {
        enum operator_result result =
            record_key_form(&side->keys, row, &side->key_texts[index], &event->record_key, err);
        if (result != OPERATOR_DONE)
            return result;
        /* With no key to retract by, a tombstone can only mean that a signal is over. */
        bool ends_signal = kind == JOB_MATCH_NONE && row->record->key.data == NULL;
        if (row->kind != ROW_VALUE && !ends_signal)
            return OPERATOR_DONE;
    }
    struct aw_bytes match = {0};
    enum operator_result result =
        match_key(&side->matcher, row, NULL, &side->match_texts[index], &match, err);
    event->match = aw_store_key_of(match);
    return result;
}

static enum operator_result make_event(struct side *side, const struct row *row, size_t index,
                                       struct aw_side_record *event, struct aw_error *err)
{
    *event = (struct aw_side_record){.partition = row->partition->number,
                                     .time = row->record->timestamp_ms};
    if (row->kind == ROW_DROPPED)
        return OPERATOR_DONE;
    enum operator_result result = find_keys(side, row, index, event, err);
    if (result != OPERATOR_DONE || row->kind != ROW_VALUE)
        return result;
    event->value = row->shares[0].record;
    event->schema_id = row->entries[0]->schema_id;
    return aw_share_check(row->shares[0], side->matcher.workspace, &side->scratch, err)
               ? OPERATOR_DONE
               : OPERATOR_BAD;
}

/* A store on disk holds a record key that is also the match key only once. So a key of plain bytes
 * takes the form that match.c gives a text. */
AW_NEVER_INLINE static void spell_keys_as_matches(struct side *side, struct aw_side_record *events,
                                                  size_t count)
{
    for (size_t i = 0; side->input->settings->key_format == JOB_KEY_BYTES && i < count; i++) {
        struct aw_buffer *text = &side->key_texts[i];
        if (events[i].record_key.data == NULL)
            continue;
        text->size = 0;
        aw_write_long(1, text);
        aw_write_bytes(events[i].record_key, text);
        events[i].record_key = aw_buffer_bytes(text);
    }
}

AW_FLATTEN static enum operator_result store_rows(struct stream_operator *self, struct row *rows,
                                                  size_t *count, struct aw_error *err)
{
    struct side *side = (struct side *)self;
    struct aw_side_record events[BATCH_ROWS];
    enum operator_result result = OPERATOR_DONE;
    size_t done = 0;
    for (; done < *count; done++) {
        result = make_event(side, &rows[done], done, &events[done], err);
        if (result != OPERATOR_DONE)
            break;
        side->has_good_record |= rows[done].record->value.data != NULL;
        if (AW_UNLIKELY(!side->has_seen_a_key && rows[done].record->key.data != NULL))
            note_first_key(side);
        if (side->timed)
            note_if_late(side, &rows[done], &events[done]);
    }
    if (side->state != NULL)
        spell_keys_as_matches(side, events, done);
    aw_store_put_all(side->store, events, done);
    *count = done;
    return side->state == NULL || aw_state_check(side->state, err) ? result : OPERATOR_FAILED;
}

static enum operator_result find_sort_key(struct side *side, const struct row *row, size_t index,
                                          struct aw_bytes *key, struct aw_error *err)
{
    if (!side->input->settings->collects || row->kind != ROW_VALUE)
        return OPERATOR_DONE;
    enum operator_result result = row_order_key(&side->matcher, row, &side->sort_keys[index], err);
    *key = aw_buffer_bytes(&side->sort_keys[index]);
    return result;
}

static enum operator_result make_change(struct side *side, const struct row *row, size_t index,
                                        struct aw_side_change *change, struct aw_error *err)
{
    struct aw_side_record event;
    enum operator_result result = make_event(side, row, index, &event, err);
    if (result != OPERATOR_DONE)
        return result;
    *change = (struct aw_side_change){
        .record_key =
            side->matcher.match->kind == JOB_MATCH_KEY ? event.match.bytes : event.record_key,
        .value = event.value,
        .match = event.match.bytes,
        .schema_id = event.schema_id,
        .partition = event.partition,
        .offset = row->record->offset,
        .time = event.time,
    };
    if (AW_LIKELY(change->record_key.data != NULL || row->kind == ROW_DROPPED))
        return find_sort_key(side, row, index, &change->sort_key, err);
    aw_error_set(err, AW_ERROR_NO_KEY, "it has no key, and this side is a table of one row a key");
    return OPERATOR_BAD;
}

AW_FLATTEN static enum operator_result change_table(struct stream_operator *self, struct row *rows,
                                                    size_t *count, struct aw_error *err)
{
    struct side *side = (struct side *)self;
    struct aw_side_change changes[BATCH_ROWS];
    enum operator_result result = OPERATOR_DONE;
    size_t change_count = 0;
    size_t done = 0;
    for (; done < *count; done++) {
        result = make_change(side, &rows[done], done, &changes[change_count], err);
        if (result != OPERATOR_DONE)
            break;
        change_count += rows[done].kind != ROW_DROPPED;
        side->has_good_record |= rows[done].record->value.data != NULL;
    }
    aw_side_table_apply(&side->table, changes, change_count);
    aw_state_release(side->state);
    *count = done;
    return aw_state_check(side->state, err) ? result : OPERATOR_FAILED;
}

void side_use_table(struct side *side, struct aw_state *state, enum aw_side_order order)
{
    destroy_state(side);
    side->store = NULL;
    side->state = state;
    aw_side_table_init(&side->table, state, side->name, order);
    side->base.process = change_table;
    if (side->last_rows_state != NULL) {
        close_last_rows(side);
        open_last_rows(side, state);
    }
}

void side_use_disk(struct side *side, struct aw_state *state)
{
    if (side->last_rows_state != NULL) {
        close_last_rows(side);
        open_last_rows(side, state);
    }
    side->state = state;
    side->checkpoint = checkpoint_create(side->input, state);
    side->checkpoint->owner = side->name;
    if (side->store == NULL)
        return;
    aw_store_destroy(side->store);
    side->store = aw_store_open(state, side->name, side->timed);
}

static void skip_bad_record(struct side *side, struct partition *partition,
                            const struct aw_error *cause)
{
    struct input *input = side->input;
    side->has_bad_record = true;
    input->metrics.bad_records[cause->kind]++;
    log_throttled(&input->bad_record_log, LOG_LEVEL_WARNING,
                  "skipping a bad record in %s partition %d at offset %" PRId64 ": %s",
                  input->topic, partition->number, partition_record(partition, 0)->offset,
                  cause->message);
    partition_pass(partition, 1);
}

bool side_read(struct side *side, struct aw_timing *timing, size_t index, size_t most_bytes,
               uint64_t *passed, struct aw_error *err)
{
    for (int32_t p = 0; p < side->open_count; p++) {
        struct partition *partition = side_partition(side, p);
        struct aw_watermark *watermark = &timing->inputs[index].partitions[p];
        enum operator_result result = OPERATOR_DONE;
        while (result != OPERATOR_NOT_YET && partition_peek(partition) != NULL &&
               aw_timing_may_read(timing, index, watermark) && side_bytes(side) <= most_bytes) {
            size_t count = batch_fill(&side->batch, partition, INT64_MAX);
            size_t done = count;
            result = side->chain->process(side->chain, side->batch.rows, &done, err);
            /* A bad record's time shows nothing, so a side of them alone is read to its end. */
            for (size_t i = 0; i < done; i++)
                aw_timing_pass_side(timing, index, watermark,
                                    side->batch.rows[i].record->timestamp_ms);
            size_t taken = done + (result == OPERATOR_BAD);
            if (side->checkpoint != NULL && taken > 0)
                checkpoint_note_record(side->checkpoint, side->batch.rows[taken - 1].record);
            batch_finish(partition, count, done);
            if (result == OPERATOR_FAILED)
                return false;
            if (result == OPERATOR_BAD)
                skip_bad_record(side, partition, err);
            *passed += taken;
        }
    }
    return true;
}

static bool resolve_start(struct side *side, struct aw_error *err)
{
    const struct input *input = side->input;
    int64_t *starts = aw_allocate((size_t)input->partition_count, sizeof *starts);
    if (input->settings->start.kind != JOB_AT_EARLIEST &&
        !positions_resolve_start(input, starts, err)) {
        free(starts);
        return false;
    }
    side->starts = starts;
    side->start_count = input->partition_count;
    if (input->settings->as_of == JOB_AS_OF_EVENT_TIME &&
        input->source->is_compacted(input->source, input->number))
        log_write(LOG_LEVEL_WARNING,
                  "%s is compacted, so a replay may not find the event that a record first got\n"
                  "  use `as_of: now`, or set the topic's min.compaction.lag.ms above the age of "
                  "any record that you would replay",
                  input->topic);
    return true;
}

bool side_open(struct side *side, struct aw_error *err)
{
    const struct input *input = side->input;
    struct side *whole = side->whole;
    if (side->open_count == side_partition_count(side))
        return true;
    if (whole->starts == NULL && !resolve_start(whole, err))
        return false;
    int64_t *earliest = aw_allocate((size_t)input->partition_count, sizeof *earliest);
    bool opened = positions_at(input, SOURCE_EARLIEST, earliest, err);
    while (opened && side->open_count < side_partition_count(side)) {
        struct partition *partition = side_partition(side, side->open_count);
        int32_t p = partition->number;
        int64_t start = p < whole->start_count ? whole->starts[p] : 0;
        partition->state.progress.offset = start > earliest[p] ? start : earliest[p];
        if (side->checkpoint != NULL && checkpoint_partition(side->checkpoint, p)->next_offset > 0)
            partition->state.progress.offset = side->checkpoint->partitions[p].next_offset;
        opened = earliest[p] != AW_NO_OFFSET ? partition_open(partition, err)
                                             : positions_fail_for_leader(partition, err);
        side->open_count += opened;
    }
    free(earliest);
    return opened;
}

void side_forget(struct side *side)
{
    if (side->store != NULL)
        aw_store_clear(side->store);
    else
        aw_side_table_clear(&side->table);
    if (side->timed)
        memset(side->joined_until, 0, JOINED_SLOTS * sizeof *side->joined_until);
    if (side->last_rows_state != NULL)
        aw_side_table_clear(&side->last_rows);
    if (side->checkpoint != NULL)
        checkpoint_forget(side->checkpoint);
}

bool side_empty(struct side *side, struct aw_error *err)
{
    side_forget(side);
    for (; side->open_count > 0; side->open_count--) {
        if (!partition_close(side_partition(side, side->open_count - 1), err))
            return false;
    }
    return true;
}

static bool bind_plan(struct stream_operator *self, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    struct side *side = (struct side *)self;
    side->matcher.planned = &plan->sides[side->matcher.side];
    const char *types = side->matcher.planned->types;
    bool has_rows = side->open_count > 0 ||
                    (side->checkpoint != NULL && checkpoint_holds_rows(side->checkpoint));
    side->is_stale |= has_rows && strcmp(types, aw_buffer_text(&side->stored_types)) != 0;
    side->stored_types.size = 0;
    aw_buffer_append_text(&side->stored_types, types);
    return true;
}

static void destroy(struct stream_operator *self)
{
    struct side *side = (struct side *)self;
    destroy_state(side);
    aw_side_table_free(&side->table);
    close_last_rows(side);
    batch_free(&side->batch);
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        aw_buffer_free(&side->match_texts[i]);
        aw_buffer_free(&side->key_texts[i]);
        aw_buffer_free(&side->sort_keys[i]);
    }
    aw_buffer_free(&side->scratch);
    aw_workspace_destroy(side->matcher.workspace);
    evaluator_free(&side->evaluator);
    aw_buffer_free(&side->stored_types);
    key_reader_free(&side->keys);
    checkpoint_destroy(side->checkpoint);
    free(side->starts);
    free(side->name);
    free(side);
}

struct side *side_create(struct input *input, size_t index, int32_t number)
{
    struct side *side = aw_allocate(1, sizeof *side);
    side->base =
        (struct stream_operator){.bind = bind_plan, .process = store_rows, .destroy = destroy};
    side->input = input;
    side->number = number;
    side->whole = side;
    side->name = number == SIDE_OF_THE_JOB
                     ? aw_copy_text(input->settings->setting)
                     : aw_format_text("%d/%s", number, input->settings->setting);
    side->matcher = (struct matcher){.match = &input->settings->match,
                                     .side = index,
                                     .keys = &side->keys,
                                     .follows_others = input->settings->role == JOB_SIDE,
                                     .workspace = aw_workspace_create(),
                                     .evaluator = &side->evaluator};
    evaluator_init(&side->evaluator);
    side->timed = input->settings->as_of == JOB_AS_OF_EVENT_TIME &&
                  (number != SIDE_OF_THE_JOB || !input->settings->is_partitioned);
    create_state(side);
    if (input->settings->unwrap != JOB_UNWRAP_NONE)
        open_last_rows(side, aw_memory_state_create());
    batch_init(&side->batch, 1);
    return side;
}
