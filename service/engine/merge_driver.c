/* `mode: merge`: every owned lane is open, and records go as they come. lib/modes/merge.h keeps
 * that fair. */
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/modes/merge.h"
#include "service/engine/partitions.h"
#include "service/engine/relay.h"

struct merge_driver {
    struct driver driver;
    struct aw_merge merge;
};

static bool resume(struct driver *self, struct engine *engine)
{
    (void)self;
    return partitions_open_owned(engine);
}

static bool is_behind(const struct engine_input *input)
{
    for (int32_t p = 0; p < input->lane_count; p++) {
        if (input->lanes[p]->fetching && input->lanes[p]->fetched < input->ends[p])
            return true;
    }
    return false;
}

static bool advance(struct driver *self, struct engine *engine)
{
    struct aw_merge *merge = &((struct merge_driver *)self)->merge;
    for (size_t i = 0; i < merge->input_count; i++) {
        merge->inputs[i].received = engine->metrics.inputs[i].records_read;
        merge->inputs[i].behind = is_behind(&engine->inputs[i]);
    }
    aw_merge_take_turns(merge, engine->now_ms);
    for (size_t i = 0; i < engine->lane_count; i++) {
        struct lane *lane = engine->lanes[i];
        lane->resting = merge->inputs[lane->place.input].resting;
        if (lane->held_count > 0 && !relay_lane(engine, lane))
            return false;
    }
    return true;
}

static void destroy(struct driver *self)
{
    free(((struct merge_driver *)self)->merge.inputs);
    free(self);
}

struct driver *merge_driver_create(const struct job *job)
{
    struct merge_driver *merge = aw_allocate(1, sizeof *merge);
    merge->driver = (struct driver){.resume = resume, .advance = advance, .destroy = destroy};
    merge->merge.inputs = aw_allocate(job->input_count, sizeof *merge->merge.inputs);
    merge->merge.input_count = job->input_count;
    return &merge->driver;
}
