/* The topics whose every live row the job counts on, so that retention must not delete one. */
#pragma once

#include "service/job/job.h"

/* Whether this entry of `inputs` or `sides` is read as a table. */
bool retention_matters(const struct job *job, const struct job_input *input);

/* For such a topic whose settings let rows expire; `input` is NULL for the output. The caller frees
 * it. */
AW_MUST_USE char *retention_warning(const struct job_input *input, const char *topic);
