#include "service/operators/side_on_disk.h"

#include "lib/join/packed.h"

static void read_counts(struct side *side, const uint8_t *at)
{
    side->has_good_record = aw_unpack_number(&at) != 0;
    side->table.row_count = aw_unpack_number(&at);
    side->last_rows.row_count = aw_unpack_number(&at);
    if (side->store == NULL)
        return;
    struct aw_event_counts *counts = aw_store_counts(side->store);
    counts->keys = aw_unpack_number(&at);
    counts->arrivals = aw_unpack_number(&at);
    counts->pruned_until = (int64_t)aw_unpack_number(&at);
}

static void write_counts(struct side *side, struct aw_buffer *out)
{
    aw_pack_number(out, side->has_good_record);
    aw_pack_number(out, side->table.row_count);
    aw_pack_number(out, side->last_rows.row_count);
    if (side->store == NULL)
        return;
    const struct aw_event_counts *counts = aw_store_counts(side->store);
    aw_pack_number(out, counts->keys);
    aw_pack_number(out, counts->arrivals);
    aw_pack_number(out, (uint64_t)counts->pruned_until);
}

bool side_resume(struct side *side, bool *is_done, struct aw_error *err)
{
    struct checkpoint *checkpoint = side->checkpoint;
    if (checkpoint_is_settled(checkpoint))
        return true;
    /* Such a side has only what was written since this start. */
    if (side->input->settings->start.kind == JOB_AT_END)
        checkpoint->step = CHECKPOINT_EMPTY;
    bool resumed = checkpoint_resume(checkpoint, aw_buffer_bytes(&side->stored_types), err);
    if (checkpoint->step == CHECKPOINT_USABLE)
        read_counts(side, checkpoint->counts.data);
    /* Nothing but bad records stops a job, and the next start must try them again. */
    if (checkpoint_is_settled(checkpoint) && !side->has_good_record)
        side_forget(side);
    *is_done &= checkpoint_is_settled(checkpoint);
    return resumed;
}

void side_checkpoint(struct side *side)
{
    side->checkpoint->types.size = 0;
    aw_buffer_append_text(&side->checkpoint->types,
                          side->is_stale ? "stale" : aw_buffer_text(&side->stored_types));
    side->checkpoint->counts.size = 0;
    write_counts(side, &side->checkpoint->counts);
    checkpoint_note_progress(side->checkpoint);
    checkpoint_write(side->checkpoint);
}
