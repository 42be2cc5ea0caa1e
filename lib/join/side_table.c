#include "lib/join/side_table.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"

/* keys:      record key -> partition, time, match value, sub-key, and the row if it matches nothing
 * matches:   match value, sub-key -> row
 * deletions: "", time and record key -> ""
 * A row is its time, schema id and value. A deleted key has no sub-key. The sub-key is the sort key
 * and the record key, or else the partition and the offset, the later first. */
enum {
    BATCH = 32,
    FORGET_AT_ONCE = 1024,
};

static const struct aw_bytes EMPTY = {(const uint8_t *)"", 0};

struct last_record {
    int32_t partition;
    int64_t time;
    struct aw_bytes match;
    struct aw_bytes sub_key;
    struct aw_bytes row;
};

static struct aw_space *open_space(struct aw_state *state, const char *table, const char *part,
                                   enum aw_space_kind kind)
{
    char *name = aw_format_text("%s.%s", table, part);
    struct aw_space *space = state->open(state, name, kind);
    free(name);
    return space;
}

void aw_side_table_init(struct aw_side_table *table, struct aw_state *state, const char *name,
                        enum aw_side_order order)
{
    *table = (struct aw_side_table){
        .order = order,
        .keys = open_space(state, name, "keys", AW_SPACE_VALUES),
        .matches = open_space(state, name, "matches", AW_SPACE_ENTRIES),
        .deletions = open_space(state, name, "deletions", AW_SPACE_ENTRIES),
    };
}

void aw_side_table_free(struct aw_side_table *table)
{
    aw_buffer_free(&table->old);
    aw_buffer_free(&table->sub_key);
    aw_buffer_free(&table->packed);
}

void aw_side_table_clear(struct aw_side_table *table)
{
    table->keys->clear(table->keys);
    table->matches->clear(table->matches);
    table->deletions->clear(table->deletions);
    table->row_count = 0;
}

size_t aw_side_table_bytes(const struct aw_side_table *table)
{
    return table->keys->bytes + table->matches->bytes + table->deletions->bytes;
}

static struct last_record unpack_last_record(struct aw_bytes packed)
{
    const uint8_t *at = packed.data;
    struct last_record last;
    last.partition = (int32_t)aw_unpack_number(&at);
    last.time = (int64_t)aw_unpack_number(&at);
    last.match = aw_unpack_bytes(&at);
    last.sub_key = aw_unpack_bytes(&at);
    last.row = aw_unpack_rest(at, packed);
    return last;
}

static void pack_row(struct aw_buffer *out, const struct aw_side_change *change)
{
    aw_pack_u64(out, (uint64_t)change->time);
    aw_pack_number(out, change->schema_id);
    aw_buffer_append(out, change->value.data, change->value.size);
}

static struct aw_side_row unpack_row(struct aw_bytes packed)
{
    const uint8_t *at = packed.data + sizeof(int64_t);
    uint32_t schema_id = (uint32_t)aw_unpack_number(&at);
    return (struct aw_side_row){aw_unpack_rest(at, packed), schema_id};
}

static int64_t time_of_row(struct aw_bytes packed)
{
    return (int64_t)aw_unpack_u64(&packed.data);
}

static uint64_t sortable(int64_t time)
{
    return (uint64_t)time ^ (UINT64_C(1) << 63);
}

static struct aw_bytes deletion_of(struct aw_side_table *table, int64_t time, struct aw_bytes key)
{
    table->packed.size = 0;
    aw_pack_u64(&table->packed, sortable(time));
    aw_buffer_append(&table->packed, key.data, key.size);
    return aw_buffer_bytes(&table->packed);
}

static struct aw_bytes sub_key_of(struct aw_side_table *table, const struct aw_side_change *change)
{
    struct aw_buffer *out = &table->sub_key;
    out->size = 0;
    if (table->order == AW_SIDE_SORTED) {
        aw_buffer_append(out, change->sort_key.data, change->sort_key.size);
        aw_buffer_append(out, change->record_key.data, change->record_key.size);
    } else {
        aw_pack_u32(out, (uint32_t)change->partition);
        aw_pack_u64(out, ~(uint64_t)change->offset);
    }
    return aw_buffer_bytes(out);
}

static bool wins(const struct aw_side_change *change, const struct last_record *old)
{
    if (change->partition == old->partition)
        return true;
    return change->time != old->time ? change->time > old->time
                                     : change->partition > old->partition;
}

static void touch(const struct aw_side_table *table, struct aw_bytes match)
{
    if (table->touched != NULL && match.data != NULL)
        table->touched(table->context, match);
}

static void store(struct aw_side_table *table, const struct aw_side_change *change,
                  struct aw_bytes match, struct aw_bytes sub_key)
{
    struct aw_buffer *packed = &table->packed;
    packed->size = 0;
    aw_pack_number(packed, (uint64_t)change->partition);
    aw_pack_number(packed, (uint64_t)change->time);
    aw_pack_bytes(packed, match);
    aw_pack_bytes(packed, sub_key);
    size_t row_start = packed->size;
    if (sub_key.data != NULL)
        pack_row(packed, change);
    if (match.data != NULL) {
        struct aw_bytes row = {packed->data + row_start, packed->size - row_start};
        table->matches->put_entry(table->matches, match, (struct aw_entry){sub_key, row});
        packed->size = row_start;
    }
    table->keys->put(table->keys, change->record_key, aw_buffer_bytes(packed));
}

