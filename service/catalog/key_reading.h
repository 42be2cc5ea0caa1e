/* How each input's record keys are read, and how they find those of the sides. */
#pragma once

#include "service/catalog/warnings.h"

struct key_readings {
    const struct catalog_topic *topics;
    const struct aw_reconcile_input *inputs; /* the versions of each one's TOPIC-key, if any */
    size_t count;
    struct catalog_key *keys;     /* for each input */
    struct aw_reconciled *folded; /* likewise, where the key has a `type` */
};

/* Only makes room. */
struct key_readings key_readings_begin(const struct catalog_topic *topics,
                                       const struct aw_reconcile_request *keys,
                                       struct aw_arena *arena);

/* All lives in `arena`. Warns of keys that can find none. Fails with AW_ERROR_SCHEMA. */
AW_MUST_USE bool key_readings_make(struct key_readings *readings, struct warnings *warnings,
                                   struct aw_arena *arena, struct aw_error *err);

/* Gives the scopes `$key`. `request` is of the keys. Fails as aw_reconcile does. */
AW_MUST_USE bool key_readings_offer(const struct key_readings *readings,
                                    const struct aw_reconcile_request *request,
                                    struct scopes *scopes, struct aw_error *err);

/* Sets the `projections` of the formats with no schema, once the last scope is made. */
AW_MUST_USE bool key_readings_project(const struct key_readings *readings,
                                      const struct scopes *scopes, struct aw_error *err);

/* Those of one key version. */
AW_MUST_USE const struct aw_program **key_readings_project_version(const struct scopes *scopes,
                                                                   size_t input, size_t writer,
                                                                   struct aw_error *err);

/* The `read_program` of one of an input's key versions. */
AW_MUST_USE const struct aw_program *key_readings_compile(const struct key_readings *readings,
                                                          size_t input, size_t writer,
                                                          struct aw_arena *arena,
                                                          struct aw_error *err);
