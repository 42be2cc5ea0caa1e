/* How long some work will still take, going by its mean speed so far. */
#pragma once

#include <stdint.h>

/* Zero is a fresh one. */
struct time_left {
    int64_t begun_ms;
    uint64_t most_remaining; /* as of then */
};

/* Call it now and then. 0 if nothing remains, and until the work has first moved. More work than at
 * its beginning is a new beginning. */
int64_t time_left_ms(struct time_left *estimate, uint64_t remaining, int64_t now_ms);

struct time_left_text {
    char text[32];
};

/* As ", 3m05s left", to end a line; empty for 0. */
struct time_left_text time_left_text(int64_t left_ms);
