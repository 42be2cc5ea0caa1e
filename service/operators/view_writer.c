#include "service/operators/view_writer.h"

#include "lib/join/row_header.h"

enum {
    SHOWN_KEY_BYTES = 120
};

const char *view_key_text(struct aw_bytes key, struct aw_buffer *room)
{
    room->size = 0;
    for (size_t i = 0; i < key.size && i < SHOWN_KEY_BYTES; i++) {
        bool is_plain = key.data[i] >= ' ' && key.data[i] <= '~' && key.data[i] != '\\';
        aw_buffer_printf(room, is_plain ? "%c" : "\\x%02x", key.data[i]);
    }
    aw_buffer_append_text(room, key.size > SHOWN_KEY_BYTES ? "..." : "");
    return aw_buffer_text(room);
}

/* An input that is another job's output has the header already. */
static struct headers add_row_header(struct view_writer *writer, struct headers headers,
                                     const struct aw_row_header *header)
{
    struct headers all = {(void *)aw_buffer_reserve(&writer->header_list,
                                                    (headers.count + 1) * sizeof *headers.items),
                          0};
    for (size_t i = 0; i < headers.count; i++) {
        if (strcmp(headers.items[i].name, AW_ROW_HEADER) != 0)
            all.items[all.count++] = headers.items[i];
    }
    writer->header_text.size = 0;
    aw_row_header_write(header, &writer->header_text);
    all.items[all.count++] = (struct header){AW_ROW_HEADER, aw_buffer_bytes(&writer->header_text)};
    return all;
}

/* What tells one attempt to write a key from another. */
struct attempt {
    uint64_t fingerprint;
    int64_t offset;
    int64_t timestamp_ms;
};

/* A broker's refusal costs an abort, and an abort makes every row due. So each is remembered. */
AW_RARE static enum operator_result write_warily(struct view_writer *writer,
                                                 struct partition *partition,
                                                 const struct outgoing *record,
                                                 struct attempt attempt)
{
    struct aw_space *refusals = writer->refusals;
    struct aw_bytes known = refusals->get(refusals, record->key);
    if (known.data != NULL && memcmp(known.data, &attempt, sizeof attempt) == 0) {
        aw_error_set(writer->err, known.data[sizeof attempt], "%s",
                     (const char *)known.data + sizeof attempt + 1);
        return OPERATOR_BAD;
    }
    if (known.data != NULL && record->value.data != NULL)
        refusals->remove(refusals, record->key);
    return writer->outlet->write(writer->outlet, partition, record, writer->err);
}

AW_RARE static void note_refusal(struct view_writer *writer, struct aw_bytes key,
                                 struct attempt attempt)
{
    struct aw_state *state = writer->view->state;
    if (writer->refusals == NULL) {
        writer->refusals = state->open(state, "view.refusals", AW_SPACE_VALUES);
        writer->refusals->clear(writer->refusals);
    }
    struct aw_buffer *packed = &writer->scratch;
    packed->size = 0;
    aw_buffer_append(packed, &attempt, sizeof attempt);
    aw_buffer_append_byte(packed, (uint8_t)writer->err->kind);
    aw_buffer_append(packed, writer->err->message, strlen(writer->err->message) + 1);
    writer->refusals->put(writer->refusals, key, aw_buffer_bytes(packed));
}

static enum operator_result make_tombstone(struct view_writer *writer,
                                           const struct aw_view_write *write,
                                           struct outgoing *record)
{
    struct aw_bytes key = write->key;
    if (writer->row != NULL && writer->row->kind == ROW_VALUE) {
        *record = writer->encoded;
    } else if (writer->row != NULL) {
        struct row row = *writer->row;
        row.kind = ROW_TOMBSTONE;
        row.key = aw_bytes_equal(key, row.record->key) ? row.record->key : key;
        enum operator_result result =
            writer->outlet->encode(writer->outlet, &row, record, writer->err);
        if (result != OPERATOR_DONE)
            return result;
    }
    record->key = key;
    record->value = (struct aw_bytes){0};
    record->headers = key_framings_apply(&writer->loader->framings, write->key_framing,
                                         record->headers, &writer->framed_headers);
    return OPERATOR_DONE;
}

