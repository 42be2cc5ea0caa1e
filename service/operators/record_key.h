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
