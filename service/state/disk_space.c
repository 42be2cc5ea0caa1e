#include "service/state/disk_space.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/join/key_order.h"
#include "lib/join/packed.h"

enum {
    CHUNK = 16,
    WALK_KEYS = 64,
    WALK_CHANGES = 0, /* a cursor's first byte, as the next */
    WALK_DATABASE = 1,
};

static const struct aw_bytes EMPTY = {(const uint8_t *)"", 0};

static struct aw_bytes bytes_of(const struct aw_buffer *buffer)
{
    return buffer->size > 0 ? aw_buffer_bytes(buffer) : EMPTY;
}

static void assign(struct aw_buffer *buffer, struct aw_bytes bytes)
{
    buffer->size = 0;
    aw_buffer_append(buffer, bytes.data, bytes.size);
}

static struct aw_bytes hold(struct disk_space *space, struct aw_bytes bytes)
{
    const char *copy =
        aw_arena_copy_span(&space->shared->read, (const char *)bytes.data, bytes.size);
    return (struct aw_bytes){(const uint8_t *)copy, bytes.size};
}

/* A byte at the end tells an empty value from a removal. */
static struct aw_bytes as_change(struct disk_space *space, struct aw_bytes value)
{
    assign(&space->shared->scratch, value);
    aw_buffer_append_byte(&space->shared->scratch, 0);
    return aw_buffer_bytes(&space->shared->scratch);
}

static struct aw_bytes value_of(struct aw_bytes change)
{
    return change.size > 0 ? (struct aw_bytes){change.data, change.size - 1} : (struct aw_bytes){0};
}

static struct aw_bytes whole_key(struct disk_space *space, struct aw_bytes key,
                                 struct aw_bytes sub_key)
{
    struct aw_buffer *out = &space->shared->key;
    out->size = 0;
    aw_pack_u32(out, space->number);
    aw_pack_bytes(out, key);
    aw_buffer_append(out, sub_key.data, sub_key.size);
    return aw_buffer_bytes(out);
}

static struct aw_bytes key_in(struct aw_bytes whole)
{
    const uint8_t *at = whole.data + sizeof(uint32_t);
    return aw_unpack_bytes(&at);
}

/* The key's word in the filter, and its four bits there. */
static uint64_t *filter_word(const struct disk_space *space, struct aw_bytes key, uint64_t *bits)
{
    uint64_t hash = XXH3_64bits_withSeed(key.data, key.size, space->number);
    *bits = 0;
    for (unsigned shift = 0; shift < 24; shift += 6)
        *bits |= UINT64_C(1) << (hash >> shift & 63);
    return &space->shared->filter[(hash >> 32) * space->shared->filter_words >> 32];
}

static bool may_be_saved(const struct disk_space *space, struct aw_bytes key)
{
    uint64_t bits = 0;
    if (!space->is_filtered)
        return space->number != 0;
    const uint64_t *word = filter_word(space, key, &bits);
    return (*word & bits) == bits;
}

static void prefetch_filter(const struct disk_space *space, const struct aw_bytes *keys,
                            size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; space->is_filtered && i < count; i++) {
        if (keys[i].data != NULL)
            __builtin_prefetch(filter_word(space, keys[i], &bits));
    }
}

static void prefetch(struct aw_space *self, const struct aw_bytes *keys, size_t count)
{
    struct disk_space *space = (struct disk_space *)self;
    prefetch_filter(space, keys, count);
    space->changes->prefetch(space->changes, keys, count);
    if (space->number == 0 || space->kind != AW_SPACE_VALUES)
        return;
    size_t asked = 0;
    for (size_t i = 0; i < count && asked < DATABASE_MOST_KEYS; i++) {
        if (keys[i].data != NULL && may_be_saved(space, keys[i]) &&
            space->changes->get(space->changes, keys[i]).data == NULL)
            space->fetched_keys[asked++] = hold(space, whole_key(space, keys[i], EMPTY));
    }
    database_get_all(space->shared->database, space->fetched_keys, asked, &space->shared->read,
                     space->fetched_values);
    space->fetched_at = space->shared->release_count;
    space->fetched_count = asked;
    space->fetched_last = 0;
}

