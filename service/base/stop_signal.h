/* SIGTERM and SIGINT ask the process to stop. If it has not 25 seconds later, whatever holds it up,
 * it exits 1. That loses nothing, as a kill loses nothing. */
#pragma once

#include <stdatomic.h>

/* Call it once. The flag is set by the first signal. */
const atomic_bool *stop_signal_catch(void);
