#include "lib/avro/skip.h"

#include "lib/avro/limits.h"

static const uint8_t *skip_fields(struct aw_skipper *skipper, const struct aw_type *record,
                                  struct aw_cursor in)
{
    struct aw_bytes value;
    for (size_t i = 0; i < record->count; i++) {
        if (AW_UNLIKELY(aw_skip(skipper, record->fields[i].type, &in, &value) == NULL)) {
            aw_path_prepend(&skipper->path, record->fields[i].name);
            return NULL;
        }
    }
    return in.at;
}

static bool count_empty_items(struct aw_skipper *skipper, uint64_t count)
{
    if (count > AW_RECORD_MAX_EMPTY_ITEMS - skipper->empty_items)
        return AW_FAIL(skipper->err, AW_ERROR_TOO_LARGE,
                       "the record has over %d array items that take no bytes",
                       AW_RECORD_MAX_EMPTY_ITEMS);
    skipper->empty_items += count;
    return true;
}

static bool skip_block(struct aw_skipper *skipper, const struct aw_type *type, uint64_t count,
                       struct aw_cursor *in)
{
    struct aw_bytes value;
    for (uint64_t i = 0; i < count; i++) {
        const uint8_t *start = in->at;
        if ((type->kind == AW_MAP &&
             aw_skip(skipper, aw_type_primitive(AW_STRING), in, &value) == NULL) ||
            aw_skip(skipper, type->element, in, &value) == NULL)
            return false;
        if (AW_UNLIKELY(in->at == start)) /* then none of them takes any bytes */
            return count_empty_items(skipper, count);
    }
    return true;
}

static bool skip_items(struct aw_skipper *skipper, const struct aw_type *type, struct aw_cursor *in)
{
    struct aw_block block;
    do {
        if (!aw_read_block(in, &block))
            return aw_leaf_explain(type, *in, skipper->err);
        if (!skip_block(skipper, type, block.count, in))
            return false;
        if (block.end != NULL && block.end != in->at)
            return AW_FAIL(skipper->err, AW_ERROR_MALFORMED,
                           "a block of items does not have the size that it states");
    } while (block.count > 0);
    return true;
}

const uint8_t *aw_skip_any(struct aw_skipper *skipper, const struct aw_type *type,
                           struct aw_cursor in)
{
    union aw_leaf leaf;
    if (aw_type_is_leaf(type))
        return aw_leaf_read(type, &in, &leaf, skipper->err) ? in.at : NULL;
    if (AW_UNLIKELY(skipper->depth == AW_RECORD_MAX_DEPTH)) {
        aw_refuse_depth(skipper->err);
        return NULL;
    }
    skipper->depth++;
    const uint8_t *end = type->kind == AW_RECORD          ? skip_fields(skipper, type, in)
                         : skip_items(skipper, type, &in) ? in.at
                                                          : NULL;
    skipper->depth--;
    return end;
}
