/* What each step from a tree of nodes to a job is given. All fail with AW_ERROR_USAGE, at a node.
 */
#pragma once

#include "service/job/job.h"
#include "service/job/node.h"

struct job_reader {
    struct job *job;
    struct aw_error *err;
};

AW_MUST_USE bool job_expect_kind(const struct job_reader *reader, const struct node *node,
                                 enum node_kind kind);

/* The node's text, kept by the job. NULL unless it is one line of text that is not empty. */
const char *job_read_text(const struct job_reader *reader, const struct node *node);
