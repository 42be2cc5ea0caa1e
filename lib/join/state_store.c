#include "lib/join/state_store.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"

/* matches:  match key, stamp -> record key, schema id, value
 * records:  record key, stamp -> match key, schema id, an empty value
 * removals: "", due time, reason, index, stamp and key -> ""
 * A key's versions are entries, the newest first, and one stands for as long as it is also its
 * record key's latest. Without history a key has one version, as a value that starts with the
 * stamp, and one that is retracted loses its value. Most tables are matched by their record key,
 * so a version in `matches` can then also be the one in `records` for the same key. */
enum {
    BATCH = 32,
    STAMP_SIZE = 20,
    REMOVALS_AT_LEAST = 1024,
    REMOVALS_PER_EVENT = 4,
};

/* At one due time, the first kind is done first, so that the second uncovers nothing. */
enum reason {
    SUPERSEDED,
    NEEDLESS, /* and only if it is its key's newest; else it is also superseded */
};

static const struct aw_bytes EMPTY = {(const uint8_t *)"", 0};

struct stamp {
    int64_t time;
    int32_t partition;
    uint64_t arrival; /* from 1; 0 for no version */
};

struct version {
    struct stamp stamp;
    struct aw_bytes other_key; /* its key in the other index */
    struct aw_bytes value;
    uint32_t schema_id;
    bool is_in_both; /* it is stored by match alone */
};

static enum aw_event_key other_than(enum aw_event_key by)
{
    return by == AW_BY_MATCH ? AW_BY_RECORD : AW_BY_MATCH;
}

static struct aw_space *open_space(struct aw_state *state, const char *store, const char *part,
                                   enum aw_space_kind kind)
{
    char *name = aw_format_text("%s.events.%s", store, part);
    struct aw_space *space = state->open(state, name, kind);
    free(name);
    return space;
}

void aw_state_store_init(struct aw_state_store *store, struct aw_state *state, const char *name,
                         bool with_history)
{
    enum aw_space_kind kind = with_history ? AW_SPACE_ENTRIES : AW_SPACE_VALUES;
    *store = (struct aw_state_store){
        .with_history = with_history,
        .counts.pruned_until = INT64_MIN,
        .state = state,
        .indexes = {open_space(state, name, "matches", kind),
                    open_space(state, name, "records", kind)},
        .removals = open_space(state, name, "removals", AW_SPACE_ENTRIES),
    };
}

void aw_state_store_free(struct aw_state_store *store)
{
    aw_buffer_free(&store->packed);
    aw_buffer_free(&store->removal);
}

void aw_state_store_clear(struct aw_state_store *store)
{
    store->indexes[AW_BY_MATCH]->clear(store->indexes[AW_BY_MATCH]);
    store->indexes[AW_BY_RECORD]->clear(store->indexes[AW_BY_RECORD]);
    store->removals->clear(store->removals);
    store->counts = (struct aw_event_counts){.pruned_until = INT64_MIN};
}

/* Turns a time into a number that sorts as it does, and back. */
static uint64_t flip_sign(uint64_t bits)
{
    return bits ^ (UINT64_C(1) << 63);
}

static struct aw_bytes pack_stamp(struct stamp stamp, uint8_t room[STAMP_SIZE])
{
    uint64_t time = htobe64(~flip_sign((uint64_t)stamp.time));
    uint32_t partition = htobe32(~(uint32_t)stamp.partition);
    uint64_t arrival = htobe64(~stamp.arrival);
    memcpy(mempcpy(mempcpy(room, &time, sizeof time), &partition, sizeof partition), &arrival,
           sizeof arrival);
    return (struct aw_bytes){room, STAMP_SIZE};
}

static struct stamp unpack_stamp(const uint8_t **at)
{
    struct stamp stamp;
    stamp.time = (int64_t)flip_sign(~aw_unpack_u64(at));
    stamp.partition = (int32_t)~aw_unpack_u32(at);
    stamp.arrival = ~aw_unpack_u64(at);
    return stamp;
}

