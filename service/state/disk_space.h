/* One space of a state on disk: what the database has of it, under the changes since the last
 * save. Those are in a space in memory, where an empty value stands for a removal. */
#pragma once

#include "service/state/database.h"

/* What the spaces of one state share. */
struct disk_shared {
    struct database *database;
    struct aw_arena read;     /* copies of what was read, until the next release */
    uint64_t release_count;   /* from 1 */
    struct aw_buffer dropped; /* the numbers of the spaces that were cleared since the last save */
    /* A Bloom filter of the keys that this process has saved. A load asks for each key before it
     * writes it, and the database takes microseconds to say that it has none. */
    uint64_t *filter;
    size_t filter_words;
    struct aw_buffer key;
    struct aw_buffer scratch;
};

/* The last scan found no entry of `key` from `from` up to `until`. Without this, taking entries
 * off the front of a key would step over all the earlier removals each time. */
struct disk_gap {
    bool is_known;
    bool is_endless;
    struct aw_buffer key;
    struct aw_buffer from;
    struct aw_buffer until;
};

struct disk_space {
    struct aw_space base;
    struct disk_shared *shared;
    enum aw_space_kind kind;
    uint32_t number;  /* in the database; 0 while that has nothing of it */
    bool is_filtered; /* all its saved keys are in the filter */
    struct aw_space *changes;
    bool is_changed;
    struct disk_gap gap;

    /* The database's answers to the last prefetch, which hold until the next release. */
    uint64_t fetched_at;
    size_t fetched_count;
    size_t fetched_last;
    struct aw_bytes fetched_keys[DATABASE_MOST_KEYS];
    struct aw_bytes fetched_values[DATABASE_MOST_KEYS];
};

/* Borrows `shared` and `changes`. */
void disk_space_init(struct disk_space *space, struct disk_shared *shared, enum aw_space_kind kind,
                     struct aw_space *changes);
void disk_space_free(struct disk_space *space);

/* Moves its changes into the database's open batch. It must have a number. */
void disk_space_write(struct disk_space *space);
