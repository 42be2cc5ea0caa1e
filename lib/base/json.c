#include "lib/base/json.h"

static void release_json(void *json)
{
    json_decref(json);
}

json_t *aw_arena_keep_json(struct aw_arena *arena, json_t *json)
{
    aw_arena_defer(arena, release_json, json);
    return json;
}
