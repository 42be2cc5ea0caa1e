#include "service/operators/view_on_disk.h"

#include <stdlib.h>

#include "lib/base/memory.h"

/* "view.counts": "" -> the number of rows, then `is_dropped` and `next_offset` of each partition
 * A checkpoint's counts are its partitions' view numbers. */
static const struct aw_bytes EMPTY = {(const uint8_t *)"", 0};

void view_on_disk_free(struct view_on_disk *disk)
{
    for (size_t i = 0; i < disk->checkpoint_count; i++)
        checkpoint_destroy(disk->checkpoints[i]);
    free(disk->checkpoints);
}

static struct checkpoint *checkpoint_of(struct view_on_disk *disk, struct input *input)
{
    if (input->number >= disk->checkpoint_count)
        disk->checkpoints =
            aw_reallocate(disk->checkpoints, input->number + 1, sizeof *disk->checkpoints);
    while (input->number >= disk->checkpoint_count)
        disk->checkpoints[disk->checkpoint_count++] = NULL;
    if (disk->checkpoints[input->number] == NULL)
        disk->checkpoints[input->number] = checkpoint_create(input, disk->loader->view->state);
    return disk->checkpoints[input->number];
}

static struct aw_space *counts_of(const struct aw_view *view)
{
    return view->state->open(view->state, "view.counts", AW_SPACE_VALUES);
}

static void read_view(struct aw_view *view)
{
    struct aw_space *counts = counts_of(view);
    struct aw_bytes stored = counts->get(counts, EMPTY);
    const uint8_t *at = stored.data;
    if (at == NULL)
        return;
    view->row_count = aw_unpack_number(&at);
    while (aw_unpack_rest(at, stored).size > 0) {
        uint32_t number = aw_view_add_partition(view);
        view->partitions[number].is_dropped = aw_unpack_number(&at) != 0;
        view->partitions[number].next_offset = (int64_t)aw_unpack_number(&at);
    }
}

static void write_view(const struct aw_view *view)
{
    struct aw_buffer out = {0};
    aw_pack_number(&out, view->row_count);
    for (uint32_t number = 0; number < view->partition_count; number++) {
        aw_pack_number(&out, view->partitions[number].is_dropped);
        aw_pack_number(&out, (uint64_t)view->partitions[number].next_offset);
    }
    struct aw_space *counts = counts_of(view);
    counts->put(counts, EMPTY, aw_buffer_bytes(&out));
    aw_buffer_free(&out);
}

/* Empty while a pattern's topic waits for its subjects. */
static struct aw_bytes key_types(const struct input *input)
{
    const struct catalog_key *key = input->schemas != NULL ? catalog_key(input->schemas) : NULL;
    return key != NULL ? aw_bytes_of_text(key->signature) : EMPTY;
}

/* The view drops each of its partitions that none of an input claims here. */
static void claim_numbers(const struct checkpoint *checkpoint)
{
    const uint8_t *at = checkpoint->counts.data;
    for (int32_t p = 0; p < checkpoint->partition_count; p++) {
        uint32_t view_number = (uint32_t)aw_unpack_number(&at);
        if (checkpoint->partitions[p].next_offset > 0)
            checkpoint->input->partitions[p]->view_number = view_number;
    }
}

bool view_on_disk_resume(struct view_on_disk *disk, bool *is_done, struct aw_error *err)
{
    const struct consumer *consumer = disk->loader->consumer;
    if (!disk->has_read_view)
        read_view(disk->loader->view);
    disk->has_read_view = true;
    for (size_t i = 0; i < consumer->input_count; i++) {
        struct input *input = consumer->inputs[i];
        struct checkpoint *checkpoint = input_is_side(input) ? NULL : checkpoint_of(disk, input);
        if (checkpoint == NULL || checkpoint_is_settled(checkpoint))
            continue;
        if (!checkpoint_resume(checkpoint, key_types(input), err))
            return false;
        if (checkpoint->step == CHECKPOINT_USABLE)
            claim_numbers(checkpoint);
        *is_done &= checkpoint_is_settled(checkpoint);
    }
    return true;
}

void view_on_disk_checkpoint(struct view_on_disk *disk, bool keeps_rows)
{
    write_view(disk->loader->view);
    for (size_t i = 0; i < disk->checkpoint_count; i++) {
        struct checkpoint *checkpoint = disk->checkpoints[i];
        if (checkpoint == NULL)
            continue;
        const struct input *input = checkpoint->input;
        struct aw_bytes types = key_types(input);
        checkpoint->types.size = checkpoint->counts.size = 0;
        aw_buffer_append(&checkpoint->types, types.data, types.size);
        for (int32_t p = 0; p < checkpoint->partition_count; p++) {
            bool is_kept = keeps_rows && p < input->partition_count;
            aw_pack_number(&checkpoint->counts, is_kept ? input->partitions[p]->view_number : 0);
        }
        /* Until then a partition's progress is the group's, not the view's. */
        if (disk->loader->has_begun)
            checkpoint_note_progress(checkpoint);
        checkpoint_write(checkpoint);
    }
}

void view_on_disk_check_starts(struct view_on_disk *disk, const struct assignment *assignment)
{
    for (size_t i = 0; !disk->has_checked_starts && i < assignment->count; i++) {
        struct partition *partition = assignment->partitions[i];
        const struct aw_progress *progress = &partition->state.progress;
        const struct checkpoint_partition *kept =
            checkpoint_partition(checkpoint_of(disk, partition->input), partition->number);
        if (partition->input->settings->start.kind != JOB_AT_EARLIEST &&
            (!progress->has_first || progress->first != kept->first_offset))
            partition->view_number = 0;
    }
    disk->has_checked_starts = true;
}

void view_on_disk_forget_dropped(struct view_on_disk *disk)
{
    const struct aw_view *view = disk->loader->view;
    for (size_t i = 0; i < disk->checkpoint_count; i++) {
        struct checkpoint *checkpoint = disk->checkpoints[i];
        for (int32_t p = 0; checkpoint != NULL && p < checkpoint->partition_count; p++) {
            const struct input *input = checkpoint->input;
            if (p >= input->partition_count || !input->partitions[p]->assigned ||
                view->partitions[view_number_of(input->partitions[p])].next_offset == 0)
                checkpoint_forget_partition(checkpoint, p);
        }
    }
}

void view_on_disk_note_row(struct view_on_disk *disk, const struct row *row)
{
    const struct partition *partition = row->partition;
    struct checkpoint *checkpoint = checkpoint_of(disk, partition->input);
    checkpoint_note_record(checkpoint, row->record);
    checkpoint_partition(checkpoint, partition->number)->first_offset =
        partition->state.progress.first;
}
