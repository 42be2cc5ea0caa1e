#include "service/state/database.h"

#include <errno.h>
#include <rocksdb/c.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"
#include "lib/join/recent_values.h"

enum {
    BLOOM_BITS_PER_KEY = 10,
    CACHE_SHARD_BITS = 2,
    MOST_OPEN_FILES = 512,
    KEYS_PER_RESTART = 4,
    INDEX_BLOCK_BYTES = 16 * 1024,
    READ_AHEAD_BYTES = 128 * 1024,
    /* Each batch is a sorted run, and a read asks every run. A load hardly reads, so its runs are
     * left to gather, and are then merged in one pass. */
    MOST_RUNS = 6,
    MOST_RUNS_IN_A_LOAD = 32,
    LOAD_WRITES_PER_READ = 8,
    LOAD_WRITES_AT_LEAST = 1000,
    /* To cache a block costs half as much as to read it, and most are not needed again. */
    READS_PER_CACHED_READ = 8,
    MOST_LOG_BYTES = 1024 * 1024,
    MOST_MANIFEST_BYTES = 16 * 1024 * 1024,
    LOG_WARNINGS = 2,
};

struct database {
    char *path;
    char *batch_path;
    struct aw_error *failure;
    bool is_damaged;
    rocksdb_cache_t *cache;
    rocksdb_options_t *options;
    rocksdb_readoptions_t *reading[DATABASE_ALL + 1];
    rocksdb_readoptions_t *reading_past_cache;
    rocksdb_perfcontext_t *counts;
    struct aw_recent_values recent;
    uint64_t read_calls;
    uint64_t keys_read; /* since the last batch, as the next */
    uint64_t keys_written;
    bool is_loading;

    rocksdb_t *rocks;
    rocksdb_column_family_handle_t *family;
    rocksdb_iterator_t *cursors[DATABASE_ALL + 1];
    rocksdb_sstfilewriter_t *batch;
};

static bool has_failed(const struct database *database)
{
    return database->failure->kind != AW_ERROR_NONE;
}

/* The C API gives a status only as text. Frees it. */
static void note(struct database *database, char *status)
{
    if (status != NULL && !has_failed(database)) {
        bool is_full = strstr(status, strerror(ENOSPC)) != NULL ||
                       strstr(status, strerror(EDQUOT)) != NULL ||
                       strstr(status, strerror(EFBIG)) != NULL;
        database->is_damaged = !is_full;
        aw_error_set(database->failure, AW_ERROR_RUNTIME, "%s%s",
                     is_full ? "the disk of state.dir is full: " : "", status);
        if (is_full)
            aw_error_advise(database->failure, "make room there and start again; nothing is lost");
    }
    rocksdb_free(status);
}

/* 0 for what is no key, such as the bound of a range. */
static size_t prefix_size(const char *key, size_t size)
{
    uint64_t packed = 0;
    for (size_t at = sizeof(uint32_t), shift = 0; at < size && shift < 64; at++, shift += 7) {
        packed |= (uint64_t)(key[at] & 0x7f) << shift;
        if ((key[at] & 0x80) == 0)
            return packed > 0 && packed <= size - at ? at + packed : 0;
    }
    return 0;
}

static char *take_prefix(void *unused, const char *key, size_t size, size_t *taken)
{
    (void)unused;
    *taken = prefix_size(key, size);
    return (char *)key;
}

static unsigned char has_prefix(void *unused, const char *key, size_t size)
{
    (void)unused;
    return prefix_size(key, size) > 0;
}

static const char *name_prefix(void *unused)
{
    (void)unused;
    return "avroweld.prefix";
}

static void keep_nothing(void *unused)
{
    (void)unused;
}

/* Indexes and filters are cut into blocks and share the cache, so that it bounds them too. */
static void set_table_options(rocksdb_options_t *options, rocksdb_cache_t *cache)
{
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(table, cache);
    rocksdb_block_based_options_set_filter_policy(
        table, rocksdb_filterpolicy_create_bloom_full(BLOOM_BITS_PER_KEY));
    rocksdb_block_based_options_set_block_restart_interval(table, KEYS_PER_RESTART);
    rocksdb_block_based_options_set_whole_key_filtering(table, false);
    rocksdb_block_based_options_set_index_type(
        table, rocksdb_block_based_table_index_type_two_level_index_search);
    rocksdb_block_based_options_set_metadata_block_size(table, INDEX_BLOCK_BYTES);
    rocksdb_block_based_options_set_partition_filters(table, true);
    rocksdb_block_based_options_set_cache_index_and_filter_blocks(table, true);
    rocksdb_options_set_block_based_table_factory(options, table);
    rocksdb_block_based_options_destroy(table);
}

