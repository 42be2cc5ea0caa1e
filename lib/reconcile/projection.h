/* The values that expressions read: their types, and a mapping from each writer to them alone. The
 * types come from the inputs' versions and `on_conflict`, never from what is published. All lives
 * in the arena, and borrows what it was made from. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* The request's inputs, each with its versions folded. */
struct aw_folded {
    const struct aw_reconcile_detail *detail;
};

/* Fails as aw_reconcile does. */
AW_MUST_USE bool aw_fold_inputs(struct aw_arena *arena, const struct aw_reconcile_request *request,
                                struct aw_folded *folded, struct aw_error *err);

/* With no names, the whole value. */
struct aw_names {
    const char *const *items;
    size_t count;
    /* What alone is read of the value there: NULL for an array's or a map's items, else a field. */
    const char *const *steps;
    size_t step_count;
    bool is_counted; /* nothing is read but the number of its items */
};

/* What is at a path. */
struct aw_found {
    const struct aw_type *type; /* nullable if any record may lack it; NULL if none has it */
    size_t unknown;             /* then, the index of the name that leads nowhere */
    const char *const *known;   /* and the names that could stand there, ending with NULL */
    const char *refusal;        /* or what else is wrong, to follow the path in a message */
    size_t share;               /* in the row */
    bool is_collected;          /* it is a side's array; see collect.h */
    bool is_conflict;           /* what is read of it is a string only because its types conflict */
    const struct aw_trails *trails;
};

/* Some neighbours among the request's inputs, taken together. */
struct aw_input_range {
    size_t first;
    size_t count;
    bool after_casts;
    bool may_be_absent; /* as a record's key may be */
};

/* Among the inputs' own fields, selected or not, by any name that they have had. Like the next, it
 * fails only with AW_ERROR_SCHEMA, for a conflict that the policy refuses. */
AW_MUST_USE bool aw_find_in_inputs(struct aw_arena *arena, struct aw_folded folded,
                                   struct aw_input_range inputs, struct aw_names path,
                                   struct aw_found *found, struct aw_error *err);

/* Among the fields of the row's first `share_count` shares, by output names, dropped or not. */
AW_MUST_USE bool aw_find_in_row(struct aw_arena *arena, const struct aw_reconciled *reconciled,
                                size_t share_count, struct aw_names path, struct aw_found *found,
                                struct aw_error *err);

/* Gives a conflict of decimals, or of times in several units, the type that `widen` would, since
 * their text forms do not compare as their values do. Leaves any other value as it is. */
AW_MUST_USE bool aw_found_keep_typed(struct aw_arena *arena, struct aw_found *found,
                                     struct aw_error *err);

/* A mapping from one writer to the values, one after another. They were all found in one range of
 * inputs, or in one share that is not collected, and `input` is of that. For `output.compute` both
 * numbers are ignored. In the row, an input's record starts with its computed values; among its own
 * fields it does not.
 */
AW_MUST_USE const struct aw_mapping *aw_projection(struct aw_arena *arena,
                                                   const struct aw_found *values, size_t count,
                                                   size_t input, size_t writer);

/* From a record of the side to its item in a collected value that is not only counted. */
const struct aw_mapping *aw_item_projection(struct aw_arena *arena, const struct aw_found *value,
                                            size_t input, size_t writer);

/* The top-level field that a value is, or lies in. */
struct aw_origin {
    const struct strand *strand; /* NULL if there is none, as in an input that lacks it */
    size_t input;                /* that has it */
    bool is_topic;               /* it is `source_field` */
    bool is_computed;
    bool is_of_output; /* and by `output.compute` */
    size_t computed;   /* then, its place among the entries */
    const struct aw_found *value;
    const struct trail *trail;
};

/* For a row whose record is of `input`. */
struct aw_origin aw_found_origin(const struct aw_found *value, size_t input);

/* A mapping to the value from one version of its origin's field. */
struct member;
const struct aw_mapping *aw_projection_below(struct aw_arena *arena, struct aw_origin origin,
                                             const struct member *member);

/* A mapping from any schema to no value at all: its program only checks a record. */
AW_MUST_USE const struct aw_mapping *aw_empty_projection(struct aw_arena *arena,
                                                         const struct aw_type *schema);
