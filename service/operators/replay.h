/* The first operator of a replay. It makes each of the job's dead letters the record that it was,
 * and passes over all others. The rows that it hands on at once are of one input. */
#pragma once

#include "service/consumer/consumer.h"
#include "service/operators/operator.h"

/* Borrows `consumer`. */
AW_MUST_USE struct stream_operator *replay_create(const struct consumer *consumer);
