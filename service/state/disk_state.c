#include "service/state/disk_state.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/join/memory_state.h"
#include "lib/join/packed.h"
#include "lib/join/zeros.h"
#include "service/state/disk_space.h"

enum {
    /* Of the memory, in sixteenths. The rest is for sorting the changes. */
    BLOCKS_SHARE = 5,
    VALUES_SHARE = 3,
    CHANGES_SHARE = 4,
    FILTER_SHARE = 2,
    LEAST_MEMORY_BYTES = 1024 * 1024,
    MOST_VALUES_BYTES = 1024 * 1024 * 1024,
    MOST_FILTER_BYTES = 256 * 1024 * 1024,
    /* A save holds up the records for as long as it takes. */
    MOST_CHANGES_BYTES = 128 * 1024 * 1024,
};

/* The database's first key, as no space has the number 0. Its value is the format, the last number
 * given, and then each space's name and number. */
static const uint8_t DIRECTORY_KEY[] = {0, 0, 0, 0, 1};

struct named_space {
    struct disk_space space;
    char *name;
    struct named_space *next;
};

struct disk_state {
    struct aw_state base;
    struct disk_shared shared;
    struct aw_state *changes;
    size_t most_changes_bytes;
    struct named_space *spaces;
    uint32_t last_number;
};

static struct named_space *find_or_add(struct disk_state *state, const char *name,
                                       enum aw_space_kind kind)
{
    struct named_space **link = &state->spaces;
    while (*link != NULL && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (*link == NULL) {
        *link = aw_allocate(1, sizeof **link);
        (*link)->name = aw_copy_text(name);
        disk_space_init(&(*link)->space, &state->shared, kind,
                        state->changes->open(state->changes, name, kind));
    }
    return *link;
}

static struct aw_space *open_space(struct aw_state *self, const char *name, enum aw_space_kind kind)
{
    return &find_or_add((struct disk_state *)self, name, kind)->space.base;
}

static void release(struct aw_state *self)
{
    struct disk_state *state = (struct disk_state *)self;
    aw_arena_free(&state->shared.read);
    state->shared.release_count++;
}

static void destroy(struct aw_state *self)
{
    struct disk_state *state = (struct disk_state *)self;
    while (state->spaces != NULL) {
        struct named_space *named = state->spaces;
        state->spaces = named->next;
        disk_space_free(&named->space);
        free(named->name);
        free(named);
    }
    state->changes->destroy(state->changes);
    database_destroy(state->shared.database);
    aw_arena_free(&state->shared.read);
    aw_buffer_free(&state->shared.dropped);
    aw_buffer_free(&state->shared.key);
    aw_buffer_free(&state->shared.scratch);
    aw_zeros_unmap(state->shared.filter, state->shared.filter_words * sizeof(uint64_t));
    free(state);
}

struct aw_state *disk_state_create(const char *path, size_t memory_bytes)
{
    size_t whole = MAX(memory_bytes, LEAST_MEMORY_BYTES);
    struct disk_state *state = aw_allocate(1, sizeof *state);
    state->base.open = open_space;
    state->base.release = release;
    state->base.destroy = destroy;
    state->changes = aw_memory_state_create();
    state->most_changes_bytes = MIN(whole / 16 * CHANGES_SHARE, MOST_CHANGES_BYTES);
    state->shared.database =
        database_create(path, whole / 16 * BLOCKS_SHARE,
                        MIN(whole / 16 * VALUES_SHARE, MOST_VALUES_BYTES), &state->base.failure);
    state->shared.release_count = 1;
    state->shared.filter_words =
        MIN(whole / 16 * FILTER_SHARE, MOST_FILTER_BYTES) / sizeof(uint64_t);
    state->shared.filter = aw_zeros_map(state->shared.filter_words * sizeof(uint64_t));
    return &state->base;
}

bool disk_state_load(struct aw_state *self)
{
    struct disk_state *state = (struct disk_state *)self;
    database_open(state->shared.database);
    struct aw_bytes directory;
    database_get_all(state->shared.database, &AW_BYTES_OF(DIRECTORY_KEY), 1, &state->shared.read,
                     &directory);
    const uint8_t *at = directory.data;
    if (at == NULL)
        return true;
    if (aw_unpack_number(&at) != DISK_STATE_FORMAT)
        return false;
    state->last_number = (uint32_t)aw_unpack_number(&at);
    while (aw_unpack_rest(at, directory).size > 0) {
        const char *name = (const char *)at;
        at += strlen(name) + 1;
        enum aw_space_kind kind = (enum aw_space_kind)aw_unpack_number(&at);
        find_or_add(state, name, kind)->space.number = (uint32_t)aw_unpack_number(&at);
    }
    return true;
}

void disk_state_wipe(struct aw_state *self)
{
    struct disk_state *state = (struct disk_state *)self;
    release(self);
    for (struct named_space *named = state->spaces; named != NULL; named = named->next)
        named->space.base.clear(&named->space.base);
    state->shared.dropped.size = 0;
    state->last_number = 0;
    database_wipe(state->shared.database);
}

bool disk_state_is_damaged(const struct aw_state *self)
{
    return database_is_damaged(((const struct disk_state *)self)->shared.database);
}

bool disk_state_is_full(const struct aw_state *self)
{
    const struct disk_state *state = (const struct disk_state *)self;
    return state->changes->bytes >= state->most_changes_bytes;
}

static void write_directory(struct disk_state *state)
{
    struct aw_buffer *out = &state->shared.scratch;
    out->size = 0;
    aw_pack_number(out, DISK_STATE_FORMAT);
    aw_pack_number(out, state->last_number);
    for (const struct named_space *named = state->spaces; named != NULL; named = named->next) {
        aw_buffer_append(out, named->name, strlen(named->name) + 1);
        aw_pack_number(out, named->space.kind);
        aw_pack_number(out, named->space.number);
    }
    database_write(state->shared.database, AW_BYTES_OF(DIRECTORY_KEY), aw_buffer_bytes(out));
}

/* The changed space with the lowest number, or NULL. */
static struct disk_space *next_to_write(struct disk_state *state)
{
    struct disk_space *next = NULL;
    for (struct named_space *named = state->spaces; named != NULL; named = named->next) {
        if (named->space.is_changed && (next == NULL || named->space.number < next->number))
            next = &named->space;
    }
    return next;
}

void disk_state_save(struct aw_state *self)
{
    struct disk_state *state = (struct disk_state *)self;
    struct aw_buffer *dropped = &state->shared.dropped;
    release(self);
    if (self->failure.kind != AW_ERROR_NONE || (next_to_write(state) == NULL && dropped->size == 0))
        return;
    for (struct named_space *named = state->spaces; named != NULL; named = named->next) {
        if (named->space.is_changed && named->space.number == 0) {
            named->space.number = ++state->last_number;
            named->space.is_filtered = true;
        }
    }
    database_begin_batch(state->shared.database);
    write_directory(state);
    for (struct disk_space *space = NULL; (space = next_to_write(state)) != NULL;)
        disk_space_write(space);
    database_end_batch(state->shared.database, (const void *)dropped->data,
                       dropped->size / sizeof(uint32_t));
    dropped->size = 0;
}

struct database_usage disk_state_usage(struct aw_state *self)
{
    struct disk_state *state = (struct disk_state *)self;
    database_release(state->shared.database);
    struct database_usage usage = database_usage(state->shared.database);
    usage.memory_bytes += state->changes->bytes + state->shared.filter_words * sizeof(uint64_t);
    return usage;
}
