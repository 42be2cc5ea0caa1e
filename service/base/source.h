/* Where records, partitions and committed offsets come from. An implementation embeds
 * `struct source` first. No call waits more than a few seconds: one that finds the cluster down
 * fails with AW_ERROR_TRANSIENT, and is repeated. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/schedule/progress.h"
#include "service/base/record.h"

/* As the time of a query, or (the second) as an offset to fetch from. */
enum {
    SOURCE_END = -1, /* the high watermark, which counts open transactions */
    SOURCE_EARLIEST = -2,
};

struct topic_description {
    int32_t partition_count; /* 0 if the broker does not know the topic */
    const bool *has_leader;  /* by partition */
    uint64_t id;             /* differs in a topic that was made again; 0 if unknown */
};

struct offset_query {
    struct topic_partition of;
    int64_t time_ms; /* or SOURCE_END, SOURCE_EARLIEST */
    int64_t offset;  /* the answer; AW_NO_OFFSET when no record is as late as the time */
};

struct committed_query {
    struct topic_partition of;
    struct aw_progress progress; /* the answer */
};

/* This replica's share of the partitions of the subscribed topics. */
struct membership {
    uint64_t generation; /* 0 before the first assignment; rises with each */
    const struct topic_partition *partitions;
    size_t partition_count;
    bool revoking; /* the group waits for `release_assignment` */
    bool lost;     /* and others may own the partitions already */
};

struct source {
    /* Gives the topic the next number, from 0. Borrows `name`. A topic that is added twice is read
     * twice, each time at offsets of its own. */
    bool (*add_topic)(struct source *self, const char *name, struct aw_error *err);
    /* Appends the name of every topic in the cluster, each with a NUL. */
    bool (*list_topics)(struct source *self, struct aw_buffer *names, struct aw_error *err);
    /* One for each topic that was added, valid until the next call. NULL on failure. */
    const struct topic_description *(*describe_topics)(struct source *self, struct aw_error *err);
    /* False also when it cannot be known. */
    bool (*is_compacted)(struct source *self, uint32_t topic);
    /* Whether retention deletes its records. Likewise false when unknown; or NULL. */
    bool (*expires)(struct source *self, uint32_t topic);
    /* The next two serve a state on disk, and may be NULL without one. This is how long a tombstone
     * is sure to stay: INT64_MAX without compaction, and Kafka's default if it cannot be known. */
    int64_t (*tombstone_life_ms)(struct source *self, uint32_t topic);
    /* Appends it as text; nothing if the brokers have none. Comes after `describe_topics`. */
    void (*cluster_id)(struct source *self, struct aw_buffer *id);
    /* Fails as a whole if one of the partitions has no leader. */
    bool (*find_offsets)(struct source *self, struct offset_query *queries, size_t count,
                         struct aw_error *err);
    /* With `stable` it waits out transactions that hold the offsets. */
    bool (*read_committed)(struct source *self, struct committed_query *queries, size_t count,
                           bool stable, struct aw_error *err);

    /* Joins the group, or changes the topics that it shares out. */
    bool (*subscribe)(struct source *self, const uint32_t *topics, size_t count,
                      struct aw_error *err);
    /* Keeps the membership alive, and tells how it stands. */
    bool (*poll_group)(struct source *self, struct membership *membership, struct aw_error *err);
    void (*release_assignment)(struct source *self);

    /* Fetching is apart from membership: any partition can be fetched, a side's too. The two calls
     * alternate for a partition, and nothing fetched before `pause` arrives after it. */
    bool (*fetch)(struct source *self, struct topic_partition partition, int64_t offset,
                  struct aw_error *err);
    bool (*pause)(struct source *self, struct topic_partition partition, struct aw_error *err);

    /* Takes up to `capacity` records, waiting only for the first. Each RECORD_DATA must be
     * released. */
    bool (*poll)(struct source *self, struct record *records, size_t capacity, int timeout_ms,
                 size_t *count, struct aw_error *err);
    /* Fails as transient while a broker leaves fetches unanswered; or NULL. */
    bool (*check_fetches)(struct source *self, struct aw_error *err);
    /* Of a record that has some. The list is built in `room`. */
    struct headers (*headers)(struct source *self, const struct record *record,
                              struct aw_buffer *room);
    void (*release)(struct source *self, const struct record *record);
};
