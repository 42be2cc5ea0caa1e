/* The settings that hold expressions, which are parsed here and checked with the schemas. */
#pragma once

#include "service/job/reader.h"

AW_MUST_USE bool job_read_expression(const struct job_reader *reader, const struct node *node,
                                     const struct aw_expr **expr);

/* A map of field names to expressions. */
AW_MUST_USE bool job_read_expressions(const struct job_reader *reader, const struct node *node,
                                      struct job_expressions *list);

/* One expression or a list. */
AW_MUST_USE bool job_read_expression_list(const struct job_reader *reader, const struct node *node,
                                          struct job_expressions *list);

/* One expression, or such a map. */
AW_MUST_USE bool job_read_key(const struct job_reader *reader, const struct node *node,
                              struct job_key *key);

/* One part or a list. `texts` is the match's `stream_paths` or its `side_paths`. */
AW_MUST_USE bool job_read_match_half(const struct job_reader *reader, const struct node *node,
                                     struct job_match *match, const char ***texts);

AW_MUST_USE bool job_read_vars(const struct job_reader *reader, const struct node *node,
                               struct job_pairs *vars);
