/* Works out `output.key` for one row. It allocates nothing once its buffers have grown. */
#pragma once

#include "service/catalog/built_key.h"
#include "service/operators/change_event.h"
#include "service/operators/evaluator.h"

/* The results of one `compute`. */
struct key_results {
    struct aw_buffer bytes;
    struct aw_buffer spans; /* where each is in those */
};

struct key_builder {
    const struct catalog_plan *plan;
    struct evaluator evaluator;
    struct aw_buffer parts;
    /* The rest is for rows that have been through no `compute`. */
    struct aw_buffer shares;
    struct aw_buffer entries;
    struct change_event event; /* as the key may see it */
    struct aw_buffer event_bytes;
    struct aw_buffer own_share;
    struct aw_buffer record_key;
    struct aw_buffer stand_ins;
    struct aw_buffer stand_in_ends;
    struct key_results results[KEY_STAGE_KEY];
};

struct key_outcome {
    struct aw_buffer *room;          /* the caller's, in which the key is built */
    struct aw_bytes key;             /* absent if there is none */
    const struct aw_expr *null_part; /* the first that is null, or NULL */
};

void key_builder_init(struct key_builder *builder);
void key_builder_free(struct key_builder *builder);

/* For a row with a value, which has been through every other operator. */
AW_MUST_USE enum operator_result key_builder_of_row(struct key_builder *builder,
                                                    const struct row *row,
                                                    struct key_outcome *outcome,
                                                    struct aw_error *err);

/* As if the row's own value were `value`, which `entry` reads. With no entry, its fields are those
 * of the record's key. With `keeps_sides` the sides' fields are the row's, else null. */
AW_MUST_USE enum operator_result key_builder_of_value(struct key_builder *builder,
                                                      const struct row *row, struct row_value value,
                                                      bool keeps_sides, struct key_outcome *outcome,
                                                      struct aw_error *err);
