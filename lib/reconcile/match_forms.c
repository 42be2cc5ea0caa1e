#include "lib/reconcile/match_forms.h"

#include "lib/avro/convert.h"
#include "lib/avro/temporal.h"
#include "lib/reconcile/convert.h"
#include "lib/reconcile/support.h"

static bool is_bare_number(const struct aw_type *type)
{
    return (aw_type_is_integer(type) && !aw_type_is_temporal(type)) ||
           (aw_type_is_decimal(type) && type->scale == 0);
}

/* How well a side's type serves to find a value of `from`; 0 if not at all. */
static int rank(const struct aw_type *from, const struct aw_type *side)
{
    if (aw_type_identical(from, side) &&
        aw_type_is_only_labelled(from) == aw_type_is_only_labelled(side))
        return 4;
    if (is_bare_number(side))
        return aw_type_is_integer(from) && (from->label != NULL || is_bare_number(from)) ? 3 : 0;
    if (!aw_type_is_temporal(side) || (from->label == NULL && side->label == NULL))
        return 0;
    if (aw_type_is_temporal(from))
        return aw_conversion_between(from, side) != AW_CONVERSION_NONE ? 2 : 0;
    return aw_type_is_integer(from) || aw_type_is_text(from) ? 1 : 0;
}

/* Of equals, the newest. */
static const struct aw_type *best_of(const struct aw_type *from, const struct aw_side_types *side)
{
    const struct aw_type *best = NULL;
    int best_rank = 1;
    for (size_t i = 0; i < side->count; i++) {
        int own = rank(from, side->types[i]);
        if (own >= best_rank) {
            best = side->types[i];
            best_rank = own;
        }
    }
    return best;
}

static bool is_stored_as_number(const struct aw_type *type)
{
    return aw_type_is_temporal(type) && aw_type_is_only_labelled(type);
}

const struct aw_type *aw_match_unit(const struct aw_type *type, const struct aw_side_types *side)
{
    for (size_t i = 0; is_stored_as_number(type) && i < side->count; i++) {
        const struct aw_type *older = side->types[i];
        if (is_stored_as_number(older) && aw_conversion_between(type, older) != AW_CONVERSION_NONE)
            return older;
    }
    return type;
}

const struct aw_mapping *aw_map_to_match_text(struct aw_arena *arena, const struct aw_type *from,
                                              const struct aw_side_types *side)
{
    const struct aw_type *string = aw_type_primitive(AW_STRING);
    const struct aw_type *like = NULL;
    if (aw_type_is_integer(from) || aw_type_is_text(from))
        like = side != NULL ? best_of(from, side) : from;
    if (like == NULL)
        return aw_map_to_leaf(arena, from, string);
    if (side != NULL)
        like = aw_match_unit(like, side);
    bool is_same = aw_type_identical(from, like);
    bool wants_number = is_bare_number(like) || is_stored_as_number(like);
    if (wants_number && aw_type_is_integer(from) &&
        (is_same || is_bare_number(like) || is_bare_number(from)))
        return aw_map_to_leaf(arena, aw_type_primitive(from->kind), string);
    if (is_same)
        return aw_map_to_leaf(arena, like, string);
    struct aw_mapping *mapping = aw_mapping_new(arena, AW_MAPPING_CONVERT, from, string, 0);
    mapping->like = like;
    return mapping;
}

static bool is_real(const struct aw_type *type)
{
    return type->kind == AW_FLOAT || type->kind == AW_DOUBLE;
}

static bool is_exact(const struct aw_type *type)
{
    return is_bare_number(type) || aw_type_is_decimal(type);
}

static int places_of(const struct aw_type *exact)
{
    return aw_type_is_decimal(exact) ? (int)exact->scale : 0;
}

static bool texts_differ(const struct aw_type *stream, const struct aw_type *side)
{
    if (is_exact(stream) && is_exact(side))
        return places_of(stream) != places_of(side);
    if (aw_type_is_temporal(stream) && aw_type_is_temporal(side))
        return rank(stream, side) == 0 && aw_conversion_between(stream, side) == AW_CONVERSION_UNIT;
    return (is_real(stream) && is_exact(side)) || (is_exact(stream) && is_real(side));
}

const char *aw_match_unlike_types(struct aw_arena *arena, struct aw_side_types stream,
                                  struct aw_side_types side)
{
    for (size_t i = 0; i < stream.count; i++) {
        for (size_t k = 0; k < side.count; k++) {
            if (texts_differ(stream.types[i], side.types[k]))
                return aw_arena_printf(arena, "%s with %s", aw_type_text(arena, stream.types[i]),
                                       aw_type_text(arena, side.types[k]));
        }
    }
    return NULL;
}
