/* Works out where a stopped job's progress goes, so that it stays valid in every mode. */
#pragma once

#include "service/runtime/group.h"

struct reset {
    int64_t time_ms;          /* or SOURCE_EARLIEST, SOURCE_END */
    const char *topic;        /* the one input to move, or NULL for all */
    struct aw_buffer offsets; /* the answer: a struct partition_progress for each to commit */
};

/* Asks the source, and commits nothing. Fails as the group's calls do, or with AW_ERROR_USAGE for a
 * topic that is no input. */
AW_MUST_USE bool reset_resolve(struct reset *reset, struct group *group, struct aw_error *err);
