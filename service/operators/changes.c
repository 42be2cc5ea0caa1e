#include "service/operators/changes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/kept_placeholders.h"
#include "service/operators/record_key.h"
#include "service/operators/view_on_disk.h"
#include "service/operators/view_writer.h"

enum {
    /* Batches of due rows in one round. Few while records wait, as those may change them again. */
    BUSY_BATCHES = 8,
    IDLE_BATCHES = 128,
    KIB = 1024,
};

/* What has become of a row's record. */
enum row_state {
    ROW_SETTLED,   /* the output has its result, if it has one */
    ROW_RESTORED,  /* it was read again, so any dead letter for it has been written */
    ROW_UNWRITTEN, /* it was new, but came while nothing could be written */
    ROW_SET_ASIDE, /* it is bad and has its dead letter; its last result may be in the output */
    ROW_BAD,
};

/* One row of the batch that is on its way. */
struct passage {
    struct aw_view_row row; /* the id is absent for a record that changes nothing */
    struct aw_bytes key_form;
    struct kept_record kept; /* of a due row; of a new one, only `filled` */
    bool is_value;
    struct aw_buffer id;
    struct aw_buffer key_room;
};

struct changes {
    struct stream_operator first;
    struct stream_operator last;
    struct changes_setup setup;
    const struct job *job;
    struct aw_view view;
    struct view_loader loader;
    struct view_writer writer;
    struct view_on_disk disk; /* zero if the state is in memory */
    struct side_listener {
        struct aw_view *view;
        size_t side;
    } * listeners;

    bool is_rewriting; /* the batch is of due rows */
    struct passage passages[BATCH_ROWS];
    struct aw_bytes *matches; /* by row and side */
    struct batch due;
    struct key_reader keys;
    struct kept_placeholders placeholders;
    struct aw_buffer packed;

    struct aw_arena arena;
    struct aw_table key_signatures; /* by input; those under which the rows' ids were made */
    bool has_stale_keys;
};

static struct changes *changes_of(struct stream_operator *last)
{
    return (struct changes *)((char *)last - offsetof(struct changes, last));
}

static struct passage *passage_of(struct changes *self, const struct row *row)
{
    return &self->passages[(size_t)(row->matches - self->matches) / self->view.side_count];
}

static void clear_matches(struct changes *self, struct row *row, size_t index)
{
    row->matches = self->matches + index * self->view.side_count;
    for (size_t s = 0; s < self->view.side_count; s++)
        row->matches[s] = (struct aw_bytes){0};
}

/* With the row's record, if that is new. */
static struct aw_view_row row_to_keep(struct changes *self, const struct row *row,
                                      enum row_state state)
{
    const struct passage *passage = passage_of(self, row);
    struct aw_view_row kept = passage->row;
    kept.state = (uint8_t)state;
    if (!self->is_rewriting && passage->is_value) {
        self->packed.size = 0;
        kept_record_pack(row, passage->key_form, passage->kept.filled, &self->packed);
        kept.record = aw_buffer_bytes(&self->packed);
    }
    return kept;
}

static enum row_state state_while_restoring(const struct row *row, bool is_bad)
{
    if (row_is_repeat(row))
        return ROW_RESTORED;
    return is_bad ? ROW_SET_ASIDE : ROW_UNWRITTEN;
}

AW_FLATTEN static enum operator_result write_rows(struct stream_operator *last, struct row *rows,
                                                  size_t *count, struct aw_error *err)
{
    struct changes *self = changes_of(last);
    struct aw_bytes keys[BATCH_ROWS];
    for (size_t i = 0; i < *count; i++)
        keys[i] = rows[i].key;
    aw_view_prefetch_results(&self->view, keys, self->is_rewriting ? NULL : rows[0].matches,
                             *count);
    bool is_restoring = self->view.phase == AW_VIEW_RESTORING;
    for (size_t i = 0; i < *count; i++) {
        const struct passage *passage = passage_of(self, &rows[i]);
        if (passage->row.id.data == NULL)
            continue;
        struct aw_view_row kept = row_to_keep(
            self, &rows[i], is_restoring ? state_while_restoring(&rows[i], false) : ROW_SETTLED);
        bool takes_now = self->is_rewriting && passage->row.state != ROW_UNWRITTEN;
        enum operator_result result =
            view_writer_pass(&self->writer, &rows[i], &kept, takes_now, err);
        if (AW_UNLIKELY(result != OPERATOR_DONE)) {
            *count = i;
            return result;
        }
    }
    return OPERATOR_DONE;
}

