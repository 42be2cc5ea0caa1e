/* Dates, times and timestamps: their ISO 8601 text, and exact changes of unit. */
#pragma once

#include "lib/avro/label.h"

static inline bool aw_type_is_temporal(const struct aw_type *type)
{
    return type->logical >= AW_LOGICAL_DATE;
}

/* 1 or -1 for the numbers that Debezium stores in a labelled date or timestamp for PostgreSQL's
 * `infinity` and `-infinity`; else 0. */
int aw_temporal_infinity(const struct aw_type *type, int64_t value);

/* Every value has a text: a year may have a sign and more digits, and so may a time's hours. An
 * infinity is that word. */
void aw_temporal_format(const struct aw_type *type, int64_t value, struct aw_buffer *out);

/* Reads what aw_temporal_format writes. It also takes a space for the `T`, fewer decimals, and an
 * offset for the `Z`. Fails for more precision than the type has. */
AW_MUST_USE bool aw_temporal_parse(const struct aw_type *type, struct aw_bytes text,
                                   int64_t *value);

/* Months count from January of the year 0, and days from 1970. */
int64_t aw_month_of_day(int64_t day);
int64_t aw_first_day_of_month(int64_t month);

/* How many of the type's units a day has. */
int64_t aw_temporal_day(const struct aw_type *type);

/* Fails if the value is no whole number of the new unit, overflows, or is an infinity. */
AW_MUST_USE bool aw_temporal_rescale(const struct aw_type *from, const struct aw_type *to,
                                     int64_t *value);

/* For comparing exactly: nanoseconds since 1970, or for a time since midnight. An infinity lies
 * beyond every other value, and is the same in all types. */
__int128_t aw_temporal_nanos(const struct aw_type *type, int64_t value);

/* The same for the text of a type that aw_type_is_zoned. Fails if it is no timestamp. */
AW_MUST_USE bool aw_zoned_nanos(struct aw_bytes text, __int128_t *nanos);

/* The reverse of aw_temporal_nanos. Fails as aw_temporal_rescale does. */
AW_MUST_USE bool aw_temporal_from_nanos(const struct aw_type *type, __int128_t nanos,
                                        int64_t *value);
