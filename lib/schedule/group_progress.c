#include "lib/schedule/group_progress.h"

#include <stdlib.h>
#include <xxhash.h>

#include "lib/base/memory.h"

void aw_group_progress_init(struct aw_group_progress *group, enum aw_mode mode)
{
    *group = (struct aw_group_progress){.mode = mode};
}

size_t aw_group_progress_add(struct aw_group_progress *group, const char *topic)
{
    group->inputs = aw_reallocate(group->inputs, group->input_count + 1, sizeof *group->inputs);
    group->inputs[group->input_count] = (struct aw_group_progress_input){.topic = topic};
    return group->input_count++;
}

void aw_group_progress_free(struct aw_group_progress *group)
{
    for (size_t i = 0; i < group->input_count; i++)
        free(group->inputs[i].committed);
    free(group->inputs);
    *group = (struct aw_group_progress){0};
}

void aw_group_progress_widen(struct aw_group_progress *group, size_t input, int32_t partition_count)
{
    struct aw_group_progress_input *entry = &group->inputs[input];
    if (partition_count <= entry->partition_count)
        return;
    entry->committed =
        aw_reallocate(entry->committed, (size_t)partition_count, sizeof *entry->committed);
    while (entry->partition_count < partition_count)
        entry->committed[entry->partition_count++] = AW_NO_PROGRESS;
}

int64_t aw_group_progress_order(const struct aw_group_progress *group)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < group->input_count; i++)
        hash = XXH64(group->inputs[i].topic, strlen(group->inputs[i].topic), hash);
    return (int64_t)(hash >> 1);
}

bool aw_group_progress_check(const struct aw_group_progress *group, struct aw_error *err)
{
    int64_t order = aw_group_progress_order(group);
    for (size_t i = 0; i < group->input_count; i++) {
        const struct aw_group_progress_input *input = &group->inputs[i];
        for (int32_t p = 0; p < input->partition_count; p++) {
            const struct aw_progress *progress = &input->committed[p];
            if (progress->mode != AW_MODE_UNKNOWN && progress->mode != group->mode)
                return AW_FAIL(err, AW_ERROR_RUNTIME,
                               "this job has read %s with `mode: %s`, and now has `mode: %s`\n"
                               "  restore the mode, or give the job a new `name` to start afresh",
                               input->topic, aw_mode_name(progress->mode),
                               aw_mode_name(group->mode));
            if (progress->mode == AW_MODE_APPEND && progress->order != order)
                return AW_FAIL(err, AW_ERROR_RUNTIME,
                               "this job began to append %s with other inputs, or in another "
                               "order\n"
                               "  restore `inputs`, or give the job a new `name` to start afresh",
                               input->topic);
        }
    }
    return true;
}

static bool has_any_metadata(const struct aw_group_progress *group)
{
    for (size_t i = 0; i < group->input_count; i++) {
        for (int32_t p = 0; p < group->inputs[i].partition_count; p++) {
            if (group->inputs[i].committed[p].mode != AW_MODE_UNKNOWN)
                return true;
        }
    }
    return false;
}

bool aw_group_progress_has_started(const struct aw_group_progress *group, size_t input)
{
    /* An append starts whole: a head whose offsets have gone must not get a new end. */
    if (group->mode == AW_MODE_APPEND)
        return has_any_metadata(group);
    const struct aw_group_progress_input *entry = &group->inputs[input];
    for (int32_t p = 0; p < entry->partition_count; p++) {
        if (entry->committed[p].offset != AW_NO_OFFSET)
            return true;
    }
    return false;
}

struct aw_progress aw_group_progress_first(const struct aw_group_progress *group, size_t input,
                                           int32_t partition, int64_t start, int64_t end)
{
    int64_t given = group->inputs[input].committed[partition].offset;
    struct aw_progress progress = AW_NO_PROGRESS;
    progress.mode = group->mode;
    progress.offset = given != AW_NO_OFFSET ? given : start;
    if (group->mode == AW_MODE_APPEND) {
        progress.order = aw_group_progress_order(group);
        progress.partitions = group->inputs[input].partition_count;
        progress.start = progress.offset;
        progress.end = end;
    }
    return progress;
}
