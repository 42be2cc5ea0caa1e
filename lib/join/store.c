#include "lib/join/store.h"

#include <malloc.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/index.h"
#include "lib/join/state_store.h"

enum {
    SWEEP_AT_LEAST_BYTES = 256 * 1024
};

/* The index by match key answers look-ups. The index by record key orders each record key's
 * events, so that each can be stamped with the time at which the next one retracts it. */
struct aw_store {
    struct aw_index indexes[AW_EVENT_KEY_COUNT];
    struct aw_state_store *in_state; /* or NULL; it then has the events, and the indexes none */
    bool with_history;
    int64_t floor;
    size_t keys;
    size_t allocated;
    size_t perishable; /* bytes that a sweep may one day free, added since the last one */
};

static void *take_memory(struct aw_store *store, size_t size)
{
    void *memory = aw_reallocate(NULL, 1, size);
    store->allocated += malloc_usable_size(memory);
    return memory;
}

static void return_memory(struct aw_store *store, void *memory)
{
    store->allocated -= malloc_usable_size(memory);
    free(memory);
}

/* AW_NEVER must stay later than any event or look-up. */
static int64_t before_never(int64_t time)
{
    return time < AW_NEVER ? time : AW_NEVER - 1;
}

static bool stands_at(const struct aw_event *event, int64_t time)
{
    return event->has_value && event->retracted > time;
}

static bool counts_as_key(const struct aw_event *event)
{
    return event->is_newest && stands_at(event, AW_NEVER - 1);
}

static uint8_t *copy_bytes(uint8_t *to, struct aw_bytes bytes)
{
    return bytes.data != NULL ? mempcpy(to, bytes.data, bytes.size) : to;
}

static struct aw_event *create_event(struct aw_store *store, const struct aw_side_record *record)
{
    struct aw_bytes match = record->match.bytes;
    struct aw_bytes value = match.data != NULL ? record->value : (struct aw_bytes){0};
    size_t size =
        offsetof(struct aw_event, bytes) + match.size + value.size + record->record_key.size;
    struct aw_event *event = take_memory(store, size > sizeof *event ? size : sizeof *event);
    *event = (struct aw_event){
        .time = before_never(record->time),
        .retracted = AW_NEVER,
        .partition = record->partition,
        .schema_id = record->schema_id,
        .key_size = {(uint32_t)match.size, (uint32_t)record->record_key.size},
        .value_size = (uint32_t)value.size,
        .has_value = value.data != NULL,
        .held_by_match = match.data != NULL,
        .held_by_record = record->record_key.data != NULL,
    };
    copy_bytes(copy_bytes(copy_bytes(event->bytes, match), value), record->record_key);
    return event;
}

static void release(struct aw_store *store, struct aw_event *event, enum aw_event_key by)
{
    if (by == AW_BY_MATCH)
        event->held_by_match = false;
    else
        event->held_by_record = false;
    if (event->held_by_match || event->held_by_record)
        store->perishable += malloc_usable_size(event);
    else
        return_memory(store, event);
}

static void retract(struct aw_store *store, struct aw_event *event, int64_t time)
{
    store->keys -= counts_as_key(event);
    event->retracted = time;
}

/* Records what an event's place among its key's versions means. */
static void settle(struct aw_store *store, struct aw_event *event, enum aw_event_key by,
                   struct aw_neighbours neighbours)
{
    if (by == AW_BY_RECORD) {
        if (neighbours.before != NULL)
            retract(store, neighbours.before, event->time);
        if (neighbours.after != NULL)
            retract(store, event, neighbours.after->time);
    } else if (neighbours.after == NULL) {
        if (neighbours.before != NULL) {
            store->keys -= counts_as_key(neighbours.before);
            neighbours.before->is_newest = false;
        }
        event->is_newest = true;
        store->keys += counts_as_key(event);
    }
}

static bool replaces(const struct aw_store *store, const struct aw_event *arrival,
                     const struct aw_event *old)
{
    if (arrival->partition == old->partition)
        return !store->with_history || arrival->time >= old->time;
    return arrival->time != old->time ? arrival->time > old->time
                                      : arrival->partition > old->partition;
}

static void keep_the_later(struct aw_store *store, struct aw_index_slot *slot,
                           struct aw_event *event, enum aw_event_key by)
{
    struct aw_event *old = slot->event;
    if (replaces(store, event, old)) {
        settle(store, event, by, (struct aw_neighbours){.before = old});
        slot->event = event;
        release(store, old, by);
    } else {
        settle(store, event, by, (struct aw_neighbours){.after = old});
        release(store, event, by);
    }
}

