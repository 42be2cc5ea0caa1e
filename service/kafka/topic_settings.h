/* The settings of a topic that decide which records it takes. */
#pragma once

#include "service/kafka/client.h"

/* Zero where the broker does not say, as without the right to DescribeConfigs. */
struct topic_settings {
    size_t max_message_bytes;
    bool compacted;
};

struct topic_settings topic_settings_fetch(struct client *client, const char *topic);
