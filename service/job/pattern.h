/* A regular expression for a whole topic name. Any thread may match with one. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/error.h"

struct pattern;

/* Lives as long as the arena. NULL, with a usage error, for bad syntax. */
AW_MUST_USE const struct pattern *pattern_compile(struct aw_arena *arena, const char *text,
                                                  struct aw_error *err);

bool pattern_matches(const struct pattern *pattern, const char *topic);
