/* Keeps the sides' state within `max_state`. */
#pragma once

#include "service/operators/sides.h"

/* Frees the history and the deletions that no record can need any more. */
void sides_sweep_when_due(struct sides *sides, int64_t now_ms);

/* For a state past `max_state`, with nothing uncommitted. Fails if no room can be made. */
AW_MUST_USE bool sides_make_room(struct sides *first, struct aw_error *err);
