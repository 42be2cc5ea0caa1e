/* Taking up the partitions that the group assigns, at their committed offsets, and letting go. */
#pragma once

#include "service/runtime/group.h"

enum restoring {
    RESTORED,
    RESTORING_WAITS,  /* for another replica's first commit, or for partitions to show: try again */
    RESTORING_FAILED, /* as a source's call does, or for good */
};

/* Fills the assignment, which is empty, after making the first commits that fall to this replica.
 * Its partitions are closed. */
AW_MUST_USE enum restoring assignment_restore(struct assignment *assignment,
                                              const struct membership *membership,
                                              struct group *group, struct transaction *transaction,
                                              struct aw_error *err);

/* Closes its partitions, forgets their progress, and leaves it empty. */
AW_MUST_USE bool assignment_release(struct assignment *assignment, struct aw_error *err);
void assignment_free(struct assignment *assignment);

/* Replaces `offsets` by a struct partition_progress for each partition that has moved since the
 * last commit or owes an offset, and gives their number. */
size_t assignment_list_moved(const struct assignment *assignment, struct aw_buffer *offsets);
bool assignment_has_moved(const struct assignment *assignment);
