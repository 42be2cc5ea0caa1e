#include "service/runtime/discovery.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/consumer/metadata.h"
#include "service/job/retention.h"

enum {
    SHORT_INTERVAL_MS = 1000,
    LONG_INTERVAL_MS = 5000,
    /* Asking a distant broker for the partitions takes at most this share of the time. */
    TIME_DIVISOR = 50,
};

static void check_retention(const struct consumer *consumer, struct input *input)
{
    struct source *source = consumer->source;
    input->is_retention_checked = true;
    if (!retention_matters(consumer->job, input->settings) || source->expires == NULL ||
        !source->expires(source, input->number))
        return;
    char *warning =
        retention_warning(input != consumer->output ? input->settings : NULL, input->topic);
    log_write(LOG_LEVEL_WARNING, "%s", warning);
    free(warning);
}

static void follow_inputs(struct discovery *discovery)
{
    struct consumer *consumer = discovery->group->consumer;
    discovery->is_subscribed &= !group_follow_inputs(discovery->group);
    for (size_t i = 0; discovery->catalog != NULL && i < consumer->input_count; i++) {
        struct input *input = consumer->inputs[i];
        if (input->state == INPUT_PRESENT && !input->is_retention_checked)
            check_retention(consumer, input);
        if (input->state != INPUT_PRESENT || input->schemas != NULL || input == consumer->output ||
            input == consumer->dead_letters)
            continue;
        input->schemas = catalog_open_input(discovery->catalog, input->settings, input->topic);
        if (input->settings->pattern != NULL)
            log_write(LOG_LEVEL_INFO, "reading %s, which %s.pattern matches", input->topic,
                      input->settings->setting);
    }
}

static bool refresh_partitions(struct discovery *discovery, struct aw_error *err)
{
    int64_t begun_ms = clock_monotonic_ms();
    bool refreshed = metadata_refresh_partitions(discovery->group->consumer, err);
    int64_t now_ms = clock_monotonic_ms();
    int64_t interval_ms = refreshed ? MIN((now_ms - begun_ms) * TIME_DIVISOR, LONG_INTERVAL_MS) : 0;
    discovery->partitions_due_ms = now_ms + MAX(interval_ms, SHORT_INTERVAL_MS);
    follow_inputs(discovery);
    return refreshed;
}

bool discovery_launch(struct discovery *discovery, struct aw_error *err)
{
    struct group *group = discovery->group;
    struct consumer *consumer = group->consumer;
    /* The ends last, or another replica's commit in between could pass them. */
    if (!metadata_match_patterns(consumer, err) || !refresh_partitions(discovery, err) ||
        !group_read_all(group, err) || !metadata_refresh_ends(consumer, err) ||
        !group_check_ends(group, err))
        return false;
    consumer->has_launched = true;
    discovery->ends_due_ms = clock_monotonic_ms() + LONG_INTERVAL_MS;
    return true;
}

bool discovery_refresh_partitions(struct discovery *discovery, struct aw_error *err)
{
    return clock_monotonic_ms() < discovery->partitions_due_ms ||
           refresh_partitions(discovery, err);
}

bool discovery_refresh_all(struct discovery *discovery, struct aw_error *err)
{
    struct consumer *consumer = discovery->group->consumer;
    if (clock_monotonic_ms() < discovery->ends_due_ms)
        return discovery_refresh_partitions(discovery, err);
    bool refreshed = metadata_match_patterns(consumer, err) && refresh_partitions(discovery, err) &&
                     metadata_refresh_ends(consumer, err);
    discovery->ends_due_ms =
        clock_monotonic_ms() + (refreshed ? LONG_INTERVAL_MS : SHORT_INTERVAL_MS);
    discovery->partitions_due_ms =
        refreshed ? discovery->partitions_due_ms : discovery->ends_due_ms;
    discovery->refreshes += refreshed;
    return refreshed;
}

void discovery_hurry(struct discovery *discovery)
{
    int64_t soon_ms = clock_monotonic_ms() + SHORT_INTERVAL_MS;
    discovery->ends_due_ms = MIN(discovery->ends_due_ms, soon_ms);
}

bool discovery_subscribe(struct discovery *discovery, struct aw_error *err)
{
    const struct consumer *consumer = discovery->group->consumer;
    if (discovery->is_subscribed)
        return true;
    uint32_t *topics = aw_allocate(consumer->input_count, sizeof *topics);
    size_t count = 0;
    for (size_t i = 0; i < consumer->input_count; i++) {
        const struct input *input = consumer->inputs[i];
        if (input_is_in_group(input) && input->partition_count > 0)
            topics[count++] = input->number;
    }
    discovery->is_subscribed = consumer->source->subscribe(consumer->source, topics, count, err);
    free(topics);
    return discovery->is_subscribed;
}

static const char *remedy_for_deletion(const struct consumer *consumer, const struct input *input)
{
    if (consumer->dead_letters != NULL)
        return "replay again";
    return input_is_side(input)
               ? "start again, and to redo what was joined meanwhile use `avroweld reset`"
               : "move its offsets with `avroweld reset JOB --to earliest --input TOPIC`";
}

bool discovery_handle_deletions(struct discovery *discovery, struct aw_error *err)
{
    struct consumer *consumer = discovery->group->consumer;
    for (size_t i = 0; i < consumer->input_count; i++) {
        struct input *input = consumer->inputs[i];
        if (input->state != INPUT_DELETED)
            continue;
        if (input->settings->pattern == NULL)
            return AW_FAIL(err, AW_ERROR_RUNTIME,
                           "topic %s was deleted, truncated or made again while it was read\n"
                           "  records may be lost; once it exists, %s",
                           input->topic, remedy_for_deletion(consumer, input));
        log_write(LOG_LEVEL_WARNING,
                  "%s was deleted, with any records that were not read yet; a new topic of that "
                  "name is read from its start",
                  input->topic);
        if (input->schemas != NULL)
            catalog_close_input(input->schemas);
        input->schemas = NULL;
        consumer_let_go(consumer, input);
    }
    consumer->has_deletions = false;
    follow_inputs(discovery);
    return true;
}
