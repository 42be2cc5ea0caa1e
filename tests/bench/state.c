/* The memory of an enrichment's state, with no broker: tables of 10 million keys, and a signal of
 * 10 million events that spans 100 times `history`. Prints one JSON object. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/join/store.h"
#include "lib/join/timing.h"
#include "tests/bench/tool.h"

enum {
    COUNT = 10 * 1000 * 1000,
    HISTORY = COUNT / 100, /* the signal has an event each millisecond */
    PARTITIONS = 4,
    FETCH = 2000,
    STREAM_GAP = 1000,
    BATCH = 16,
    MOST_OVERHEAD = 100,
    MIB = 1024 * 1024,
};

enum {
    STREAM,
    SIDE,
    INPUTS,
};

struct value {
    int64_t number;
    uint8_t filling[40];
};

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024;
}

static double cpu_ns(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID) * 1e9;
}

static struct aw_bytes bytes_of(const int64_t *number)
{
    return (struct aw_bytes){(const uint8_t *)number, sizeof *number};
}

static void put(struct aw_store *store, struct aw_bytes match, struct aw_bytes record_key,
                int64_t number)
{
    struct value value = {.number = number};
    struct aw_side_record record = {
        .match = aw_store_key_of(match),
        .record_key = record_key,
        .value = {(const uint8_t *)&value, sizeof value},
        .partition = (int32_t)(number % PARTITIONS),
        .time = number,
    };
    aw_store_put(store, &record);
}

static void expect(const struct aw_store *store, struct aw_store_key key, int64_t time,
                   int64_t number)
{
    struct aw_store_hit hit;
    REQUIRE(aw_store_find(store, key, time, &hit) == AW_LOOKUP_HIT &&
                memcmp(hit.value.data, &number, sizeof number) == 0,
            "a look-up did not give event %lld", (long long)number);
}

static void look_up_at_random(const struct aw_store *store, int count)
{
    for (int done = 0; done < count; done += BATCH) {
        int64_t numbers[BATCH];
        struct aw_store_key keys[BATCH];
        for (int i = 0; i < BATCH; i++) {
            numbers[i] = lrand48() % COUNT;
            keys[i] = aw_store_key_of(bytes_of(&numbers[i]));
            aw_store_prefetch_slot(store, keys[i]);
        }
        for (int i = 0; i < BATCH; i++)
            aw_store_prefetch_event(store, keys[i]);
        for (int i = 0; i < BATCH; i++)
            expect(store, keys[i], COUNT, numbers[i]);
    }
}

/* A match by field keeps the record key too, in a second index. Only one key is allowed for. */
static void hold_table(const char *name, bool by_field)
{
    double empty = peak_bytes();
    double begun = cpu_ns();
    struct aw_store *store = aw_store_create(true);
    for (int64_t number = 0; number < COUNT; number++)
        put(store, bytes_of(&number), by_field ? bytes_of(&number) : (struct aw_bytes){0}, number);
    double loaded = cpu_ns();
    look_up_at_random(store, COUNT / 10);
    REQUIRE(aw_store_keys(store) == COUNT, "keys were lost");

    double payload = sizeof(int64_t) + sizeof(struct value);
    double counted = (double)aw_store_bytes(store) / COUNT - payload;
    REQUIRE(counted <= MOST_OVERHEAD, "a key costs %.0f bytes beyond key and value", counted);
    printf("\"%s\": {\"keys\": %d, \"overhead_bytes_per_key\": %.1f, "
           "\"peak_resident_overhead_bytes_per_key\": %.1f, \"put_ns\": %.0f, \"find_ns\": %.0f}, ",
           name, COUNT, counted, (peak_bytes() - empty) / COUNT - payload, (loaded - begun) / COUNT,
           (cpu_ns() - loaded) / (COUNT / 10.0));
}

static void hold_table_by_key(void)
{
    hold_table("table_by_key", false);
}

static void hold_table_by_field(void)
{
    hold_table("table_by_field", true);
}

/* Takes a fetch from each partition in turn, so that their times interleave. */
static void read_signal(struct aw_timing *timing, struct aw_store *store)
{
    for (int32_t partition = 0; partition < PARTITIONS; partition++) {
        struct aw_watermark *watermark = &timing->inputs[SIDE].partitions[partition];
        for (int i = 0; i < FETCH && watermark->position < watermark->end &&
                        aw_timing_may_read(timing, SIDE, watermark);
             i++) {
            int64_t time = watermark->position++ * PARTITIONS + partition;
            put(store, aw_bytes_of_text(""), (struct aw_bytes){0}, time);
            aw_timing_pass_side(timing, SIDE, watermark, time);
        }
    }
}

static void join_stream(struct aw_timing *timing, const struct aw_store *store,
                        struct aw_watermark *stream)
{
    while (stream->has_record &&
           aw_timing_check(timing, stream, stream->position, stream->next_time) == AW_VERDICT_GO) {
        expect(store, aw_store_key_of(aw_bytes_of_text("")), stream->next_time, stream->next_time);
        aw_timing_pass_stream(timing, stream, stream->next_time);
        stream->next_time += STREAM_GAP;
        stream->has_record = ++stream->position < stream->end;
    }
    aw_timing_commit(timing);
}

static void replay_signal(void)
{
    struct aw_timing timing;
    aw_timing_init(&timing, INPUTS, STREAM, HISTORY);
    timing.inputs[SIDE].timed = true;
    aw_timing_widen(&timing, STREAM, 1);
    aw_timing_widen(&timing, SIDE, PARTITIONS);
    struct aw_watermark *stream = timing.inputs[STREAM].partitions;
    stream->open = stream->has_record = true;
    aw_timing_learn_end(stream, COUNT / STREAM_GAP, COUNT / STREAM_GAP);
    for (int32_t partition = 0; partition < PARTITIONS; partition++)
        aw_timing_learn_end(&timing.inputs[SIDE].partitions[partition], COUNT / PARTITIONS, 0);

    struct aw_store *store = aw_store_create(true);
    double begun = cpu_ns();
    double early_peak = 0;
    while (stream->has_record) {
        aw_timing_plan(&timing, INT64_MAX);
        aw_store_raise_floor(store, timing.floor);
        if (aw_store_wants_sweep(store))
            aw_store_sweep(store, timing.inputs[SIDE].complete_before);
        read_signal(&timing, store);
        join_stream(&timing, store, stream);
        if (early_peak == 0 && stream->next_time >= COUNT / 10)
            early_peak = peak_bytes();
    }
    REQUIRE(peak_bytes() <= early_peak * 1.25, "the signal's memory grew from %.0f to %.0f MiB",
            early_peak / MIB, peak_bytes() / MIB);
    printf("\"signal\": {\"events\": %d, \"peak_mib_after_a_tenth\": %.1f, \"peak_mib\": %.1f, "
           "\"ns_per_event\": %.0f}",
           COUNT, early_peak / MIB, peak_bytes() / MIB, (cpu_ns() - begun) / COUNT);
}

/* In a process of its own, so that its peak memory is its own. */
static void measure(void (*part)(void))
{
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        part();
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a part has failed");
}

int main(void)
{
    printf("{");
    measure(hold_table_by_key);
    measure(hold_table_by_field);
    measure(replay_signal);
    printf("}\n");
    return 0;
}
