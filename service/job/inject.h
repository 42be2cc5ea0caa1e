/* Variables and files inside values: `${VAR}`, `${VAR:-default}` and `${file:PATH}`. */
#pragma once

#include "service/job/node.h"

/* Replaces each `${...}` in the tree's values. */
AW_MUST_USE bool node_inject(struct aw_arena *arena, struct node *root, struct aw_error *err);
