/* The committed offsets of all of a job's partitions, as one replica last saw them.
 *
 * An input has started once it has offsets. One replica resolves `start` and `until` and makes the
 * first commit for all its partitions, so there is one answer however many start together. */
#pragma once

#include "lib/schedule/progress.h"

struct aw_group_progress_input {
    const char *topic; /* borrowed */
    struct aw_progress *committed;
    int32_t partition_count;
};

struct aw_group_progress {
    enum aw_mode mode;
    struct aw_group_progress_input *inputs; /* no sides, as those store nothing */
    size_t input_count;
};

/* With no input. */
void aw_group_progress_init(struct aw_group_progress *group, enum aw_mode mode);
void aw_group_progress_free(struct aw_group_progress *group);

/* Gives the input's index. An append's inputs are added in their order. */
size_t aw_group_progress_add(struct aw_group_progress *group, const char *topic);

/* Adds partitions with no offset, up to `partition_count`. */
void aw_group_progress_widen(struct aw_group_progress *group, size_t input,
                             int32_t partition_count);

/* Fails with AW_ERROR_RUNTIME if the offsets are of another mode or another order of inputs. */
AW_MUST_USE bool aw_group_progress_check(const struct aw_group_progress *group,
                                         struct aw_error *err);

bool aw_group_progress_has_started(const struct aw_group_progress *group, size_t input);

/* What a partition's first commit holds. `end` is AW_NO_OFFSET except in a head. An offset that
 * another tool committed takes the place of `start`. */
struct aw_progress aw_group_progress_first(const struct aw_group_progress *group, size_t input,
                                           int32_t partition, int64_t start, int64_t end);

/* A hash of the inputs' topics, in order. It is part of the stored format. */
int64_t aw_group_progress_order(const struct aw_group_progress *group);
