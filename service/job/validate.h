/* Rules that span several settings, and the defaults that follow from other settings. */
#pragma once

#include "service/job/reader.h"

/* For a job whose sections are all read. */
AW_MUST_USE bool job_validate(const struct job_reader *reader, const struct node *root);
