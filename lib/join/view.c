#include "lib/join/view.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"

/* rows: id -> state, offset, output key, a match value for each side, record */
enum {
    KEEPS_RECORD_KEY = 0x80, /* beside the state, in place of the output key */
    DUE_AT_ONCE = 256,
    COPIED_BYTES = 256 * 1024,
};

struct stored_row {
    struct aw_view_row row;
    struct aw_bytes key;    /* that it last had in the output, or absent */
    const uint8_t *matches; /* NULL if there is no such row */
    struct aw_bytes head;   /* all before the record */
};

void aw_view_init(struct aw_view *view, struct aw_state *state, size_t side_count,
                  struct aw_view_output output)
{
    *view = (struct aw_view){
        .output = output,
        .state = state,
        .rows = state->open(state, "view.rows", AW_SPACE_VALUES),
        .written = state->open(state, "view.written", AW_SPACE_VALUES),
        .side_count = side_count,
    };
    aw_references_init(&view->references, state, side_count + 1);
}

void aw_view_free(struct aw_view *view)
{
    free(view->partitions);
    aw_references_free(&view->references);
    aw_buffer_free(&view->due);
    aw_buffer_free(&view->cursor);
    aw_buffer_free(&view->copies);
    aw_buffer_free(&view->packed);
}

uint32_t aw_view_add_partition(struct aw_view *view)
{
    view->partitions =
        aw_reallocate(view->partitions, view->partition_count + 1, sizeof *view->partitions);
    view->partitions[view->partition_count] = (struct aw_view_partition){0};
    return view->partition_count++;
}

void aw_view_restore(struct aw_view *view)
{
    bool keeps_rows = false;
    for (uint32_t i = 0; i < view->partition_count; i++) {
        struct aw_view_partition *partition = &view->partitions[i];
        partition->settled_at = partition->next_offset;
        keeps_rows |= !partition->is_dropped && partition->next_offset > 0;
    }
    if (!keeps_rows) {
        view->rows->clear(view->rows);
        view->row_count = 0;
    }
    for (size_t index = keeps_rows ? view->side_count : 0; index <= view->side_count; index++)
        aw_references_clear_index(&view->references, index);
    aw_references_forget_changes(&view->references);
    view->written->clear(view->written);
    view->has_losers = false;
    view->due.size = view->due_start = view->unchecked_rows = 0;
    view->phase = AW_VIEW_RESTORING;
}

static void add_loser(struct aw_view *view, struct aw_bytes key, const struct aw_written *written)
{
    struct aw_bytes id = aw_row_id(written->partition, written->owner, &view->packed);
    aw_references_move(&view->references, view->side_count, id, (struct aw_bytes){0}, key);
    view->has_losers = true;
}

void aw_view_read_output(struct aw_view *view, const struct aw_view_write *write)
{
    bool is_ours = write->partition != AW_VIEW_FOREIGN;
    if (is_ours && view->phase != AW_VIEW_RESTORING)
        return;
    struct aw_written old;
    bool was_ours = aw_written_get(view->written, write->key, &old);
    if (was_ours && write->fingerprint != 0 && old.partition != write->partition)
        view->output.clash(view->output.context, write->key, old.partition, write->partition);
    if (is_ours) {
        int64_t *settled_at = &view->partitions[write->partition].settled_at;
        *settled_at = MAX(*settled_at, write->offset + 1);
    }
    if (is_ours && write->fingerprint != 0) {
        aw_written_put(
            view->written, write->key,
            (struct aw_written){write->fingerprint, write->partition, {0}, write->key_framing},
            &view->packed);
    } else if (old.owner.data != NULL) {
        /* Our last record may lie before this one or after it. */
        if (write->fingerprint == 0) {
            add_loser(view, write->key, &old);
            aw_references_touch(&view->references, view->side_count, write->key);
        }
        old.fingerprint = 0;
        aw_written_put(view->written, write->key, old, &view->packed);
    } else if (was_ours) {
        view->written->remove(view->written, write->key);
    }
}

void aw_view_check_all(struct aw_view *view)
{
    view->phase = AW_VIEW_CHECKING_ROWS;
    view->cursor.size = 0;
    view->unchecked_rows = view->row_count;
}

void aw_view_touch(struct aw_view *view, size_t side, struct aw_bytes match)
{
    if (view->phase != AW_VIEW_RESTORING)
        aw_references_touch(&view->references, side, match);
}

void aw_view_prefetch_rows(struct aw_view *view, const struct aw_bytes *ids, size_t count)
{
    view->rows->prefetch(view->rows, ids, count);
}

void aw_view_prefetch_output(struct aw_view *view, const struct aw_bytes *keys, size_t count)
{
    view->written->prefetch(view->written, keys, count);
}

