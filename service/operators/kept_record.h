/* An input record as its table keeps it: whole, so that it can go through all operators again. */
#pragma once

#include "service/operators/row.h"

struct kept_record {
    struct record record; /* less its place */
    struct headers headers;
    struct aw_bytes filled; /* its row with the placeholders filled in; absent if none was */
};

/* `key_form` is stored beside it, and most keys are the same bytes. */
void kept_record_pack(const struct row *row, struct aw_bytes key_form, struct aw_bytes filled,
                      struct aw_buffer *out);

/* Borrows both kinds of bytes. The list of headers is built in `room`. */
struct kept_record kept_record_unpack(struct aw_bytes packed, struct aw_bytes key_form,
                                      struct aw_buffer *room);
