/* Keeps a view's rows from one process to the next. A start is then as a rebalance in which the
 * partitions with a usable checkpoint have stayed here. */
#pragma once

#include "service/operators/view_loader.h"

/* Set the first member, and zero the rest. */
struct view_on_disk {
    struct view_loader *loader;

    struct checkpoint **checkpoints; /* by the input's number; NULL where there is none yet */
    size_t checkpoint_count;
    bool has_read_view;
    bool has_checked_starts;
};

void view_on_disk_free(struct view_on_disk *disk);

/* As those of an operator. Without `keeps_rows`, the next start reads the inputs again. */
AW_MUST_USE bool view_on_disk_resume(struct view_on_disk *disk, bool *is_done,
                                     struct aw_error *err);
void view_on_disk_checkpoint(struct view_on_disk *disk, bool keeps_rows);

/* Before each view_loader_restore: gives up the rows of a partition whose table now starts at
 * another offset, as when the group was reset. */
void view_on_disk_check_starts(struct view_on_disk *disk, const struct assignment *assignment);

/* After each view_loader_restore. */
void view_on_disk_forget_dropped(struct view_on_disk *disk);

/* The view has taken this row's record, and all before it. */
void view_on_disk_note_row(struct view_on_disk *disk, const struct row *row);
