/* A state on disk. Changes gather in memory, and each save writes them all or none, so that a
 * start finds the state as it was at some save. It keeps to its own bound on memory, if it is saved
 * when it is full, and so counts no `bytes`. These calls take no other kind of state. */
#pragma once

#include "service/state/database.h"

enum {
    /* Raise it with any change to what is stored in a state, by whichever file. */
    DISK_STATE_FORMAT = 3
};

/* Call disk_state_load or disk_state_wipe next. `path` is a folder that nothing else uses. */
AW_MUST_USE struct aw_state *disk_state_create(const char *path, size_t memory_bytes);

/* Takes up the last save; before any space is opened. Fails as the state's own calls do, and is
 * false only for another format. */
AW_MUST_USE bool disk_state_load(struct aw_state *self);

/* Empties it and all its spaces, and forgets a failure. It may fail anew. */
void disk_state_wipe(struct aw_state *self);

/* Whether it has failed in a way that wiping may cure. */
bool disk_state_is_damaged(const struct aw_state *self);

bool disk_state_is_full(const struct aw_state *self);

/* Releases the state. Does nothing after a failure, and may fail. */
void disk_state_save(struct aw_state *self);

/* Also lets go of files that are no longer needed, so call it now and then. */
struct database_usage disk_state_usage(struct aw_state *self);
