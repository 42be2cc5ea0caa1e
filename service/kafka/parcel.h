/* Small records that will wait are copied out of librdkafka's messages, which are several times
 * their size and would have left the processor's cache by the time they are released. */
#pragma once

#include "service/base/record.h"

/* Moves the small records of `input` that lack headers into one allocation, and sets `is_packed`.
 * Their handles were messages. */
void parcel_pack(struct record *records, size_t count, uint32_t input);

/* The parcel is freed with the last of its records. */
void parcel_release(const struct record *record);
