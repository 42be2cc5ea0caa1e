/* Made-up records. Every value is a function of the record's number and the field's path, so both
 * a record and what it must become can be written from the number alone, with no transcoding.
 *
 * A field's properties steer it: "bench.length" is the mean length of its text or bytes,
 * "bench.text" its one value, and "bench.role" makes it the record's "number", a "reference" to one
 * of a side's records, "present" though it could be null, or a "secret". */
#pragma once

#include "lib/avro/schema.h"

struct shape;

/* The records of `writer` as the schema `output` holds them, which may be `writer` itself.
 * References run up to `keys`. Fields that `writer` lacks come from the record of `side` that it
 * refers to or, where that is NULL, are null. Fails if `output` lacks a field. */
const struct shape *shape_create(struct aw_arena *arena, const struct aw_type *output,
                                 const struct aw_type *writer, const struct aw_type *side,
                                 uint64_t keys);

/* The field `after` of a Debezium envelope as `output` holds it, with each secret's SHA-256. */
const struct shape *shape_create_unwrapped(struct aw_arena *arena, const struct aw_type *output,
                                           const struct aw_type *envelope);

uint64_t shape_scramble(uint64_t value);

void shape_write(const struct shape *shape, uint64_t number, struct aw_buffer *out);
