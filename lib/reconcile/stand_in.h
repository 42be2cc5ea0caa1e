/* Values that expressions read, for a row that has no record: each comes of something that stands
 * in for its top-level field. The mappings write a zero byte if there is no value, or else any
 * other byte and the value. */
#pragma once

#include "lib/reconcile/projection.h"

/* Of a value whose origin is computed: from that result, in its own type. */
const struct aw_mapping *aw_stand_in_computed(struct aw_arena *arena, struct aw_origin origin);

/* From a key in its folded type (key_form.h), by its field of the same name. NULL if it has no
 * such leaf. */
const struct aw_mapping *aw_stand_in_key(struct aw_arena *arena, struct aw_origin origin,
                                         const struct aw_reconciled *folded);

/* Of `source_field`: from no bytes. */
const struct aw_mapping *aw_stand_in_topic(struct aw_arena *arena, const char *topic);

/* Appends some valid value of the type, to hold the place of one that nothing reads. */
void aw_write_any_value(const struct aw_type *type, struct aw_buffer *out);
