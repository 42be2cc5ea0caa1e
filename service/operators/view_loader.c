#include "service/operators/view_loader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/join/row_header.h"

/* `goals` holds a struct offset_query with the end of each partition that is assigned, a side's or
 * the output's, and then one with the earliest offset of each that is assigned. */

void view_loader_free(struct view_loader *loader)
{
    free(loader->partitions);
    aw_buffer_free(&loader->goals);
    aw_buffer_free(&loader->header_list);
    aw_arena_free(&loader->arena);
    key_framings_free(&loader->framings);
}

void view_loader_restore(struct view_loader *loader, const struct assignment *assignment,
                         bool keeps_rows)
{
    struct aw_view *view = loader->view;
    aw_arena_free(&loader->arena);
    loader->inputs = (struct aw_table){0};
    for (size_t i = 0; i < assignment->count; i++) {
        struct partition *partition = assignment->partitions[i];
        if (!keeps_rows || partition->view_number == 0 ||
            view->partitions[view_number_of(partition)].is_dropped)
            partition->view_number = 1 + aw_view_add_partition(view);
        aw_named_put(&loader->inputs, &loader->arena, partition->input->topic, partition->input);
    }
    free(loader->partitions);
    loader->partitions = aw_allocate(view->partition_count, sizeof *loader->partitions);
    for (size_t i = 0; i < assignment->count; i++)
        loader->partitions[view_number_of(assignment->partitions[i])] = assignment->partitions[i];
    for (uint32_t number = 0; number < view->partition_count; number++)
        view->partitions[number].is_dropped = loader->partitions[number] == NULL;
    aw_view_restore(view);
    key_framings_free(&loader->framings);
    loader->assignment = assignment;
    loader->has_begun = false;
    loader->has_read_others = false;
    loader->goals.size = 0;
}

static void add_query(struct view_loader *loader, const struct partition *partition, int64_t time)
{
    struct offset_query query = {partition_id(partition), time, 0};
    aw_buffer_append(&loader->goals, &query, sizeof query);
}

/* Whether it is the output's, or a side's that this replica holds. */
static bool is_read_beside(const struct assignment *assignment, const struct partition *partition)
{
    if (!partition->input->settings->is_partitioned)
        return input_is_side(partition->input);
    for (size_t i = 0; i < assignment->count; i++) {
        if (assignment->partitions[i]->number == partition->number)
            return true;
    }
    return false;
}

/* The committed offsets were read before this, once no transaction held them. So all that a former
 * owner can still commit lies before the output's ends, and all that it joined before the sides'.
 */
static bool ask_for_goals(struct view_loader *loader, struct aw_error *err)
{
    const struct consumer *consumer = loader->consumer;
    const struct assignment *assignment = loader->assignment;
    for (size_t i = 0; assignment->count > 0 && i < consumer->partition_count; i++) {
        const struct partition *partition = consumer->partitions[i];
        if (partition->assigned || is_read_beside(assignment, partition))
            add_query(loader, partition, SOURCE_END);
    }
    size_t end_count = loader->goals.size / sizeof(struct offset_query);
    for (size_t i = 0; i < assignment->count; i++)
        add_query(loader, assignment->partitions[i], SOURCE_EARLIEST);
    struct offset_query *queries = (void *)loader->goals.data;
    struct source *source = consumer->source;
    bool found = end_count == 0 ||
                 (source->find_offsets(source, queries, end_count, err) &&
                  source->find_offsets(source, queries + end_count, assignment->count, err));
    loader->goals.size = found ? end_count * sizeof *queries : 0;
    return found;
}

static bool rewind_input(struct view_loader *loader, struct partition *partition, int64_t earliest,
                         struct aw_error *err)
{
    struct aw_progress *progress = &partition->state.progress;
    int64_t next = progress->offset != AW_NO_OFFSET
                       ? MAX(progress->offset, partition->repeats_until)
                       : earliest;
    /* `start` is resolved once, and the table must begin there at every later start too. */
    if (partition->input->settings->start.kind != JOB_AT_EARLIEST && !progress->has_first) {
        progress->has_first = true;
        progress->first = next;
    }
    int64_t kept = loader->view->partitions[view_number_of(partition)].next_offset;
    int64_t from = MAX(MAX(kept, earliest), progress->has_first ? progress->first : 0);
    return partition_rewind(partition, MIN(from, next), next, err);
}

static bool set_output_open(const struct view_loader *loader, bool open, struct aw_error *err)
{
    const struct input *output = loader->consumer->output;
    for (int32_t p = 0; p < output->partition_count; p++) {
        struct partition *partition = output->partitions[p];
        if (partition->open == open)
            continue;
        partition->state.progress.offset = AW_NO_OFFSET;
        if (!(open ? partition_open : partition_close)(partition, err))
            return false;
    }
    return true;
}

