/* YAML, and so JSON, as a tree of nodes. */
#pragma once

#include "service/job/node.h"

/* Reads one YAML document, with aliases and merge keys expanded. */
AW_MUST_USE struct node *node_parse_yaml(struct aw_arena *arena, struct aw_bytes text,
                                         const char *origin, struct aw_error *err);
