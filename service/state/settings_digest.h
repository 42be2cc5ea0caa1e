/* A digest of every setting that shapes what a job stores. */
#pragma once

#include "service/job/job.h"

/* As text. Release it with free(). */
AW_MUST_USE char *settings_digest(const struct job *job);
