/* The `registry` section: its headers, its URL and its credentials. */
#pragma once

#include "service/job/reader.h"

AW_MUST_USE bool job_read_headers(const struct job_reader *reader, const struct node *node);

/* Checks the registry's settings together, and moves credentials out of its URL. */
AW_MUST_USE bool job_validate_registry(const struct job_reader *reader,
                                       const struct node *registry);
