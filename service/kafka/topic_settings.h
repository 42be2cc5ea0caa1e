/* The settings of a topic that decide which records it takes and keeps. */
#pragma once

#include "service/base/compaction.h"
#include "service/kafka/client.h"

/* Zero where the broker does not say, as without the right to DescribeConfigs. */
struct topic_settings {
    size_t max_message_bytes;
    bool compacted;
    bool expires; /* by age or by size */
    int64_t delete_retention_ms;
    bool checks_timestamps; /* against the next two, which are counted from the broker's clock */
    int64_t timestamp_before_max_ms;
    int64_t timestamp_after_max_ms;
};

struct topic_settings topic_settings_fetch(struct client *client, const char *topic);

enum compaction topic_settings_compaction(const struct topic_settings *settings);

/* For a command that has no client: asks about some topics. It waits a few seconds at most for a
 * broker that does not answer. */
void topic_settings_ask(const struct job *job, const char *const *names, size_t count,
                        struct topic_settings *answers);

/* The same, of the job's output. */
enum compaction topic_settings_ask_compaction(const struct job *job);
