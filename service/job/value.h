/* Each form of value, from its node into its member. */
#pragma once

#include "service/job/reader.h"
#include "service/job/settings.h"

/* Reads a value that has no rows of its own into `base`: the job, or one of its inputs. */
AW_MUST_USE bool job_read_value(const struct job_reader *reader, const struct setting *setting,
                                const struct node *node, void *base);
