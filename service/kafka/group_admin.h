/* The job's consumer group, seen and changed from outside it. */
#pragma once

#include "service/base/sink.h"
#include "service/kafka/client.h"

/* Fails with AW_ERROR_RUNTIME while the group has members, and as transient with no answer. */
AW_MUST_USE bool group_admin_check_stopped(const struct job *job, struct aw_error *err);

/* Fails likewise: the broker itself refuses it while the group has members. */
AW_MUST_USE bool group_admin_commit(const struct job *job, const struct committed_offset *offsets,
                                    size_t count, struct aw_error *err);
