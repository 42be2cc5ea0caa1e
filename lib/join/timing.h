/* The timing of a join: which stream record may go, how far each side is read, and how much
 * history is kept. H stands for `history`.
 *
 * A round goes: tell it where each partition stands, call aw_timing_plan, then read sides and pass
 * stream records for as long as it allows. When aw_timing_wants_ends says so, ask for the ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One partition, of the stream or of a side. */
struct aw_watermark {
    /* The caller keeps these current. */
    int64_t position;  /* the next offset */
    bool exhausted;    /* nothing more can be read for now, though it may be short of `end` */
    bool open;         /* this and the next two: the stream only */
    bool has_record;   /* the record at `position` is at hand... */
    int64_t next_time; /* ...and has this time */

    int64_t end;     /* as last asked; INT64_MAX until then */
    int64_t covered; /* records below this offset were fetched before `end` was asked for */
    int64_t latest;  /* the time of the last record */
    int64_t shown;   /* the earlier of the last two times, so one wild timestamp proves nothing */
};

struct aw_timing_input {
    bool timed; /* a side joined by event time */
    struct aw_watermark *partitions;
    int32_t partition_count;
    /* Sides, as planned. */
    int64_t read_limit;
    int64_t complete_before; /* all events from before this time have been read */
};

struct aw_timing {
    struct aw_timing_input *inputs;
    size_t input_count;
    size_t stream;
    int64_t history;
    /* Set by the caller for a stream that may go back any length of time, and must not miss for it.
     * History is then given up only when memory is short, and is read again when it is needed. */
    bool is_unordered;

    int64_t floor; /* for the stores; only a rebuild lowers it */
    bool loading;  /* no record could be joined since the sides were last empty */
    /* Set by the caller while memory is plentiful. Timed sides are then read to their ends before a
     * record goes, since timestamps that jump ahead would hide the events behind them. */
    bool roomy;
    bool has_read_ahead; /* of what the stream needed, since the sides were last empty */
    bool cramped; /* set by the caller while memory is short, to raise the floor at any price */

    int64_t wall_clock;
    int64_t stream_limit; /* later stream records wait for slower partitions */
    int64_t join_limit;   /* later stream records wait for the sides */
    int64_t uncommitted;  /* the earliest time that an abort would bring back */
    bool vouched;         /* every open partition has shown that it needs nothing below the floor */
    uint64_t unpruned;    /* side events read since then */
    bool leapt;           /* the floor is a guess */
    unsigned wrong_leaps;
    int64_t last_busy; /* by the wall clock */
};

enum aw_verdict {
    AW_VERDICT_GO,
    AW_VERDICT_WAIT_FOR_STREAM,
    AW_VERDICT_WAIT_FOR_ENDS,
    AW_VERDICT_WAIT_FOR_SIDES,
    AW_VERDICT_REBUILD, /* it is in order, yet below the floor: see aw_timing_rebuild */
};

/* The caller then sets each side's `timed`. */
void aw_timing_init(struct aw_timing *timing, size_t input_count, size_t stream, int64_t history);
void aw_timing_free(struct aw_timing *timing);

/* Adds partitions, up to `partition_count`. Tracks may move. */
void aw_timing_widen(struct aw_timing *timing, size_t input, int32_t partition_count);

/* The stream starts again from committed progress, perhaps with other partitions. */
void aw_timing_resume(struct aw_timing *timing);

/* A stream partition has been opened, and may go back further than the others. */
void aw_timing_open(struct aw_timing *timing, struct aw_watermark *watermark);

/* The caller empties the timed sides, and reads them again from their starts. */
void aw_timing_rebuild(struct aw_timing *timing);

/* The caller empties this one side, and reads it again. A timed one needs a rebuild too. */
void aw_timing_forget(struct aw_timing *timing, size_t side);

void aw_timing_plan(struct aw_timing *timing, int64_t wall_clock);

/* Whether each of the input's partitions has been read to an end that was asked for. */
bool aw_timing_is_at_end(const struct aw_timing *timing, size_t input);

/* Whether the ends of this input's partitions matter. */
bool aw_timing_needs_end(const struct aw_timing *timing, size_t input);
bool aw_timing_wants_ends(const struct aw_timing *timing);

/* Call it for all partitions whose ends matter, and for the stream's, then plan again. `fetched` is
 * the offset after the last record received before the ends were asked for. */
void aw_timing_learn_end(struct aw_watermark *watermark, int64_t end, int64_t fetched);

enum aw_verdict aw_timing_check(const struct aw_timing *timing,
                                const struct aw_watermark *watermark, int64_t offset, int64_t time);
void aw_timing_pass_stream(struct aw_timing *timing, struct aw_watermark *watermark, int64_t time);
void aw_timing_commit(struct aw_timing *timing);

bool aw_timing_may_read(const struct aw_timing *timing, size_t side,
                        const struct aw_watermark *watermark);
void aw_timing_pass_side(struct aw_timing *timing, size_t side, struct aw_watermark *watermark,
                         int64_t time);