static enum operator_result write_record(struct view_writer *writer,
                                         const struct aw_view_write *write)
{
    if (!aw_state_check(writer->view->state, writer->err))
        return OPERATOR_FAILED;
    bool is_value = write->fingerprint != 0;
    struct outgoing record = is_value ? writer->encoded : (struct outgoing){0};
    enum operator_result result = is_value ? OPERATOR_DONE : make_tombstone(writer, write, &record);
    if (result != OPERATOR_DONE)
        return result;
    struct partition *partition = writer->loader->partitions[write->partition];
    const char *topic = partition->input->topic;
    /* The sink tells records apart by their origins, and a refused row still needs its tombstone.
     */
    record.origin =
        (struct origin){topic, partition->number, is_value ? write->offset : ~write->offset};
    record.timestamp_ms = writer->takes_now ? OUTGOING_NOW : record.timestamp_ms;
    record.headers =
        add_row_header(writer, record.headers,
                       &(struct aw_row_header){aw_bytes_of_text(topic), partition->number,
                                               write->offset, write->fingerprint});
    struct attempt attempt = {write->fingerprint, write->offset, record.timestamp_ms};
    result = AW_LIKELY(writer->refusals == NULL)
                 ? writer->outlet->write(writer->outlet, partition, &record, writer->err)
                 : write_warily(writer, partition, &record, attempt);
    if (AW_UNLIKELY(result == OPERATOR_BAD && is_value))
        note_refusal(writer, record.key, attempt);
    writer->rewritten += result == OPERATOR_DONE && writer->is_repeat;
    return result;
}

static bool write_difference(void *context, const struct aw_view_write *write)
{
    struct view_writer *writer = context;
    writer->result = write_record(writer, write);
    return writer->result == OPERATOR_DONE;
}

static const char *describe_partition(const struct view_writer *writer, uint32_t number,
                                      struct aw_arena *arena)
{
    if (number == AW_VIEW_FOREIGN)
        return "another replica's partition";
    const struct partition *partition = writer->loader->partitions[number];
    return aw_arena_printf(arena, "%s partition %d", partition->input->topic, partition->number);
}

AW_RARE static void warn_of_clash(void *context, struct aw_bytes key, uint32_t partition,
                                  uint32_t other)
{
    struct view_writer *writer = context;
    bool can_pass = writer->loader->keys_can_pass;
    /* The output's history cannot tell a clash from a key that has passed on. */
    if (can_pass && writer->view->phase == AW_VIEW_RESTORING)
        return;
    struct aw_arena arena = {0};
    log_throttled(&writer->clash_log, LOG_LEVEL_WARNING,
                  "the output key `%s` is that of a row in %s and of one in %s\n  %s",
                  view_key_text(key, &writer->scratch),
                  describe_partition(writer, partition, &arena),
                  describe_partition(writer, other, &arena),
                  can_pass ? "unless it is just passing from one to the other, they overwrite each "
                             "other: `emit: changes` needs output.key to tell all live rows apart"
                           : "`emit: changes` needs each key to stay in its partition; write a "
                             "tombstone to the partition that it has left");
    aw_arena_free(&arena);
}

struct aw_view_output view_writer_output(struct view_writer *writer)
{
    return (struct aw_view_output){write_difference, warn_of_clash, writer};
}

void view_writer_bind(struct view_writer *writer, const struct catalog_plan *plan)
{
    aw_arena_free(&writer->arena);
    writer->fingerprinter = aw_fingerprinter_compile(&writer->arena, plan->value_schema);
}

void view_writer_free(struct view_writer *writer)
{
    aw_arena_free(&writer->arena);
    aw_buffer_free(&writer->framed_headers);
    aw_buffer_free(&writer->header_list);
    aw_buffer_free(&writer->header_text);
    aw_buffer_free(&writer->scratch);
}

