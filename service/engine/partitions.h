/* The engine's picture of the partitions: which exist, where they end, and which are its own. */
#pragma once

#include "service/engine/driver.h"

/* The first survey: it also reads and checks the group's progress, and notes the ends at launch. */
AW_MUST_USE bool partitions_launch(struct engine *engine);

/* Gives every partition a lane and a fresh end. */
AW_MUST_USE bool partitions_survey(struct engine *engine);

/* Reads how far the other replicas have committed. */
AW_MUST_USE bool partitions_refresh_ledger(struct engine *engine);

/* Tries to take up the assigned partitions at their committed marks, first founding the job if
 * that falls to this replica. The state becomes ENGINE_RUNNING once it has. */
AW_MUST_USE bool partitions_restore(struct engine *engine);

AW_MUST_USE bool partitions_open_owned(struct engine *engine);

/* Closes the owned lanes, and forgets their progress. */
AW_MUST_USE bool partitions_disown(struct engine *engine, struct aw_error *err);

/* The offset that `until_end` waits for the group to commit. */
int64_t partitions_goal(const struct engine *engine, struct place place);

/* The offsets still to be committed before the goal, over all replicas. */
uint64_t partitions_remaining(const struct engine *engine);
