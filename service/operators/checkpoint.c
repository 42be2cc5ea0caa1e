#include "service/operators/checkpoint.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"
#include "service/base/clock.h"
#include "service/consumer/positions.h"

struct checkpoint *checkpoint_create(struct input *input, struct aw_state *state)
{
    struct checkpoint *checkpoint = aw_allocate(1, sizeof *checkpoint);
    checkpoint->input = input;
    checkpoint->state = state;
    checkpoint->owner = input->settings->setting;
    checkpoint->created_ms = clock_wall_ms();
    return checkpoint;
}

void checkpoint_destroy(struct checkpoint *checkpoint)
{
    if (checkpoint == NULL)
        return;
    free(checkpoint->partitions);
    aw_buffer_free(&checkpoint->types);
    aw_buffer_free(&checkpoint->counts);
    aw_buffer_free(&checkpoint->schemas);
    free(checkpoint);
}

struct checkpoint_partition *checkpoint_partition(struct checkpoint *checkpoint, int32_t number)
{
    if (number >= checkpoint->partition_count)
        checkpoint->partitions = aw_reallocate(checkpoint->partitions, (size_t)number + 1,
                                               sizeof *checkpoint->partitions);
    while (number >= checkpoint->partition_count)
        checkpoint->partitions[checkpoint->partition_count++] = (struct checkpoint_partition){0};
    return &checkpoint->partitions[number];
}

void checkpoint_forget_partition(struct checkpoint *checkpoint, int32_t number)
{
    *checkpoint_partition(checkpoint, number) = (struct checkpoint_partition){0};
}

void checkpoint_forget(struct checkpoint *checkpoint)
{
    checkpoint->partition_count = 0;
}

static uint64_t digest_of(const struct record *record)
{
    uint64_t seed =
        XXH3_64bits_withSeed(record->key.data, record->key.size, (uint64_t)record->timestamp_ms);
    return XXH3_64bits_withSeed(record->value.data, record->value.size, seed);
}

void checkpoint_note_record(struct checkpoint *checkpoint, const struct record *record)
{
    struct checkpoint_partition *kept = checkpoint_partition(checkpoint, record->from.partition);
    if (record->offset < kept->next_offset)
        return;
    /* A tombstone's time to expire starts when compaction removes the value that it deletes. */
    if (kept->next_offset == 0)
        kept->current_ms = checkpoint->created_ms;
    kept->next_offset = record->offset + 1;
    kept->last_offset = record->offset;
    kept->last_digest = digest_of(record);
}

static void note_progress(struct checkpoint_partition *kept, const struct partition *partition)
{
    if (kept->next_offset == 0 || !partition->open)
        return;
    kept->next_offset = MAX(kept->next_offset, partition->state.progress.offset);
    if (kept->next_offset < kept->goal)
        return;
    bool is_at_end = kept->next_offset >= partition->state.end;
    kept->current_ms = MAX(kept->current_ms, is_at_end ? partition->end_wall_ms : kept->goal_ms);
    kept->goal = partition->state.end;
    kept->goal_ms = partition->end_wall_ms;
}

void checkpoint_note_progress(struct checkpoint *checkpoint)
{
    const struct input *input = checkpoint->input;
    for (int32_t p = 0; p < MIN(checkpoint->partition_count, input->partition_count); p++)
        note_progress(&checkpoint->partitions[p], input->partitions[p]);
}

static struct aw_space *space_of(const struct checkpoint *checkpoint)
{
    return checkpoint->state->open(checkpoint->state, "checkpoints", AW_SPACE_VALUES);
}

static char *name_of(const struct checkpoint *checkpoint)
{
    return aw_format_text("%s %s", checkpoint->owner, checkpoint->input->topic);
}

