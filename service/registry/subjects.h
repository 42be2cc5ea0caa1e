/* The calls that read subjects. Private to this folder. */
#pragma once

#include "service/registry/call.h"

struct version_numbers {
    int *items; /* ascending; at least one */
    size_t count;
};

/* Always fresh. The result lives in `arena`. */
AW_MUST_USE enum registry_status subject_list_versions(struct registry *registry,
                                                       const char *subject, struct aw_arena *arena,
                                                       struct version_numbers *result,
                                                       struct aw_error *err);
