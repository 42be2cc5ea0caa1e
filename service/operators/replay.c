#include "service/operators/replay.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "service/operators/letter_headers.h"
#include "service/operators/original.h"

struct replay {
    struct stream_operator base;
    const struct consumer *consumer;
    /* By assignment index: the queued letters before this offset have their records' timestamps. */
    int64_t *dated_until;
    struct original_search search;
    struct aw_table former_inputs; /* by topic */
    struct aw_arena arena;
    struct log_throttle foreign_log;
    struct log_throttle unreadable_log;
    struct log_throttle undated_log;
};

enum letter_kind {
    LETTER_OF_AN_INPUT,
    LETTER_OF_A_FORMER_INPUT,
    LETTER_OF_ANOTHER_JOB,
    LETTER_CUT,
    LETTER_UNREADABLE,
};

static struct input *find_input(const struct consumer *consumer, const char *topic)
{
    for (size_t i = 0; i < consumer->input_count; i++) {
        struct input *input = consumer->inputs[i];
        if (input->is_replayed && input->schemas != NULL && strcmp(input->topic, topic) == 0)
            return input;
    }
    return NULL;
}

/* It has no more than a dead letter needs. */
static struct input *former_input(struct replay *self, const char *topic)
{
    struct input *input = aw_table_get(&self->former_inputs, aw_bytes_of_text(topic));
    if (input == NULL) {
        input = aw_arena_allocate(&self->arena, 1, sizeof *input);
        input->topic = aw_arena_printf(&self->arena, "%s", topic);
        aw_table_put(&self->former_inputs, &self->arena, aw_bytes_of_text(topic), input);
    }
    return input;
}

/* Sets the origin of one that is the job's. */
static enum letter_kind classify(struct replay *self, struct row *row,
                                 struct letter_headers *letter)
{
    if (!letter_headers_read(row->headers, letter))
        return LETTER_UNREADABLE;
    struct input *input = find_input(self->consumer, letter->topic);
    bool is_ours = letter->job.data != NULL
                       ? aw_bytes_equal(letter->job, aw_bytes_of_text(self->consumer->job->name))
                       : input != NULL;
    if (!is_ours)
        return LETTER_OF_ANOTHER_JOB;
    if (letter->is_cut)
        return LETTER_CUT;
    row->origin = (struct row_origin){input != NULL ? input : former_input(self, letter->topic),
                                      letter->partition, letter->offset};
    return input != NULL ? LETTER_OF_AN_INPUT : LETTER_OF_A_FORMER_INPUT;
}

static void report_skipped(struct replay *self, const struct row *row, enum letter_kind kind,
                           const struct letter_headers *letter)
{
    const char *topic = row->partition->input->topic;
    /* Each of these is named, as it takes a person to recover it. */
    if (kind == LETTER_CUT)
        log_write(LOG_LEVEL_WARNING,
                  "skipping the dead letter of %s partition %d at offset %" PRId64
                  ": it was cut to fit %s\n  write that record to its topic again",
                  letter->topic, letter->partition, letter->offset, topic);
    else if (kind == LETTER_UNREADABLE)
        log_throttled(&self->unreadable_log, LOG_LEVEL_WARNING,
                      "skipping %s partition %d at offset %" PRId64
                      ": its headers are not those of a dead letter",
                      topic, row->partition->number, row->record->offset);
    else
        log_throttled(&self->foreign_log, LOG_LEVEL_INFO,
                      "passing over another job's dead letters, such as one from %s",
                      letter->topic);
}

static enum operator_result find_time(struct replay *self, const struct row *row, int64_t *time_ms,
                                      struct aw_error *err)
{
    const struct record *original = NULL;
    enum operator_result result = original_find(&self->search, row, &original, err);
    *time_ms = (original != NULL ? original : row->record)->timestamp_ms;
    if (result == OPERATOR_DONE && original == NULL)
        log_throttled(&self->undated_log, LOG_LEVEL_WARNING,
                      "the dead letter of %s partition %d at offset %" PRId64
                      " has no " LETTER_TIMESTAMP ", and the record is gone; it takes the time "
                      "at which the letter was written",
                      row->origin.input->topic, row->origin.partition, row->origin.offset);
    return result;
}

/* The timestamp goes into the queue, where a join looks for the times that are next. */
static enum operator_result open_letter(struct replay *self, struct row *row, size_t index,
                                        const struct letter_headers *letter, struct aw_error *err)
{
    int64_t *dated_until = &self->dated_until[row->partition->assignment_index];
    if (row->record->offset >= *dated_until) {
        int64_t time_ms = letter->timestamp_ms;
        enum operator_result result =
            letter->has_timestamp ? OPERATOR_DONE : find_time(self, row, &time_ms, err);
        if (result != OPERATOR_DONE)
            return result;
        partition_set_time(row->partition, index, time_ms);
        *dated_until = row->record->offset + 1;
    }
    letter_headers_remove(&row->headers);
    return OPERATOR_DONE;
}

/* For a first row that is not of an input. */
static enum operator_result turn_away(struct replay *self, struct row *row, enum letter_kind kind,
                                      const struct letter_headers *letter, size_t *count,
                                      struct aw_error *err)
{
    original_give_up(&self->search, row); /* a pattern's topic may have gone meanwhile */
    if (kind != LETTER_OF_A_FORMER_INPUT) {
        report_skipped(self, row, kind, letter);
        *count = 1;
        return OPERATOR_DONE;
    }
    /* Skipping it would put it out of a later replay's reach. */
    *count = 0;
    enum operator_result result = open_letter(self, row, 0, letter, err);
    if (result != OPERATOR_DONE)
        return result;
    aw_error_set(err, AW_ERROR_FOREIGN_SCHEMA,
                 "%s is no longer an input of the job\n  make it one, and replay again",
                 letter->topic);
    return OPERATOR_BAD;
}

static enum operator_result process(struct stream_operator *base, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    struct replay *self = (struct replay *)base;
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    for (; ready < *count; ready++) {
        struct letter_headers letter = {0};
        enum letter_kind kind = classify(self, &rows[ready], &letter);
        if (kind != LETTER_OF_AN_INPUT && ready == 0)
            return turn_away(self, rows, kind, &letter, count, err);
        if (kind != LETTER_OF_AN_INPUT || rows[ready].origin.input != rows[0].origin.input)
            break;
        /* A search begins only at a first row, which is sure to be offered again at once. */
        if (!letter.has_timestamp && ready > 0)
            break;
        result = open_letter(self, &rows[ready], ready, &letter, err);
        if (result != OPERATOR_DONE)
            break;
    }
    return operator_forward(base, rows, ready, result, count, err);
}

static void restore(struct stream_operator *base, const struct assignment *assignment)
{
    struct replay *self = (struct replay *)base;
    free(self->dated_until);
    self->dated_until = aw_allocate(assignment->count, sizeof *self->dated_until);
    self->search = (struct original_search){0};
}

static void destroy(struct stream_operator *base)
{
    struct replay *self = (struct replay *)base;
    free(self->dated_until);
    aw_arena_free(&self->arena);
    free(self);
}

struct stream_operator *replay_create(const struct consumer *consumer)
{
    struct replay *self = aw_allocate(1, sizeof *self);
    self->base =
        (struct stream_operator){.process = process, .restore = restore, .destroy = destroy};
    self->consumer = consumer;
    return &self->base;
}
