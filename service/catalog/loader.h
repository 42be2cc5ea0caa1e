/* The schema loader: the catalog's thread, which does all that waits for the registry, and the
 * mailbox that it shares with the runtime's thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "service/catalog/lookups.h"
#include "service/catalog/publish.h"

struct input_change {
    const struct catalog_topic *topic; /* outlives the loader */
    bool closed;
};

struct mailbox {
    pthread_mutex_t lock; /* over all the rest */
    pthread_cond_t work;  /* wakes the loader */
    atomic_bool news;     /* for the runtime, which may read it without the lock */
    /* From the runtime. */
    bool stopping;
    bool may_publish;
    enum compaction output_compaction;
    bool first_start;
    struct aw_buffer input_changes; /* of struct input_change */
    /* From the loader. */
    struct publication publication; /* its draft is NULL once taken */
    bool registry_up;
    bool awaits_subjects;    /* no input has its subjects yet */
    struct aw_error trouble; /* why the registry is not up */
    struct aw_error failure; /* why the job cannot go on */
    /* From both. */
    struct lookups lookups;
};

struct loader;

/* Borrows all three, and sets up the mailbox. */
AW_MUST_USE struct loader *loader_start(const struct job *job, struct registry *registry,
                                        struct mailbox *mailbox);

/* Waits for the thread, and clears the mailbox. */
void loader_stop(struct loader *loader);