/* The key's last version at or before `time`. */
static struct version read_at(struct aw_state_store *store, enum aw_event_key by,
                              struct aw_bytes key, int64_t time)
{
    struct aw_space *index = store->indexes[by];
    struct version version = {0};
    const uint8_t *at = NULL;
    if (store->with_history) {
        uint64_t from = htobe64(~flip_sign((uint64_t)time));
        struct aw_entry entry;
        if (index->scan(index, key, AW_BYTES_OF(from), &entry, 1) == 0)
            return version;
        version.stamp = unpack_stamp(&entry.sub_key.data);
        at = entry.value.data;
    } else {
        if ((at = index->get(index, key).data) == NULL)
            return version;
        version.stamp.time = (int64_t)aw_unpack_number(&at);
        uint64_t place = aw_unpack_number(&at);
        version.stamp.partition = (int32_t)(place >> 1U);
        version.is_in_both = (place & 1U) != 0;
        version.stamp.arrival = aw_unpack_number(&at);
    }
    version.other_key = version.is_in_both ? key : aw_unpack_bytes(&at);
    version.schema_id = (uint32_t)aw_unpack_number(&at);
    version.value = aw_unpack_bytes(&at);
    return version;
}

static void write_version(struct aw_state_store *store, enum aw_event_key by, struct aw_bytes key,
                          const struct version *version)
{
    struct aw_space *index = store->indexes[by];
    struct aw_buffer *out = &store->packed;
    out->size = 0;
    if (!store->with_history) {
        aw_pack_number(out, (uint64_t)version->stamp.time);
        aw_pack_number(out, (uint64_t)version->stamp.partition << 1U | version->is_in_both);
        aw_pack_number(out, version->stamp.arrival);
    }
    if (!version->is_in_both)
        aw_pack_bytes(out, version->other_key);
    aw_pack_number(out, version->schema_id);
    aw_pack_bytes(out, version->value);
    uint8_t room[STAMP_SIZE];
    if (store->with_history)
        index->put_entry(index, key,
                         (struct aw_entry){pack_stamp(version->stamp, room), aw_buffer_bytes(out)});
    else
        index->put(index, key, aw_buffer_bytes(out));
}

static void plan_removal(struct aw_state_store *store, int64_t due, enum reason reason,
                         enum aw_event_key by, struct aw_bytes key, struct stamp stamp)
{
    struct aw_buffer *out = &store->packed;
    uint8_t room[STAMP_SIZE];
    out->size = 0;
    aw_pack_u64(out, flip_sign((uint64_t)due));
    aw_buffer_append_byte(out, (uint8_t)reason);
    aw_buffer_append_byte(out, (uint8_t)by);
    aw_buffer_append(out, pack_stamp(stamp, room).data, STAMP_SIZE);
    aw_buffer_append(out, key.data, key.size);
    store->removals->put_entry(store->removals, EMPTY,
                               (struct aw_entry){aw_buffer_bytes(out), EMPTY});
}

static bool replaces(const struct aw_state_store *store, struct stamp arrival, struct stamp old)
{
    if (old.arrival == 0)
        return true;
    if (arrival.partition == old.partition)
        return !store->with_history || arrival.time >= old.time;
    return arrival.time != old.time ? arrival.time > old.time : arrival.partition > old.partition;
}

static bool stands_at(struct aw_state_store *store, const struct version *version, int64_t time)
{
    return version->value.data != NULL &&
           (!store->with_history || version->other_key.data == NULL ||
            read_at(store, AW_BY_RECORD, version->other_key, time).stamp.arrival ==
                version->stamp.arrival);
}