static struct aw_bytes get(struct aw_space *self, struct aw_bytes key)
{
    struct disk_space *space = (struct disk_space *)self;
    struct aw_bytes value = space->changes->get(space->changes, key);
    if (value.data != NULL || !may_be_saved(space, key))
        return value_of(value);
    struct aw_bytes whole = whole_key(space, key, EMPTY);
    size_t fetched = space->fetched_at == space->shared->release_count ? space->fetched_count : 0;
    for (size_t i = 0; i < fetched; i++) {
        size_t at = (space->fetched_last + i) % fetched;
        if (aw_bytes_equal(space->fetched_keys[at], whole)) {
            space->fetched_last = at;
            return space->fetched_values[at];
        }
    }
    database_get_all(space->shared->database, &whole, 1, &space->shared->read, &value);
    return value;
}

static void get_all(struct aw_space *self, const struct aw_bytes *keys, size_t count,
                    struct aw_bytes *values)
{
    for (size_t i = 0; i < count; i++) {
        if (i % DATABASE_MOST_KEYS == 0)
            prefetch(self, keys + i,
                     count - i < DATABASE_MOST_KEYS ? count - i : DATABASE_MOST_KEYS);
        values[i] = keys[i].data != NULL ? get(self, keys[i]) : (struct aw_bytes){0};
    }
}

static void put(struct aw_space *self, struct aw_bytes key, struct aw_bytes value)
{
    struct disk_space *space = (struct disk_space *)self;
    space->is_changed = true;
    space->changes->put(space->changes, key, as_change(space, value));
}

static void remove_key(struct aw_space *self, struct aw_bytes key)
{
    struct disk_space *space = (struct disk_space *)self;
    space->is_changed = true;
    if (space->number == 0)
        space->changes->remove(space->changes, key);
    else
        space->changes->put(space->changes, key, EMPTY);
}

static void add_unless_removed(struct disk_space *space, struct aw_bytes key,
                               struct aw_buffer *keys)
{
    struct aw_bytes change = space->changes->get(space->changes, key);
    if (change.data == NULL || change.size > 0)
        aw_pack_bytes(keys, key);
}

static void walk_changes(struct disk_space *space, struct aw_buffer *cursor, struct aw_buffer *keys)
{
    struct aw_buffer *inner = &space->shared->key;
    struct aw_buffer *found = &space->shared->scratch;
    assign(inner, aw_unpack_rest(cursor->data + 1, aw_buffer_bytes(cursor)));
    found->size = 0;
    bool has_more = space->changes->walk(space->changes, inner, found);
    for (const uint8_t *at = found->data; found->size > 0 && at < found->data + found->size;)
        add_unless_removed(space, aw_unpack_bytes(&at), keys);
    cursor->size = 0;
    aw_buffer_append_byte(cursor, has_more ? WALK_CHANGES : WALK_DATABASE);
    aw_buffer_append(cursor, inner->data, has_more ? inner->size : 0);
}

/* The changes come first, so that a key which a save moves meanwhile is still met. */
static bool walk(struct aw_space *self, struct aw_buffer *cursor, struct aw_buffer *keys)
{
    struct disk_space *space = (struct disk_space *)self;
    if (cursor->size == 0)
        aw_buffer_append_byte(cursor, WALK_CHANGES);
    if (cursor->data[0] == WALK_CHANGES) {
        walk_changes(space, cursor, keys);
        return cursor->data[0] == WALK_CHANGES || space->number != 0;
    }
    struct database *database = space->shared->database;
    struct aw_bytes from =
        whole_key(space, aw_unpack_rest(cursor->data + 1, aw_buffer_bytes(cursor)), EMPTY);
    struct aw_entry entry = database_seek(database, DATABASE_ALL, from);
    for (size_t i = 0;; i++, entry = database_next(database, DATABASE_ALL)) {
        if (entry.sub_key.data == NULL ||
            memcmp(entry.sub_key.data, from.data, sizeof(uint32_t)) != 0)
            return false;
        struct aw_bytes key = key_in(entry.sub_key);
        if (i == WALK_KEYS) {
            cursor->size = 1;
            aw_buffer_append(cursor, key.data, key.size);
            return true;
        }
        add_unless_removed(space, key, keys);
    }
}

