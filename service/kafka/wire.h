/* librdkafka allocates and parses to say that a record has no headers, which costs a twentieth of
 * a merge. But it leaves keys and values in the fetched batch, and the bytes between two neighbours
 * prove the same. Where they prove nothing, librdkafka is asked. */
#pragma once

#include "service/base/record.h"

/* Whether the two are neighbours in a batch, and neither has a header. Both are still held. */
bool wire_proves_no_headers(const struct record *first, const struct record *second);
