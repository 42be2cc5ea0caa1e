/* `output.key`, checked for one draft; service/operators/key_builder.h runs it.
 *
 * A row with a value has all that the key reads. Any other, such as a tombstone, has been through
 * no `compute`. Its input's recipe has the entries that the key needs, and only those. */
#pragma once

#include "service/catalog/key_reading.h"
#include "service/catalog/steps.h"

enum key_stage_name {
    KEY_STAGE_INPUT,  /* its input's `compute` */
    KEY_STAGE_OUTPUT, /* `output.compute` */
    KEY_STAGE_KEY,
    KEY_STAGE_COUNT,
};

/* A value of a scope that does not come from the row's shares; see lib/reconcile/stand_in.h. */
struct key_stand_in {
    struct scope_place place;
    enum {
        STAND_IN_COMPUTED,
        STAND_IN_KEY, /* only for a row with no value */
        STAND_IN_TOPIC,
    } kind;
    enum key_stage_name stage; /* that computes it */
    size_t computed;
    const struct aw_program *program;
};

struct key_stage {
    const struct scope *scope;         /* NULL if the key needs nothing of it */
    const struct checked_expr **exprs; /* NULL for each that it does not need */
    size_t count;
    struct key_stand_in *stand_ins;
    size_t stand_in_count;
};

struct key_recipe {
    struct key_stage stages[KEY_STAGE_COUNT];
    const struct catalog_step *step; /* of the input, or NULL */
    bool reads_record_key;           /* in place of some field */
    bool reads_event;
    /* It reads a field that the record's key lacks, or something else that a tombstone does not
     * share with its row. */
    bool needs_more_than_key;
};

struct built_key {
    struct key_stage own;
    bool is_record;
    bool reads_sides;
    size_t share_count;
    size_t side_count;          /* whose shares follow the first */
    struct catalog_entry entry; /* a record's: from the parts, one after another, to the key */
};

/* Checks the job's `output.key`, and sets each input's `catalog_key.recipe`. NULL, with
 * AW_ERROR_USAGE or AW_ERROR_SCHEMA. */
AW_MUST_USE struct built_key *built_key_check(struct scopes *scopes, const struct steps *steps,
                                              const struct aw_reconciled *row,
                                              struct key_readings *keys, struct aw_error *err);

/* For a record: decides its schema, which is `published` unless that is NULL, and compiles it. */
AW_MUST_USE bool built_key_reconcile(struct built_key *key, const struct job *job,
                                     const struct aw_type *published, struct aw_reconciled *keys,
                                     struct aw_arena *arena, struct aw_error *err);

/* Adds to the "expressions" of steps_explain. Accepts NULL. */
void built_key_explain(const struct built_key *key, json_t *explanation);
