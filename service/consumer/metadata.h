/* Keeps a consumer's picture of the cluster current: which topics and partitions exist, and where
 * they end. A topic that was deleted or made again becomes INPUT_DELETED. */
#pragma once

#include "service/consumer/consumer.h"

/* Adds an input for each topic that a pattern takes. Before the launch, it fails with
 * AW_ERROR_RUNTIME for a pattern that takes none. */
AW_MUST_USE bool metadata_match_patterns(struct consumer *consumer, struct aw_error *err);

/* Fails with AW_ERROR_RUNTIME if a topic that the job names has never existed. */
AW_MUST_USE bool metadata_refresh_partitions(struct consumer *consumer, struct aw_error *err);

/* Of the partitions that have a leader. */
AW_MUST_USE bool metadata_refresh_ends(struct consumer *consumer, struct aw_error *err);
