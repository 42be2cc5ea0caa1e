#include "service/kafka/background_call.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"

struct background_call {
    pthread_t thread;
};

struct background_call *background_call_start(void *(*function)(void *), void *argument)
{
    struct background_call *call = aw_allocate(1, sizeof *call);
    /* It fails only for want of memory, which ends the process everywhere. */
    if (pthread_create(&call->thread, NULL, function, argument) != 0)
        abort();
    return call;
}

bool background_call_wait(struct background_call *call, int timeout_ms, void **result)
{
    int64_t deadline_ms = clock_wall_ms() + timeout_ms;
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000 * 1000};
    if (pthread_timedjoin_np(call->thread, result, &deadline) != 0)
        return false;
    free(call);
    return true;
}

void background_call_abandon(struct background_call *call)
{
    (void)pthread_detach(call->thread);
    free(call);
}
