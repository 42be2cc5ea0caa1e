/* From the inputs' schemas to one output schema, and a mapping for each writer schema. */
#pragma once

#include "lib/reconcile/mapping.h"

enum aw_conflict_policy {
    AW_CONFLICT_STRING,
    AW_CONFLICT_WIDEN,
    AW_CONFLICT_FAIL,
};

struct aw_rename {
    const char *path;
    const char *name;
};

struct aw_cast {
    const char *path;
    const struct aw_type *type;
};

/* An input's `fields`, `drop`, `rename` and `cast`. Zero keeps everything as it is. */
struct aw_selection {
    const char **fields;
    size_t field_count;
    const char **drops;
    size_t drop_count;
    struct aw_rename *renames;
    size_t rename_count;
    struct aw_cast *casts;
    size_t cast_count;
};

/* The results of a `compute`. A record of them is their encodings, one after another. */
struct aw_computed_list {
    const struct aw_computed {
        const char *name;
        const struct aw_type *type;
    } * items;
    size_t count;
};

struct aw_writer {
    const struct aw_type *schema;
    const char *subject; /* versions of one subject fold; subjects of one input merge */
    int version;         /* 0 for a schema that only shares its name with the subject's */
};

enum aw_role {
    AW_ROLE_INPUT,             /* of a merge or an append, or an enrichment's stream */
    AW_ROLE_SIDE_AMONG_INPUTS, /* side by side: its fields lie in the order of the inputs */
    AW_ROLE_SIDE,              /* its fields follow the inputs' and `source_field` */
};

struct aw_reconcile_input {
    const char *topic;
    const char *setting; /* "inputs.0", for messages; or NULL */
    /* Or NULL. Neighbours with one pattern share a selection, whose paths only one need have. */
    const char *pattern;
    struct aw_selection selection;
    const struct aw_rename *aliases; /* its `aliases`, which apply before the selection */
    size_t alias_count;
    /* Its mappings to the output and the row then read these values, and the record behind them. */
    struct aw_computed_list computed;
    const struct aw_writer *writers; /* each subject's versions together, oldest first */
    size_t writer_count;
    enum aw_role role;
    /* The rest is for sides. */
    bool may_be_absent; /* its misses are kept */
    const char *into;   /* the one field that holds its fields, or NULL */
    bool collects;      /* `into` is an array of its records; see collect.h */
    /* How it finds its record, in any words that stay the same from run to run. This is published,
     * to tell the sides of one topic apart. */
    const char *lookup;
};

/* How the inputs combine. Sides then go beside the result. */
enum aw_combination {
    AW_COMBINE_BY_NAME,      /* merge, append */
    AW_COMBINE_SIDE_BY_SIDE, /* enrich */
    AW_COMBINE_KEYS,         /* by name, but top levels that are not records are not wrapped */
};

struct aw_reconcile_request {
    enum aw_combination combination;
    const struct aw_reconcile_input *inputs; /* those of AW_ROLE_SIDE come last */
    size_t input_count;
    enum aw_conflict_policy on_conflict;
    const struct aw_type *published; /* or NULL */
    const char *record_name;         /* or NULL */
    const char *source_field;        /* or NULL */
    const char *const *drops;        /* `output.drop`: dotted paths, by output names */
    size_t drop_count;
    /* `output.compute`. Its types follow from the row, so reconcile first with all of them NULL:
     * that result serves only to find paths in the row. */
    struct aw_computed_list computed;
};

enum {
    AW_NO_OWNER = -1
};

struct aw_reconciled {
    const struct aw_type *output;
    bool changed; /* from the published schema, or there is none */
    /* A row is made of shares: 0 is an input's record, whichever input, and each side has the next
     * number; `output.compute` has the last. With one share, an input's mapping gives the whole
     * output record. */
    size_t share_count;
    const size_t *shares; /* for each of the request's inputs */
    /* With several: for each output field the share that supplies it. AW_NO_OWNER is a published
     * field that none does any more, and is always null. */
    const int *owners;
    const struct aw_reconcile_detail *detail;
    const struct aw_mapping *into_published; /* see fixed_key.h */
};

/* The result lives in `arena` and borrows all that the request points to. Fails with
 * AW_ERROR_SCHEMA, or AW_ERROR_USAGE for a selection or a drop that names no field. */
AW_MUST_USE bool aw_reconcile(struct aw_arena *arena, const struct aw_reconcile_request *request,
                              struct aw_reconciled *result, struct aw_error *err);

/* The mapping from one of the request's writers to the output, or to its share of that. */
AW_MUST_USE const struct aw_mapping *aw_reconciled_mapping(struct aw_arena *arena,
                                                           const struct aw_reconciled *reconciled,
                                                           size_t input, size_t writer,
                                                           struct aw_error *err);

/* The mapping from the record of `output.compute`'s results to their share. */
AW_MUST_USE const struct aw_mapping *
aw_reconciled_computed_mapping(struct aw_arena *arena, const struct aw_reconciled *reconciled);

/* The types that a side has for one part of its match, oldest first. */
struct aw_side_types {
    const struct aw_type **types;
    size_t count;
};

/* Those at `path` in one of the request's inputs, after its casts. */
struct aw_side_types aw_reconciled_path_types(struct aw_arena *arena,
                                              const struct aw_reconciled *reconciled, size_t input,
                                              const char *path);

/* Those at `path` in the row. */
struct aw_side_types aw_reconciled_row_types(struct aw_arena *arena,
                                             const struct aw_reconciled *reconciled,
                                             const char *path);

/* A mapping from a writer to the text form of its value at `path`, encoded as ["null","string"]:
 * null where the writer or the record has no value there. The path follows aliases and defaults,
 * and need not be selected. Fails with AW_ERROR_USAGE if no version of the input has it. `side` is
 * what the value is to find, or NULL if it is the side's own; see match_forms.h. */
AW_MUST_USE const struct aw_mapping *
aw_reconciled_path_text(struct aw_arena *arena, const struct aw_reconciled *reconciled,
                        size_t input, size_t writer, const char *path,
                        const struct aw_side_types *side, struct aw_error *err);

/* Finds the share that has `path` in the row so far: the fields, by their output names and dropped
 * or not, of the inputs and of the sides before the request's input `side`. Fails with
 * AW_ERROR_USAGE. */
AW_MUST_USE bool aw_reconciled_row_share(const struct aw_reconciled *reconciled, size_t side,
                                         const char *path, size_t *share, struct aw_error *err);

/* As aw_reconciled_path_text, for the value that the row has at `path`. `input` is of the share
 * that aw_reconciled_row_share found. */
AW_MUST_USE const struct aw_mapping *
aw_reconciled_row_text(struct aw_arena *arena, const struct aw_reconciled *reconciled, size_t input,
                       size_t writer, const char *path, const struct aw_side_types *side,
                       struct aw_error *err);

/* The same for an expression's result, which is encoded as a field is. */
AW_MUST_USE const struct aw_mapping *aw_result_text(struct aw_arena *arena,
                                                    const struct aw_type *type,
                                                    const struct aw_side_types *side);

/* The same for a whole value of any schema, such as a key. */
AW_MUST_USE const struct aw_mapping *aw_mapping_to_text(struct aw_arena *arena,
                                                        const struct aw_type *schema);

/* Checks `append.layout: identical` on the inputs' latest schemas, not the sides'. Fails with
 * AW_ERROR_SCHEMA. */
AW_MUST_USE bool aw_check_identical_layout(const struct aw_reconcile_request *request,
                                           struct aw_error *err);