/* The row stays in its table, as a side's change may mend it, but leaves the output. */
static enum operator_result keep_bad_row(struct changes *self, const struct row *row,
                                         enum row_state state, struct aw_error *err)
{
    struct aw_view_row kept = row_to_keep(self, row, state);
    return view_writer_pass_bad(&self->writer, row, &kept, err);
}

static void name_row(struct changes *self, const struct row *row, struct aw_error *err)
{
    aw_error_prefix(err, "the row of key `%s`", view_key_text(row->record->key, &self->packed));
}

/* The runtime then writes its dead letter, or stops. One that is malformed is no row at all. */
AW_RARE static enum operator_result condemn_new_row(struct changes *self, const struct row *row,
                                                    struct aw_error *err)
{
    if (err->kind == AW_ERROR_MALFORMED)
        return OPERATOR_BAD;
    name_row(self, row, err);
    if (self->job->dead_letter.topic == NULL && !row_is_repeat(row))
        return OPERATOR_BAD;
    const struct aw_error cause = *err;
    enum operator_result result = keep_bad_row(
        self, row,
        self->view.phase == AW_VIEW_RESTORING ? state_while_restoring(row, true) : ROW_BAD, err);
    if (result != OPERATOR_DONE)
        return result;
    *err = cause;
    return OPERATOR_BAD;
}

/* A row that was bad already gets no second dead letter, unless the output shows that it was not.
 */
AW_RARE static enum operator_result condemn_due_row(struct changes *self, const struct row *row,
                                                    struct aw_error *err)
{
    const struct aw_view_row *kept = &passage_of(self, row)->row;
    struct input *input = row->partition->input;
    uint32_t partition = 0;
    bool is_news = kept->state == ROW_SETTLED || kept->state == ROW_UNWRITTEN ||
                   (kept->state != ROW_SET_ASIDE && row->key.data != NULL &&
                    aw_view_has_written(&self->view, row->key, &partition));
    name_row(self, row, err);
    if (is_news || self->job->dead_letter.topic == NULL) {
        enum operator_result result = self->setup.outlet->set_aside(self->setup.outlet, row, err);
        if (result != OPERATOR_DONE)
            return result;
        aw_view_set_state(&self->view, kept->id, ROW_SET_ASIDE);
    } else if (kept->state == ROW_RESTORED) {
        log_throttled(&input->bad_record_log, LOG_LEVEL_WARNING,
                      "%s partition %d offset %" PRId64 " is left out of the output: %s",
                      input->topic, row->partition->number, kept->offset, err->message);
    }
    return keep_bad_row(self, row, ROW_BAD, err);
}

static enum operator_result take_record(struct changes *self, struct row *row, size_t index,
                                        struct aw_error *err)
{
    struct passage *passage = &self->passages[index];
    clear_matches(self, row, index);
    passage->row = (struct aw_view_row){.offset = row->record->offset};
    passage->kept.filled = (struct aw_bytes){0};
    passage->is_value = row->kind == ROW_VALUE;
    if (row->kind == ROW_DROPPED)
        return OPERATOR_DONE;
    if (!self->loader.has_read_others && !row_is_repeat(row))
        return OPERATOR_NOT_YET;
    enum operator_result result =
        record_key_form(&self->keys, row, &passage->key_room, &passage->key_form, err);
    if (AW_UNLIKELY(result != OPERATOR_DONE))
        return result;
    if (AW_UNLIKELY(passage->key_form.data == NULL)) {
        aw_error_set(
            err, AW_ERROR_NO_KEY,
            "it has no key, and under `emit: changes` an input is a table of one row a key");
        return OPERATOR_BAD;
    }
    passage->row.id = aw_row_id(view_number_of(row->partition), passage->key_form, &passage->id);
    /* A tombstone takes the key that its row last had, so no operator need make it one. */
    if (!passage->is_value)
        row->kind = ROW_DROPPED;
    return OPERATOR_DONE;
}