/* Adds a version to a key whose newest was `old`. */
static void file_version(struct aw_state_store *store, enum aw_event_key by, struct aw_bytes key,
                         const struct version *version, const struct version *old)
{
    bool is_newest = replaces(store, version->stamp, old->stamp);
    const struct version *earlier = is_newest ? old : version;
    int64_t later_time = is_newest ? version->stamp.time : old->stamp.time;
    if (old->stamp.arrival != 0 && store->with_history)
        plan_removal(store, later_time, SUPERSEDED, by, key, earlier->stamp);
    else if (by == AW_BY_MATCH && earlier->other_key.data != NULL &&
             !(is_newest && version->other_key.data != NULL &&
               aw_bytes_equal(old->other_key, version->other_key)))
        plan_removal(store, earlier->stamp.time, NEEDLESS, AW_BY_RECORD, earlier->other_key,
                     earlier->stamp);
    if (by == AW_BY_MATCH && is_newest && old->is_in_both)
        write_version(store, AW_BY_RECORD, key,
                      &(struct version){.stamp = old->stamp, .other_key = key});
    if (is_newest || store->with_history)
        write_version(store, by, key, version);
    if (is_newest && (by == AW_BY_MATCH ? version->value : version->other_key).data == NULL)
        plan_removal(store, version->stamp.time, NEEDLESS, by, key, version->stamp);
}

/* A record key has a later event than `old`, which was its newest. */
static void retract(struct aw_state_store *store, const struct version *old,
                    const struct aw_side_record *record)
{
    struct version held = read_at(store, AW_BY_MATCH, old->other_key, AW_NEVER);
    if (held.stamp.arrival != old->stamp.arrival)
        return;
    store->counts.keys -= held.value.data != NULL;
    if (store->with_history)
        return;
    write_version(store, AW_BY_MATCH, old->other_key, &(struct version){.stamp = held.stamp});
    if (record->match.bytes.data == NULL || !aw_bytes_equal(record->match.bytes, old->other_key))
        plan_removal(store, held.stamp.time, NEEDLESS, AW_BY_MATCH, old->other_key, held.stamp);
}

static struct version newest_of_record(struct aw_state_store *store, struct aw_bytes key)
{
    struct version own = read_at(store, AW_BY_RECORD, key, AW_NEVER);
    if (own.stamp.arrival != 0 || store->with_history)
        return own;
    struct version shared = read_at(store, AW_BY_MATCH, key, AW_NEVER);
    return shared.is_in_both ? shared : own;
}

static bool is_matched_by_its_key(const struct aw_side_record *record)
{
    return record->match.bytes.data != NULL && record->record_key.data != NULL &&
           aw_bytes_equal(record->match.bytes, record->record_key);
}

static void put(struct aw_state_store *store, const struct aw_side_record *record)
{
    struct stamp stamp = {record->time < AW_NEVER ? record->time : AW_NEVER - 1, record->partition,
                          ++store->counts.arrivals};
    struct aw_bytes match = record->match.bytes;
    bool stands = record->value.data != NULL;
    struct version last = {0};
    if (record->record_key.data != NULL) {
        last = newest_of_record(store, record->record_key);
        bool is_newest = replaces(store, stamp, last.stamp);
        if (is_newest && last.other_key.data != NULL)
            retract(store, &last, record);
        stands &= is_newest;
    }
    struct version old =
        match.data != NULL ? read_at(store, AW_BY_MATCH, match, AW_NEVER) : (struct version){0};
    bool is_in_both = stands && !store->with_history && is_matched_by_its_key(record) &&
                      (last.stamp.arrival == 0 || last.is_in_both) &&
                      replaces(store, stamp, old.stamp);
    if (record->record_key.data != NULL && !is_in_both)
        file_version(store, AW_BY_RECORD, record->record_key,
                     &(struct version){.stamp = stamp, .other_key = match}, &last);
    if (match.data == NULL)
        return;
    if (replaces(store, stamp, old.stamp))
        store->counts.keys += (size_t)stands - stands_at(store, &old, AW_NEVER);
    struct version version = {.stamp = stamp,
                              .other_key = record->record_key,
                              .value = stands || store->with_history ? record->value
                                                                     : (struct aw_bytes){0},
                              .schema_id = record->schema_id,
                              .is_in_both = is_in_both};
    file_version(store, AW_BY_MATCH, match, &version, &old);
}

