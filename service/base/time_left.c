#include "service/base/time_left.h"

#include <inttypes.h>
#include <stdio.h>

/* Past any meaning, and far from an overflow. */
static const double MOST_MS = 1e12;

int64_t time_left_ms(struct time_left *estimate, uint64_t remaining, int64_t now_ms)
{
    if (remaining == 0 || remaining >= estimate->most_remaining) {
        *estimate = (struct time_left){now_ms, remaining};
        return 0;
    }
    double ms_each =
        (double)(now_ms - estimate->begun_ms) / (double)(estimate->most_remaining - remaining);
    double left_ms = ms_each * (double)remaining;
    return 1 + (int64_t)(left_ms < MOST_MS ? left_ms : MOST_MS);
}

struct time_left_text time_left_text(int64_t left_ms)
{
    struct time_left_text out = {""};
    int64_t seconds = (left_ms + 999) / 1000;
    if (seconds >= 3600)
        (void)snprintf(out.text, sizeof out.text, ", %" PRId64 "h%02dm left", seconds / 3600,
                       (int)(seconds / 60 % 60));
    else if (seconds >= 60)
        (void)snprintf(out.text, sizeof out.text, ", %dm%02ds left", (int)(seconds / 60),
                       (int)(seconds % 60));
    else if (seconds > 0)
        (void)snprintf(out.text, sizeof out.text, ", %ds left", (int)seconds);
    return out;
}
