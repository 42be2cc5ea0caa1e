/* What the parts of the enrichment driver share. lib/modes/enrich_pace.h has the rules of timing,
 * and lib/modes/enrich_store.h those of the state. */
#pragma once

#include "lib/modes/enrich_pace.h"
#include "lib/modes/enrich_store.h"
#include "service/engine/steps.h"

/* Records that are looked up or stored together, so that their cache misses overlap. */
enum {
    ENRICH_BATCH = 32
};

struct enrich_side {
    struct aw_store *store;
    int64_t *starts; /* `start` as resolved at launch, by partition; NULL until then */
    int32_t start_count;
    int32_t open_count; /* partitions being read */
    uint64_t load_total;
    bool warned_of_keys;
    struct log_throttle miss_logs[METRICS_MISS_COUNT];
};

/* One stream record's look-up in one side. A side's record borrows `text` for its keys. */
struct enrich_probe {
    struct aw_buffer text;
    struct aw_store_key key;
    enum aw_lookup answer;
};

/* A side's number among the shares of a row, where the stream is 0. */
static inline size_t enrich_share(const struct job *job, size_t side)
{
    return side < job->enrich.stream ? side + 1 : side;
}

struct enrich {
    struct driver driver;
    const struct job *job;
    struct aw_pace pace;
    struct enrich_side *sides;   /* by input; the stream's is unused */
    struct enrich_probe *probes; /* ENRICH_BATCH times one for each input */
    struct aw_share *shares;     /* by enrich_share */
    struct aw_buffer queries;
    int64_t queried_ms;
    uint64_t passed; /* records of any input */

    /* For the log. */
    bool announced_loaded;
    int64_t next_progress_log_ms;
    uint64_t passed_before;
    int64_t moved_ms;
};

static inline struct aw_track *enrich_track(const struct enrich *enrich, const struct lane *lane)
{
    return &enrich->pace.inputs[lane->place.input].tracks[lane->place.partition];
}

/* Those of a batch's record, by input. */
static inline struct enrich_probe *enrich_probes(const struct enrich *enrich, size_t index)
{
    return &enrich->probes[index * enrich->job->input_count];
}

/* enrich_keys.c. A key that is not the record's own bytes is built in `text`. */

/* The record's key as it is compared: its bytes or, with `keys: avro`, its value. */
AW_MUST_USE enum step enrich_record_key(struct engine *engine, struct lane *lane,
                                        const struct record *record, struct headers headers,
                                        struct aw_buffer *text, struct aw_bytes *key);

/* What a record of the stream or of `side`, whose `value` is not null, is matched by there. */
AW_MUST_USE enum step enrich_match_key(struct engine *engine, struct lane *lane,
                                       const struct record *record, struct headers headers,
                                       size_t side, const struct resolved *value,
                                       struct aw_buffer *text, struct aw_bytes *key);

/* Whether a value would yield its share of an output record. */
AW_MUST_USE enum step enrich_check_value(struct engine *engine, const struct resolved *value);

/* enrich_sides.c */

/* Starts reading the partitions that are not read yet. */
AW_MUST_USE bool enrich_open_side(struct enrich *enrich, struct engine *engine, size_t input);
AW_MUST_USE bool enrich_empty_side(struct enrich *enrich, struct engine *engine, size_t input);

/* Stores held records for as long as the pace and `max_state` allow. */
AW_MUST_USE bool enrich_read_side(struct enrich *enrich, struct engine *engine, struct lane *lane);
size_t enrich_state_bytes(const struct enrich *enrich);

/* enrich_join.c */

/* Joins held records for as long as the pace allows. */
AW_MUST_USE bool enrich_join_lane(struct enrich *enrich, struct engine *engine, struct lane *lane);

/* enrich_report.c */

/* Counts a miss of the record at `offset`, and warns of its likely cause. */
void enrich_note_miss(struct enrich *enrich, struct engine *engine, const struct lane *lane,
                      int64_t offset, size_t side, enum aw_lookup answer);
const char *enrich_miss_text(enum aw_lookup answer);

/* Call it on learning new ends while loading. */
void enrich_measure_load(struct enrich *enrich);
void enrich_report(struct enrich *enrich, struct engine *engine);

/* Sets `engine->err` to say that `max_state` is too small, and is false. */
bool enrich_fail_for_memory(const struct enrich *enrich, struct engine *engine);
