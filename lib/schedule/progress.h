/* A partition's progress as the consumer group stores it: an offset, and a line of metadata.
 * docs/architecture.md gives its format. */
#pragma once

#include <stdint.h>

#include "lib/base/bytes.h"
#include "lib/base/error.h"

enum {
    AW_NO_OFFSET = -1,
    AW_METADATA_FORMAT =
        2, /* the latest; a progress with no memo and no `first` is written in format 1 */
    AW_METADATA_SIZE = 256,
};

enum aw_mode {
    AW_MODE_UNKNOWN, /* the offset has no metadata: another tool committed it */
    AW_MODE_MERGE,
    AW_MODE_APPEND,
    AW_MODE_ENRICH,
};

struct aw_progress {
    int64_t offset; /* the next to process, or AW_NO_OFFSET */
    enum aw_mode mode;
    int64_t bad_run; /* bad records in a row just before `offset` */
    int64_t memo;    /* what an operator noted of the record just before it; 0 for nothing */
    bool has_first;
    int64_t first; /* where the table of the partition's records begins, if not at its earliest */
    /* The rest is an append's. */
    int64_t order;      /* a hash of the inputs' topics, in order */
    int64_t partitions; /* how many the input had when the job first started */
    int64_t phase;      /* this many inputs were known to be done */
    int64_t start;      /* the first offset */
    int64_t end;        /* AW_NO_OFFSET unless a head's */
};

#define AW_NO_PROGRESS ((struct aw_progress){.offset = AW_NO_OFFSET, .end = AW_NO_OFFSET})

static inline bool aw_progress_done(const struct aw_progress *progress)
{
    return progress->end != AW_NO_OFFSET && progress->offset >= progress->end;
}

const char *aw_mode_name(enum aw_mode mode);

/* The metadata is ASCII, since librdkafka before 2.6.1 corrupts a NUL in metadata. */
void aw_progress_write_metadata(const struct aw_progress *progress,
                                char metadata[AW_METADATA_SIZE]);

/* Metadata that is not ours counts as none. Metadata that is damaged, or of a later format, is
 * AW_ERROR_RUNTIME. A negative `offset` gives AW_NO_PROGRESS. */
AW_MUST_USE bool aw_progress_read(int64_t offset, struct aw_bytes metadata,
                                  struct aw_progress *progress, struct aw_error *err);
