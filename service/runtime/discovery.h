/* Keeps the consumer, the catalog and the group's subscription in step with the cluster's topics.
 * Calls that fail do so as the source's, or for good. */
#pragma once

#include "service/runtime/group.h"

struct discovery {
    struct group *group;
    struct catalog *catalog; /* or NULL, to look only */
    bool is_subscribed;      /* to the topics as they are */
    int64_t partitions_due_ms;
    int64_t ends_due_ms;
    uint64_t refreshes; /* of all, that succeeded */
};

/* Finds the topics, their ends at launch and the group's progress. */
AW_MUST_USE bool discovery_launch(struct discovery *discovery, struct aw_error *err);

/* Each does nothing until it is due. The first is one quick request, and finds new partitions and
 * deleted topics. The second also finds a pattern's new topics, and all ends. */
AW_MUST_USE bool discovery_refresh_partitions(struct discovery *discovery, struct aw_error *err);
AW_MUST_USE bool discovery_refresh_all(struct discovery *discovery, struct aw_error *err);

/* After trouble with the broker: has them come due soon. */
void discovery_hurry(struct discovery *discovery);

AW_MUST_USE bool discovery_subscribe(struct discovery *discovery, struct aw_error *err);

/* With no partition assigned: lets go of a pattern's deleted topics, and fails for any other. */
AW_MUST_USE bool discovery_handle_deletions(struct discovery *discovery, struct aw_error *err);
