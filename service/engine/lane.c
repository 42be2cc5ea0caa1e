#include "service/engine/lane.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/modes/append.h"

/* What all open lanes may hold between them, and what one may in any case. */
enum {
    SHARED_RECORDS = 60000,
    SHARED_BYTES = 16 * 1024 * 1024,
    LEAST_RECORDS = 2048,
    LEAST_BYTES = 256 * 1024,
    FIRST_CAPACITY = 16,
};

struct lane *lane_create(struct source *source, struct place place, bool side)
{
    struct lane *lane = aw_allocate(1, sizeof *lane);
    lane->source = source;
    lane->place = place;
    lane->side = side;
    lane->mark = AW_NO_MARK;
    lane->committed = AW_NO_OFFSET;
    return lane;
}

static void drop_first(struct lane *lane)
{
    const struct record *record = lane_held(lane, 0);
    if (record->handle != NULL)
        lane->source->release(lane->source, record);
    lane->held_bytes -= record->key.size + record->value.size;
    lane->held_count--;
    /* An emptied ring starts over, so that only its front need stay in the cache. */
    lane->held_first = lane->held_count > 0 ? lane->held_first + 1 : 0;
}

static void drop_all(struct lane *lane)
{
    while (lane->held_count > 0)
        drop_first(lane);
}

void lane_destroy(struct lane *lane)
{
    drop_all(lane);
    free(lane->held);
    free(lane);
}

static bool set_fetching(struct lane *lane, bool fetching, struct aw_error *err)
{
    if (lane->fetching == fetching)
        return true;
    lane->fetching = fetching;
    return fetching ? lane->source->fetch(lane->source, lane->place, lane->fetched, err)
                    : lane->source->halt(lane->source, lane->place, err);
}

bool lane_close(struct lane *lane, struct aw_error *err)
{
    drop_all(lane);
    lane->open = false;
    lane->at_end = false;
    return set_fetching(lane, false, err);
}

bool lane_open(struct lane *lane, struct aw_error *err)
{
    if (!lane_close(lane, err))
        return false;
    lane->open = true;
    lane->fetched = lane->mark.offset;
    return set_fetching(lane, true, err);
}

AW_RARE static void grow(struct lane *lane)
{
    size_t capacity = lane->held_capacity > 0 ? lane->held_capacity * 2 : FIRST_CAPACITY;
    struct record *held = aw_allocate(capacity, sizeof *held);
    for (size_t i = 0; i < lane->held_count; i++)
        held[i] = *lane_held(lane, i);
    free(lane->held);
    lane->held = held;
    lane->held_capacity = capacity;
    lane->held_first = 0;
}

void lane_hold(struct lane *lane, const struct record *record)
{
    if (AW_UNLIKELY(!lane->fetching || record->offset < lane->fetched)) {
        if (record->handle != NULL)
            lane->source->release(lane->source, record);
        return;
    }
    if (AW_UNLIKELY(lane->held_count == lane->held_capacity))
        grow(lane);
    lane->held[(lane->held_first + lane->held_count++) & (lane->held_capacity - 1)] = *record;
    lane->held_bytes += record->key.size + record->value.size;
    lane->fetched = record->offset + (record->handle != NULL);
}

static size_t share(size_t shared, size_t least, size_t open_lanes)
{
    return shared / open_lanes > least ? shared / open_lanes : least;
}

struct lane_load lane_load_of(struct lane *const *lanes, size_t count)
{
    struct lane_load load = {0};
    for (size_t i = 0; i < count; i++) {
        load.open_lanes += lanes[i]->open;
        load.records += lanes[i]->held_count;
        load.bytes += lanes[i]->held_bytes;
    }
    return load;
}

bool lane_regulate(struct lane *lane, struct lane_load load, struct aw_error *err)
{
    /* Halting throws away what was prefetched, so it must be rare: a lane may use the room that
     * others leave, and resumes only when nearly dry. */
    bool crowded = load.records >= SHARED_RECORDS / 2 || load.bytes >= SHARED_BYTES / 2;
    if (lane->resting)
        return set_fetching(lane, false, err);
    if (!lane->open || (lane->fetching && !crowded))
        return true;
    size_t divisor = lane->fetching ? 1 : 4;
    bool has_room =
        lane->held_count < share(SHARED_RECORDS, LEAST_RECORDS, load.open_lanes) / divisor &&
        lane->held_bytes < share(SHARED_BYTES, LEAST_BYTES, load.open_lanes) / divisor;
    return set_fetching(lane, has_room, err);
}

const struct record *lane_peek(struct lane *lane)
{
    while (lane->held_count > 0) {
        const struct record *record = lane_held(lane, 0);
        if (AW_UNLIKELY(!aw_append_reach(&lane->mark, record->offset)))
            return NULL;
        lane->at_end = record->handle == NULL;
        if (AW_LIKELY(!lane->at_end))
            return record;
        /* Past trailing transaction markers, so that the committed lag comes to 0. */
        lane->mark.offset = record->offset;
        drop_first(lane);
    }
    return NULL;
}

void lane_pass(struct lane *lane)
{
    lane->mark.offset = lane_held(lane, 0)->offset + 1;
    drop_first(lane);
}