void checkpoint_write(struct checkpoint *checkpoint)
{
    const struct input *input = checkpoint->input;
    struct aw_buffer out = {0};
    checkpoint->was_deleted |= input->state != INPUT_PRESENT;
    checkpoint->schemas.size = 0;
    /* The rows of an input are kept as they came, so they name their schemas themselves. */
    if (input_is_side(input))
        catalog_list_found(input->schemas, &checkpoint->schemas);
    aw_pack_number(&out, input->topic_id);
    aw_pack_number(&out, checkpoint->was_deleted);
    aw_pack_bytes(&out, aw_buffer_bytes(&checkpoint->types));
    aw_pack_bytes(&out, aw_buffer_bytes(&checkpoint->counts));
    aw_pack_bytes(&out, aw_buffer_bytes(&checkpoint->schemas));
    for (int32_t p = 0; p < checkpoint->partition_count; p++) {
        const struct checkpoint_partition *kept = &checkpoint->partitions[p];
        aw_pack_number(&out, (uint64_t)kept->first_offset);
        aw_pack_number(&out, (uint64_t)kept->next_offset);
        aw_pack_number(&out, (uint64_t)kept->last_offset);
        aw_pack_number(&out, kept->last_digest);
        aw_pack_number(&out, (uint64_t)kept->current_ms);
    }
    char *name = name_of(checkpoint);
    struct aw_space *space = space_of(checkpoint);
    space->put(space, aw_bytes_of_text(name), aw_buffer_bytes(&out));
    free(name);
    aw_buffer_free(&out);
}

void checkpoint_remove(struct checkpoint *checkpoint)
{
    char *name = name_of(checkpoint);
    struct aw_space *space = space_of(checkpoint);
    space->remove(space, aw_bytes_of_text(name));
    free(name);
}

static void unpack_into(const uint8_t **at, struct aw_buffer *buffer)
{
    struct aw_bytes bytes = aw_unpack_bytes(at);
    aw_buffer_append(buffer, bytes.data, bytes.size);
}

static void read_stored(struct checkpoint *checkpoint)
{
    char *name = name_of(checkpoint);
    struct aw_space *space = space_of(checkpoint);
    struct aw_bytes stored = space->get(space, aw_bytes_of_text(name));
    free(name);
    const uint8_t *at = stored.data;
    checkpoint->step = at != NULL ? CHECKPOINT_FINDING_SCHEMAS : CHECKPOINT_EMPTY;
    if (at == NULL)
        return;
    checkpoint->topic_id = aw_unpack_number(&at);
    checkpoint->was_deleted = aw_unpack_number(&at) != 0;
    unpack_into(&at, &checkpoint->types);
    unpack_into(&at, &checkpoint->counts);
    unpack_into(&at, &checkpoint->schemas);
    for (int32_t p = 0; aw_unpack_rest(at, stored).size > 0; p++) {
        struct checkpoint_partition *kept = checkpoint_partition(checkpoint, p);
        kept->first_offset = (int64_t)aw_unpack_number(&at);
        kept->next_offset = (int64_t)aw_unpack_number(&at);
        kept->last_offset = (int64_t)aw_unpack_number(&at);
        kept->last_digest = aw_unpack_number(&at);
        kept->current_ms = (int64_t)aw_unpack_number(&at);
    }
}

static void give_up(struct checkpoint *checkpoint, const char *why)
{
    log_write(LOG_LEVEL_WARNING, "rebuilding the state of %s: %s", checkpoint->input->topic, why);
    checkpoint->step = CHECKPOINT_EMPTY;
    checkpoint->was_deleted = false;
    checkpoint_forget(checkpoint);
}

static const char MADE_AGAIN[] = "the topic was deleted and made again, or has lost records";

/* Why the offsets are of no use, or NULL. */
static const char *judge_offsets(const struct checkpoint *checkpoint, const int64_t *earliest,
                                 const int64_t *ends)
{
    const struct input *input = checkpoint->input;
    if (checkpoint->was_deleted || checkpoint->partition_count > input->partition_count ||
        (checkpoint->topic_id != 0 && input->topic_id != 0 &&
         checkpoint->topic_id != input->topic_id))
        return MADE_AGAIN;
    int64_t current_ms = INT64_MAX;
    for (int32_t p = 0; p < checkpoint->partition_count; p++) {
        const struct checkpoint_partition *kept = &checkpoint->partitions[p];
        if (kept->next_offset == 0)
            continue;
        if (ends[p] < kept->next_offset)
            return MADE_AGAIN;
        if (earliest[p] > kept->last_offset)
            return "retention has passed the offset that it was read to";
        if (ends[p] > kept->next_offset)
            current_ms = MIN(current_ms, kept->current_ms);
    }
    if (current_ms != INT64_MAX && clock_wall_ms() - current_ms > input->source->tombstone_life_ms(
                                                                      input->source, input->number))
        return "it is older than the topic's delete.retention.ms, so a tombstone may have expired "
               "unseen";
    return NULL;
}