static rocksdb_options_t *create_options(rocksdb_cache_t *cache)
{
    rocksdb_options_t *options = rocksdb_options_create();
    set_table_options(options, cache);
    rocksdb_options_set_prefix_extractor(
        options, rocksdb_slicetransform_create(NULL, keep_nothing, take_prefix, has_prefix,
                                               has_prefix, name_prefix));
    rocksdb_options_set_compression(options, rocksdb_no_compression);
    rocksdb_options_set_compaction_style(options, rocksdb_universal_compaction);
    rocksdb_options_set_level0_file_num_compaction_trigger(options, MOST_RUNS);
    /* These would hold up writes to a memtable, and fill the log with warnings. */
    rocksdb_options_set_level0_slowdown_writes_trigger(options, MOST_OPEN_FILES);
    rocksdb_options_set_level0_stop_writes_trigger(options, MOST_OPEN_FILES);
    rocksdb_options_compaction_readahead_size(options, READ_AHEAD_BYTES);
    rocksdb_options_set_max_open_files(options, MOST_OPEN_FILES);
    rocksdb_options_set_max_manifest_file_size(options, MOST_MANIFEST_BYTES);
    rocksdb_options_set_manifest_preallocation_size(options, 0);
    rocksdb_options_set_info_log_level(options, LOG_WARNINGS);
    rocksdb_options_set_max_log_file_size(options, MOST_LOG_BYTES);
    rocksdb_options_set_keep_log_file_num(options, 2);
    rocksdb_options_set_stats_dump_period_sec(options, 0);
    return options;
}

struct database *database_create(const char *path, size_t block_bytes, size_t value_bytes,
                                 struct aw_error *failure)
{
    struct database *database = aw_allocate(1, sizeof *database);
    database->path = aw_copy_text(path);
    database->batch_path = aw_format_text("%s/avroweld.batch", path);
    database->failure = failure;
    rocksdb_lru_cache_options_t *cache = rocksdb_lru_cache_options_create();
    rocksdb_lru_cache_options_set_capacity(cache, block_bytes);
    rocksdb_lru_cache_options_set_num_shard_bits(cache, CACHE_SHARD_BITS);
    database->cache = rocksdb_cache_create_lru_opts(cache);
    rocksdb_lru_cache_options_destroy(cache);
    database->options = create_options(database->cache);
    database->reading[DATABASE_SAME_PREFIX] = rocksdb_readoptions_create();
    database->reading[DATABASE_ALL] = rocksdb_readoptions_create();
    rocksdb_readoptions_set_prefix_same_as_start(database->reading[DATABASE_SAME_PREFIX], true);
    rocksdb_readoptions_set_total_order_seek(database->reading[DATABASE_ALL], true);
    database->reading_past_cache = rocksdb_readoptions_create();
    rocksdb_readoptions_set_fill_cache(database->reading_past_cache, false);
    aw_recent_values_init(&database->recent, value_bytes);
    database->counts = rocksdb_perfcontext_create();
    rocksdb_set_perf_level(rocksdb_enable_count);
    return database;
}

void database_release(struct database *database)
{
    for (size_t i = 0; i < AW_COUNT_OF(database->cursors); i++) {
        if (database->cursors[i] != NULL)
            rocksdb_iter_destroy(database->cursors[i]);
        database->cursors[i] = NULL;
    }
}

static void close_rocks(struct database *database)
{
    database_release(database);
    if (database->rocks == NULL)
        return;
    rocksdb_column_family_handle_destroy(database->family);
    rocksdb_close(database->rocks);
    database->rocks = NULL;
    database->is_loading = false;
    aw_recent_values_clear(&database->recent);
}

