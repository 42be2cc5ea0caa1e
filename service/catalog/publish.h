/* From the inputs' versions to output schemas that the registry holds. */
#pragma once

#include "service/catalog/draft.h"

/* A draft that is registered, and all that was made from it. */
struct publication {
    struct draft *draft; /* its arena holds the rest */
    struct catalog_plan plan;
    bool registered; /* whether this replica had to register anything */
};

struct publish_options {
    bool check_layout;
    bool is_fresh; /* the subjects were just read, and are read again only if a rival registers */
};

/* Reads the subjects, reconciles and registers, until nothing changes. Fails as draft_create does,
 * or with AW_ERROR_SCHEMA when the registry refuses. The caller destroys `result->draft`. */
AW_MUST_USE bool publish(struct versions *versions, struct publish_options options,
                         struct publication *result, struct aw_error *err);