static bool check_offsets(struct checkpoint *checkpoint, struct aw_error *err)
{
    const struct input *input = checkpoint->input;
    int64_t *earliest = aw_allocate(2 * (size_t)input->partition_count, sizeof *earliest);
    int64_t *ends = earliest + input->partition_count;
    bool found = positions_at(input, SOURCE_END, ends, err) &&
                 positions_at(input, SOURCE_EARLIEST, earliest, err);
    const char *why = found ? judge_offsets(checkpoint, earliest, ends) : NULL;
    free(earliest);
    if (why != NULL)
        give_up(checkpoint, why);
    else if (found)
        checkpoint->step = CHECKPOINT_CONFIRMING;
    return found;
}

/* The types come second, as a schema that no subject lists any more can change them. */
static bool find_schemas(struct checkpoint *checkpoint, struct aw_bytes types, struct aw_error *err)
{
    enum catalog_answer answer =
        checkpoint->schemas.size > 0
            ? catalog_find_again(checkpoint->input->schemas, aw_buffer_bytes(&checkpoint->schemas))
            : CATALOG_FOUND;
    if (answer == CATALOG_BAD)
        give_up(checkpoint, "the registry no longer has a schema that its rows were written in");
    if (answer != CATALOG_FOUND)
        return true;
    if (aw_bytes_equal(types, aw_buffer_bytes(&checkpoint->types)))
        return check_offsets(checkpoint, err);
    give_up(checkpoint,
            "its keys, or fields that its match or expressions read, have new types or defaults");
    return true;
}

static bool close_again(struct checkpoint_partition *kept, struct partition *partition,
                        struct aw_error *err)
{
    if (!partition->open)
        return true;
    bool closed = partition_close(partition, err);
    partition->state.progress = kept->before.progress;
    partition->state.fetched = kept->before.fetched;
    return closed;
}

/* Sets `*why` if the partition's last record is not what it was. */
static bool confirm_partition(struct checkpoint *checkpoint, int32_t number, const char **why,
                              struct aw_error *err)
{
    struct checkpoint_partition *kept = &checkpoint->partitions[number];
    struct partition *partition = checkpoint->input->partitions[number];
    kept->is_confirmed |= kept->next_offset == 0;
    if (kept->is_confirmed)
        return true;
    if (!partition->open) {
        kept->before = partition->state;
        partition->state.progress.offset = kept->last_offset;
        return partition_open(partition, err);
    }
    const struct record *record = partition_peek(partition);
    if (record == NULL && !partition->state.at_end)
        return true;
    bool is_there = record != NULL && record->offset == kept->last_offset;
    if (is_there && digest_of(record) != kept->last_digest)
        *why = MADE_AGAIN;
    else if (!is_there && (checkpoint->topic_id == 0 || checkpoint->input->topic_id == 0))
        *why = "the last record that it read is gone, and nothing else shows that the topic is the "
               "same";
    kept->is_confirmed = true;
    return close_again(kept, partition, err);
}

static bool confirm(struct checkpoint *checkpoint, struct aw_error *err)
{
    const char *why = NULL;
    bool is_confirmed = true;
    for (int32_t p = 0; why == NULL && p < checkpoint->partition_count; p++) {
        if (!confirm_partition(checkpoint, p, &why, err) && why == NULL)
            return false;
        is_confirmed &= checkpoint->partitions[p].is_confirmed;
    }
    bool closed = true;
    for (int32_t p = 0; why != NULL && p < checkpoint->partition_count; p++)
        closed &= close_again(&checkpoint->partitions[p], checkpoint->input->partitions[p], err);
    if (why != NULL) {
        give_up(checkpoint, why);
    } else if (is_confirmed) {
        checkpoint->step = CHECKPOINT_USABLE;
        log_write(LOG_LEVEL_INFO, "taking up the state of %s from state.dir",
                  checkpoint->input->topic);
    }
    return closed;
}

bool checkpoint_resume(struct checkpoint *checkpoint, struct aw_bytes types, struct aw_error *err)
{
    if (checkpoint->step == CHECKPOINT_UNREAD)
        read_stored(checkpoint);
    if (!aw_state_check(checkpoint->state, err))
        return false;
    if (!checkpoint_is_settled(checkpoint) && checkpoint->input->state != INPUT_PRESENT)
        give_up(checkpoint, "the topic was deleted");
    if (checkpoint->step == CHECKPOINT_FINDING_SCHEMAS && !find_schemas(checkpoint, types, err))
        return false;
    return checkpoint->step != CHECKPOINT_CONFIRMING || confirm(checkpoint, err);
}