/* Takes the records up to the next one with a placeholder, which must find these in the table. */
static enum operator_result take_run(struct changes *self, struct row *rows, size_t *count,
                                     struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    struct aw_bytes ids[BATCH_ROWS];
    size_t ready = 0;
    for (; ready < *count && (ready == 0 || !kept_placeholders_wanted(&rows[ready])) &&
           (result = take_record(self, &rows[ready], ready, err)) == OPERATOR_DONE;
         ready++)
        ids[ready] = self->passages[ready].row.id;
    struct passage *first = &self->passages[0];
    if (ready > 0 && kept_placeholders_wanted(&rows[0])) {
        result = kept_placeholders_fill(&self->placeholders, &rows[0],
                                        aw_view_row(&self->view, first->row.id).record,
                                        first->key_form, &first->kept.filled, err);
        ready = result == OPERATOR_DONE ? ready : 0;
    }
    aw_view_prefetch_rows(&self->view, ids, ready);
    result = operator_forward(&self->first, rows, ready, result, count, err);
    if (AW_UNLIKELY(result == OPERATOR_BAD && *count < ready))
        result = condemn_new_row(self, &rows[*count], err);
    aw_state_release(self->view.state);
    return result;
}

AW_FLATTEN static enum operator_result take_rows(struct stream_operator *first, struct row *rows,
                                                 size_t *count, struct aw_error *err)
{
    struct changes *self = (struct changes *)first;
    if (self->is_rewriting) {
        for (size_t i = 0; i < *count; i++)
            kept_placeholders_put_back(&rows[i], passage_of(self, &rows[i])->kept.filled);
        return first->next->process(first->next, rows, count, err);
    }
    enum operator_result result = OPERATOR_DONE;
    size_t done = 0;
    for (size_t run = 0; done < *count && result == OPERATOR_DONE; done += run) {
        run = *count - done;
        result = take_run(self, rows + done, &run, err);
    }
    *count = done;
    if (self->disk.loader != NULL && done > 0)
        view_on_disk_note_row(&self->disk, &rows[done - 1]);
    /* A row may look bad only for what could not be read. */
    return aw_state_check(self->view.state, err) ? result : OPERATOR_FAILED;
}

/* Makes rows of the first that are of one input, as operators expect, and gives their number. */
static size_t make_due_rows(struct changes *self, const struct aw_view_row *due, size_t count)
{
    struct row *rows = self->due.rows;
    for (size_t i = 0; i < count; i++) {
        struct passage *passage = &self->passages[i];
        uint32_t number = 0;
        passage->row = due[i];
        passage->key_form = aw_row_id_split(due[i].id, &number);
        struct partition *partition = self->loader.partitions[number];
        if (i > 0 && partition->input != rows[0].partition->input)
            return i;
        passage->kept =
            kept_record_unpack(due[i].record, passage->key_form, &self->due.header_lists[i]);
        passage->kept.record.from = partition_id(partition);
        passage->kept.record.offset = due[i].offset;
        row_begin(&rows[i], partition, &passage->kept.record, passage->kept.headers);
        clear_matches(self, &rows[i], i);
    }
    return count;
}

AW_FLATTEN static enum operator_result rewrite_batch(struct changes *self, struct aw_error *err)
{
    struct aw_view_row due[AW_VIEW_MOST_DUE];
    size_t count = 0;
    enum operator_result result = view_writer_peek_due(&self->writer, due, &count, err);
    if (result != OPERATOR_DONE || count == 0)
        return result;
    struct stream_operator *chain = self->setup.chain;
    struct row *rows = self->due.rows;
    size_t done = make_due_rows(self, due, count);
    self->is_rewriting = true;
    result = chain->process(chain, rows, &done, err);
    for (size_t i = 0; i < done; i++)
        rows[i].partition->state.progress.bad_run = 0;
    if (AW_UNLIKELY(result == OPERATOR_BAD)) {
        result = condemn_due_row(self, &rows[done], err);
        done += result == OPERATOR_DONE;
    }
    self->is_rewriting = false;
    aw_view_finish_due(&self->view, done);
    return result;
}

