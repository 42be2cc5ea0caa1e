/* JSON values that live as long as an arena. */
#pragma once

#include <jansson.h>

#include "lib/base/arena.h"

/* Hands a reference to the arena, and returns it. */
json_t *aw_arena_keep_json(struct aw_arena *arena, json_t *json);
