/* Keeps the job's schemas reconciled, registered and compiled. A thread of its own, the loader,
 * talks to the registry; the calls here belong to the runtime's thread, and never wait for it. */
#pragma once

#include "service/base/compaction.h"
#include "service/catalog/lookups.h"
#include "service/catalog/plan.h"

struct catalog;

/* One topic under one entry of the job's inputs. It lives as long as the catalog. */
struct catalog_input;

struct catalog_report {
    const struct catalog_plan *plan; /* NULL until the output schema is registered */
    bool registry_up;
    const char *waiting_for; /* why there is no plan yet, or why the registry is not up */
    uint64_t requests;
    uint64_t errors;
    uint64_t schema_changes;
};

/* Starts fetching and reconciling the inputs' subjects. Borrows both arguments. */
AW_MUST_USE struct catalog *catalog_start(const struct job *job, struct registry *registry);

/* Finds or adds. Entries with a `topic` are there from the start. Open a pattern's topics before
 * catalog_allow_publishing, and later ones as they appear. One with no subject yet is left out of
 * the plan and waited for. Copies `topic`. */
AW_MUST_USE struct catalog_input *
catalog_open_input(struct catalog *catalog, const struct job_input *settings, const char *topic);

/* For a pattern's topic that was deleted: its subjects are not read until it is opened again. The
 * schemas that it had stay in the plan. */
void catalog_close_input(struct catalog_input *input);

/* Nothing is registered before this call, so a launch that fails elsewhere publishes nothing. With
 * `first_start`, an append's layout is checked first. Later calls are ignored. */
void catalog_allow_publishing(struct catalog *catalog, bool first_start,
                              enum compaction output_compaction);

/* Interrupts any request, and frees all plans. */
void catalog_stop(struct catalog *catalog);

/* Takes up what the catalog's thread has finished; cheap when that is nothing. Plans and entries
 * stay valid until the next call. False when the job cannot go on: `err` says why. */
AW_MUST_USE bool catalog_refresh(struct catalog *catalog, struct catalog_report *report,
                                 struct aw_error *err);

/* Allocates nothing and takes no lock for a schema that it has found under the current plan.
 * `deadline_ms` is CATALOG_PATIENCE_MS after a monotonic time at which the record existed, or
 * INT64_MAX. An unknown schema is bad once a look-up begun at the deadline or later has failed, and
 * a foreign one once a look-up begun since the record existed has found it so. */
AW_MUST_USE enum catalog_answer catalog_find(struct catalog_input *input, enum catalog_part part,
                                             const struct aw_schema_ref *ref, int64_t deadline_ms,
                                             const struct catalog_entry **entry,
                                             struct aw_error *err);

/* How the current plan reads the input's keys; NULL while the input is not in it. */
const struct catalog_key *catalog_key(const struct catalog_input *input);

/* The current plan's entry for a side's value that catalog_find has found, under any plan. */
const struct catalog_entry *catalog_recall(struct catalog_input *input, uint32_t schema_id);

/* Appends, in a form that can be stored, the schemas that catalog_find has found for the input. */
void catalog_list_found(const struct catalog_input *input, struct aw_buffer *out);

/* Finds all that another process has listed, and gives them the ids that they had there; before any
 * catalog_find for the input. CATALOG_BAD if one is gone, or is another schema now. */
AW_MUST_USE enum catalog_answer catalog_find_again(struct catalog_input *input,
                                                   struct aw_bytes listed);

/* Has avro-c read the first result of each new program. `framed` is the output's value or key, with
 * its prefix. A failure is the job's, not the record's. */
AW_MUST_USE bool catalog_check_first(const struct catalog_plan *plan,
                                     const struct catalog_entry *entry, enum catalog_part part,
                                     struct aw_bytes framed, struct aw_error *err);
