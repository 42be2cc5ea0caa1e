/* Memory with one lifetime: everything in an arena is released together. Zero is an empty one. */
#pragma once

#include <stddef.h>

#include "lib/base/attributes.h"

struct aw_arena {
    struct aw_arena_block *block;
    struct aw_arena_cleanup *cleanups;
};

/* Zeroed room for `count` items, aligned for any type. Never NULL. */
AW_MUST_USE void *aw_arena_allocate(struct aw_arena *arena, size_t count, size_t size);

/* Returns an array that holds the `count` items of `items` and has zeroed room for one more.
 * For arrays that start as NULL and grow only through this call, one item at a time. */
AW_MUST_USE void *aw_arena_extend(struct aw_arena *arena, void *items, size_t count, size_t size);

/* Appends `item`, which must not itself grow the array, to an array that lives in `arena`. */
#define AW_PUSH(arena, items, count, item)                                                         \
    ((items) = aw_arena_extend(arena, (void *)(items), count, sizeof *(items)),                    \
     (items)[(count)++] = (item))

AW_MUST_USE char *aw_arena_copy_text(struct aw_arena *arena, const char *text);
AW_MUST_USE char *aw_arena_copy_span(struct aw_arena *arena, const char *text, size_t length);
AW_MUST_USE char *aw_arena_printf(struct aw_arena *arena, const char *format, ...) AW_PRINTF(2, 3);

/* Has aw_arena_free call `release(resource)`; the latest is called first. */
void aw_arena_defer(struct aw_arena *arena, void (*release)(void *resource), void *resource);

/* Leaves the arena empty and usable. */
void aw_arena_free(struct aw_arena *arena);