void aw_view_prefetch_results(struct aw_view *view, const struct aw_bytes *keys,
                              const struct aw_bytes *matches, size_t count)
{
    if (view->phase != AW_VIEW_RESTORING)
        view->written->prefetch(view->written, keys, count);
    for (size_t s = 0; matches != NULL && s < view->side_count; s++) {
        struct aw_bytes values[AW_VIEW_MOST_DUE];
        for (size_t i = 0; i < count; i++)
            values[i] = matches[i * view->side_count + s];
        view->references.indexes[s]->prefetch(view->references.indexes[s], values, count);
    }
}

static struct stored_row unpack_row(const struct aw_view *view, struct aw_bytes id,
                                    struct aw_bytes packed)
{
    struct stored_row stored = {.row.id = id};
    const uint8_t *at = packed.data;
    if (at == NULL)
        return stored;
    uint8_t first = *at++;
    uint32_t partition = 0;
    stored.row.state = first & (KEEPS_RECORD_KEY - 1);
    stored.row.offset = (int64_t)aw_unpack_number(&at);
    stored.key =
        (first & KEEPS_RECORD_KEY) != 0 ? aw_row_id_split(id, &partition) : aw_unpack_bytes(&at);
    stored.matches = at;
    for (size_t s = 0; s < view->side_count; s++)
        (void)aw_unpack_bytes(&at);
    stored.head = (struct aw_bytes){packed.data, (size_t)(at - packed.data)};
    stored.row.record = aw_unpack_rest(at, packed);
    return stored;
}

static struct stored_row get_row(struct aw_view *view, struct aw_bytes id)
{
    return unpack_row(view, id, view->rows->get(view->rows, id));
}

struct aw_view_row aw_view_row(struct aw_view *view, struct aw_bytes id)
{
    return get_row(view, id).row;
}

void aw_view_set_state(struct aw_view *view, struct aw_bytes id, uint8_t state)
{
    struct aw_bytes packed = view->rows->get(view->rows, id);
    if (packed.data == NULL)
        return;
    view->packed.size = 0;
    aw_buffer_append(&view->packed, packed.data, packed.size);
    view->packed.data[0] = (packed.data[0] & KEEPS_RECORD_KEY) | state;
    view->rows->put(view->rows, id, aw_buffer_bytes(&view->packed));
}

bool aw_view_has_written(struct aw_view *view, struct aw_bytes key, uint32_t *partition)
{
    struct aw_written written;
    bool found = aw_written_get(view->written, key, &written);
    *partition = written.partition;
    return found;
}

static void remove_row(struct aw_view *view, const struct stored_row *old)
{
    const uint8_t *at = old->matches;
    if (at == NULL)
        return;
    for (size_t s = 0; s < view->side_count; s++)
        aw_references_move(&view->references, s, old->row.id, aw_unpack_bytes(&at),
                           (struct aw_bytes){0});
    view->rows->remove(view->rows, old->row.id);
    view->row_count--;
}

void aw_view_remove_dropped(struct aw_view *view)
{
    bool has_more = false;
    for (uint32_t i = 0; i < view->partition_count; i++) {
        struct aw_view_partition *partition = &view->partitions[i];
        has_more |= partition->is_dropped && partition->next_offset > 0;
        partition->next_offset = partition->is_dropped ? 0 : partition->next_offset;
    }
    struct aw_buffer cursor = {0};
    struct aw_buffer ids = {0};
    while (has_more) {
        ids.size = 0;
        has_more = view->rows->walk(view->rows, &cursor, &ids);
        for (const uint8_t *at = ids.data; ids.size > 0 && at < ids.data + ids.size;) {
            struct aw_bytes id = aw_unpack_bytes(&at);
            uint32_t number = 0;
            (void)aw_row_id_split(id, &number);
            if (!view->partitions[number].is_dropped)
                continue;
            struct stored_row stored = get_row(view, id);
            remove_row(view, &stored);
        }
        aw_state_release(view->state);
    }
    aw_buffer_free(&cursor);
    aw_buffer_free(&ids);
}

static void store_row(struct aw_view *view, const struct aw_view_row *row,
                      const struct aw_view_result *result, const struct stored_row *old)
{
    uint32_t partition = 0;
    bool keeps_key = result->key.data != NULL &&
                     aw_bytes_equal(result->key, aw_row_id_split(row->id, &partition));
    struct aw_buffer *packed = &view->packed;
    packed->size = 0;
    aw_buffer_append_byte(packed, row->state | (keeps_key ? KEEPS_RECORD_KEY : 0));
    aw_pack_number(packed, (uint64_t)row->offset);
    if (!keeps_key)
        aw_pack_bytes(packed, result->key);
    const uint8_t *at = old->matches;
    for (size_t s = 0; s < view->side_count; s++) {
        aw_pack_bytes(packed, result->matches[s]);
        aw_references_move(&view->references, s, row->id,
                           at != NULL ? aw_unpack_bytes(&at) : (struct aw_bytes){0},
                           result->matches[s]);
    }
    if (aw_bytes_equal(aw_buffer_bytes(packed), old->head))
        return;
    aw_buffer_append(packed, row->record.data, row->record.size);
    view->rows->put(view->rows, row->id, aw_buffer_bytes(packed));
    view->row_count += old->matches == NULL;
}

