/* Kafka's stand-in for `try`: a source of the samples, one partition each, and a sink that keeps
 * what it is given. */
#pragma once

#include "service/base/sink.h"
#include "service/base/source.h"
#include "service/cli/samples.h"

/* A topic as the runtime has added it. */
struct stage_topic {
    const struct sample_topic *samples;
    struct aw_progress committed;
    bool fetching;
    size_t next;
    bool told_end;
};

struct stage_output {
    struct sample_record *records;
    size_t count;
};

struct stage {
    struct source source;
    struct sink sink;
    struct samples *samples; /* its arena holds all of this */
    struct stage_topic *topics;
    struct topic_description *descriptions;
    size_t topic_count;
    struct topic_partition *subscribed;
    size_t subscribed_count;
    struct stage_output outputs[DESTINATION_COUNT];
};

/* The stage must not move afterwards. */
void stage_init(struct stage *stage, struct samples *samples);
