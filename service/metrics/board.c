#include <pthread.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/metrics/snapshot.h"

struct metrics_board {
    pthread_mutex_t lock;
    struct metrics_snapshot latest; /* its arrays are in the next two */
    struct aw_buffer inputs;
    struct aw_buffer partitions;
    char *plan;
};

struct metrics_board *metrics_board_create(const struct job *job)
{
    struct metrics_board *board = aw_allocate(1, sizeof *board);
    pthread_mutex_init(&board->lock, NULL);
    board->latest = (struct metrics_snapshot){
        .job = job,
        .metrics = {.phase = METRICS_STARTING, .not_ready = "starting"},
        .start_wall_ms = clock_wall_ms(),
        .posted_ms = clock_monotonic_ms(),
        .state_limit_bytes = job->enrich.max_state_bytes,
    };
    return board;
}

void metrics_board_destroy(struct metrics_board *board)
{
    if (board == NULL)
        return;
    pthread_mutex_destroy(&board->lock);
    aw_buffer_free(&board->inputs);
    aw_buffer_free(&board->partitions);
    free(board->plan);
    free(board);
}

/* Into arrays that have room. */
static void copy_metrics(struct metrics *to, const struct metrics *from,
                         struct metrics_input *inputs, struct metrics_partition *partitions)
{
    *to = *from;
    to->inputs = inputs;
    if (from->input_count > 0)
        memcpy(inputs, from->inputs, from->input_count * sizeof *inputs);
    to->partitions = partitions;
    if (from->partition_count > 0)
        memcpy(partitions, from->partitions, from->partition_count * sizeof *partitions);
}

void metrics_board_post(struct metrics_board *board, const struct metrics *metrics)
{
    int64_t now = clock_monotonic_ms();
    pthread_mutex_lock(&board->lock);
    struct metrics *held = &board->latest.metrics;
    copy_metrics(
        held, metrics,
        (void *)aw_buffer_reserve(&board->inputs, metrics->input_count * sizeof *held->inputs),
        (void *)aw_buffer_reserve(&board->partitions,
                                  metrics->partition_count * sizeof *held->partitions));
    board->latest.ready = metrics->not_ready[0] == '\0';
    board->latest.posted_ms = now;
    pthread_mutex_unlock(&board->lock);
}

void metrics_board_post_plan(struct metrics_board *board, const char *json)
{
    char *copy = aw_copy_text(json);
    pthread_mutex_lock(&board->lock);
    free(board->plan);
    board->plan = copy;
    pthread_mutex_unlock(&board->lock);
}

struct metrics_snapshot metrics_board_read(struct metrics_board *board, struct aw_arena *arena)
{
    pthread_mutex_lock(&board->lock);
    struct metrics_snapshot snapshot = board->latest;
    const struct metrics *held = &board->latest.metrics;
    copy_metrics(&snapshot.metrics, held,
                 aw_arena_allocate(arena, held->input_count, sizeof *held->inputs),
                 aw_arena_allocate(arena, held->partition_count, sizeof *held->partitions));
    for (size_t i = 0; i < held->input_count; i++)
        snapshot.metrics.inputs[i].topic = aw_arena_copy_text(arena, held->inputs[i].topic);
    pthread_mutex_unlock(&board->lock);
    return snapshot;
}

const char *metrics_board_read_plan(struct metrics_board *board, struct aw_arena *arena)
{
    pthread_mutex_lock(&board->lock);
    const char *plan = board->plan != NULL ? aw_arena_copy_text(arena, board->plan) : NULL;
    pthread_mutex_unlock(&board->lock);
    return plan;
}
