/* What each path answers, apart from any socket. */
#pragma once

#include "service/metrics/metrics.h"

enum {
    HTTP_STALL_MS = 60000, /* with no post for this long, both probes fail */
};

struct http_answer {
    unsigned status;
    const char *content_type;
    struct aw_buffer body; /* the caller frees it */
};

/* `now_ms` is monotonic. */
struct http_answer http_answer(struct metrics_board *board, const char *method, const char *path,
                               int64_t now_ms);