static bool write_tombstone(struct aw_view *view, struct aw_bytes key,
                            const struct aw_written *written, int64_t offset)
{
    struct aw_view_write write = {key, written->partition, offset, 0, written->key_framing};
    if (!view->output.write(view->output.context, &write))
        return false;
    view->written->remove(view->written, key);
    if (view->has_losers)
        aw_references_touch(&view->references, view->side_count, key);
    return true;
}

/* Another row may have taken the key meanwhile. */
static bool give_up_key(struct aw_view *view, const struct aw_view_row *row, struct aw_bytes key)
{
    uint32_t partition = 0;
    struct aw_bytes record_key = aw_row_id_split(row->id, &partition);
    struct aw_written written;
    return !aw_written_get(view->written, key, &written) ||
           !aw_written_is_of(&written, partition, record_key) ||
           write_tombstone(view, key, &written, row->offset);
}

static bool delete_if_unclaimed(struct aw_view *view, struct aw_bytes key)
{
    struct aw_written written;
    return !aw_written_get(view->written, key, &written) || written.owner.data != NULL ||
           write_tombstone(view, key, &written,
                           MAX(view->partitions[written.partition].next_offset - 1, 0));
}

static bool claim_key(struct aw_view *view, const struct aw_view_row *row,
                      const struct aw_view_result *result)
{
    struct aw_written claim = {.fingerprint = result->fingerprint,
                               .key_framing = result->key_framing};
    claim.owner = aw_row_id_split(row->id, &claim.partition);
    struct aw_written old;
    (void)aw_written_get(view->written, result->key, &old);
    bool is_there = old.fingerprint == claim.fingerprint && old.partition == claim.partition;
    bool is_own = aw_written_is_of(&old, claim.partition, claim.owner);
    struct aw_view_write write = {result->key, claim.partition, row->offset, claim.fingerprint,
                                  claim.key_framing};
    if (!is_there && !view->output.write(view->output.context, &write))
        return false;
    if (old.owner.data != NULL && !is_own) {
        view->output.clash(view->output.context, result->key, old.partition, claim.partition);
        add_loser(view, result->key, &old);
    }
    if (!is_there || !is_own)
        aw_written_put(view->written, result->key, claim, &view->packed);
    return true;
}

static bool write_difference(struct aw_view *view, const struct aw_view_row *row,
                             const struct aw_view_result *result, struct aw_bytes old_key)
{
    bool has_key = row->record.data != NULL && result->key.data != NULL;
    bool leaves = old_key.data != NULL && !(has_key && aw_bytes_equal(old_key, result->key));
    if ((leaves && !give_up_key(view, row, old_key)) || (has_key && !claim_key(view, row, result)))
        return false;
    if (result->forfeited_key.data != NULL && !delete_if_unclaimed(view, result->forfeited_key))
        return false;
    if (view->has_losers)
        aw_references_move(&view->references, view->side_count, row->id, old_key,
                           (struct aw_bytes){0});
    return true;
}

static bool is_replaced(const struct aw_view *view, const struct aw_view_row *row,
                        const struct stored_row *stored)
{
    uint32_t number = 0;
    (void)aw_row_id_split(row->id, &number);
    return row->offset < view->partitions[number].next_offset &&
           (stored->matches == NULL || stored->row.offset != row->offset);
}

bool aw_view_is_replaced(struct aw_view *view, const struct aw_view_row *row)
{
    struct stored_row stored = get_row(view, row->id);
    return is_replaced(view, row, &stored);
}

bool aw_view_pass(struct aw_view *view, const struct aw_view_row *row,
                  const struct aw_view_result *result)
{
    uint32_t number = 0;
    (void)aw_row_id_split(row->id, &number);
    struct aw_view_partition *partition = &view->partitions[number];
    struct stored_row old = get_row(view, row->id);
    if (is_replaced(view, row, &old))
        return true;
    if (view->phase != AW_VIEW_RESTORING && !write_difference(view, row, result, old.key))
        return false;
    if (row->record.data != NULL)
        store_row(view, row, result, &old);
    else
        remove_row(view, &old);
    partition->next_offset = MAX(partition->next_offset, row->offset + 1);
    return true;
}

