/* Whether a topic keeps only each key's last record. */
#pragma once

enum compaction {
    COMPACTION_UNKNOWN, /* the broker did not say */
    COMPACTION_OFF,
    COMPACTION_ON,
};
