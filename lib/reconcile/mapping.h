/* How values of a writer's type become values of an output type: what reconciling decides and
 * compiling carries out. Nodes live in an arena, may be shared, and form cycles for recursive
 * types. */
#pragma once

#include "lib/avro/schema.h"

enum aw_mapping_kind {
    /* `from` and `to` have the same encoding: check and copy. */
    AW_MAPPING_COPY,
    /* Neither is a union. Any `from` becomes its text form when `to` is a plain string. Otherwise
     * both are leaves, and the value converts exactly or the record is bad (enums by symbol,
     * strings by parsing the text form of `to`). A null converts to nothing else. */
    AW_MAPPING_CONVERT,
    /* Runs children[0], then children[1] on its result: a cast, or a reshaped record's text. */
    AW_MAPPING_CHAIN,
    /* Reads nothing. `constant` is a value of `from`, written as an Avro default is; children[0]
     * maps it to `to`. */
    AW_MAPPING_CONSTANT,
    /* `from` is a union: reads the index and runs that child. */
    AW_MAPPING_UNION,
    /* `to` is a union: writes `branch`, then runs children[0]. */
    AW_MAPPING_BRANCH,
    /* Array to array, or map to map: runs children[0] on each element. */
    AW_MAPPING_ELEMENTS,
    /* Writes each child in turn. Child i reads the writer's field sources[i], or nothing for
     * AW_NO_SOURCE. Unread fields are checked and skipped. A `from` that is not a record is its
     * own field 0. At the top of a row with sides, a child is NULL where another share supplies the
     * field. */
    AW_MAPPING_RECORD,
};

enum {
    AW_NO_SOURCE = -1
};

struct aw_mapping {
    enum aw_mapping_kind kind;
    const struct aw_type *from;
    const struct aw_type *to;
    size_t count;
    const struct aw_mapping **children;
    const int *sources;
    size_t branch;
    const json_t *constant;
    /* Or NULL. A conversion to a string then writes what a side holds for the value in a date or
     * time of this type, and the text form only of a value that has no such. */
    const struct aw_type *like;
};
