/* A record's key, read by its input's `key_format`. Results are built in the caller's `room`,
 * unless they are the record's own bytes, and are absent for a null key. A key that does not fit
 * makes the record bad. */
#pragma once

#include "service/operators/operator.h"

/* Scratch memory. Zero is a new one. */
struct key_reader {
    struct aw_workspace *workspace;
    struct aw_buffer value;
};

void key_reader_free(struct key_reader *reader);

/* Big-endian, as Java writes it. False unless the key has that size. */
AW_MUST_USE bool key_read_integer(struct aw_bytes key, size_t size, int64_t *number);

/* How the row's input reads keys. NULL while a pattern's topic waits for its subjects. */
const struct catalog_key *record_key_reading(const struct row *row);

/* The key as its writer encoded it, with that writer's `projections`; those are NULL for no key. It
 * holds until the reader's next call. Its format is not `bytes`. */
AW_MUST_USE enum operator_result record_key_open(struct key_reader *reader, const struct row *row,
                                                 const struct aw_program *const **projections,
                                                 struct aw_bytes *body, struct aw_error *err);

/* The key as checked Avro of its input's `catalog_key.type`. Its format is not `bytes`. */
AW_MUST_USE enum operator_result record_key_value(struct key_reader *reader, const struct row *row,
                                                  struct aw_buffer *room, struct aw_bytes *value,
                                                  struct aw_error *err);

/* The key in its compared form: equal for equal keys of one input or side. Forms that were made
 * under another `catalog_key.signature` mean nothing. */
AW_MUST_USE enum operator_result record_key_form(struct key_reader *reader, const struct row *row,
                                                 struct aw_buffer *room, struct aw_bytes *form,
                                                 struct aw_error *err);

/* What `match: key` goes by: the compared form that the side has for an equal key. The row is an
 * input's, or the side's own. A record whose one field is null counts as null. */
AW_MUST_USE enum operator_result record_key_match(struct key_reader *reader, const struct row *row,
                                                  size_t side, struct aw_buffer *room,
                                                  struct aw_bytes *form, struct aw_error *err);
