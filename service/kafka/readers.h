/* As many readers as the topic that is read most often needs: mostly one. The calls are those of
 * struct source. */
#pragma once

#include "service/kafka/reader.h"

struct readers {
    const struct job *job;
    struct reader **all;
    size_t count;
    struct reader **by_topic;
    uint32_t topic_count;
    size_t next;  /* to be polled first, so that none starves */
    int doorbell; /* an eventfd that any reader's first record rings; once there are several */
};

AW_MUST_USE bool readers_open(struct readers *readers, const struct job *job, struct aw_error *err);
void readers_close(struct readers *readers);

AW_MUST_USE bool readers_add_topic(struct readers *readers, const char *name, struct aw_error *err);

/* Has each know the leaders before it is first told to fetch. */
AW_MUST_USE bool readers_connect(struct readers *readers, struct aw_error *err);
AW_MUST_USE bool readers_poll(struct readers *readers, struct record *records, size_t capacity,
                              int timeout_ms, size_t *count, struct aw_error *err);
bool readers_are_behind(const struct readers *readers);
