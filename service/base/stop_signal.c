#include "service/base/stop_signal.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "service/base/clock.h"
#include "service/base/log.h"

enum {
    DEADLINE_S = 25, /* within the 30 that Kubernetes allows by default */
};

static atomic_bool stop_requested;
static sem_t signalled;

static void request_stop(int signal_number)
{
    (void)signal_number;
    atomic_store(&stop_requested, true);
    (void)sem_post(&signalled);
}

static void exit_at_once(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_FAILURE);
}

static void *enforce_deadline(void *unused)
{
    (void)unused;
    while (sem_wait(&signalled) != 0)
        continue;
    int64_t deadline_ms = clock_monotonic_ms() + DEADLINE_S * INT64_C(1000);
    for (int64_t now_ms; (now_ms = clock_monotonic_ms()) < deadline_ms;)
        clock_sleep_ms(deadline_ms - now_ms);
    /* The log itself may be what is stuck. */
    (void)sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_at_once}, NULL);
    (void)alarm(1);
    log_write(LOG_LEVEL_ERROR,
              "could not stop cleanly in %d s\n"
              "  nothing is lost: the next start resumes from the last commit",
              DEADLINE_S);
    _exit(EXIT_FAILURE);
}

const atomic_bool *stop_signal_catch(void)
{
    pthread_t thread;
    /* They fail only for want of memory, which ends the process everywhere. */
    if (sem_init(&signalled, 0, 0) != 0 ||
        pthread_create(&thread, NULL, enforce_deadline, NULL) != 0)
        abort();
    (void)pthread_detach(thread);
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    (void)sigaction(SIGTERM, &action, NULL);
    /* A second Ctrl-C ends the process at once. */
    action.sa_flags |= (int)SA_RESETHAND;
    (void)sigaction(SIGINT, &action, NULL);
    return &stop_requested;
}
