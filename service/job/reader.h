/* What each step from a tree of nodes to a job is given. All fail with AW_ERROR_USAGE, at a node.
 */
#pragma once

#include "service/job/job.h"
#include "service/job/node.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

struct job_reader {
    struct job *job;
    struct aw_error *err;
};

AW_MUST_USE bool job_expect_kind(const struct job_reader *reader, const struct node *node,
                                 enum node_kind kind);

/* The node's text, kept by the job. NULL unless it is one line of text that is not empty. */
const char *job_read_text(const struct job_reader *reader, const struct node *node);

bool job_is_avro_name(const char *text, bool may_be_dotted);
