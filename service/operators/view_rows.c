#include "service/operators/view_rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"

enum {
    /* Batches of due rows in one round. Few while records wait, as those may change them again. */
    BUSY_BATCHES = 8,
    IDLE_BATCHES = 128,
};

/* What has become of a row's record. */
enum row_state {
    ROW_SETTLED,   /* the output has its result, if it has one */
    ROW_RESTORED,  /* it was read again, so any dead letter for it has been written */
    ROW_UNWRITTEN, /* it was new, but came while nothing could be written */
    ROW_SET_ASIDE, /* it is bad and has its dead letter; its last result may be in the output */
    ROW_BAD,
};

static struct view_passage *passage_of(struct view_rows *self, const struct row *row)
{
    return &self->passages[(size_t)(row->matches - self->matches) / self->view->side_count];
}

static void clear_matches(struct view_rows *self, struct row *row, size_t index)
{
    row->matches = self->matches + index * self->view->side_count;
    for (size_t s = 0; s < self->view->side_count; s++)
        row->matches[s] = (struct aw_bytes){0};
}

/* With the row's record, if that is new. */
static struct aw_view_row row_to_keep(struct view_rows *self, const struct row *row,
                                      enum row_state state)
{
    const struct view_passage *passage = passage_of(self, row);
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

AW_FLATTEN enum operator_result view_rows_write(struct view_rows *self, struct row *rows,
                                                size_t *count, struct aw_error *err)
{
    struct aw_bytes keys[BATCH_ROWS];
    for (size_t i = 0; i < *count; i++)
        keys[i] = rows[i].key;
    aw_view_prefetch_results(self->view, keys, self->is_rewriting ? NULL : rows[0].matches, *count);
    bool is_restoring = self->view->phase == AW_VIEW_RESTORING;
    for (size_t i = 0; i < *count; i++) {
        const struct view_passage *passage = passage_of(self, &rows[i]);
        if (passage->row.id.data == NULL)
            continue;
        struct aw_view_row kept = row_to_keep(
            self, &rows[i], is_restoring ? state_while_restoring(&rows[i], false) : ROW_SETTLED);
        bool takes_now = self->is_rewriting && passage->row.state != ROW_UNWRITTEN;
        uint64_t rewritten = self->writer->rewritten;
        enum operator_result result =
            view_writer_pass(self->writer, &rows[i], &kept, takes_now, err);
        if (AW_UNLIKELY(passage->row.state == ROW_RESTORED || passage->row.state == ROW_BAD) &&
            self->writer->rewritten > rewritten)
            aw_pack_bytes(&self->retried, kept.id);
        if (AW_UNLIKELY(result != OPERATOR_DONE)) {
            *count = i;
            return result;
        }
    }
    return OPERATOR_DONE;
}

void view_rows_undo_retries(struct view_rows *self)
{
    const struct aw_buffer *ids = &self->retried;
    for (const uint8_t *at = ids->data; ids->size > 0 && at < ids->data + ids->size;) {
        aw_view_set_state(self->view, aw_unpack_bytes(&at), ROW_RESTORED);
        aw_state_release(self->view->state);
    }
    self->retried.size = 0;
}

/* The row stays in its table, as a side's change may mend it, but leaves the output. */
static enum operator_result keep_bad_row(struct view_rows *self, const struct row *row,
                                         enum row_state state, struct aw_error *err)
{
    struct aw_view_row kept = row_to_keep(self, row, state);
    return view_writer_pass_bad(self->writer, row, &kept, err);
}

static void name_row(struct view_rows *self, const struct row *row, struct aw_error *err)
{
    aw_error_prefix(err, "the row of key `%s`", view_key_text(row->record->key, &self->packed));
}

/* The runtime then writes its dead letter, or stops. One that is malformed is no row at all. */
AW_RARE static enum operator_result condemn_new_row(struct view_rows *self, const struct row *row,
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
        self->view->phase == AW_VIEW_RESTORING ? state_while_restoring(row, true) : ROW_BAD, err);
    if (result != OPERATOR_DONE)
        return result;
    *err = cause;
    return OPERATOR_BAD;
}

/* A row that was bad already gets no second dead letter, unless the output shows otherwise. */
AW_RARE static enum operator_result condemn_due_row(struct view_rows *self, const struct row *row,
                                                    struct aw_error *err)
{
    const struct aw_view_row *kept = &passage_of(self, row)->row;
    struct input *input = row->partition->input;
    uint32_t partition = 0;
    bool is_news = kept->state == ROW_SETTLED || kept->state == ROW_UNWRITTEN ||
                   (kept->state != ROW_SET_ASIDE && row->key.data != NULL &&
                    aw_view_has_written(self->view, row->key, &partition));
    name_row(self, row, err);
    if (is_news || self->job->dead_letter.topic == NULL) {
        enum operator_result result =
            self->writer->outlet->set_aside(self->writer->outlet, row, err);
        if (result != OPERATOR_DONE)
            return result;
        aw_view_set_state(self->view, kept->id, ROW_SET_ASIDE);
    } else if (kept->state == ROW_RESTORED) {
        log_throttled(&input->bad_record_log, LOG_LEVEL_WARNING,
                      "%s partition %d offset %" PRId64 " is left out of the output: %s",
                      input->topic, row->partition->number, kept->offset, err->message);
    }
    return keep_bad_row(self, row, ROW_BAD, err);
}

