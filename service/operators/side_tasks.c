#include "service/operators/side_tasks.h"

#include <stdlib.h>

#include "lib/base/memory.h"

struct side_task {
    struct sides sides;
    struct assignment stream; /* empty in a task that was lost, and is yet to be dropped */
};

void side_tasks_init(struct side_tasks *tasks, struct sides *whole, struct side_builder builder)
{
    *tasks = (struct side_tasks){
        .whole = whole, .builder = builder, .has_dropped_saved = !builder.is_on_disk};
    for (size_t s = 0; s < whole->count; s++)
        tasks->side_count += whole->all[s]->input->settings->is_partitioned;
}

static void destroy_task(struct side_task **task)
{
    sides_free(&(*task)->sides);
    free((*task)->stream.partitions);
    free(*task);
    *task = NULL;
}

void side_tasks_free(struct side_tasks *tasks)
{
    for (int32_t number = 0; number < tasks->task_count; number++) {
        if (tasks->tasks[number] != NULL)
            destroy_task(&tasks->tasks[number]);
    }
    free(tasks->tasks);
    free(tasks->stream_places);
}

static struct side_task *create_task(const struct side_tasks *tasks, int32_t number)
{
    struct side_task *task = aw_allocate(1, sizeof *task);
    struct side **all = aw_allocate(tasks->side_count, sizeof *all);
    size_t count = 0;
    for (size_t s = 0; s < tasks->whole->count; s++) {
        const struct side *whole = tasks->whole->all[s];
        if (!whole->input->settings->is_partitioned)
            continue;
        all[count] = tasks->builder.build(&tasks->builder, whole->input, s, number);
        all[count]->whole = tasks->whole->all[s];
        all[count]->table.touched = whole->table.touched;
        all[count++]->table.context = whole->table.context;
    }
    sides_init(&task->sides, tasks->whole->job, all, count);
    task->sides.is_checked = true; /* one partition tells too little */
    task->sides.is_resuming = tasks->builder.is_on_disk;
    return task;
}

static struct side_task *find_or_add(struct side_tasks *tasks, int32_t number)
{
    if (number >= tasks->task_count)
        tasks->tasks = aw_reallocate(tasks->tasks, (size_t)number + 1, sizeof *tasks->tasks);
    while (number >= tasks->task_count)
        tasks->tasks[tasks->task_count++] = NULL;
    if (tasks->tasks[number] == NULL)
        tasks->tasks[number] = create_task(tasks, number);
    return tasks->tasks[number];
}

static void link_tasks(struct side_tasks *tasks)
{
    struct sides *last = tasks->whole;
    for (int32_t number = 0; number < tasks->task_count; number++) {
        if (tasks->tasks[number] != NULL && tasks->tasks[number]->stream.count > 0)
            last = last->next = &tasks->tasks[number]->sides;
    }
    last->next = NULL;
}

static bool bind_task(const struct side_tasks *tasks, const struct side_task *task,
                      struct aw_error *err)
{
    for (size_t s = 0; s < task->sides.count; s++) {
        if (!chain_bind(task->sides.all[s]->chain, tasks->plan, err))
            return false;
    }
    return true;
}

bool side_tasks_bind(struct side_tasks *tasks, const struct catalog_plan *plan,
                     struct aw_error *err)
{
    tasks->plan = plan;
    for (int32_t number = 0; number < tasks->task_count; number++) {
        if (tasks->tasks[number] != NULL && !bind_task(tasks, tasks->tasks[number], err))
            return false;
    }
    return true;
}

void side_tasks_restore(struct side_tasks *tasks, const struct assignment *assignment)
{
    if (tasks->side_count == 0)
        return;
    for (int32_t number = 0; number < tasks->task_count; number++) {
        if (tasks->tasks[number] != NULL)
            tasks->tasks[number]->stream.count = 0;
    }
    tasks->stream_places =
        aw_reallocate(tasks->stream_places, assignment->count, sizeof *tasks->stream_places);
    for (size_t i = 0; i < assignment->count; i++) {
        struct assignment *stream = &find_or_add(tasks, assignment->partitions[i]->number)->stream;
        stream->partitions =
            aw_reallocate(stream->partitions, stream->count + 1, sizeof *stream->partitions);
        tasks->stream_places[i] = stream->count;
        stream->partitions[stream->count++] = assignment->partitions[i];
    }
    for (int32_t number = 0; number < tasks->task_count; number++) {
        struct side_task *task = tasks->tasks[number];
        if (task == NULL)
            continue;
        task->sides.stream_places = tasks->stream_places;
        sides_restore(&task->sides, &task->stream);
    }
    link_tasks(tasks);
}

