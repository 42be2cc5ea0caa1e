/* Exact conversions between scalar types, by their meaning. */
#pragma once

#include "lib/avro/leaf.h"

enum aw_conversion {
    AW_CONVERSION_NONE,   /* no value ever converts */
    AW_CONVERSION_COPY,   /* every value converts, and keeps its bytes */
    AW_CONVERSION_FORMAT, /* to its text form */
    AW_CONVERSION_PARSE,  /* from the text form of the new type */
    AW_CONVERSION_ZONED,  /* from a zoned string to a date or timestamp, in UTC */
    AW_CONVERSION_SYMBOL, /* between enums */
    AW_CONVERSION_UNIT,   /* between dates and timestamps, or between times */
    AW_CONVERSION_NUMBER, /* a boolean counts as 0 or 1, a date or time as its stored number */
    AW_CONVERSION_BINARY, /* a uuid counts as 16 bytes, a decimal as its stored ones */
    /* Never between two types. Writes a string: the value as a `to`, which is a date or time, by
     * its stored number if `to` is only labelled; or else the value's own text form. */
    AW_CONVERSION_MATCH,
};

enum aw_conversion aw_conversion_between(const struct aw_type *from, const struct aw_type *to);

/* Reads one value and appends it as a `to`. Fails with AW_ERROR_MALFORMED, AW_ERROR_CONVERSION or
 * AW_ERROR_TOO_LARGE, and may then have appended a part. */
AW_MUST_USE bool aw_convert(enum aw_conversion conversion, const struct aw_type *from,
                            const struct aw_type *to, struct aw_cursor *in, struct aw_buffer *out,
                            struct aw_error *err);
