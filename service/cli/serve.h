/* The service around the runtime: HTTP, Kafka, the catalog and signals. For `run` and `demo`. */
#pragma once

#include "service/job/job.h"

struct registry;

/* Borrows both. Returns true after SIGTERM or SIGINT or, with `until_end`, only at the end. */
AW_MUST_USE bool serve_job(const struct job *job, struct registry *registry, bool until_end,
                           struct aw_error *err);