static enum operator_result encode(struct view_writer *writer, const struct row *row,
                                   struct aw_view_result *result, struct aw_error *err)
{
    enum operator_result encoded =
        writer->outlet->encode(writer->outlet, row, &writer->encoded, err);
    if (encoded != OPERATOR_DONE)
        return encoded;
    if (AW_UNLIKELY(row->key.data == NULL)) {
        aw_error_set(err, AW_ERROR_NO_KEY,
                     "output.key is null for it, and under `emit: changes` each row needs a key\n"
                     "  leave such rows out with output.where");
        return OPERATOR_BAD;
    }
    struct aw_bytes value = writer->encoded.value;
    result->key = row->key;
    if (writer->encoded.headers.count > 0)
        result->key_framing =
            key_framings_number(&writer->loader->framings, writer->encoded.headers);
    result->fingerprint =
        aw_fingerprint(writer->fingerprinter, (struct aw_bytes){value.data + AW_FRAME_PREFIX_SIZE,
                                                                value.size - AW_FRAME_PREFIX_SIZE});
    return OPERATOR_DONE;
}

static void expect_writes(struct view_writer *writer, const struct row *row, bool is_repeat,
                          struct aw_error *err)
{
    writer->row = row;
    writer->is_repeat = is_repeat;
    writer->takes_now = true;
    writer->err = err;
    writer->result = OPERATOR_DONE;
}

/* Going on without one would leave a stale row in the output. */
static enum operator_result judge_tombstones(const struct view_writer *writer)
{
    if (writer->result != OPERATOR_BAD)
        return writer->result;
    aw_error_prefix(writer->err, "cannot write the tombstone of a row that has left the result");
    writer->err->kind = AW_ERROR_RUNTIME;
    return OPERATOR_FAILED;
}

/* A tombstone cannot delete its key's row in another partition. */
static void check_deleted_key(struct view_writer *writer, const struct row *row)
{
    uint32_t number = 0;
    if (!writer->loader->keys_can_pass && writer->view->phase != AW_VIEW_RESTORING &&
        aw_view_has_written(writer->view, row->record->key, &number) &&
        number != view_number_of(row->partition))
        warn_of_clash(writer, row->record->key, number, view_number_of(row->partition));
}

enum operator_result view_writer_pass(struct view_writer *writer, const struct row *row,
                                      const struct aw_view_row *kept, bool takes_now,
                                      struct aw_error *err)
{
    struct aw_view_result result = {.matches = row->matches};
    enum operator_result encoded =
        row->kind == ROW_VALUE ? encode(writer, row, &result, err) : OPERATOR_DONE;
    if (encoded != OPERATOR_DONE)
        return encoded;
    if (kept->record.data == NULL)
        check_deleted_key(writer, row);
    expect_writes(writer, row, row_is_repeat(row), err);
    writer->takes_now = takes_now;
    return AW_LIKELY(aw_view_pass(writer->view, kept, &result)) ? OPERATOR_DONE : writer->result;
}

/* Its tombstone has neither the row's time nor its headers, as those may be what was refused. It
 * has only those that frame its key. */
enum operator_result view_writer_pass_bad(struct view_writer *writer, const struct row *row,
                                          const struct aw_view_row *kept, struct aw_error *err)
{
    struct aw_view_result result = {.matches = row->matches, .forfeited_key = row->key};
    expect_writes(writer, NULL, row_is_repeat(row), err);
    return aw_view_pass(writer->view, kept, &result) ? OPERATOR_DONE : judge_tombstones(writer);
}

enum operator_result view_writer_peek_due(struct view_writer *writer, struct aw_view_row *rows,
                                          size_t *count, struct aw_error *err)
{
    expect_writes(writer, NULL, true, err);
    *count = aw_view_peek_due(writer->view, rows);
    return judge_tombstones(writer);
}