static enum operator_result take_record(struct view_rows *self, struct row *row, size_t index,
                                        struct aw_error *err)
{
    struct view_passage *passage = &self->passages[index];
    clear_matches(self, row, index);
    passage->row = (struct aw_view_row){.offset = row->record->offset};
    passage->kept.filled = (struct aw_bytes){0};
    passage->is_value = row->kind == ROW_VALUE;
    if (row->kind == ROW_DROPPED)
        return OPERATOR_DONE;
    if (!self->writer->loader->has_read_others && !row_is_repeat(row))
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
    /* The row that would fill it is gone, so it would look bad though it changes nothing. */
    if (kept_placeholders_wanted(row) && aw_view_is_replaced(self->view, &passage->row)) {
        row->kind = ROW_DROPPED;
        passage->row.id = (struct aw_bytes){0};
    }
    return OPERATOR_DONE;
}

/* Takes the records up to the next one with a placeholder, which must find these in the table. */
static enum operator_result take_run(struct view_rows *self, struct row *rows, size_t *count,
                                     struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    struct aw_bytes ids[BATCH_ROWS];
    size_t ready = 0;
    for (; ready < *count && (ready == 0 || !kept_placeholders_wanted(&rows[ready])) &&
           (result = take_record(self, &rows[ready], ready, err)) == OPERATOR_DONE;
         ready++)
        ids[ready] = self->passages[ready].row.id;
    struct view_passage *first = &self->passages[0];
    if (ready > 0 && kept_placeholders_wanted(&rows[0])) {
        result = kept_placeholders_fill(&self->placeholders, &rows[0],
                                        aw_view_row(self->view, first->row.id).record,
                                        first->key_form, &first->kept.filled, err);
        ready = result == OPERATOR_DONE ? ready : 0;
    }
    aw_view_prefetch_rows(self->view, ids, ready);
    result = operator_forward(&self->first, rows, ready, result, count, err);
    if (AW_UNLIKELY(result == OPERATOR_BAD && *count < ready))
        result = condemn_new_row(self, &rows[*count], err);
    aw_state_release(self->view->state);
    return result;
}

AW_FLATTEN static enum operator_result take_rows(struct stream_operator *first, struct row *rows,
                                                 size_t *count, struct aw_error *err)
{
    struct view_rows *self = (struct view_rows *)first;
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
    if (self->disk->loader != NULL && done > 0)
        view_on_disk_note_row(self->disk, &rows[done - 1]);
    /* A row may look bad only for what could not be read. */
    return aw_state_check(self->view->state, err) ? result : OPERATOR_FAILED;
}

/* Makes rows of the first that are of one input, as operators expect, and gives their number. */
static size_t make_due_rows(struct view_rows *self, const struct aw_view_row *due, size_t count)
{
    struct row *rows = self->due.rows;
    for (size_t i = 0; i < count; i++) {
        struct view_passage *passage = &self->passages[i];
        uint32_t number = 0;
        passage->row = due[i];
        passage->key_form = aw_row_id_split(due[i].id, &number);
        struct partition *partition = self->writer->loader->partitions[number];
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

AW_FLATTEN static enum operator_result rewrite_batch(struct view_rows *self, struct aw_error *err)
{
    struct aw_view_row due[AW_VIEW_MOST_DUE];
    size_t count = 0;
    enum operator_result result = view_writer_peek_due(self->writer, due, &count, err);
    if (result != OPERATOR_DONE || count == 0)
        return result;
    struct stream_operator *chain = self->chain;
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
    aw_view_finish_due(self->view, done);
    return result;
}

bool view_rows_rewrite(struct view_rows *self, struct operator_poll *poll, struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    for (int left = poll->drained ? IDLE_BATCHES : BUSY_BATCHES;
         left > 0 && result == OPERATOR_DONE && aw_view_has_due(self->view); left--)
        result = rewrite_batch(self, err);
    poll->has_more |= result == OPERATOR_DONE && aw_view_has_due(self->view);
    poll->is_waiting |= result == OPERATOR_NOT_YET;
    return result != OPERATOR_FAILED;
}

static void leave_to_owner(struct stream_operator *first)
{
    (void)first;
}

void view_rows_init(struct view_rows *self, struct stream_operator *chain, size_t share_count,
                    struct view_writer *writer, struct view_on_disk *disk)
{
    _Static_assert((size_t)AW_VIEW_MOST_DUE <= BATCH_ROWS, "the due rows make one batch");
    *self = (struct view_rows){
        .first = {.process = take_rows, .destroy = leave_to_owner},
        .job = writer->loader->consumer->job,
        .chain = chain,
        .view = writer->view,
        .writer = writer,
        .disk = disk,
        .matches = aw_allocate(BATCH_ROWS * writer->view->side_count, sizeof *self->matches),
    };
    batch_init(&self->due, share_count);
}

void view_rows_free(struct view_rows *self)
{
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        aw_buffer_free(&self->passages[i].id);
        aw_buffer_free(&self->passages[i].key_room);
    }
    batch_free(&self->due);
    key_reader_free(&self->keys);
    kept_placeholders_free(&self->placeholders);
    aw_buffer_free(&self->packed);
    aw_buffer_free(&self->retried);
    free(self->matches);
}