/* Goes through the changes to one key's entries. */
struct change_cursor {
    struct aw_entry entries[CHUNK];
    size_t count;
    size_t at;
};

static void seek_change(struct disk_space *space, struct aw_bytes key, struct aw_bytes from,
                        struct change_cursor *cursor)
{
    cursor->count = space->changes->scan(space->changes, key, from, cursor->entries, CHUNK);
    cursor->at = 0;
}

static void next_change(struct disk_space *space, struct aw_bytes key, struct change_cursor *cursor)
{
    if (++cursor->at < CHUNK)
        return;
    struct aw_buffer *after = &space->shared->scratch;
    assign(after, cursor->entries[CHUNK - 1].sub_key);
    aw_buffer_append_byte(after, 0);
    seek_change(space, key, aw_buffer_bytes(after), cursor);
}

static size_t merge(struct disk_space *space, struct aw_bytes key, struct aw_bytes from,
                    struct aw_entry *entries, size_t capacity)
{
    struct database *database = space->shared->database;
    struct change_cursor changes;
    seek_change(space, key, from, &changes);
    struct aw_bytes whole = whole_key(space, key, from);
    size_t prefix_size = whole.size - from.size;
    struct aw_entry saved = may_be_saved(space, key)
                                ? database_seek(database, DATABASE_SAME_PREFIX, whole)
                                : (struct aw_entry){0};
    size_t count = 0;
    while (saved.sub_key.data != NULL || changes.at < changes.count) {
        const struct aw_entry *change = &changes.entries[changes.at];
        int order = 1;
        if (saved.sub_key.data != NULL) {
            struct aw_bytes sub_key =
                aw_unpack_rest(saved.sub_key.data + prefix_size, saved.sub_key);
            order = changes.at < changes.count ? aw_bytes_compare(sub_key, change->sub_key) : -1;
            if (order < 0)
                entries[count++] =
                    (struct aw_entry){hold(space, sub_key), hold(space, saved.value)};
        }
        if (order >= 0 && change->value.size > 0)
            entries[count++] = (struct aw_entry){change->sub_key, value_of(change->value)};
        if (count == capacity)
            break;
        if (order <= 0)
            saved = database_next(database, DATABASE_SAME_PREFIX);
        if (order >= 0)
            next_change(space, key, &changes);
    }
    return count;
}

static bool is_in_gap(const struct disk_gap *gap, struct aw_bytes key, struct aw_bytes sub_key)
{
    return gap->is_known && aw_bytes_equal(bytes_of(&gap->key), key) &&
           aw_bytes_compare(sub_key, bytes_of(&gap->from)) >= 0 &&
           (gap->is_endless || aw_bytes_compare(sub_key, bytes_of(&gap->until)) <= 0);
}

static size_t scan(struct aw_space *self, struct aw_bytes key, struct aw_bytes from,
                   struct aw_entry *entries, size_t capacity)
{
    struct disk_space *space = (struct disk_space *)self;
    if (space->number == 0 || capacity == 0) {
        size_t count = space->changes->scan(space->changes, key, from, entries, capacity);
        for (size_t i = 0; i < count; i++)
            entries[i].value = value_of(entries[i].value);
        return count;
    }
    struct disk_gap *gap = &space->gap;
    if (!is_in_gap(gap, key, from)) {
        assign(&gap->key, key);
        assign(&gap->from, from);
    } else if (gap->is_endless) {
        return 0;
    } else {
        from = bytes_of(&gap->until);
    }
    size_t count = merge(space, key, from, entries, capacity);
    gap->is_known = true;
    gap->is_endless = count == 0;
    if (count > 0)
        assign(&gap->until, entries[0].sub_key);
    return count;
}

