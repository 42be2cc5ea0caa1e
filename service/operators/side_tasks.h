/* The partitioned sides of a join. As in Kafka Streams, a task stands for one partition number: it
 * holds that partition of each of them, for the inputs' partitions of that number. Each has a
 * timing of its own, so one that loads holds up no other. Among the job's sides a partitioned one
 * reads nothing itself. */
#pragma once

#include "service/operators/sides.h"

/* Makes the sides of a job, with their chains. It borrows all. */
struct side_builder {
    /* `number` and `index` are those of `side_create`. */
    struct side *(*build)(const struct side_builder *self, struct input *input, size_t index,
                          int32_t number);
    const struct job *job;
    struct aw_state *state;
    bool is_on_disk;
    struct stream_operator *copartitioning; /* NULL with no partitioned side */
};

struct side_tasks {
    struct sides *whole; /* the job's sides; those of the tasks are linked behind them */
    struct side_builder builder;
    const struct catalog_plan *plan;
    size_t side_count;        /* that are partitioned */
    struct side_task **tasks; /* by partition number; NULL where this replica has none */
    int32_t task_count;
    size_t *stream_places; /* by assignment index: a partition's place in its task */
    bool has_dropped_saved;
    bool is_in_doubt; /* a side has shown only bad records so far, so no row may go */
};

/* Borrows `whole`. */
void side_tasks_init(struct side_tasks *tasks, struct sides *whole, struct side_builder builder);
void side_tasks_free(struct side_tasks *tasks);

/* As those of an operator. `poll` only drops and takes up tasks; sides_poll reads them. */
AW_MUST_USE bool side_tasks_bind(struct side_tasks *tasks, const struct catalog_plan *plan,
                                 struct aw_error *err);
void side_tasks_restore(struct side_tasks *tasks, const struct assignment *assignment);
AW_MUST_USE bool side_tasks_poll(struct side_tasks *tasks, struct operator_poll *poll,
                                 struct aw_error *err);
void side_tasks_checkpoint(struct side_tasks *tasks);

/* Fails for a side of which this replica has bad records and no good one. Call it after reading. */
AW_MUST_USE bool side_tasks_check(struct side_tasks *tasks, struct aw_error *err);

/* The sides of an assigned partition's task. For each that it has, it sets `holders`, which goes by
 * the job's sides. */
struct sides *side_tasks_select(const struct side_tasks *tasks, const struct partition *partition,
                                struct side **holders);
