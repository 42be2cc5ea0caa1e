/* Restores a view from Kafka: has the inputs' earlier records go through the chain again, reads the
 * output topic, and tells the view when all is there. */
#pragma once

#include "lib/join/view.h"
#include "service/consumer/consumer.h"
#include "service/operators/key_framings.h"
#include "service/operators/sides.h"

/* Set the first four members, and zero the rest. */
struct view_loader {
    struct aw_view *view;
    const struct consumer *consumer;
    bool keys_can_pass; /* from one row to another, and so from one replica to another */
    const struct sides *sides;

    const struct assignment *assignment;
    struct partition **partitions; /* by their numbers in the view; NULL for those dropped */
    bool has_begun;
    bool has_read_others; /* the output and the sides */
    bool has_finished_once;
    struct aw_buffer goals;
    struct aw_arena arena;
    struct aw_table inputs; /* by topic; those with a partition here */
    struct aw_buffer header_list;
    struct key_framings framings; /* of what the view knows to be written */
};

void view_loader_free(struct view_loader *loader);

/* As that of an operator. It keeps the rows of the partitions that stay here, if `keeps_rows`. */
void view_loader_restore(struct view_loader *loader, const struct assignment *assignment,
                         bool keeps_rows);

/* As that of an operator, after the join's. */
AW_MUST_USE bool view_loader_poll(struct view_loader *loader, struct operator_poll *poll,
                                  struct aw_error *err);

/* The offsets that it has yet to read, as far as it knows. */
uint64_t view_loader_remaining(const struct view_loader *loader);

/* Of an assigned partition. */
static inline uint32_t view_number_of(const struct partition *partition)
{
    return partition->view_number - 1;
}