static void prune(struct aw_store *store, struct aw_index_slot *slot, enum aw_event_key by)
{
    struct aw_timeline *root = slot->timeline;
    struct aw_timeline *node = NULL;
    while ((node = aw_timeline_take_superseded(&root, store->floor)) != NULL) {
        release(store, node->event, by);
        return_memory(store, node);
    }
    slot->has_timeline = root->earlier != NULL || root->later != NULL;
    if (slot->has_timeline) {
        slot->timeline = root;
    } else {
        slot->event = root->event;
        return_memory(store, root);
    }
}

static struct aw_timeline *create_node(struct aw_store *store, struct aw_event *event)
{
    struct aw_timeline *node = take_memory(store, sizeof *node);
    *node = (struct aw_timeline){.time = event->time, .event = event};
    return node;
}

static void add_version(struct aw_store *store, struct aw_index_slot *slot, struct aw_event *event,
                        enum aw_event_key by)
{
    struct aw_timeline *root =
        slot->has_timeline ? slot->timeline : create_node(store, slot->event);
    settle(store, event, by, aw_timeline_insert(&root, create_node(store, event)));
    store->perishable += malloc_usable_size(event);
    slot->timeline = root;
    prune(store, slot, by);
}

static void file_event(struct aw_store *store, struct aw_event *event, enum aw_event_key by,
                       struct aw_store_key key)
{
    struct aw_index_slot *slot = aw_index_claim(&store->indexes[by], key.bytes, key.hash);
    if (slot->event == NULL) {
        slot->event = event;
        settle(store, event, by, (struct aw_neighbours){0});
    } else if (!slot->has_timeline && slot->event->time <= store->floor &&
               event->time <= store->floor) {
        keep_the_later(store, slot, event, by);
    } else {
        add_version(store, slot, event, by);
    }
}

static void start_empty(struct aw_store *store)
{
    *store = (struct aw_store){.in_state = store->in_state,
                               .with_history = store->with_history,
                               .floor = store->with_history ? INT64_MIN : AW_NEVER - 1};
    aw_index_init(&store->indexes[AW_BY_MATCH], AW_BY_MATCH);
    aw_index_init(&store->indexes[AW_BY_RECORD], AW_BY_RECORD);
}

struct aw_store *aw_store_create(bool with_history)
{
    struct aw_store *store = aw_allocate(1, sizeof *store);
    store->with_history = with_history;
    start_empty(store);
    return store;
}

struct aw_store *aw_store_open(struct aw_state *state, const char *name, bool with_history)
{
    struct aw_store *store = aw_store_create(with_history);
    store->in_state = aw_allocate(1, sizeof *store->in_state);
    aw_state_store_init(store->in_state, state, name, with_history);
    return store;
}

struct aw_event_counts *aw_store_counts(struct aw_store *store)
{
    return &store->in_state->counts;
}

static void free_events(struct aw_store *store)
{
    store->floor = AW_NEVER;
    for (enum aw_event_key by = AW_BY_MATCH; by < AW_EVENT_KEY_COUNT; by++) {
        struct aw_index *index = &store->indexes[by];
        for (size_t i = 0; i < index->capacity; i++) {
            struct aw_index_slot *slot = aw_index_visit(index, i);
            if (slot->has_timeline)
                prune(store, slot, by);
            if (slot->event != NULL)
                release(store, slot->event, by);
        }
        aw_index_free(index);
    }
}

void aw_store_clear(struct aw_store *store)
{
    free_events(store);
    start_empty(store);
    if (store->in_state != NULL)
        aw_state_store_clear(store->in_state);
}

void aw_store_destroy(struct aw_store *store)
{
    free_events(store);
    if (store->in_state != NULL)
        aw_state_store_free(store->in_state);
    free(store->in_state);
    free(store);
}

struct aw_store_key aw_store_key_of(struct aw_bytes bytes)
{
    return (struct aw_store_key){bytes, aw_index_hash(bytes)};
}

static void put_in_memory(struct aw_store *store, const struct aw_side_record *record)
{
    bool matches = record->match.bytes.data != NULL;
    bool retracts = record->record_key.data != NULL;
    if (!matches && !retracts)
        return;
    struct aw_event *event = create_event(store, record);
    if (!event->has_value)
        store->perishable += malloc_usable_size(event);
    if (retracts)
        file_event(store, event, AW_BY_RECORD, aw_store_key_of(record->record_key));
    if (matches) /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): `held_by_match` has kept it */
        file_event(store, event, AW_BY_MATCH, record->match);
}