void database_destroy(struct database *database)
{
    close_rocks(database);
    rocksdb_perfcontext_destroy(database->counts);
    rocksdb_readoptions_destroy(database->reading[DATABASE_SAME_PREFIX]);
    rocksdb_readoptions_destroy(database->reading[DATABASE_ALL]);
    rocksdb_readoptions_destroy(database->reading_past_cache);
    aw_recent_values_free(&database->recent);
    rocksdb_options_destroy(database->options);
    rocksdb_cache_destroy(database->cache);
    free(database->batch_path);
    free(database->path);
    free(database);
}

void database_open(struct database *database)
{
    /* After a kill this can be a second name of a live file, which writing to it would cut. */
    (void)unlink(database->batch_path);
    const char *name = "default";
    const rocksdb_options_t *options = database->options;
    char *status = NULL;
    database->rocks = rocksdb_open_column_families(options, database->path, 1, &name, &options,
                                                   &database->family, &status);
    note(database, status);
}

void database_wipe(struct database *database)
{
    close_rocks(database);
    database->failure->kind = AW_ERROR_NONE;
    database->is_damaged = false;
    char *status = NULL;
    rocksdb_destroy_db(database->options, database->path, &status);
    note(database, status);
    rocksdb_options_set_create_if_missing(database->options, true);
    if (!has_failed(database))
        database_open(database);
}

bool database_is_damaged(const struct database *database)
{
    return database->is_damaged;
}

void database_get_all(struct database *database, const struct aw_bytes *keys, size_t count,
                      struct aw_arena *arena, struct aw_bytes *values)
{
    const char *starts[DATABASE_MOST_KEYS];
    size_t sizes[DATABASE_MOST_KEYS];
    rocksdb_pinnableslice_t *found[DATABASE_MOST_KEYS];
    char *statuses[DATABASE_MOST_KEYS];
    size_t places[DATABASE_MOST_KEYS];
    size_t asked = 0;
    for (size_t i = 0; i < count; i++) {
        aw_recent_values_prefetch(&database->recent, keys[i]);
        values[i] = (struct aw_bytes){0};
    }
    for (size_t i = 0; i < count && !has_failed(database); i++) {
        values[i] = aw_recent_values_find(&database->recent, keys[i], arena);
        if (values[i].data != NULL)
            continue;
        starts[asked] = (const char *)keys[i].data;
        sizes[asked] = keys[i].size;
        places[asked++] = i;
    }
    if (asked == 0)
        return;
    database->keys_read += asked;
    const rocksdb_readoptions_t *reading = database->read_calls++ % READS_PER_CACHED_READ == 0
                                               ? database->reading[DATABASE_SAME_PREFIX]
                                               : database->reading_past_cache;
    rocksdb_batched_multi_get_cf(database->rocks, reading, database->family, asked, starts, sizes,
                                 found, statuses, false);
    for (size_t i = 0; i < asked; i++) {
        note(database, statuses[i]);
        if (found[i] == NULL)
            continue;
        struct aw_bytes *value = &values[places[i]];
        const char *pinned = rocksdb_pinnableslice_value(found[i], &value->size);
        value->data = (const uint8_t *)aw_arena_copy_span(arena, pinned, value->size);
        rocksdb_pinnableslice_destroy(found[i]);
        aw_recent_values_add(&database->recent, keys[places[i]], *value);
    }
}

static struct aw_entry entry_at(struct database *database, rocksdb_iterator_t *cursor)
{
    struct aw_entry entry = {0};
    if (rocksdb_iter_valid(cursor)) {
        entry.sub_key.data = (const uint8_t *)rocksdb_iter_key(cursor, &entry.sub_key.size);
        entry.value.data = (const uint8_t *)rocksdb_iter_value(cursor, &entry.value.size);
        return entry;
    }
    char *status = NULL;
    rocksdb_iter_get_error(cursor, &status);
    note(database, status);
    return entry;
}

struct aw_entry database_seek(struct database *database, enum database_reach reach,
                              struct aw_bytes key)
{
    if (has_failed(database))
        return (struct aw_entry){0};
    database->keys_read++;
    if (database->cursors[reach] == NULL)
        database->cursors[reach] =
            rocksdb_create_iterator(database->rocks, database->reading[reach]);
    rocksdb_iter_seek(database->cursors[reach], (const char *)key.data, key.size);
    return entry_at(database, database->cursors[reach]);
}