static void check_some_rows(struct aw_view *view)
{
    size_t start = view->due.size;
    if (!view->rows->walk(view->rows, &view->cursor, &view->due)) {
        view->phase = AW_VIEW_CHECKING_OUTPUT;
        view->cursor.size = 0;
        view->unchecked_rows = 0;
    }
    while (start < view->due.size && view->unchecked_rows > 0) {
        const uint8_t *at = view->due.data + start;
        (void)aw_unpack_bytes(&at);
        start = (size_t)(at - view->due.data);
        view->unchecked_rows--;
    }
}

static void check_some_output(struct aw_view *view)
{
    struct aw_buffer *keys = &view->copies;
    struct aw_buffer *cursor = &view->packed;
    keys->size = cursor->size = 0;
    aw_buffer_append(cursor, view->cursor.data, view->cursor.size);
    bool has_more = view->written->walk(view->written, cursor, keys);
    for (const uint8_t *at = keys->data; keys->size > 0 && at < keys->data + keys->size;) {
        if (!delete_if_unclaimed(view, aw_unpack_bytes(&at)))
            return;
    }
    view->cursor.size = 0;
    aw_buffer_append(&view->cursor, cursor->data, cursor->size);
    view->phase = has_more ? AW_VIEW_CHECKING_OUTPUT : AW_VIEW_CURRENT;
}

/* Only once all that were due have been passed, so every row has had its chance to claim a key. */
static void find_due(struct aw_view *view)
{
    view->due.size = view->due_start = 0;
    if (view->phase == AW_VIEW_CHECKING_OUTPUT)
        check_some_output(view);
    for (size_t count = 0; count < DUE_AT_ONCE && view->references.dirty_rows > 0; count++)
        count += aw_references_take(&view->references, &view->due);
    if (view->phase == AW_VIEW_CHECKING_ROWS)
        check_some_rows(view);
}

/* Gives how many of the rows are to be passed, and leaves them first, with their ends. */
static size_t copy_due(struct aw_view *view, const struct aw_bytes *ids, size_t id_count,
                       struct aw_view_row *rows)
{
    view->rows->prefetch(view->rows, ids, id_count);
    view->copies.size = 0;
    size_t count = 0;
    for (size_t i = 0; i < id_count && view->copies.size < COPIED_BYTES; i++) {
        struct stored_row stored = get_row(view, ids[i]);
        size_t end = (size_t)(ids[i].data + ids[i].size - view->due.data);
        uint32_t partition = 0;
        (void)aw_row_id_split(ids[i], &partition);
        if (stored.matches != NULL && !view->partitions[partition].is_dropped) {
            aw_buffer_append(&view->copies, stored.row.record.data, stored.row.record.size);
            rows[count] = stored.row;
            view->due_ends[count++] = end;
            continue;
        }
        remove_row(view, &stored);
        view->due_start = count == 0 ? end : view->due_start;
    }
    for (size_t i = 0, at = 0; i < count; at += rows[i++].record.size)
        rows[i].record.data = view->copies.data + at;
    return count;
}

size_t aw_view_peek_due(struct aw_view *view, struct aw_view_row *rows)
{
    if (view->due_start == view->due.size)
        find_due(view);
    struct aw_bytes ids[AW_VIEW_MOST_DUE];
    size_t id_count = 0;
    for (size_t at = view->due_start; at < view->due.size && id_count < AW_VIEW_MOST_DUE;) {
        const uint8_t *next = view->due.data + at;
        ids[id_count++] = aw_unpack_bytes(&next);
        at = (size_t)(next - view->due.data);
    }
    size_t count = id_count > 0 ? copy_due(view, ids, id_count, rows) : 0;
    aw_state_release(view->state);
    return count;
}

void aw_view_finish_due(struct aw_view *view, size_t count)
{
    if (count > 0)
        view->due_start = view->due_ends[count - 1];
}

bool aw_view_has_due(const struct aw_view *view)
{
    return view->phase != AW_VIEW_RESTORING &&
           (view->phase != AW_VIEW_CURRENT || view->references.dirty_rows > 0 ||
            view->due_start < view->due.size);
}

size_t aw_view_dirty_rows(const struct aw_view *view)
{
    size_t count = view->references.dirty_rows + view->unchecked_rows;
    for (size_t at = view->due_start; at < view->due.size; count++) {
        const uint8_t *next = view->due.data + at;
        (void)aw_unpack_bytes(&next);
        at = (size_t)(next - view->due.data);
    }
    return count;
}

size_t aw_view_bytes(const struct aw_view *view)
{
    size_t bytes = view->rows->bytes + view->written->bytes + view->references.changed->bytes;
    for (size_t i = 0; i < view->references.index_count; i++)
        bytes += view->references.indexes[i]->bytes;
    return bytes;
}
