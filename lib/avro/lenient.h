/* Java's schema parser reads more than JSON. */
#pragma once

#include "lib/base/buffer.h"

/* Appends `text` as JSON, on the same lines: comments become spaces, a bare NaN or Infinity is put
 * in quotes, and half a surrogate pair becomes U+FFFD. Other faults are left for a JSON parser. */
void aw_lenient_to_json(struct aw_bytes text, struct aw_buffer *out);
