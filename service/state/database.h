/* RocksDB, as a sorted map that changes only by whole files. It has no write-ahead log and no
 * memtable: a batch is written as one sorted file and taken in at once, or not at all.
 *
 * A key is a space's number in four bytes, bytes packed by aw_pack_bytes, and any sub-key. The
 * first two are its prefix, which the Bloom filters hold. */
#pragma once

#include "lib/base/arena.h"
#include "lib/join/state.h"

enum {
    DATABASE_MOST_KEYS = 32
};

struct database_usage {
    uint64_t disk_bytes;
    uint64_t memory_bytes;
    uint64_t cache_hits;   /* of blocks and of values */
    uint64_t cache_misses; /* of blocks */
};

/* The first call that fails sets `*failure`. Later ones then do nothing, and reads find nothing. */
struct database;

/* Opens nothing yet. The sizes are those of its two caches. Copies `path`, and borrows `failure`.
 */
AW_MUST_USE struct database *database_create(const char *path, size_t block_bytes,
                                             size_t value_bytes, struct aw_error *failure);
void database_destroy(struct database *database);

void database_open(struct database *database);

/* Removes its files and no others, forgets a failure, and opens it empty. */
void database_wipe(struct database *database);

/* Whether its failure is one that wiping may cure, as that of a full disk is not. */
bool database_is_damaged(const struct database *database);

/* At most DATABASE_MOST_KEYS. The values are copied into `arena`; absent for a key that it lacks.
 */
void database_get_all(struct database *database, const struct aw_bytes *keys, size_t count,
                      struct aw_arena *arena, struct aw_bytes *values);

enum database_reach {
    DATABASE_SAME_PREFIX,
    DATABASE_ALL,
};

/* One cursor for each reach. An entry has the whole key as its `sub_key`, which is absent at the
 * end. It holds until the cursor moves. */
struct aw_entry database_seek(struct database *database, enum database_reach reach,
                              struct aw_bytes key);
struct aw_entry database_next(struct database *database, enum database_reach reach);

/* Lets go of the cursors, which keep files from being removed. */
void database_release(struct database *database);

/* A batch has at least one key, and its keys come in order. An absent value removes its key. */
void database_begin_batch(struct database *database);
void database_write(struct database *database, struct aw_bytes key, struct aw_bytes value);
/* It also removes all keys of the spaces in `dropped`, whose numbers are never used again. */
void database_end_batch(struct database *database, const uint32_t *dropped, size_t count);

struct database_usage database_usage(struct database *database);
