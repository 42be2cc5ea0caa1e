#include "service/runtime/pipeline.h"

#include "lib/base/memory.h"
#include "lib/join/memory_state.h"
#include "service/operators/avro_key.h"
#include "service/operators/changes.h"
#include "service/operators/compute.h"
#include "service/operators/copartitioning.h"
#include "service/operators/decode.h"
#include "service/operators/join.h"
#include "service/operators/last_rows.h"
#include "service/operators/output_key.h"
#include "service/operators/replay.h"
#include "service/operators/unavailable.h"
#include "service/operators/unwrap.h"
#include "service/runtime/encoder.h"
#include "service/runtime/outlet.h"

enum aw_mode pipeline_mode(const struct job *job)
{
    static const enum aw_mode modes[] = {
        [JOB_MERGE] = AW_MODE_MERGE,
        [JOB_APPEND] = AW_MODE_APPEND,
        [JOB_ENRICH] = AW_MODE_ENRICH,
    };
    return modes[job->mode];
}

static struct aw_scheduler *choose_scheduler(const struct consumer *consumer,
                                             const struct aw_group_progress *group)
{
    const struct job *job = consumer->job;
    if (consumer->dead_letters != NULL)
        return aw_arrival_scheduler();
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

static void add_first(struct pipeline *pipeline, struct stream_operator *added)
{
    added->next = pipeline->chain;
    pipeline->chain = added;
}

/* `side` is NULL for the inputs' one chain, here and below. */
static bool is_in_chain(const struct job_input *input, const struct side *side)
{
    return side != NULL ? input == side->input->settings : input->role == JOB_INPUT;
}

static bool unwraps(const struct job *job, const struct side *side)
{
    bool any = false;
    for (size_t i = 0; i < job->input_count; i++)
        any |= is_in_chain(&job->inputs[i], side) && job->inputs[i].unwrap != JOB_UNWRAP_NONE;
    return any;
}

/* What follows decoding, for inputs and sides alike. `table`, which may be NULL, gets the rows
 * before any is filtered out. */
static struct stream_operator **add_reading(struct stream_operator **link, const struct job *job,
                                            struct side *side, struct stream_operator *table)
{
    bool computes = false;
    for (size_t i = 0; i < job->input_count; i++)
        computes |= is_in_chain(&job->inputs[i], side) && job_step_is_used(&job->inputs[i].step);
    if (unwraps(job, side))
        link = add(link, unwrap_create(job));
    if (unwraps(job, side) && side != NULL)
        link = add(link, last_rows_create(side));
    if (table != NULL)
        link = add(link, table);
    if (computes)
        link = add(link, compute_create_for_inputs(job));
    if (unwraps(job, side) && job_has_sides(job))
        link = add(link, unavailable_create(side != NULL ? UNAVAILABLE_IF_WRITTEN
                                                         : UNAVAILABLE_IF_MATCHED));
    return link;
}

static struct side *build_side(const struct side_builder *builder, struct input *input,
                               size_t index, int32_t number)
{
    struct side *side = side_create(input, index, number);
    if (input->settings->collects)
        side_use_table(side, builder->state, AW_SIDE_SORTED);
    else if (builder->job->enrich.emit == JOB_EMIT_CHANGES)
        side_use_table(side, builder->state, AW_SIDE_NEWEST);
    if (builder->is_on_disk)
        side_use_disk(side, builder->state);
    struct stream_operator **link = &side->chain;
    if (input->settings->is_partitioned)
        link = add(link, copartitioning_create_for_side(builder->copartitioning));
    add(add_reading(add(link, decode_create()), builder->job, side, NULL), &side->base);
    return side;
}

static struct stream_operator *build_join(const struct consumer *consumer,
                                          struct side_builder builder, struct sink *sink,
                                          size_t *side_count)
{
    struct side **sides = aw_allocate(consumer->input_count, sizeof *sides);
    for (size_t i = 0; i < consumer->input_count; i++) {
        if (!input_is_side(consumer->inputs[i]) || consumer->inputs[i] == consumer->output)
            continue;
        sides[*side_count] =
            build_side(&builder, consumer->inputs[i], *side_count, SIDE_OF_THE_JOB);
        (*side_count)++;
    }
    struct stream_operator *join = join_create(builder, sides, *side_count, sink);
    join_sides(join)->timing.is_unordered = consumer->dead_letters != NULL;
    return join;
}

struct pipeline pipeline_build(const struct consumer *consumer,
                               const struct aw_group_progress *group,
                               struct transaction *transaction, struct state_folder *folder)
{
    const struct job *job = consumer->job;
    struct pipeline pipeline = {.scheduler = choose_scheduler(consumer, group),
                                .state = folder != NULL ? folder->state : aw_memory_state_create(),
                                .folder = folder};
    bool rewrites_keys = job_reconciles_keys(job);
    size_t side_count = 0;
    struct side_builder builder = {build_side, job, pipeline.state, folder != NULL,
                                   job_has_partitioned_side(job) ? copartitioning_create(consumer)
                                                                 : NULL};
    struct stream_operator *join =
        job_has_sides(job) ? build_join(consumer, builder, transaction->sink, &side_count) : NULL;
    struct stream_operator *encoder =
        encoder_create(transaction, rewrites_keys || job_builds_keys(job));
    pipeline.share_count = 1 + side_count + (job->output.step.compute.count > 0);
    pipeline.chain = decode_create();
    struct changes_operators changes = {0};
    if (job->enrich.emit == JOB_EMIT_CHANGES)
        changes = changes_create(&(struct changes_setup){consumer, pipeline.state, join_sides(join),
                                                         pipeline.chain, pipeline.share_count,
                                                         outlet_create(job, encoder, transaction)});
    struct stream_operator **link = add_reading(&pipeline.chain->next, job, NULL, changes.first);
    if (join != NULL)
        link = add(link, join);
    if (job_step_is_used(&job->output.step))
        link = add(link, compute_create_for_output(job));
    if (rewrites_keys)
        link = add(link, avro_key_create());
    if (job_builds_keys(job))
        link = add(link, output_key_create(job));
    if (unwraps(job, NULL))
        link = add(link, unavailable_create(UNAVAILABLE_IF_WRITTEN));
    if (changes.last != NULL)
        link = add(link, changes.last);
    add(link, encoder);
    if (builder.copartitioning != NULL)
        add_first(&pipeline, builder.copartitioning);
    if (consumer->dead_letters != NULL)
        add_first(&pipeline, replay_create(consumer));
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    chain_destroy(pipeline->chain);
    if (pipeline->folder == NULL)
        pipeline->state->destroy(pipeline->state);
    pipeline->scheduler->destroy(pipeline->scheduler);
}
