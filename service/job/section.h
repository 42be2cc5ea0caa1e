/* Settings that hold other settings: unknown keys, missing keys and defaults. */
#pragma once

#include "service/job/reader.h"
#include "service/job/settings.h"

/* Reads a section's rows, and their defaults, into `base`: the job, or one of its inputs. */
AW_MUST_USE bool job_read_section(const struct job_reader *reader, const struct setting *section,
                                  const struct node *node, void *base);
