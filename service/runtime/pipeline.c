#include "service/runtime/pipeline.h"

#include "lib/base/memory.h"
#include "lib/join/memory_state.h"
#include "service/operators/avro_key.h"
#include "service/operators/compute.h"
#include "service/operators/decode.h"
#include "service/operators/join.h"
#include "service/runtime/encoder.h"

enum aw_mode pipeline_mode(const struct job *job)
{
    static const enum aw_mode modes[] = {
        [JOB_MERGE] = AW_MODE_MERGE,
        [JOB_APPEND] = AW_MODE_APPEND,
        [JOB_ENRICH] = AW_MODE_ENRICH,
    };
    return modes[job->mode];
}

static struct aw_scheduler *choose_scheduler(const struct job *job,
                                             const struct aw_group_progress *group)
{
    if (job->mode == JOB_APPEND)
        return aw_append_scheduler(group);
    return job->merge.order == JOB_ORDER_TIME ? aw_time_scheduler() : aw_arrival_scheduler();
}

/* Gives the link for the operator after it. */
static struct stream_operator **add(struct stream_operator **link, struct stream_operator *added)
{
    *link = added;
    return &added->next;
}

/* The steps that inputs and sides take alike. `side` is NULL for the inputs' one chain. */
static struct stream_operator **add_reading(struct stream_operator **link, const struct job *job,
                                            const struct job_input *side)
{
    bool computes = false;
    for (const struct job_input *input = job->inputs; input < job->inputs + job->input_count;
         input++) {
        if (side != NULL ? input == side : input->role == JOB_INPUT)
            computes |= job_step_is_used(&input->step);
    }
    link = add(link, decode_create());
    return computes ? add(link, compute_create_for_inputs(job)) : link;
}

static struct stream_operator *build_join(const struct consumer *consumer, struct aw_state *state,
                                          struct sink *sink, size_t *side_count)
{
    struct side **sides = aw_allocate(consumer->input_count, sizeof *sides);
    for (size_t i = 0; i < consumer->input_count; i++) {
        if (!input_is_side(consumer->inputs[i]))
            continue;
        struct side *side = side_create(consumer->inputs[i], *side_count);
        if (side->input->settings->collects)
            side_use_table(side, state, AW_SIDE_SORTED);
        add(add_reading(&side->chain, consumer->job, side->input->settings), &side->base);
        sides[(*side_count)++] = side;
    }
    return join_create(consumer->job, sides, *side_count, sink);
}

struct pipeline pipeline_build(const struct consumer *consumer,
                               const struct aw_group_progress *group,
                               struct transaction *transaction)
{
    const struct job *job = consumer->job;
    struct pipeline pipeline = {.scheduler = choose_scheduler(job, group),
                                .state = aw_memory_state_create()};
    bool rewrites_keys = job_reconciles_keys(job);
    size_t side_count = 0;
    struct stream_operator **link = add_reading(&pipeline.chain, job, NULL);
    if (job_has_sides(job))
        link = add(link, build_join(consumer, pipeline.state, transaction->sink, &side_count));
    if (job_step_is_used(&job->output.step))
        link = add(link, compute_create_for_output(job));
    if (rewrites_keys)
        link = add(link, avro_key_create());
    add(link, encoder_create(transaction, rewrites_keys));
    pipeline.share_count = 1 + side_count + (job->output.step.compute.count > 0);
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    chain_destroy(pipeline->chain);
    pipeline->state->destroy(pipeline->state);
    pipeline->scheduler->destroy(pipeline->scheduler);
}
