/* What the catalog makes of the schemas: one plan, and an entry for each writer schema. */
#pragma once

#include "lib/transcode/assembler.h"
#include "service/catalog/scope.h"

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

/* A `where` and a `compute`, which share one scope. */
struct catalog_step {
    const struct job_step *settings;
    const struct scope *scope;
    const struct checked_expr *where;     /* or NULL */
    const struct checked_expr **computed; /* as many as the settings have */
};

/* One half of a side's `match`, where any of its parts is an expression. */
struct catalog_match_half {
    const struct scope *scope; /* else NULL */
    struct catalog_match_part {
        const struct checked_expr *checked; /* NULL for a plain path */
        const struct aw_program *to_text;   /* from its result, as `match_programs` write it */
    } * parts;
};

/* What collected rows are ordered by: `order_by`, then the parts of a key that has a type. */
struct catalog_order {
    const struct scope *scope; /* NULL in a side that does not collect */
    const struct checked_expr **terms;
    size_t count;
    const struct aw_type **key_types;
    /* Each takes its part as its one argument. NULL for a part that has no order. */
    const struct aw_expr_program **key_parts;
    size_t key_part_count;
};

struct catalog_side {
    struct catalog_order order;
    struct catalog_match_half stream;
    struct catalog_match_half side;
    /* The types of the side's key, and the types and defaults that its own match and expressions
     * read. What was stored under others is stale. */
    const char *types;
};

/* What to do with the values, or keys, of one writer schema in one input. */
struct catalog_entry {
    /* The registry's id, for catalog_recall. A schema that is known only by its GUID gets a number
     * above every id, which holds for as long as the catalog lives. */
    uint32_t schema_id;
    bool checked; /* by catalog_check_first, under this plan */
    /* A value's whole schema if that is ["null", RECORD] and the programs read only the record, so
     * that its body must pass aw_open_optional_top; else NULL. */
    const struct aw_type *optional_top;
    struct catalog_events *events; /* a value's, with `unwrap`; the programs read its row */
    /* To the output's value, or with sides to this record's share of it, which the assembler runs.
     * A key's is to the output's key; where it takes no part in that, it is `read_program`. */
    const struct aw_program *program;
    const struct aw_program *read_program; /* a key's: to its input's `catalog_key.type` */
    /* A value's, in a job with sides. [s][i] gives, as ["null","string"], the text form of part i
     * of side s's match: of `match.side` in that side's own entries, and of `match.stream` in those
     * of the share that the plan's `match_shares` names. The others are NULL. */
    const struct aw_program *const *const *match_programs;
    /* The rest is set in a job with expressions. */
    const struct catalog_step *step;       /* of its input, or NULL */
    const struct aw_program **projections; /* by the number of a scope's source */
    const struct aw_program *check;        /* reads the whole value, and writes nothing */
    struct aw_bytes schema_name;           /* for `$schema` */
    bool is_bare_bytes;                    /* a top-level `bytes`, which is framed with no length */
};

/* Of a side that collects. Its writers' programs give items, and its share is an array of those. */
struct catalog_collected {
    struct catalog_entry entry; /* for that share */
    bool must_fit; /* in a record of the output: all of it is written, with no filter */
};

/* How an input's key takes the compared form of a side's; lib/reconcile/key_form.h has the rules.
 */
struct catalog_key_search {
    enum job_key_format format; /* to read it by. With `bytes` it is compared as it is */
    const struct aw_program *program;
    struct aw_bytes defaults; /* are cut off the program's result, if that ends with them */
};

/* How the record keys of one input are read. */
struct catalog_key {
    const struct aw_type *type; /* its versions folded; NULL for `bytes`, or with no key subject */
    const struct aw_program *form_program; /* from `type` to the compared form */
    const char *signature; /* differs from an earlier plan's if compared forms may have changed */
    const struct catalog_key_search *searches; /* an input's: one for each side */
    const struct aw_program **projections;     /* as an entry's, for a format with no schema */
    const struct key_recipe *recipe;           /* an input's, with `output.key` */
};

/* The output as it stands. */
struct catalog_plan {
    uint64_t generation; /* rises with each new plan */
    uint32_t value_id;
    int value_version; /* 0 if the registry does not say */
    uint32_t key_id;   /* if the keys are written in `key_schema` */
    const struct aw_type *value_schema;
    const struct aw_type *key_schema;
    /* With sides or `output.compute`, else NULL. A row's share 0 is the input's record, and share 1
     * + s is that of side s, counting the sides in the order of the job's inputs. */
    const struct aw_assembler *assembler;
    const struct catalog_collected *collected; /* by side */
    const size_t *const *match_shares; /* [s][i] is the share that part i of `match.stream` reads */
    const struct catalog_side *sides;
    const struct catalog_step *step;      /* the output's, or NULL */
    const struct catalog_entry *computed; /* of the record of `output.compute`'s results */
    size_t computed_share;                /* the last */
    const struct built_key *built_key;    /* or NULL */
    const char *explanation;              /* the field plan, as JSON */
};
