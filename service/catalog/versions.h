/* The writer schemas of each input. They only grow: records of a version may still be in a topic,
 * or in a side's state, after the registry has deleted it. */
#pragma once

#include "service/base/compaction.h"
#include "service/catalog/plan.h"
#include "service/registry/registry.h"

struct subject_versions {
    const char *name;
    /* Each is usable. One that only shares a name with the subject's has version 0 and id 0. */
    struct registry_version *versions;
    size_t count;
    struct aw_table by_number; /* which versions are there */
};

/* The values, or the keys, of one input. It has no subjects if the job does not decode them. */
struct part_versions {
    struct subject_versions *subjects;
    size_t subject_count;
    bool optional; /* its subject may be missing */
    struct aw_table schemas;
    struct aw_table names; /* to the first subject with a schema of that name */
};

struct input_versions {
    struct catalog_topic topic;
    bool closed; /* its topic is gone, so its subjects are not read */
    struct part_versions parts[CATALOG_PART_COUNT];
};

struct versions {
    struct aw_arena arena;
    const struct job *job;
    struct registry *registry;
    enum compaction output_compaction;
    struct input_versions **inputs; /* in the order of the job's entries, then by name */
    size_t input_count;
    size_t size; /* versions in all */
    size_t namesake_count;
};

/* With an empty input for each entry that names a topic. Borrows both. */
void versions_init(struct versions *versions, const struct job *job, struct registry *registry);
void versions_free(struct versions *versions);

/* Finds or adds. Copies the topic's name. */
struct input_versions *versions_input(struct versions *versions, struct catalog_topic topic);

/* A subject that the input needs and that has not been seen, or NULL if it is usable. */
const char *versions_missing_subject(const struct input_versions *input);

/* Whether it is open and not usable. Once read, only a pattern's topic can be. */
bool versions_is_awaited(const struct input_versions *input);

/* Whether any input, other than a side, is usable. Fails with AW_ERROR_SCHEMA. */
AW_MUST_USE bool versions_suffice(const struct versions *versions, struct aw_error *err);

/* Add the versions that the registry lists now: for all open inputs, for some, or for one part of
 * one. They fail as draft_create does. */
AW_MUST_USE bool versions_read_all(struct versions *versions, struct aw_error *err);
AW_MUST_USE bool versions_read_usable(struct versions *versions, struct aw_error *err);
AW_MUST_USE bool versions_read_awaited(struct versions *versions, struct aw_error *err);
AW_MUST_USE bool versions_read(struct versions *versions, struct input_versions *input,
                               enum catalog_part which, struct aw_error *err);

/* Has the input hold `schema` if it is in one of its subjects, or has the name of one that is.
 * Fails with AW_ERROR_FOREIGN_SCHEMA if not, or as versions_read does. */
AW_MUST_USE bool versions_admit(struct versions *versions, struct input_versions *input,
                                enum catalog_part which, const struct registry_schema *schema,
                                struct aw_error *err);