static bool rewrite(struct changes *self, struct operator_poll *poll, struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    for (int left = poll->drained ? IDLE_BATCHES : BUSY_BATCHES;
         left > 0 && result == OPERATOR_DONE && aw_view_has_due(&self->view); left--)
        result = rewrite_batch(self, err);
    poll->has_more |= result == OPERATOR_DONE && aw_view_has_due(&self->view);
    poll->is_waiting |= result == OPERATOR_NOT_YET;
    return result != OPERATOR_FAILED;
}

static bool check_memory(const struct changes *self, struct aw_error *err)
{
    size_t most = (size_t)self->job->enrich.max_state_bytes;
    if (self->view.state->bytes <= most)
        return true;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "the state has outgrown enrich.max_state (%zu KiB): under `emit: changes` the "
                   "inputs are held too, and their %zu rows take %zu KiB\n"
                   "  raise enrich.max_state, and the memory limit with it, or add replicas; then "
                   "start again, and the job goes on where it stopped",
                   most / KIB, self->view.row_count, aw_view_bytes(&self->view) / KIB);
}

static bool poll_view(struct stream_operator *last, struct operator_poll *poll,
                      struct aw_error *err)
{
    struct changes *self = changes_of(last);
    poll->needs_commit |= self->has_stale_keys;
    if (poll->needs_commit)
        return true;
    if (!view_loader_poll(&self->loader, poll, err))
        return false;
    /* A side that is being read again would make rows miss. */
    return (sides_are_loading(self->loader.sides) || rewrite(self, poll, err)) &&
           aw_state_check(self->view.state, err) && check_memory(self, err);
}

static void note_key_signatures(struct changes *self)
{
    const struct consumer *consumer = self->setup.consumer;
    for (size_t i = 0; i < consumer->input_count; i++) {
        const struct input *input = consumer->inputs[i];
        const struct catalog_key *key =
            !input_is_side(input) && input->schemas != NULL ? catalog_key(input->schemas) : NULL;
        if (key == NULL)
            continue;
        const char *old = aw_named_get(&self->key_signatures, input->topic);
        if (old != NULL && strcmp(old, key->signature) == 0)
            continue;
        self->has_stale_keys |= old != NULL;
        aw_named_put(&self->key_signatures, &self->arena, input->topic,
                     aw_arena_copy_text(&self->arena, key->signature));
    }
}

/* A new plan can change results that no record does, as by a new field's default. */
static bool bind_plan(struct stream_operator *last, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    struct changes *self = changes_of(last);
    view_writer_bind(&self->writer, plan);
    note_key_signatures(self);
    if (self->view.phase != AW_VIEW_RESTORING)
        aw_view_check_all(&self->view);
    return true;
}

static void restore(struct stream_operator *last, const struct assignment *assignment)
{
    struct changes *self = changes_of(last);
    if (self->has_stale_keys)
        log_write(LOG_LEVEL_INFO, "an input's keys have a new schema; reading the inputs again");
    if (self->disk.loader != NULL)
        view_on_disk_check_starts(&self->disk, assignment);
    view_loader_restore(&self->loader, assignment, !self->has_stale_keys);
    if (self->disk.loader != NULL)
        view_on_disk_forget_dropped(&self->disk);
    self->has_stale_keys = false;
}

static bool resume(struct stream_operator *last, bool *is_done, struct aw_error *err)
{
    return view_on_disk_resume(&changes_of(last)->disk, is_done, err);
}

static void checkpoint(struct stream_operator *last)
{
    struct changes *self = changes_of(last);
    view_on_disk_checkpoint(&self->disk, !self->has_stale_keys);
}

static void committed(struct stream_operator *last)
{
    struct changes *self = changes_of(last);
    if (self->has_stale_keys)
        restore(last, self->loader.assignment);
}

/* Once every row has been checked, all follow from the sides' ends at launch or later ones. */
static bool is_behind(struct stream_operator *last)
{
    const struct aw_view *view = &changes_of(last)->view;
    return view->phase != AW_VIEW_CURRENT || (view->has_losers && aw_view_has_due(view));
}

