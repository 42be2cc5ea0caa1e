#include "lib/reconcile/used_defaults.h"

#include <stdlib.h>

struct walk {
    const char *reader;
    json_t *set;
    struct aw_table seen;
    struct aw_arena arena;
};

static void visit(struct walk *walk, const struct aw_mapping *mapping, size_t place)
{
    if (mapping == NULL)
        return;
    if (mapping->kind == AW_MAPPING_CONSTANT && !json_is_null(mapping->constant)) {
        char *value = json_dumps(mapping->constant, JSON_ENCODE_ANY | JSON_SORT_KEYS);
        const char *key = aw_arena_printf(&walk->arena, "%s %zu %s", walk->reader, place, value);
        json_object_set_new(walk->set, key, json_null());
        free(value);
    }
    uintptr_t address = (uintptr_t)mapping;
    if (!aw_set_add(&walk->seen, &walk->arena,
                    (struct aw_bytes){(const uint8_t *)&address, sizeof address}))
        return;
    for (size_t i = 0; i < mapping->count; i++)
        visit(walk, mapping->children[i], mapping->kind == AW_MAPPING_RECORD ? i : place);
}

void aw_note_used_defaults(const struct aw_mapping *mapping, const char *reader, json_t *set)
{
    struct walk walk = {.reader = reader, .set = set};
    visit(&walk, mapping, 0);
    aw_arena_free(&walk.arena);
}
