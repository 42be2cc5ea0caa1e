/* The service around the runtime: HTTP, Kafka, the catalog and signals. For `run`, `demo` and
 * `replay`. */
#pragma once

#include "service/runtime/runtime.h"

struct registry;

/* Borrows both. Returns true after SIGTERM or SIGINT or, with `until_end`, only at the end. */
AW_MUST_USE bool serve_job(const struct job *job, struct registry *registry, bool until_end,
                           struct aw_error *err);

/* The same with no HTTP server. It adds the source, the sink, the catalog and the state's folder to
 * `setup`. The name and the properties of `client` are those that Kafka sees. */
AW_MUST_USE bool serve_runtime(struct runtime_setup setup, const struct job *client,
                               struct registry *registry, struct aw_error *err);
