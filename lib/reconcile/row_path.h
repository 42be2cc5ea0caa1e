/* Dotted paths into the row: the draft's fields by their output names, dropped or not. */
#pragma once

#include "lib/reconcile/draft.h"

/* The first name of a path. `rest` becomes what follows it, or NULL. */
struct aw_bytes aw_path_split(const char *path, const char **rest);

/* The earlier names and aliases of a column whose name follows the inputs' newest, in `arena`. */
const char **aw_column_former_names(struct aw_arena *arena, const struct column *column,
                                    size_t *count);

/* The column with values that has this name, or else that had it before an alias; or NULL. */
const struct column *aw_row_column(const struct form *record, struct aw_bytes name);

struct row_search {
    size_t share_count; /* it sees the shares below this */
    bool single;        /* it does not enter arrays and maps */
    /* If the path is found: */
    const struct column *first;
    const struct column *last;
    bool has_drops_inside;
    /* If not: */
    bool met_collection;
    bool met_leaf;
    const struct form *last_record; /* the furthest that the path led */
    const char *rest;               /* what was left of it there */
};

AW_MUST_USE bool aw_row_search(struct row_search *search, const struct form *top, const char *path);

/* Adds to `err` what to do about a path that was not found. */
void aw_row_search_advise(const struct row_search *search, const char *path, struct aw_error *err);