static void put_entry(struct aw_space *self, struct aw_bytes key, struct aw_entry entry)
{
    struct disk_space *space = (struct disk_space *)self;
    if (is_in_gap(&space->gap, key, entry.sub_key)) {
        space->gap.is_endless = false;
        assign(&space->gap.until, entry.sub_key);
    }
    space->is_changed = true;
    entry.value = as_change(space, entry.value);
    space->changes->put_entry(space->changes, key, entry);
}

static void remove_entry(struct aw_space *self, struct aw_bytes key, struct aw_bytes sub_key)
{
    struct disk_space *space = (struct disk_space *)self;
    space->is_changed = true;
    if (space->number == 0)
        space->changes->remove_entry(space->changes, key, sub_key);
    else
        space->changes->put_entry(space->changes, key, (struct aw_entry){sub_key, EMPTY});
}

static void clear(struct aw_space *self)
{
    struct disk_space *space = (struct disk_space *)self;
    if (space->number != 0)
        aw_buffer_append(&space->shared->dropped, &space->number, sizeof space->number);
    space->changes->clear(space->changes);
    space->number = 0;
    space->is_filtered = false;
    space->is_changed = false;
    space->gap.is_known = false;
}

void disk_space_init(struct disk_space *space, struct disk_shared *shared, enum aw_space_kind kind,
                     struct aw_space *changes)
{
    *space = (struct disk_space){
        .base = {.get = get,
                 .get_all = get_all,
                 .put = put,
                 .remove = remove_key,
                 .walk = walk,
                 .scan = scan,
                 .put_entry = put_entry,
                 .remove_entry = remove_entry,
                 .prefetch = prefetch,
                 .clear = clear},
        .shared = shared,
        .kind = kind,
        .changes = changes,
    };
}

void disk_space_free(struct disk_space *space)
{
    aw_buffer_free(&space->gap.key);
    aw_buffer_free(&space->gap.from);
    aw_buffer_free(&space->gap.until);
}

static void write_key(struct disk_space *space, struct aw_bytes key)
{
    struct database *database = space->shared->database;
    if (space->is_filtered) {
        uint64_t bits = 0;
        uint64_t *word = filter_word(space, key, &bits);
        *word |= bits;
    }
    if (space->kind == AW_SPACE_VALUES) {
        database_write(database, whole_key(space, key, EMPTY),
                       value_of(space->changes->get(space->changes, key)));
        return;
    }
    struct change_cursor changes;
    for (seek_change(space, key, EMPTY, &changes); changes.at < changes.count;
         next_change(space, key, &changes)) {
        const struct aw_entry *change = &changes.entries[changes.at];
        database_write(database, whole_key(space, key, change->sub_key), value_of(change->value));
    }
}

void disk_space_write(struct disk_space *space)
{
    struct aw_buffer cursor = {0};
    struct aw_buffer keys = {0};
    while (space->changes->walk(space->changes, &cursor, &keys))
        continue;
    size_t count = 0;
    struct aw_sorted_key *sorted = aw_key_order_sort(aw_buffer_bytes(&keys), &count);
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t size = count - first < CHUNK ? count - first : CHUNK;
        struct aw_bytes chunk[CHUNK];
        for (size_t i = first + CHUNK; i < first + 2 * (size_t)CHUNK && i < count; i++)
            __builtin_prefetch(sorted[i].packed);
        for (size_t i = 0; i < size; i++)
            chunk[i] = aw_unpack_bytes(&sorted[first + i].packed);
        prefetch_filter(space, chunk, size);
        space->changes->prefetch(space->changes, chunk, size);
        for (size_t i = 0; i < size; i++)
            write_key(space, chunk[i]);
    }
    space->changes->clear(space->changes);
    space->is_changed = false;
    aw_buffer_free(&cursor);
    aw_buffer_free(&keys);
    free(sorted);
}
