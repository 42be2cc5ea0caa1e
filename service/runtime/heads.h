/* Tells how far the inputs that have a stored end have come, over all replicas. */
#pragma once

#include "service/runtime/group.h"

/* Zero is a fresh one. */
struct heads {
    size_t announced; /* inputs whose turn has been logged */
    int64_t logged_ms;
    struct log_throttle late_log;
};

/* Sets the heads' metrics, and logs what is new. Does nothing for a job with no head. */
void heads_report(struct heads *heads, const struct group *group, size_t current, int64_t now_ms);
