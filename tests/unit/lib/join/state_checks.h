/* Seeded checks that every kind of state must pass. Each takes an empty one. */
#pragma once

#include "lib/join/state.h"

void state_check_values(struct aw_state *state);
void state_check_entries(struct aw_state *state);
void state_check_side_table(struct aw_state *state);
