/* Makes a call on a thread of its own. Some librdkafka calls ignore their timeout or have none, and
 * the service must go on answering probes and signals. */
#pragma once

#include <stdbool.h>

#include "lib/base/attributes.h"

struct background_call;

AW_MUST_USE struct background_call *background_call_start(void *(*function)(void *),
                                                          void *argument);

/* True if it returns in time: `call` is then freed, and `*result` is what it returned. */
AW_MUST_USE bool background_call_wait(struct background_call *call, int timeout_ms, void **result);

/* Frees `call` and leaves it running. All that it uses must last as long as the process. */
void background_call_abandon(struct background_call *call);