static void report(struct stream_operator *last, struct metrics *metrics, int64_t now_ms)
{
    (void)now_ms;
    struct changes *self = changes_of(last);
    metrics->changes = (struct metrics_changes){
        .rows = self->view.row_count,
        .bytes = aw_view_bytes(&self->view),
        .dirty_rows = aw_view_dirty_rows(&self->view),
        .rewritten = self->writer.rewritten,
        .restore_remaining = view_loader_remaining(&self->loader),
    };
    if (self->view.phase != AW_VIEW_RESTORING)
        return;
    if (metrics->phase == METRICS_RUNNING)
        metrics->phase = METRICS_LOADING_STATE;
    /* A later rebalance is routine, and does not take a replica out of service. */
    if (metrics->not_ready[0] == '\0' && !self->loader.has_finished_once)
        (void)snprintf(metrics->not_ready, sizeof metrics->not_ready,
                       "restoring the inputs' rows and what was written: %" PRIu64 " offsets to go",
                       metrics->changes.restore_remaining);
}

static void touch(void *context, struct aw_bytes match)
{
    const struct side_listener *listener = context;
    aw_view_touch(listener->view, listener->side, match);
}

static void leave_to_last(struct stream_operator *first)
{
    (void)first;
}

static void destroy(struct stream_operator *last)
{
    struct changes *self = changes_of(last);
    self->setup.outlet->destroy(self->setup.outlet);
    view_writer_free(&self->writer);
    view_on_disk_free(&self->disk);
    view_loader_free(&self->loader);
    aw_view_free(&self->view);
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        aw_buffer_free(&self->passages[i].id);
        aw_buffer_free(&self->passages[i].key_room);
    }
    batch_free(&self->due);
    key_reader_free(&self->keys);
    kept_placeholders_free(&self->placeholders);
    aw_buffer_free(&self->packed);
    aw_arena_free(&self->arena);
    free(self->listeners);
    free(self->matches);
    free(self);
}

static bool keys_can_pass(const struct job *job)
{
    size_t input_count = 0;
    for (size_t i = 0; i < job->input_count; i++)
        input_count += job_is_side(job, i) ? 0 : job->inputs[i].pattern != NULL ? 2 : 1;
    return input_count > 1 || job_builds_keys(job);
}

struct changes_operators changes_create(const struct changes_setup *setup)
{
    _Static_assert((size_t)AW_VIEW_MOST_DUE <= BATCH_ROWS, "the due rows make one batch");
    struct changes *self = aw_allocate(1, sizeof *self);
    const struct sides *sides = setup->sides;
    self->first = (struct stream_operator){.process = take_rows, .destroy = leave_to_last};
    self->last = (struct stream_operator){.bind = bind_plan,
                                          .process = write_rows,
                                          .poll = poll_view,
                                          .committed = committed,
                                          .restore = restore,
                                          .resume = resume,
                                          .checkpoint = checkpoint,
                                          .is_behind = is_behind,
                                          .report = report,
                                          .destroy = destroy};
    self->setup = *setup;
    self->job = setup->consumer->job;
    self->loader = (struct view_loader){.view = &self->view,
                                        .consumer = setup->consumer,
                                        .keys_can_pass = keys_can_pass(self->job),
                                        .sides = sides};
    self->writer =
        (struct view_writer){.view = &self->view, .loader = &self->loader, .outlet = setup->outlet};
    aw_view_init(&self->view, setup->state, sides->count, view_writer_output(&self->writer));
    if (sides->all[0]->checkpoint != NULL)
        self->disk.loader = &self->loader;
    self->listeners = aw_allocate(sides->count, sizeof *self->listeners);
    for (size_t s = 0; s < sides->count; s++) {
        self->listeners[s] = (struct side_listener){&self->view, s};
        sides->all[s]->table.touched = touch;
        sides->all[s]->table.context = &self->listeners[s];
    }
    self->matches = aw_allocate(BATCH_ROWS * sides->count, sizeof *self->matches);
    batch_init(&self->due, setup->share_count);
    return (struct changes_operators){&self->first, &self->last};
}
