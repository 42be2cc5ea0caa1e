/* --set and --set-json. The settings table says where a path's dots stop separating keys. */
#pragma once

#include "service/job/node.h"

/* Applies one PATH=VALUE, where the value is text or JSON. */
AW_MUST_USE bool node_override(struct aw_arena *arena, struct node *root, const char *assignment,
                               bool is_json, struct aw_error *err);
