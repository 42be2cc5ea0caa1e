#include "service/runtime/progress_bar.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    BAR_WIDTH = 20,
    LABEL_SIZE = 384,
    LINE_SIZE = 512,
};

/* The label comes last, as a narrow terminal cuts the line's end. */
static void draw(uint64_t remaining, uint64_t total, int64_t left_ms, const char *label)
{
    double done = total == 0 ? 1 : (double)(total - MIN(remaining, total)) / (double)total;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', (size_t)(done * BAR_WIDTH));
    char line[LINE_SIZE];
    (void)snprintf(line, sizeof line, "[%s] %d%%, %" PRIu64 " to go%s, %s", bar, (int)(100 * done),
                   remaining, time_left_text(left_ms).text, label);
    log_progress(line);
}

/* False if no side has anything to load. */
static bool draw_load(const struct metrics *metrics)
{
    uint64_t remaining = 0;
    uint64_t total = 0;
    int64_t left_ms = 0;
    for (size_t i = 0; i < metrics->input_count; i++) {
        remaining += metrics->inputs[i].load_remaining;
        total += metrics->inputs[i].load_total;
        left_ms = MAX(left_ms, metrics->inputs[i].load_left_ms);
    }
    if (remaining > 0)
        draw(remaining, total, left_ms, "loading state");
    return remaining > 0;
}

void progress_bar_show(struct progress_bar *bar, const struct metrics *metrics,
                       const struct group *group, bool until_end, int64_t now_ms)
{
    if (draw_load(metrics))
        return;
    const struct metrics_input *current = &metrics->inputs[metrics->current_input];
    bool in_head = current->settings->is_head;
    if (metrics->phase == METRICS_STARTING || (!until_end && !in_head)) {
        log_progress(NULL);
        return;
    }
    if (bar->current_input != metrics->current_input)
        *bar = (struct progress_bar){.current_input = metrics->current_input};
    uint64_t remaining = in_head ? current->head_remaining : group_remaining(group);
    bar->most_remaining = MAX(remaining, bar->most_remaining);
    char label[LABEL_SIZE];
    int length = snprintf(label, sizeof label, "%" PRIu64 " written", metrics->records_written);
    if (metrics->inputs[0].settings->is_head)
        (void)snprintf(label + length, sizeof label - (size_t)length, ", input %zu of %zu, %.250s",
                       metrics->current_input + 1, group->progress.input_count, current->topic);
    draw(remaining, in_head ? current->head_total : bar->most_remaining,
         time_left_ms(&bar->time_left, remaining, now_ms), label);
}