AW_NEVER_INLINE void aw_state_store_put_all(struct aw_state_store *store,
                                            const struct aw_side_record *records, size_t count)
{
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = count - first < BATCH ? count - first : BATCH;
        struct aw_bytes keys[AW_EVENT_KEY_COUNT][BATCH];
        for (size_t i = 0; i < size; i++) {
            keys[AW_BY_MATCH][i] = records[first + i].match.bytes;
            keys[AW_BY_RECORD][i] = records[first + i].record_key;
        }
        for (enum aw_event_key by = AW_BY_MATCH; by < AW_EVENT_KEY_COUNT; by++)
            store->indexes[by]->prefetch(store->indexes[by], keys[by], size);
        for (size_t i = 0; i < size; i++)
            put(store, &records[first + i]);
        aw_state_release(store->state);
    }
    store->unswept += count;
}

AW_NEVER_INLINE enum aw_lookup aw_state_store_find(struct aw_state_store *store,
                                                   struct aw_bytes key, int64_t time, int64_t floor,
                                                   struct aw_store_hit *hit)
{
    int64_t kept_time = time > floor ? time : floor;
    struct version version = read_at(store, AW_BY_MATCH, key, kept_time);
    if (version.stamp.time <= time && stands_at(store, &version, kept_time)) {
        *hit = (struct aw_store_hit){version.value, version.schema_id};
        return AW_LOOKUP_HIT;
    }
    if (time < floor)
        return AW_LOOKUP_TOO_LATE;
    if (version.stamp.arrival != 0)
        return AW_LOOKUP_DELETED;
    bool has_later =
        store->with_history && read_at(store, AW_BY_MATCH, key, AW_NEVER).stamp.arrival != 0;
    return has_later ? AW_LOOKUP_TOO_EARLY : AW_LOOKUP_NO_KEY;
}

/* The version's twin in the other index is then of no use either. */
static void remove_version(struct aw_state_store *store, int64_t due, enum reason reason,
                           enum aw_event_key by, struct aw_bytes key, struct stamp stamp)
{
    struct aw_space *index = store->indexes[by];
    uint8_t room[STAMP_SIZE];
    struct aw_bytes sub_key = pack_stamp(stamp, room);
    struct aw_bytes other_key = {0};
    if (reason == NEEDLESS) {
        struct version newest = read_at(store, by, key, AW_NEVER);
        if (newest.stamp.arrival != stamp.arrival)
            return;
        other_key = newest.other_key;
    } else {
        struct aw_entry entry;
        if (index->scan(index, key, sub_key, &entry, 1) == 0 ||
            !aw_bytes_equal(entry.sub_key, sub_key))
            return;
        other_key = aw_unpack_bytes(&entry.value.data);
    }
    if (other_key.data != NULL)
        plan_removal(store, due, NEEDLESS, other_than(by), other_key, stamp);
    if (store->with_history)
        index->remove_entry(index, key, sub_key);
    else
        index->remove(index, key);
    if (store->with_history && due > store->counts.pruned_until)
        store->counts.pruned_until = due;
}

void aw_state_store_sweep(struct aw_state_store *store, int64_t until)
{
    size_t most = REMOVALS_AT_LEAST + REMOVALS_PER_EVENT * store->unswept;
    store->unswept = 0;
    struct aw_entry first;
    while (most-- > 0 && store->removals->scan(store->removals, EMPTY, EMPTY, &first, 1) > 0) {
        store->removal.size = 0;
        aw_buffer_append(&store->removal, first.sub_key.data, first.sub_key.size);
        struct aw_bytes removal = aw_buffer_bytes(&store->removal);
        const uint8_t *at = removal.data;
        int64_t due = (int64_t)flip_sign(aw_unpack_u64(&at));
        if (due > until)
            break;
        enum reason reason = (enum reason)at[0];
        enum aw_event_key by = (enum aw_event_key)at[1];
        at += 2;
        struct stamp stamp = unpack_stamp(&at);
        store->removals->remove_entry(store->removals, EMPTY, removal);
        remove_version(store, due, reason, by, aw_unpack_rest(at, removal), stamp);
    }
    aw_state_release(store->state);
}
