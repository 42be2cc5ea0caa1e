/* Kafka's stand-in for `try`: a source of the samples, one partition each, and a sink that keeps
 * what it is given. */
#pragma once

#include "service/base/sink.h"
#include "service/base/source.h"
#include "service/cli/samples.h"

struct stage_input {
    struct aw_mark committed;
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
    struct stage_input *inputs;
    struct place *members; /* the partitions that are not sides */
    size_t member_count;
    const struct sample_record *current; /* that the engine last looked at */
    struct stage_output outputs[DESTINATION_COUNT];
};

/* The stage must not move afterwards. */
void stage_init(struct stage *stage, struct samples *samples);
