/* A key whose schema is named in headers cannot be read without them, so its tombstone needs those
 * that it was written with. This numbers the few such sets of headers; 0 is none. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/table.h"
#include "service/base/record.h"

/* Zero is an empty one. */
struct key_framings {
    struct aw_arena arena;
    struct aw_table numbers; /* by the packed headers */
    struct aw_bytes *packed; /* by number, less one */
    size_t count;
    struct aw_buffer scratch;
};

/* Leaves it empty. */
void key_framings_free(struct key_framings *framings);

/* Of those among a record's headers that frame its key. */
uint32_t key_framings_number(struct key_framings *framings, struct headers headers);

/* `headers` with that framing in place of their own. The list may be built in `room`. */
struct headers key_framings_apply(struct key_framings *framings, uint32_t number,
                                  struct headers headers, struct aw_buffer *room);