void aw_store_put_all(struct aw_store *store, const struct aw_side_record *records, size_t count)
{
    if (store->in_state != NULL) {
        aw_state_store_put_all(store->in_state, records, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        aw_index_prefetch_slot(&store->indexes[AW_BY_RECORD], aw_index_hash(records[i].record_key));
        aw_store_prefetch_slot(store, records[i].match);
    }
    for (size_t i = 0; i < count; i++)
        put_in_memory(store, &records[i]);
}

void aw_store_put(struct aw_store *store, const struct aw_side_record *record)
{
    aw_store_put_all(store, record, 1);
}

static const struct aw_event *version_at(const struct aw_index_slot *slot, int64_t time)
{
    if (slot->has_timeline)
        return aw_timeline_at(slot->timeline, time);
    return slot->event != NULL && slot->event->time <= time ? slot->event : NULL;
}

enum aw_lookup aw_store_find(const struct aw_store *store, struct aw_store_key key, int64_t time,
                             struct aw_store_hit *hit)
{
    if (key.bytes.data == NULL)
        return AW_LOOKUP_NULL_KEY;
    time = store->with_history ? before_never(time) : store->floor;
    if (AW_UNLIKELY(store->in_state != NULL))
        return aw_state_store_find(store->in_state, key.bytes, time, store->floor, hit);
    int64_t kept_time = time > store->floor ? time : store->floor;
    const struct aw_index_slot *slot =
        aw_index_find(&store->indexes[AW_BY_MATCH], key.bytes, key.hash);
    const struct aw_event *event = version_at(slot, kept_time);
    /* An event that stood from before `time` until the floor is the answer for all between. */
    if (event != NULL && event->time <= time && stands_at(event, kept_time)) {
        *hit = (struct aw_store_hit){aw_event_value(event), event->schema_id};
        return AW_LOOKUP_HIT;
    }
    if (time < store->floor)
        return AW_LOOKUP_TOO_LATE;
    if (event != NULL)
        return AW_LOOKUP_DELETED;
    return slot->event != NULL ? AW_LOOKUP_TOO_EARLY : AW_LOOKUP_NO_KEY;
}

void aw_store_prefetch_slot(const struct aw_store *store, struct aw_store_key key)
{
    aw_index_prefetch_slot(&store->indexes[AW_BY_MATCH], key.hash);
}

void aw_store_prefetch_event(const struct aw_store *store, struct aw_store_key key)
{
    aw_index_prefetch_event(&store->indexes[AW_BY_MATCH], key.hash);
}

void aw_store_prefetch_all(const struct aw_store *store, const struct aw_bytes *keys, size_t count)
{
    struct aw_space *matches = store->in_state->indexes[AW_BY_MATCH];
    matches->prefetch(matches, keys, count);
}

void aw_store_raise_floor(struct aw_store *store, int64_t floor)
{
    if (before_never(floor) > store->floor)
        store->floor = before_never(floor);
}

/* A key's only version that gives no answer is kept just to overrule older events on their way. */
static bool is_forgettable(const struct aw_store *store, const struct aw_event *event,
                           enum aw_event_key by, int64_t complete_before)
{
    if (event->time >= complete_before || event->time > store->floor)
        return false;
    return by == AW_BY_MATCH ? !stands_at(event, store->floor) : !event->held_by_match;
}

static void sweep_index(struct aw_store *store, struct aw_index *index, int64_t complete_before)
{
    for (size_t i = 0; i < index->capacity;) {
        struct aw_index_slot *slot = aw_index_visit(index, i);
        if (slot->has_timeline)
            prune(store, slot, index->by);
        if (slot->event == NULL || slot->has_timeline ||
            !is_forgettable(store, slot->event, index->by, complete_before)) {
            i++;
            continue;
        }
        release(store, slot->event, index->by);
        aw_index_remove(index, slot);
    }
    aw_index_shrink(index);
}

void aw_store_sweep(struct aw_store *store, int64_t complete_before)
{
    if (store->in_state != NULL && complete_before > INT64_MIN)
        aw_state_store_sweep(store->in_state,
                             store->floor < complete_before ? store->floor : complete_before - 1);
    sweep_index(store, &store->indexes[AW_BY_MATCH], complete_before);
    sweep_index(store, &store->indexes[AW_BY_RECORD], complete_before);
    store->perishable = 0;
}

bool aw_store_wants_sweep(const struct aw_store *store)
{
    return store->in_state != NULL ||
           store->perishable > SWEEP_AT_LEAST_BYTES + aw_store_bytes(store) / 4;
}

size_t aw_store_keys(const struct aw_store *store)
{
    return store->in_state != NULL ? store->in_state->counts.keys : store->keys;
}

size_t aw_store_bytes(const struct aw_store *store)
{
    if (store->in_state != NULL)
        return store->in_state->indexes[AW_BY_MATCH]->bytes +
               store->in_state->indexes[AW_BY_RECORD]->bytes + store->in_state->removals->bytes;
    size_t slots = store->indexes[AW_BY_MATCH].capacity + store->indexes[AW_BY_RECORD].capacity;
    return store->allocated + slots * sizeof(struct aw_index_slot);
}
