/* What the catalog makes of the schemas: one plan, and an entry for each writer schema. */
#pragma once

#include "lib/transcode/assembler.h"
#include "service/job/job.h"

enum catalog_part {
    CATALOG_VALUE,
    CATALOG_KEY,
};

enum {
    CATALOG_PART_COUNT = CATALOG_KEY + 1,
};

/* One topic under one entry of the job's inputs. */
struct catalog_topic {
    const struct job_input *settings;
    const char *name;
};

/* What to do with the values, or keys, of one writer schema in one input. */
struct catalog_entry {
    /* The registry's id, for catalog_recall. A schema that is known only by its GUID gets a number
     * above every id, which holds for as long as the catalog lives. */
    uint32_t schema_id;
    bool checked; /* by catalog_check_first, under this plan */
    /* To the output's value or key. An enrichment's value programs are run by the assembler, and
     * its key programs give the key's text form, encoded as ["null","string"]. */
    const struct aw_program *program;
    /* An enrichment's values only, one for each of the job's inputs. The stream's entry has at [s]
     * the programs for side s's `match.stream` paths; a side's entry has at its own index those for
     * `match.side`. Each gives a text form, encoded as ["null","string"]. */
    const struct aw_program *const *const *match_programs;
};

/* The output as it stands. */
struct catalog_plan {
    uint64_t generation; /* rises with each new plan */
    uint32_t value_id;
    int value_version; /* 0 if the registry does not say */
    uint32_t key_id;   /* with `keys: avro`, except in an enrichment */
    const struct aw_type *value_schema;
    const struct aw_type *key_schema;
    const struct aw_assembler *assembler; /* enrich */
    const char *explanation;              /* the field plan, as JSON */
};
