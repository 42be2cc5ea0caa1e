/* A state in memory: a hash table for each space. It never fails. */
#pragma once

#include "lib/join/state.h"

AW_MUST_USE struct aw_state *aw_memory_state_create(void);
