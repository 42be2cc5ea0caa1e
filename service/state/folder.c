#include "service/state/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/state/settings_digest.h"

enum {
    /* Each save makes work for compaction, so they come seldom once a load is safe. */
    FIRST_SAVE_MS = 1000,
    AFTER_FULL_SAVE_MS = 10 * 1000,
    SAVE_BACKOFF = 4,
    RAREST_SAVE_MS = 5 * 60 * 1000,
};

static bool make_folders(const char *path)
{
    char *partial = aw_format_text("%s/", path);
    bool made = true;
    for (char *slash = strchr(partial + 1, '/'); made && slash != NULL;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = access(partial, F_OK) == 0 || mkdir(partial, S_IRWXU) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(partial);
    return made;
}

static bool take_lock(struct state_folder *folder, struct aw_error *err)
{
    const char *dir = folder->job->state.dir;
    char *path = aw_format_text("%s/avroweld.lock", dir);
    if (make_folders(dir))
        folder->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(path);
    if (folder->lock >= 0 && flock(folder->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "state.dir `%s` is in use by another process\n"
                       "  give each replica a folder of its own",
                       dir);
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "cannot use state.dir `%s`: %s\n"
                   "  name a folder that this user can write, on a disk with room",
                   dir, strerror(errno));
}

static bool rebuild(struct state_folder *folder, const char *why, const char *detail,
                    struct aw_error *err)
{
    log_write(LOG_LEVEL_WARNING, "state.dir `%s` %s%s; rebuilding it from the topics",
              folder->job->state.dir, why, detail);
    disk_state_wipe(folder->state);
    return aw_state_check(folder->state, err);
}

static bool rebuild_for_damage(struct state_folder *folder, struct aw_error *err)
{
    return rebuild(folder, "is damaged: ", folder->state->failure.message, err);
}

bool state_folder_open(struct state_folder *folder, const struct job *job, struct aw_error *err)
{
    *folder = (struct state_folder){.job = job, .lock = -1};
    /* So that a limit on the size of files ends as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);
    if (!take_lock(folder, err))
        return false;
    char *path = aw_format_text("%s/avroweld.db", job->state.dir);
    bool exists = access(path, F_OK) == 0;
    folder->state = disk_state_create(path, (size_t)job->enrich.max_state_bytes);
    free(path);
    if (!exists)
        disk_state_wipe(folder->state);
    else if (!disk_state_load(folder->state))
        return rebuild(folder, "is of another format", "", err);
    else if (disk_state_is_damaged(folder->state))
        return rebuild_for_damage(folder, err);
    return aw_state_check(folder->state, err);
}

void state_folder_close(struct state_folder *folder)
{
    if (folder->state != NULL)
        folder->state->destroy(folder->state);
    if (folder->lock >= 0)
        close(folder->lock);
}

bool state_folder_claim(struct state_folder *folder, const char *cluster_id, struct aw_error *err)
{
    char *digest = settings_digest(folder->job);
    const struct {
        const char *name;
        const char *value;
        const char *otherwise;
    } facts[] = {
        {"job", folder->job->name, "is of another job"},
        {"cluster", cluster_id, "is of another cluster"},
        {"settings", digest, "was made under other settings"},
    };
    struct aw_space *space = folder->state->open(folder->state, "folder", AW_SPACE_VALUES);
    const char *why = NULL;
    bool is_empty = false;
    for (size_t i = 0; why == NULL && i < AW_COUNT_OF(facts); i++) {
        struct aw_bytes stored = space->get(space, aw_bytes_of_text(facts[i].name));
        is_empty = stored.data == NULL;
        if (!is_empty && !aw_bytes_equal(stored, aw_bytes_of_text(facts[i].value)))
            why = facts[i].otherwise;
    }
    bool claimed = aw_state_check(folder->state, err);
    if (claimed && why != NULL)
        claimed = rebuild(folder, why, "", err);
    else if (claimed && is_empty)
        log_write(LOG_LEVEL_INFO, "state.dir `%s` holds no state; building it from the topics",
                  folder->job->state.dir);
    for (size_t i = 0; (why != NULL || is_empty) && i < AW_COUNT_OF(facts); i++)
        space->put(space, aw_bytes_of_text(facts[i].name), aw_bytes_of_text(facts[i].value));
    free(digest);
    folder->save_interval_ms = FIRST_SAVE_MS;
    folder->save_due_ms = 0;
    return claimed;
}

bool state_folder_recover(struct state_folder *folder, struct aw_error *err)
{
    if (!disk_state_is_damaged(folder->state))
        return false;
    if (folder->has_met_damage) {
        aw_error_prefix(err, "state.dir `%s` has failed again", folder->job->state.dir);
        aw_error_advise(err, "check its disk, and that nothing else writes there; nothing is lost");
        return false;
    }
    folder->has_met_damage = true;
    return rebuild_for_damage(folder, err);
}

bool state_folder_is_save_due(const struct state_folder *folder, int64_t now_ms)
{
    return now_ms >= folder->save_due_ms || disk_state_is_full(folder->state);
}

bool state_folder_save(struct state_folder *folder, struct aw_error *err)
{
    if (disk_state_is_full(folder->state))
        folder->save_interval_ms = AFTER_FULL_SAVE_MS;
    disk_state_save(folder->state);
    folder->save_due_ms = clock_monotonic_ms() + folder->save_interval_ms;
    folder->save_interval_ms = MIN(folder->save_interval_ms * SAVE_BACKOFF, RAREST_SAVE_MS);
    return aw_state_check(folder->state, err);
}

void state_folder_report(struct state_folder *folder, struct metrics_disk *metrics)
{
    struct database_usage usage = disk_state_usage(folder->state);
    *metrics = (struct metrics_disk){.disk_bytes = usage.disk_bytes,
                                     .memory_bytes = usage.memory_bytes,
                                     .cache_hits = usage.cache_hits,
                                     .cache_misses = usage.cache_misses};
}
