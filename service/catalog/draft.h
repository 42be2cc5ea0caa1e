/* The output's schemas as the registry's subjects make them now. Drafting blocks on the registry
 * and writes nothing to it: `plan` shows a draft, and the catalog publishes one. */
#pragma once

#include "service/catalog/built_key.h"
#include "service/catalog/events.h"
#include "service/catalog/matches.h"
#include "service/catalog/steps.h"

/* A top-level property that only makes a schema's text new to the registry, and holds the version
 * that it replaces. Reconciling never sees it. */
#define DRAFT_SUPERSEDES "avroweld.supersedes"

/* The output's value, or its key. */
struct draft_part {
    const char *subject;
    /* Its `inputs` are the draft's. */
    struct aw_reconcile_request request;
    struct aw_reconciled reconciled; /* `output` is NULL for a key that is not reconciled */
    const char *text;                /* the output schema, as it would be registered */
    int published_version;           /* the subject's latest; 0 if it has none */
    uint32_t published_id;
    /* For each input, the registry's version behind each of the request's writers. */
    const struct registry_version **versions;
};

struct draft {
    struct aw_arena arena;
    const struct job *job;
    /* The requests' inputs: in the order of the job's entries, and a pattern's topics by name. */
    const struct catalog_topic *inputs;
    size_t input_count;
    const struct catalog_collected *collected;
    struct draft_part parts[CATALOG_PART_COUNT]; /* by enum catalog_part */
    const struct input_events *events;           /* by input */
    struct scopes scopes;
    struct steps steps;
    struct matches matches;
    struct catalog_entry computed; /* for the plan, with `output.compute` */
    struct key_readings keys;
    struct built_key *built_key; /* or NULL */
    /* With keys that are reconciled: each input's place among those that take part, or SIZE_MAX. */
    const size_t *key_places;
    struct warnings warnings; /* about the subjects and keys; the explanation has the others */
};

/* Fetches the subjects and reconciles them. The job's patterns take those of `topics` that they
 * match; one with no subject is left out, with a warning. Borrows `job` and `registry`. NULL with
 * AW_ERROR_SCHEMA (a subject is missing, or they cannot be reconciled), AW_ERROR_USAGE (a path
 * names no field), AW_ERROR_RUNTIME (refused credentials) or AW_ERROR_TRANSIENT. */
AW_MUST_USE struct draft *draft_create(const struct job *job, const char *const *topics,
                                       size_t topic_count, enum compaction output_compaction,
                                       struct registry *registry, struct aw_error *err);

/* The same from `versions`, which it does not borrow, and with no warnings about subjects. */
AW_MUST_USE struct draft *draft_from_versions(const struct versions *versions,
                                              struct aw_error *err);

/* Accepts NULL. */
void draft_destroy(struct draft *draft);

/* What an append with `layout: identical` demands at its first start; true for any other job. */
AW_MUST_USE bool draft_check_layout(const struct draft *draft, const struct job *job,
                                    struct aw_error *err);

/* aw_reconciled_explain's result, for the value with the expressions. The caller owns it. */
AW_MUST_USE json_t *draft_explain(const struct draft *draft, enum catalog_part part);

/* Fills in all of `plan` that does not depend on the registry's answer, in the draft's arena. */
void draft_complete_plan(struct draft *draft, struct catalog_plan *plan);
