/* Writes Kafka records to standard output as JSON Lines, in the form that `try` reads. */
#pragma once

#include "service/base/sink.h"
#include "service/registry/registry.h"

struct printer {
    const struct job *job;
    struct registry *registry;
    enum destination destination;
    bool envelope; /* dead letters always have theirs */
    struct aw_arena arena;
    struct aw_table decoders; /* by id or GUID */
    struct aw_workspace *workspace;
    struct aw_buffer line;
    struct aw_buffer value;
    struct aw_buffer scratch;
};

/* Borrows `job` and `registry`. */
void printer_init(struct printer *printer, const struct job *job, struct registry *registry,
                  enum destination destination, bool envelope);
void printer_free(struct printer *printer);

/* What cannot be decoded is printed as base64. Fails only if the registry does not answer. */
AW_MUST_USE bool printer_print(struct printer *printer, const struct record *record,
                               struct headers headers, struct aw_error *err);

/* The topic that `--dead-letters` selects. NULL, with AW_ERROR_USAGE, if the job has none. */
const char *printer_topic(const struct job *job, enum destination destination,
                          struct aw_error *err);
