/* A hash of what an Avro value means, not of how it is encoded. It stays as it is when its schema
 * gains a field that is null, a union, a branch or a symbol, widens a number or orders its fields
 * anew. Output records carry it, so its rules belong to the format of lib/join/row_header.h. */
#pragma once

#include "lib/avro/schema.h"

struct aw_fingerprinter;

/* It lives in `arena`, and borrows nothing. */
AW_MUST_USE const struct aw_fingerprinter *aw_fingerprinter_compile(struct aw_arena *arena,
                                                                    const struct aw_type *type);

/* Of a value that a program has written. Never 0. */
uint64_t aw_fingerprint(const struct aw_fingerprinter *fingerprinter, struct aw_bytes value);
