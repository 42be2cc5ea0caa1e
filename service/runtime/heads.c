#include "service/runtime/heads.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/schedule/barrier.h"

enum {
    PROGRESS_LOG_MS = 10000
};

static struct aw_head_progress measure(const struct group *group, const struct input *head)
{
    int64_t *ends = aw_allocate((size_t)head->partition_count, sizeof *ends);
    for (int32_t p = 0; p < head->partition_count; p++)
        ends[p] = head->partitions[p]->state.end;
    struct aw_head_progress progress =
        aw_append_head_progress(&group->progress, head->group_index, ends);
    free(ends);
    return progress;
}

void heads_report(struct heads *heads, const struct group *group, size_t current, int64_t now_ms)
{
    struct input **inputs = group->consumer->inputs;
    size_t count = group->progress.input_count;
    if (!inputs[0]->settings->is_head)
        return;
    if (heads->announced <= current) {
        heads->announced = current + 1;
        heads->logged_ms = now_ms;
        log_write(LOG_LEVEL_INFO, "appending input %zu of %zu, %s%s", current + 1, count,
                  inputs[current]->topic,
                  current + 1 < count ? ", up to its stored end" : ", which has no end");
    }
    for (size_t i = 0; i + 1 < count; i++) {
        struct metrics_input *metrics = &inputs[i]->metrics;
        struct aw_head_progress progress = measure(group, inputs[i]);
        if (progress.late > metrics->late_records) {
            metrics->late_records = progress.late;
            log_throttled(&heads->late_log, LOG_LEVEL_WARNING,
                          "%s has up to %" PRIu64 " late records, past its stored end; they are "
                          "not emitted\n  if they matter, have their producer write to %s",
                          inputs[i]->topic, progress.late, inputs[count - 1]->topic);
        }
        metrics->head_total = progress.total;
        metrics->head_remaining = i < current ? 0 : progress.remaining;
        if (i == current && now_ms - heads->logged_ms >= PROGRESS_LOG_MS) {
            heads->logged_ms = now_ms;
            log_write(LOG_LEVEL_INFO, "%s: %" PRIu64 " of %" PRIu64 " offsets to go",
                      inputs[i]->topic, progress.remaining, progress.total);
        }
    }
}
