/* A job's connection to Kafka, as the source and sink. For one thread. */
#pragma once

#include "service/base/sink.h"
#include "service/base/source.h"
#include "service/job/job.h"

struct kafka;

/* Borrows `job`. Does not wait for a broker, and writes nothing until the sink is opened. */
AW_MUST_USE struct kafka *kafka_connect(const struct job *job, struct aw_error *err);

/* Leaves the group. All records must have been released. */
void kafka_disconnect(struct kafka *kafka);

struct source *kafka_source(struct kafka *kafka);
struct sink *kafka_sink(struct kafka *kafka);
