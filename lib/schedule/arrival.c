#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/schedule/scheduler.h"
#include "lib/schedule/turns.h"

struct arrival {
    struct aw_scheduler scheduler;
    struct aw_turns turns;
    struct aw_round rest;
};

static struct aw_turns_input *input_of(struct aw_turns *turns, const struct aw_partition *partition)
{
    if (partition->input >= turns->input_count) {
        turns->inputs = aw_reallocate(turns->inputs, partition->input + 1, sizeof *turns->inputs);
        while (turns->input_count <= partition->input)
            turns->inputs[turns->input_count++] = (struct aw_turns_input){0};
    }
    return &turns->inputs[partition->input];
}

static void begin_round(struct aw_scheduler *self, struct aw_round *round)
{
    struct arrival *arrival = (struct arrival *)self;
    struct aw_turns *turns = &arrival->turns;
    for (size_t i = 0; i < turns->input_count; i++) {
        turns->inputs[i].received = 0;
        turns->inputs[i].behind = false;
    }
    for (size_t i = 0; i < round->count; i++) {
        const struct aw_partition *partition = round->partitions[i];
        struct aw_turns_input *input = input_of(turns, partition);
        input->received += partition->received;
        input->behind |= partition->fetching && partition->fetched < partition->end;
    }
    aw_turns_take(turns, round->now_ms);
    for (size_t i = 0; i < round->count; i++) {
        struct aw_partition *partition = round->partitions[i];
        partition->wanted = true;
        partition->paused = turns->inputs[partition->input].paused;
    }
    arrival->rest = *round;
}

static struct aw_partition *next(struct aw_scheduler *self, int64_t *until)
{
    return aw_round_take_any(&((struct arrival *)self)->rest, until);
}

static void destroy(struct aw_scheduler *self)
{
    free(((struct arrival *)self)->turns.inputs);
    free(self);
}

struct aw_scheduler *aw_arrival_scheduler(void)
{
    struct arrival *arrival = aw_allocate(1, sizeof *arrival);
    arrival->scheduler = (struct aw_scheduler){begin_round, next, destroy, 0};
    return &arrival->scheduler;
}
