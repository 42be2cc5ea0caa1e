/* Only the current input is fetched. barrier.h says when the next one's turn has come. */
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/schedule/barrier.h"
#include "lib/schedule/scheduler.h"

enum {
    BARRIER_POLL_MS = 100,
    PROGRESS_POLL_MS = 1000,
};

struct append {
    struct aw_scheduler scheduler;
    const struct aw_group_progress *group;
    int64_t polled_ms;
    struct aw_round rest;
};

static void begin_round(struct aw_scheduler *self, struct aw_round *round)
{
    struct append *append = (struct append *)self;
    size_t last = append->group->input_count - 1;
    if (self->current_input < last)
        self->current_input = aw_append_phase(append->group, self->current_input);
    bool any_wanted = false;
    for (size_t i = 0; i < round->count; i++) {
        struct aw_partition *partition = round->partitions[i];
        partition->wanted =
            aw_append_may_emit(&partition->progress, partition->input, self->current_input);
        any_wanted |= partition->wanted;
    }
    append->rest = *round;
    if (self->current_input == last)
        return;
    /* Our share is finished, and others may be waiting for the commit. */
    round->needs_commit = !any_wanted;
    round->needs_group_progress =
        round->now_ms - append->polled_ms >= (any_wanted ? PROGRESS_POLL_MS : BARRIER_POLL_MS);
    if (round->needs_group_progress)
        append->polled_ms = round->now_ms;
}

static struct aw_partition *next(struct aw_scheduler *self, int64_t *until)
{
    return aw_round_take_any(&((struct append *)self)->rest, until);
}

static void destroy(struct aw_scheduler *self)
{
    free(self);
}

struct aw_scheduler *aw_append_scheduler(const struct aw_group_progress *group)
{
    struct append *append = aw_allocate(1, sizeof *append);
    append->scheduler = (struct aw_scheduler){begin_round, next, destroy, 0};
    append->group = group;
    return &append->scheduler;
}
