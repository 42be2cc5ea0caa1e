/* The header that tells whose row an output record is, under `emit: changes`. docs/changes.md gives
 * its format. */
#pragma once

#include "lib/base/buffer.h"

#define AW_ROW_HEADER "avroweld.row"

struct aw_row_header {
    struct aw_bytes topic; /* this and the next two: of the input record */
    int32_t partition;
    int64_t offset;
    uint64_t fingerprint; /* 0 for a tombstone */
};

enum aw_row_header_reading {
    AW_ROW_HEADER_READ,
    AW_ROW_HEADER_NONE, /* absent, or not of our making */
    AW_ROW_HEADER_LATER_FORMAT,
};

void aw_row_header_write(const struct aw_row_header *header, struct aw_buffer *out);

/* The topic is borrowed from `text`. */
AW_MUST_USE enum aw_row_header_reading aw_row_header_read(struct aw_bytes text,
                                                          struct aw_row_header *header);
