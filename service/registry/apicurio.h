/* Apicurio's own API, which alone knows the global ids that its serializers write. Private to this
 * folder. */
#pragma once

#include "service/registry/call.h"

/* The schema at `path`, in `arena`, shaped as the Confluent API would answer. The subject of each
 * reference is a path of this kind. */
AW_MUST_USE enum registry_status apicurio_fetch_schema(struct registry *registry, const char *path,
                                                       bool once, struct aw_arena *arena,
                                                       const json_t **body, struct aw_error *err);