static void apply(struct aw_side_table *table, const struct aw_side_change *change)
{
    struct aw_bytes key = change->record_key;
    struct aw_bytes packed = table->keys->get(table->keys, key);
    struct last_record old = {0};
    if (packed.data != NULL) {
        table->old.size = 0;
        aw_buffer_append(&table->old, packed.data, packed.size);
        old = unpack_last_record(aw_buffer_bytes(&table->old));
        if (!wins(change, &old))
            return;
        if (old.sub_key.data == NULL)
            table->deletions->remove_entry(table->deletions, EMPTY,
                                           deletion_of(table, old.time, key));
    }
    bool is_live = change->value.data != NULL;
    struct aw_bytes match = is_live ? change->match : (struct aw_bytes){0};
    struct aw_bytes sub_key = is_live ? sub_key_of(table, change) : (struct aw_bytes){0};
    bool keeps_match =
        match.data != NULL && old.match.data != NULL && aw_bytes_equal(match, old.match);
    store(table, change, match, sub_key);
    if (old.match.data != NULL && !(keeps_match && aw_bytes_equal(sub_key, old.sub_key)))
        table->matches->remove_entry(table->matches, old.match, old.sub_key);
    if (!is_live)
        table->deletions->put_entry(
            table->deletions, EMPTY,
            (struct aw_entry){deletion_of(table, change->time, key), EMPTY});
    table->row_count += (size_t)is_live - (old.sub_key.data != NULL);
    touch(table, match);
    if (!keeps_match)
        touch(table, old.match);
}

void aw_side_table_apply(struct aw_side_table *table, const struct aw_side_change *changes,
                         size_t count)
{
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = count - first < BATCH ? count - first : BATCH;
        struct aw_bytes keys[BATCH];
        struct aw_bytes matches[BATCH];
        for (size_t i = 0; i < size; i++) {
            keys[i] = changes[first + i].record_key;
            matches[i] = changes[first + i].match;
        }
        table->keys->prefetch(table->keys, keys, size);
        table->matches->prefetch(table->matches, matches, size);
        for (size_t i = 0; i < size; i++)
            apply(table, &changes[first + i]);
    }
}

struct aw_side_row aw_side_table_row(struct aw_side_table *table, struct aw_bytes record_key)
{
    struct aw_bytes packed = table->keys->get(table->keys, record_key);
    struct last_record last =
        packed.data != NULL ? unpack_last_record(packed) : (struct last_record){0};
    struct aw_entry entry = {.value = last.row};
    if (last.sub_key.data == NULL ||
        (last.match.data != NULL &&
         table->matches->scan(table->matches, last.match, last.sub_key, &entry, 1) == 0))
        return (struct aw_side_row){0};
    return unpack_row(entry.value);
}

void aw_side_table_prefetch(struct aw_side_table *table, const struct aw_bytes *matches,
                            size_t count)
{
    table->matches->prefetch(table->matches, matches, count);
}

struct aw_side_row aw_side_table_newest(struct aw_side_table *table, struct aw_bytes match)
{
    struct aw_space *matches = table->matches;
    struct aw_entry entries[2];
    size_t count = match.data != NULL ? matches->scan(matches, match, EMPTY, entries, 2) : 0;
    if (count == 0)
        return (struct aw_side_row){0};
    struct aw_bytes newest = entries[0].value;
    while (AW_UNLIKELY(count == 2)) {
        uint32_t next_partition = htobe32(aw_unpack_u32(&entries[0].sub_key.data) + 1);
        count = matches->scan(matches, match, AW_BYTES_OF(next_partition), entries, 2);
        if (count > 0 && time_of_row(entries[0].value) >= time_of_row(newest))
            newest = entries[0].value;
    }
    return unpack_row(newest);
}

size_t aw_side_table_collect(struct aw_side_table *table, struct aw_bytes match,
                             struct aw_buffer *cursor, struct aw_side_row *rows, size_t capacity)
{
    size_t given = 0;
    while (match.data != NULL && given < capacity) {
        struct aw_entry entries[BATCH];
        size_t wanted = capacity - given < BATCH ? capacity - given : BATCH;
        size_t count = table->matches->scan(table->matches, match,
                                            cursor->size > 0 ? aw_buffer_bytes(cursor) : EMPTY,
                                            entries, wanted);
        for (size_t i = 0; i < count; i++)
            rows[given++] = unpack_row(entries[i].value);
        if (count > 0) {
            cursor->size = 0;
            aw_buffer_append(cursor, entries[count - 1].sub_key.data,
                             entries[count - 1].sub_key.size);
            aw_buffer_append_byte(cursor, 0);
        }
        if (count < wanted)
            break;
    }
    return given;
}

bool aw_side_table_forget_deletions(struct aw_side_table *table, int64_t complete_before)
{
    for (size_t i = 0; i < FORGET_AT_ONCE; i++) {
        struct aw_entry first;
        if (table->deletions->scan(table->deletions, EMPTY, EMPTY, &first, 1) == 0)
            return false;
        table->old.size = 0;
        aw_buffer_append(&table->old, first.sub_key.data, first.sub_key.size);
        struct aw_bytes deletion = aw_buffer_bytes(&table->old);
        const uint8_t *at = deletion.data;
        if (aw_unpack_u64(&at) >= sortable(complete_before))
            return false;
        table->keys->remove(table->keys, aw_unpack_rest(at, deletion));
        table->deletions->remove_entry(table->deletions, EMPTY, deletion);
    }
    return true;
}
