/* Steps over one value of any type, and checks it as a program would. */
#pragma once

#include "lib/avro/leaf.h"
#include "lib/avro/path.h"

/* One walk over one record. Start with all but `err` zero. */
struct aw_skipper {
    struct aw_error *err; /* AW_ERROR_MALFORMED or AW_ERROR_TOO_LARGE */
    struct aw_path path;  /* of a failure, for aw_path_blame */
    unsigned depth;
    uint64_t empty_items;
};

/* The general case of aw_skip. Gives where the value ends, or NULL. */
const uint8_t *aw_skip_any(struct aw_skipper *skipper, const struct aw_type *type,
                           struct aw_cursor in);

/* Steps over a union's index and gives that branch, or NULL. Any other type is given back. */
static AW_ALWAYS_INLINE const struct aw_type *aw_enter_branch(const struct aw_type *type,
                                                              struct aw_cursor *in)
{
    size_t index = 0;
    if (type->kind != AW_UNION)
        return type;
    return aw_read_below(in, type->count, &index) ? type->branches[index] : NULL;
}

/* Gives the type of the value that it passed, which is a branch if `type` is a union, and sets
 * `*value` to its encoding, less the index. NULL on failure. */
static AW_ALWAYS_INLINE const struct aw_type *aw_skip(struct aw_skipper *skipper,
                                                      const struct aw_type *type,
                                                      struct aw_cursor *in, struct aw_bytes *value)
{
    const struct aw_type *branch = aw_enter_branch(type, in);
    if (AW_UNLIKELY(branch == NULL)) {
        aw_leaf_explain(type, *in, skipper->err);
        return NULL;
    }
    const uint8_t *start = in->at;
    enum aw_kind kind = branch->kind;
    union aw_leaf leaf;
    bool passed = kind == AW_STRING || kind == AW_BYTES ? aw_read_bytes(in, &leaf.bytes)
                  : kind == AW_LONG                     ? aw_read_long(in, &leaf.integer)
                  : kind == AW_INT                      ? aw_read_int(in, &leaf.integer)
                                                        : kind == AW_NULL;
    if (!passed) {
        const uint8_t *end = aw_skip_any(skipper, branch, *in);
        if (AW_UNLIKELY(end == NULL))
            return NULL;
        in->at = end;
    }
    *value = aw_cursor_since(in, start);
    return branch;
}