struct aw_entry database_next(struct database *database, enum database_reach reach)
{
    rocksdb_iter_next(database->cursors[reach]);
    return entry_at(database, database->cursors[reach]);
}

void database_begin_batch(struct database *database)
{
    rocksdb_envoptions_t *defaults = rocksdb_envoptions_create();
    database->batch = rocksdb_sstfilewriter_create(defaults, database->options);
    rocksdb_envoptions_destroy(defaults);
    char *status = NULL;
    if (!has_failed(database))
        rocksdb_sstfilewriter_open(database->batch, database->batch_path, &status);
    note(database, status);
}

void database_write(struct database *database, struct aw_bytes key, struct aw_bytes value)
{
    char *status = NULL;
    if (has_failed(database))
        return;
    database->keys_written++;
    aw_recent_values_remove(&database->recent, key);
    if (value.data != NULL)
        rocksdb_sstfilewriter_put(database->batch, (const char *)key.data, key.size,
                                  (const char *)value.data, value.size, &status);
    else
        rocksdb_sstfilewriter_delete(database->batch, (const char *)key.data, key.size, &status);
    note(database, status);
}

static void ingest(struct database *database)
{
    char *status = NULL;
    rocksdb_sstfilewriter_finish(database->batch, &status);
    if (status == NULL) {
        rocksdb_ingestexternalfileoptions_t *options = rocksdb_ingestexternalfileoptions_create();
        rocksdb_ingestexternalfileoptions_set_move_files(options, true);
        const char *path = database->batch_path;
        rocksdb_ingest_external_file(database->rocks, &path, 1, options, &status);
        rocksdb_ingestexternalfileoptions_destroy(options);
    }
    note(database, status);
}

static void pace_compaction(struct database *database)
{
    bool is_loading =
        database->keys_written >= LOAD_WRITES_AT_LEAST + database->keys_read * LOAD_WRITES_PER_READ;
    database->keys_written = database->keys_read = 0;
    if (is_loading == database->is_loading || has_failed(database))
        return;
    database->is_loading = is_loading;
    const char *name = "level0_file_num_compaction_trigger";
    char *runs = aw_format_text("%d", is_loading ? MOST_RUNS_IN_A_LOAD : MOST_RUNS);
    char *status = NULL;
    rocksdb_set_options(database->rocks, 1, &name, (const char *const *)&runs, &status);
    note(database, status);
    free(runs);
}

void database_end_batch(struct database *database, const uint32_t *dropped, size_t count)
{
    database_release(database);
    for (size_t i = 0; i < count && !has_failed(database); i++) {
        uint32_t from = htobe32(dropped[i]);
        uint32_t until = htobe32(dropped[i] + 1);
        char *status = NULL;
        rocksdb_sstfilewriter_delete_range(database->batch, (const char *)&from, sizeof from,
                                           (const char *)&until, sizeof until, &status);
        note(database, status);
    }
    pace_compaction(database);
    if (!has_failed(database))
        ingest(database);
    rocksdb_sstfilewriter_destroy(database->batch);
    (void)unlink(database->batch_path);
    /* Compaction would be slow to come round to the room that they take. */
    for (size_t i = 0; i < count && !has_failed(database); i++) {
        uint32_t from = htobe32(dropped[i]);
        uint32_t until = htobe32(dropped[i] + 1);
        char *status = NULL;
        rocksdb_delete_file_in_range(database->rocks, (const char *)&from, sizeof from,
                                     (const char *)&until, sizeof until, &status);
        note(database, status);
    }
}

struct database_usage database_usage(struct database *database)
{
    struct database_usage usage = {
        .memory_bytes =
            rocksdb_cache_get_usage(database->cache) + aw_recent_values_bytes(&database->recent),
        .cache_hits = rocksdb_perfcontext_metric(database->counts, rocksdb_block_cache_hit_count) +
                      database->recent.hits,
        .cache_misses = rocksdb_perfcontext_metric(database->counts, rocksdb_block_read_count),
    };
    if (database->rocks != NULL)
        (void)rocksdb_property_int(database->rocks, "rocksdb.total-sst-files-size",
                                   &usage.disk_bytes);
    return usage;
}
