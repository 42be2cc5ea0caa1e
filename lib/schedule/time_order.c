#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/schedule/scheduler.h"

struct time_order {
    struct aw_scheduler scheduler;
    struct aw_partition **heap; /* of those with a record, the earliest first */
    size_t count;
    size_t capacity;
    bool first_has_gone; /* so its place in the heap is out of date */
};

static bool goes_before(const struct aw_partition *a, const struct aw_partition *b)
{
    return a->next_time != b->next_time ? a->next_time < b->next_time : a->rank < b->rank;
}

/* Of the two below `parent`; `count` if there is none. */
static size_t earlier_child(const struct time_order *order, size_t parent)
{
    size_t left = 2 * parent + 1;
    if (left + 1 >= order->count)
        return left < order->count ? left : order->count;
    return left + goes_before(order->heap[left + 1], order->heap[left]);
}

static void sink(struct time_order *order, size_t at)
{
    struct aw_partition *sinking = order->heap[at];
    for (size_t child = earlier_child(order, at);
         child < order->count && goes_before(order->heap[child], sinking);
         child = earlier_child(order, at)) {
        order->heap[at] = order->heap[child];
        at = child;
    }
    order->heap[at] = sinking;
}

/* Records behind an open transaction are unread too, though the fetch stops before them. */
static bool is_awaited(const struct aw_partition *partition)
{
    return !partition->has_record && (!partition->at_end || partition->fetched < partition->end);
}

static void begin_round(struct aw_scheduler *self, struct aw_round *round)
{
    struct time_order *order = (struct time_order *)self;
    if (round->count > order->capacity) {
        order->capacity = round->count;
        order->heap = aw_reallocate(order->heap, order->capacity, sizeof *order->heap);
    }
    order->count = 0;
    order->first_has_gone = false;
    bool waits = false;
    for (size_t i = 0; i < round->count; i++) {
        struct aw_partition *partition = round->partitions[i];
        partition->wanted = true;
        partition->is_awaited = is_awaited(partition);
        waits |= partition->is_awaited;
        if (partition->has_record)
            order->heap[order->count++] = partition;
    }
    if (waits)
        order->count = 0;
    for (size_t i = order->count / 2; i-- > 0;)
        sink(order, i);
}

static void put_back_first(struct time_order *order)
{
    const struct aw_partition *first = order->heap[0];
    if (first->blocked || is_awaited(first))
        order->count = 0;
    else if (!first->has_record)
        order->heap[0] = order->heap[--order->count];
    if (order->count > 0)
        sink(order, 0);
}

static struct aw_partition *next(struct aw_scheduler *self, int64_t *until)
{
    struct time_order *order = (struct time_order *)self;
    if (order->first_has_gone)
        put_back_first(order);
    order->first_has_gone = order->count > 0;
    if (order->count == 0)
        return NULL;
    struct aw_partition *first = order->heap[0];
    *until = INT64_MAX;
    if (order->count > 1) {
        const struct aw_partition *second = order->heap[earlier_child(order, 0)];
        *until = second->next_time - (second->rank < first->rank);
    }
    return first;
}

static void destroy(struct aw_scheduler *self)
{
    free(((struct time_order *)self)->heap);
    free(self);
}

struct aw_scheduler *aw_time_scheduler(void)
{
    struct time_order *order = aw_allocate(1, sizeof *order);
    order->scheduler = (struct aw_scheduler){begin_round, next, destroy, 0};
    return &order->scheduler;
}
