/* librdkafka allocates and parses to say that a record has no headers, which costs a twentieth of
 * a merge. But it leaves keys and values in the fetched batch, where the byte behind a value says
 * the same. Where the bytes do not look like that, librdkafka is asked. */
#pragma once

#include "service/base/record.h"

/* For a record whose message is still held. */
bool wire_shows_no_headers(const struct record *record);
