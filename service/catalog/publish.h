/* From the inputs' versions to output schemas that the registry holds. */
#pragma once

#include "service/catalog/draft.h"

/* A draft that is registered, and all that was made from it. */
struct publication {
    struct draft *draft; /* its arena holds the rest */
    struct catalog_plan plan;
    bool registered; /* whether this replica had to register anything */
};

/* Reconciles and registers, until nothing changes. Fails as draft_create does,
 * or with AW_ERROR_SCHEMA when the registry refuses. The caller destroys `result->draft`. */
AW_MUST_USE bool publish(struct versions *versions, bool check_layout, struct publication *result,
                         struct aw_error *err);