static bool drop_task(struct side_tasks *tasks, int32_t number, struct aw_error *err)
{
    struct sides *sides = &tasks->tasks[number]->sides;
    for (size_t s = 0; s < sides->count; s++) {
        if (tasks->builder.is_on_disk)
            checkpoint_remove(sides->all[s]->checkpoint);
        /* A checkpoint that is being confirmed has the partition open too. */
        if (!side_empty(sides->all[s], err) ||
            !partition_close(sides->all[s]->input->partitions[number], err))
            return false;
    }
    destroy_task(&tasks->tasks[number]);
    return true;
}

/* An earlier process may have left any partition on disk. */
static void add_saved_tasks(struct side_tasks *tasks)
{
    tasks->has_dropped_saved = true;
    for (size_t s = 0; s < tasks->whole->count; s++) {
        const struct input *input = tasks->whole->all[s]->input;
        for (int32_t p = 0; input->settings->is_partitioned && p < input->partition_count; p++)
            (void)find_or_add(tasks, p);
    }
}

static bool take_up_task(const struct side_tasks *tasks, struct side_task *task,
                         struct operator_poll *poll, struct aw_error *err)
{
    if (task->sides.all[0]->matcher.planned == NULL && !bind_task(tasks, task, err))
        return false;
    if (!task->sides.is_resuming)
        return true;
    bool is_done = true;
    if (!sides_resume(&task->sides, &is_done, err))
        return false;
    task->sides.is_resuming = !is_done;
    poll->is_waiting |= !is_done;
    return true;
}

bool side_tasks_poll(struct side_tasks *tasks, struct operator_poll *poll, struct aw_error *err)
{
    if (!tasks->has_dropped_saved)
        add_saved_tasks(tasks);
    for (int32_t number = 0; number < tasks->task_count; number++) {
        struct side_task *task = tasks->tasks[number];
        if (task != NULL && !(task->stream.count > 0 ? take_up_task(tasks, task, poll, err)
                                                     : drop_task(tasks, number, err)))
            return false;
    }
    return true;
}

void side_tasks_checkpoint(struct side_tasks *tasks)
{
    for (int32_t number = 0; number < tasks->task_count; number++) {
        if (tasks->tasks[number] != NULL)
            sides_checkpoint(&tasks->tasks[number]->sides);
    }
}

bool side_tasks_check(struct side_tasks *tasks, struct aw_error *err)
{
    tasks->is_in_doubt = false;
    const struct sides *first = tasks->whole->next;
    for (size_t s = 0; first != NULL && s < tasks->side_count; s++) {
        struct side *whole = first->all[s]->whole;
        bool has_bad_record = false;
        bool is_at_end = true;
        for (const struct sides *each = first; each != NULL && !whole->has_good_record;
             each = each->next) {
            whole->has_good_record = each->all[s]->has_good_record;
            has_bad_record |= each->all[s]->has_bad_record;
            is_at_end &= each->all[s]->open_count > 0 && aw_timing_is_at_end(&each->timing, 1 + s);
        }
        if (whole->has_good_record || !has_bad_record)
            continue;
        if (is_at_end)
            return sides_fail_for_bad_records(whole, err);
        tasks->is_in_doubt = true;
    }
    return true;
}

struct sides *side_tasks_select(const struct side_tasks *tasks, const struct partition *partition,
                                struct side **holders)
{
    struct sides *sides = &tasks->tasks[partition->number]->sides;
    for (size_t s = 0; s < sides->count; s++)
        holders[sides->all[s]->matcher.side] = sides->all[s];
    return sides;
}
