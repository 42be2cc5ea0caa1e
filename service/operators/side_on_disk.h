/* What a side does more when its state outlives the process. */
#pragma once

#include "service/operators/side.h"

/* As those of an operator, for a side with a checkpoint. */
AW_MUST_USE bool side_resume(struct side *side, bool *is_done, struct aw_error *err);
void side_checkpoint(struct side *side);
