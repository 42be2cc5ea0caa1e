#include "service/runtime/saving.h"

#include "service/base/clock.h"

static bool claim(struct saving *saving, struct aw_error *err)
{
    struct aw_buffer cluster_id = {0};
    saving->consumer->source->cluster_id(saving->consumer->source, &cluster_id);
    saving->has_claimed =
        state_folder_claim(saving->pipeline->folder, aw_buffer_text(&cluster_id), err);
    aw_buffer_free(&cluster_id);
    return saving->has_claimed;
}

bool saving_resume(struct saving *saving, struct aw_error *err)
{
    bool drained = false;
    bool is_done = true;
    bool went = (saving->has_claimed || claim(saving, err)) &&
                consumer_poll(saving->consumer, 0, &drained, err) &&
                chain_resume(saving->pipeline->chain, &is_done, err);
    saving->has_resumed = went && is_done;
    /* What was fetched only to confirm a checkpoint does not count as read. */
    for (size_t i = 0; i < saving->consumer->input_count; i++) {
        struct metrics_input *metrics = &saving->consumer->inputs[i]->metrics;
        metrics->records_read = metrics->bytes_read = 0;
    }
    return went;
}

static bool save(const struct pipeline *pipeline, struct aw_error *err)
{
    chain_checkpoint(pipeline->chain);
    return state_folder_save(pipeline->folder, err);
}

bool saving_save_when_due(struct saving *saving, struct aw_error *err)
{
    const struct pipeline *pipeline = saving->pipeline;
    if (pipeline->folder == NULL)
        return true;
    return state_folder_is_save_due(pipeline->folder, clock_monotonic_ms())
               ? save(pipeline, err)
               : aw_state_check(pipeline->state, err);
}

bool saving_finish(struct saving *saving, bool succeeded, struct aw_error *err)
{
    if (!saving->has_resumed)
        return succeeded;
    struct aw_error later;
    return save(saving->pipeline, succeeded ? err : &later) && succeeded;
}