static bool begin(struct view_loader *loader, struct aw_error *err)
{
    if (!set_output_open(loader, false, err) || !ask_for_goals(loader, err))
        return false;
    for (size_t i = 0; i < loader->assignment->count; i++) {
        const struct offset_query *earliest = (void *)(loader->goals.data + loader->goals.size);
        if (!rewind_input(loader, loader->assignment->partitions[i], earliest[i].offset, err))
            return false;
    }
    loader->has_begun = true;
    return true;
}

static uint32_t find_number(const struct view_loader *loader, const struct aw_row_header *header)
{
    const struct input *input = aw_table_get(&loader->inputs, header->topic);
    if (input == NULL || header->partition >= input->partition_count ||
        !input->partitions[header->partition]->assigned)
        return AW_VIEW_FOREIGN;
    return view_number_of(input->partitions[header->partition]);
}

static bool read_record(struct view_loader *loader, const struct record *record,
                        struct aw_error *err)
{
    struct source *source = loader->consumer->source;
    struct headers headers = record->has_headers
                                 ? source->headers(source, record, &loader->header_list)
                                 : (struct headers){0};
    struct aw_row_header header;
    enum aw_row_header_reading reading =
        aw_row_header_read(headers_last(headers, AW_ROW_HEADER), &header);
    if (reading == AW_ROW_HEADER_LATER_FORMAT)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "%s partition %d offset %" PRId64 " has the header " AW_ROW_HEADER
                       " in a format that this release does not read\n"
                       "  run the release that wrote it, or a later one",
                       loader->consumer->output->topic, record->from.partition, record->offset);
    /* After another writer's record, the row is no longer there. */
    struct aw_view_write write = {.key = record->key, .partition = AW_VIEW_FOREIGN};
    if (reading == AW_ROW_HEADER_READ)
        write = (struct aw_view_write){record->key, find_number(loader, &header), header.offset,
                                       record->value.data != NULL ? header.fingerprint : 0,
                                       key_framings_number(&loader->framings, headers)};
    if (record->key.data != NULL)
        aw_view_read_output(loader->view, &write);
    return true;
}

static bool read_batch(struct view_loader *loader, struct partition *partition,
                       struct aw_error *err)
{
    const struct record *records[BATCH_ROWS];
    struct aw_bytes keys[BATCH_ROWS];
    size_t count = 0;
    for (; count < BATCH_ROWS && (records[count] = partition_record(partition, count)) != NULL;
         count++)
        keys[count] = records[count]->key;
    aw_view_prefetch_output(loader->view, keys, count);
    for (size_t i = 0; i < count; i++) {
        if (!read_record(loader, records[i], err))
            return false;
    }
    partition_pass(partition, count);
    aw_state_release(loader->view->state);
    return true;
}

static bool read_output(struct view_loader *loader, struct aw_error *err)
{
    const struct input *output = loader->consumer->output;
    for (int32_t p = 0; p < output->partition_count; p++) {
        struct partition *partition = output->partitions[p];
        while (partition_peek(partition) != NULL) {
            if (!read_batch(loader, partition, err))
                return false;
        }
    }
    return true;
}

/* Of the assigned partitions, or else of the others. */
static uint64_t count_remaining(const struct view_loader *loader, bool assigned)
{
    const struct offset_query *goals = (void *)loader->goals.data;
    uint64_t remaining = 0;
    for (size_t i = 0; i < loader->goals.size / sizeof *goals; i++) {
        const struct partition *partition = consumer_partition(loader->consumer, goals[i].of);
        if (partition->assigned != assigned)
            continue;
        int64_t goal = goals[i].offset;
        if (assigned)
            goal = MAX(partition->repeats_until,
                       MIN(goal, loader->view->partitions[view_number_of(partition)].settled_at));
        remaining += (uint64_t)MAX(goal - MAX(partition->state.progress.offset, 0), 0);
    }
    return remaining;
}

uint64_t view_loader_remaining(const struct view_loader *loader)
{
    if (loader->view->phase != AW_VIEW_RESTORING || !loader->has_begun ||
        loader->assignment->count == 0)
        return 0;
    return count_remaining(loader, true) +
           (loader->has_read_others ? 0 : count_remaining(loader, false));
}

static bool has_other_replicas(const struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->partition_count; i++) {
        if (!consumer->partitions[i]->assigned && !input_is_side(consumer->partitions[i]->input))
            return true;
    }
    return false;
}

bool view_loader_poll(struct view_loader *loader, struct operator_poll *poll, struct aw_error *err)
{
    if (!loader->has_begun && !begin(loader, err))
        return false;
    bool reads_output = loader->assignment->count > 0 &&
                        (!loader->has_read_others ||
                         (loader->keys_can_pass && has_other_replicas(loader->consumer)));
    if (!set_output_open(loader, reads_output, err) || !read_output(loader, err))
        return false;
    if (loader->view->phase != AW_VIEW_RESTORING)
        return true;
    loader->has_read_others = loader->has_read_others || (!sides_are_loading(loader->sides) &&
                                                          count_remaining(loader, false) == 0);
    if (loader->has_read_others && count_remaining(loader, true) == 0) {
        aw_view_check_all(loader->view);
        loader->has_finished_once = true;
        poll->progressed = true;
    }
    return true;
}
