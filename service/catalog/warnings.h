/* What a user should know about the inputs' subjects, for `plan` and the log. */
#pragma once

#include "service/catalog/versions.h"

struct warning {
    const char *kind;
    const char *message;
};

/* Zero is an empty list. Its items live in the arena that they were added with. */
struct warnings {
    struct warning *items;
    size_t count;
    struct aw_table messages; /* each is listed once */
};

/* Borrows both texts. */
void warnings_add(struct warnings *warnings, struct aw_arena *arena, const char *kind,
                  const char *message);

/* Of subjects that are waited for, and of schemas that come with rules. */
void warnings_add_subjects(struct warnings *warnings, const struct versions *versions,
                           struct aw_arena *arena);

/* If inputs take their keys as bytes and their subjects differ: Avro keys embed a schema id, so
 * equal keys of two topics may differ as bytes. Asks the registry. */
void warnings_add_keys(struct warnings *warnings, const struct versions *versions,
                       struct aw_arena *arena);
