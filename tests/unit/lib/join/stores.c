#include "tests/unit/lib/join/stores.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/memory_state.h"
#include "service/state/disk_state.h"

enum {
    DISK_SEED_DIVISOR = 8,
    RELEASES_PER_SAVE = 307,
    MOST_OPEN_FOLDERS = 4,
};

static char *folder;
static struct aw_state *shared;
static void (*release)(struct aw_state *state);

static void release_and_save(struct aw_state *state)
{
    static unsigned releases;
    release(state);
    if (++releases % RELEASES_PER_SAVE == 0)
        disk_state_save(state);
    if (state->failure.kind != AW_ERROR_NONE) {
        (void)fprintf(stderr, "%s\n", state->failure.message);
        abort();
    }
}

struct aw_state *stores_create_state(void)
{
    static unsigned count;
    if (folder == NULL)
        return aw_memory_state_create();
    char *path = aw_format_text("%s/%u", folder, count++);
    struct aw_state *state = disk_state_create(path, 0);
    free(path);
    disk_state_wipe(state);
    release = state->release;
    state->release = release_and_save;
    return state;
}

int stores_go_to_disk(void **unused)
{
    (void)unused;
    folder = aw_copy_text(P_tmpdir "/avroweld-stores-XXXXXX");
    if (mkdtemp(folder) == NULL)
        return -1;
    shared = stores_create_state();
    return 0;
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int stores_leave_disk(void **unused)
{
    (void)unused;
    shared->destroy(shared);
    int result = nftw(folder, remove_path, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(folder);
    folder = NULL;
    return result;
}

bool stores_are_on_disk(void)
{
    return folder != NULL;
}

const char *stores_folder(void)
{
    return folder;
}

unsigned stores_seeds(unsigned in_memory)
{
    return folder != NULL ? (in_memory + DISK_SEED_DIVISOR - 1) / DISK_SEED_DIVISOR : in_memory;
}

struct aw_store *stores_create(bool with_history)
{
    if (folder == NULL)
        return aw_store_create(with_history);
    struct aw_store *store = aw_store_open(shared, with_history ? "timed" : "plain", with_history);
    aw_store_clear(store);
    return store;
}

size_t stores_count(const char *name, enum aw_space_kind kind, struct aw_bytes key)
{
    enum {
        MOST = 4096
    };
    static struct aw_entry entries[MOST];
    struct aw_space *space = shared->open(shared, name, kind);
    return kind == AW_SPACE_VALUES ? space->get(space, key).data != NULL
                                   : space->scan(space, key, aw_bytes_of_text(""), entries, MOST);
}
