/* `registry.oauth`, and the Kafka properties that describe the same grant. */
#pragma once

#include "service/job/reader.h"

/* Checks both, and gives the job its sources of tokens. Call it after job_validate_registry. */
AW_MUST_USE bool job_read_oauth(const struct job_reader *reader, const struct node *root);
