/* What the steps of merging share. */
#pragma once

#include "lib/reconcile/draft.h"

struct merger {
    struct aw_arena *arena;
    const struct aw_reconcile_detail *detail;
    struct aw_error *err;
    struct aw_table records;   /* (published type, variants) -> struct form */
    struct aw_table decisions; /* grouping.c's, for slots that have an enum */
    const struct column *trail[AW_RECONCILE_MAX_DEPTH]; /* the fields that lead to this slot */
    size_t trail_length;
    size_t depth;
    size_t column_count;
    struct drop_rule *drops; /* what `output.drop` says of the fields in this slot, or NULL */
    bool known_identical;    /* an enclosing slot's shapes were compared whole */
};

/* The variants that become one form. */
struct group {
    const struct variant **variants; /* in order of subjects */
    size_t count;
    const struct aw_type *published; /* the branch that it continues, or NULL */
    const struct aw_type *leaf;      /* its type, unless that has parts */
};

struct grouping {
    struct group *groups;
    size_t count;
};

struct columns {
    struct column *items;
    size_t count;
};

/* grouping.c */

/* Decides the slot's branches by the policy and the published type. */
AW_MUST_USE bool aw_group_variants(struct merger *merger, struct slot *slot,
                                   struct grouping *grouping);

/* columns.c */

/* Each field of the variants, in order of first appearance. `by_name` gains their columns. */
struct columns aw_gather_columns(struct aw_arena *arena, const struct group *group,
                                 struct aw_table *by_name);

/* Whether a field that no variant supplies is missing because of a selection. */
bool aw_group_excludes(const struct group *group, const char *name);

/* Finds the column in `by_name` that a published field continues, or makes one that only stays.
 * False if a selection excludes the field. */
AW_MUST_USE bool aw_continue_by_name(struct aw_arena *arena, const struct group *group,
                                     const struct aw_table *by_name, const struct aw_field *field,
                                     const struct aw_reconcile_request *top, struct column *column);

/* The published columns in their order, then the new ones. `top` is the request at the top
 * level, else NULL: no selection excludes a field that the job adds there. */
struct columns aw_columns_by_name(struct aw_arena *arena, const struct group *group,
                                  const struct aw_reconcile_request *top);

/* Makes one of the top level's columns the `source_field`. */
AW_MUST_USE bool aw_add_source_field(struct merger *merger, struct columns *columns);

/* side_by_side.c */

/* The columns of a top level with sides, or of an enrichment. `top` has the inputs' variants. */
AW_MUST_USE bool aw_columns_side_by_side(struct merger *merger, const struct group *top,
                                         struct columns *columns);

/* Fails if an `into` did not get its name. */
AW_MUST_USE bool aw_check_into_names(struct merger *merger, struct columns columns,
                                     const struct aw_field *fields);

/* The published `into` is a record where the side collects, or an array where it does not. */
bool aw_refuse_change_of_collect(struct merger *merger, const struct column *into);

/* output_drop.c */

/* Sets `merger->drops`, and has the published top level hold the names that were dropped before, as
 * fields with no type. */
AW_MUST_USE bool aw_begin_drops(struct merger *merger, struct group *top);

/* Moves the named columns that are dropped behind the others, and returns how many those are. */
size_t aw_set_dropped_aside(struct merger *merger, struct columns *columns,
                            struct aw_field *fields);

/* Fails for a path that names no field. Notes the others on the top level. */
AW_MUST_USE bool aw_finish_drops(struct merger *merger, struct form *top);

/* conflict.c. Each sets the error, and is false. */

/* Two shapes differ, or the versions of one if they are the same. */
bool aw_refuse_conflict(struct merger *merger, const struct slot *slot, const struct shape *a,
                        const struct shape *b);

/* The published type does not hold `shape`. */
bool aw_refuse_growth(struct merger *merger, const struct slot *slot, const struct shape *shape);

/* The published type does not hold null. */
bool aw_refuse_null(struct merger *merger, const struct slot *slot);

/* The published decimal cannot take `shape`, and must not be replaced. */
bool aw_refuse_reinterpreting(struct merger *merger, const struct slot *slot,
                              const struct shape *shape);
