#include "lib/schedule/turns.h"

static bool wants_records(const struct aw_turns_input *input)
{
    return input->behind && !input->paused;
}

static bool was_fed(const struct aw_turns_input *input)
{
    return wants_records(input) && input->received != input->received_before_turn;
}

static bool went_hungry(const struct aw_turns_input *input)
{
    return wants_records(input) && !was_fed(input);
}

static bool is_paused(const struct aw_turns_input *input)
{
    return input->paused;
}

static bool any(const struct aw_turns *turns, bool (*holds)(const struct aw_turns_input *input))
{
    for (size_t i = 0; i < turns->input_count; i++) {
        if (holds(&turns->inputs[i]))
            return true;
    }
    return false;
}

/* The pauses add up until every input has had a turn, and then all end together. */
static void begin_turn(struct aw_turns *turns, bool pause_the_fed, int64_t now_ms)
{
    turns->turn_ends_ms = now_ms + AW_TURN_MS;
    for (size_t i = 0; i < turns->input_count; i++) {
        struct aw_turns_input *input = &turns->inputs[i];
        input->paused = pause_the_fed && (input->paused || was_fed(input));
        input->received_before_turn = input->received;
    }
}

void aw_turns_take(struct aw_turns *turns, int64_t now_ms)
{
    bool paused = any(turns, is_paused);
    if (now_ms < turns->turn_ends_ms && (!paused || any(turns, wants_records)))
        return;
    bool hungry = any(turns, went_hungry);
    bool fed = any(turns, was_fed);
    if (paused && hungry && !fed)
        turns->off_until_ms = now_ms + AW_TURNS_OFF_MS;
    begin_turn(turns, hungry && fed && now_ms >= turns->off_until_ms, now_ms);
}
