/* Has the same tests run in memory and on disk. */
#pragma once

#include "lib/join/store.h"

/* A cmocka group's set-up and tear-down. In between, the others work on disk. */
int stores_go_to_disk(void **unused);
int stores_leave_disk(void **unused);

bool stores_are_on_disk(void);
const char *stores_folder(void);

/* A share of `in_memory` on disk, which is slower. */
unsigned stores_seeds(unsigned in_memory);

/* An empty one. On disk it has a folder of its own, and is saved at some of its releases. */
struct aw_state *stores_create_state(void);

/* An empty one. Only one may be in use at a time. */
struct aw_store *stores_create(bool with_history);

/* How much one key has in a space of those, on disk. */
size_t stores_count(const char *name, enum aw_space_kind kind, struct aw_bytes key);

#define STORES_RUN_ON_BOTH(tests)                                                                  \
    (cmocka_run_group_tests_name("in memory", tests, NULL, NULL) +                                 \
     cmocka_run_group_tests_name("on disk", tests, stores_go_to_disk, stores_leave_disk))
