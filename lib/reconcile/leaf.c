#include "lib/reconcile/leaf.h"

#include "lib/avro/limits.h"
#include "lib/reconcile/support.h"

/* Only types of one family can stand for each other. */
enum family {
    FAMILY_NONE,
    FAMILY_NUMBER,
    FAMILY_BINARY,
    FAMILY_ENUM,
    FAMILY_DECIMAL,
    FAMILY_CLOCK,   /* counts in a unit */
    FAMILY_LOGICAL, /* date and uuid: the same values, however they are stored */
};

void aw_leaves_add(struct leaves *leaves, struct aw_arena *arena, const struct aw_type *type)
{
    if (leaves->count == 0 || !aw_type_identical(leaves->types[leaves->count - 1], type))
        AW_PUSH(arena, leaves->types, leaves->count, type);
}

void aw_leaves_add_all(struct leaves *leaves, struct aw_arena *arena, struct leaves more)
{
    for (size_t i = 0; i < more.count; i++)
        aw_leaves_add(leaves, arena, more.types[i]);
}

bool aw_leaf_is_number(const struct aw_type *type)
{
    return type->kind >= AW_INT && type->kind <= AW_DOUBLE && type->logical == AW_LOGICAL_NONE;
}

bool aw_leaf_has_unit(const struct aw_type *type)
{
    return type->logical != AW_LOGICAL_NONE || aw_type_connect_name(type) != NULL;
}

static enum family family_of(const struct aw_type *type)
{
    if (aw_type_is_decimal(type))
        return FAMILY_DECIMAL;
    switch (type->logical) {
    case AW_LOGICAL_NONE:
        if (type->kind == AW_BYTES || type->kind == AW_FIXED)
            return FAMILY_BINARY;
        if (type->kind == AW_ENUM)
            return FAMILY_ENUM;
        return aw_leaf_is_number(type) ? FAMILY_NUMBER : FAMILY_NONE;
    case AW_LOGICAL_OTHER:
        return FAMILY_NONE;
    case AW_LOGICAL_UUID:
    case AW_LOGICAL_DATE:
        return FAMILY_LOGICAL;
    default:
        return FAMILY_CLOCK;
    }
}

static bool are_related(const struct aw_type *a, const struct aw_type *b)
{
    if (aw_type_is_decimal(a) && aw_type_is_decimal(b))
        return true;
    if (family_of(a) == FAMILY_NONE || family_of(a) != family_of(b) || a->logical != b->logical)
        return false;
    /* A logical type states the unit. Without one, only `connect.name` does. */
    return a->logical != AW_LOGICAL_NONE ||
           aw_same_name(aw_type_connect_name(a), aw_type_connect_name(b));
}

static enum family common_family(struct leaves leaves)
{
    for (size_t i = 1; i < leaves.count; i++) {
        if (!are_related(leaves.types[0], leaves.types[i]))
            return FAMILY_NONE;
    }
    return family_of(leaves.types[0]);
}

static int integer_digits(const struct aw_type *decimal)
{
    return decimal->precision - decimal->scale;
}

static const struct aw_type *pool_symbols(struct aw_arena *arena, struct leaves leaves)
{
    struct aw_type *pool = aw_type_copy(arena, leaves.types[0]);
    pool->symbols = NULL;
    pool->count = 0;
    struct aw_arena scratch = {0};
    struct aw_table seen = {0};
    for (size_t i = 0; i < leaves.count; i++) {
        const struct aw_type *type = leaves.types[i];
        for (size_t j = 0; j < type->count; j++) {
            if (aw_set_add(&seen, &scratch, aw_bytes_of_text(type->symbols[j])))
                AW_PUSH(arena, pool->symbols, pool->count, type->symbols[j]);
        }
    }
    aw_arena_free(&scratch);
    return pool;
}

static bool has_symbols_of(const struct aw_type *wide, const struct aw_type *type)
{
    if (wide->symbols == type->symbols || wide->count < type->count)
        return wide->count >= type->count;
    struct aw_arena scratch = {0};
    const struct aw_type *both[] = {wide, type};
    bool has = pool_symbols(&scratch, (struct leaves){both, 2})->count == wide->count;
    aw_arena_free(&scratch);
    return has;
}

bool aw_leaf_holds(const struct aw_type *wide, const struct aw_type *type)
{
    if (!are_related(wide, type))
        return aw_type_identical(wide, type);
    switch (family_of(wide)) {
    case FAMILY_NUMBER:
        return wide->kind == type->kind || (wide->kind == AW_LONG && type->kind == AW_INT) ||
               (wide->kind == AW_DOUBLE && type->kind != AW_LONG);
    case FAMILY_BINARY:
        return wide->kind == AW_BYTES || aw_type_identical(wide, type);
    case FAMILY_ENUM:
        return has_symbols_of(wide, type);
    case FAMILY_DECIMAL:
        if (aw_type_is_variable_decimal(wide) || aw_type_is_variable_decimal(type))
            return aw_type_is_variable_decimal(wide);
        return wide->scale >= type->scale && integer_digits(wide) >= integer_digits(type);
    default:
        return wide->scale >= type->scale;
    }
}

bool aw_leaf_holds_all(const struct aw_type *wide, struct leaves leaves)
{
    for (size_t i = 0; i < leaves.count; i++) {
        if (!aw_leaf_holds(wide, leaves.types[i]))
            return false;
    }
    return true;
}

/* The first of the set that holds all the others. */
static const struct aw_type *widest(struct leaves leaves)
{
    const struct aw_type *wide = leaves.types[0];
    for (size_t i = 1; i < leaves.count; i++) {
        const struct aw_type *type = leaves.types[i];
        if (!aw_leaf_holds(wide, type) && aw_leaf_holds(type, wide))
            wide = type;
    }
    return aw_leaf_holds_all(wide, leaves) ? wide : NULL;
}

const struct aw_type *aw_leaves_promote(struct aw_arena *arena, struct leaves leaves)
{
    if (leaves.count == 1)
        return leaves.types[0];
    switch (common_family(leaves)) {
    case FAMILY_NUMBER:
        return widest(leaves);
    case FAMILY_ENUM:
        return pool_symbols(arena, leaves);
    default:
        return NULL;
    }
}

/* A primitive that keeps the first leaf's `connect.name`, if it holds them all. */
static const struct aw_type *try_primitive(struct aw_arena *arena, enum aw_kind kind,
                                           struct leaves leaves)
{
    struct aw_type *wide = aw_type_copy(arena, aw_type_primitive(kind));
    if (aw_leaf_has_unit(leaves.types[0]))
        wide->properties = leaves.types[0]->properties;
    return aw_leaf_holds_all(wide, leaves) ? wide : NULL;
}

static int most_integer_digits(struct leaves leaves)
{
    int most = 0;
    for (size_t i = 0; i < leaves.count; i++)
        most = integer_digits(leaves.types[i]) > most ? integer_digits(leaves.types[i]) : most;
    return most;
}

static const struct aw_type *widen_decimals(struct aw_arena *arena, struct leaves leaves)
{
    const struct aw_type *own = widest(leaves);
    if (own != NULL && own->kind != AW_FIXED)
        return own;
    struct aw_type wide = {
        .kind = AW_BYTES, .logical = AW_LOGICAL_DECIMAL, .logical_name = "decimal"};
    for (size_t i = 0; i < leaves.count; i++)
        wide.scale = leaves.types[i]->scale > wide.scale ? leaves.types[i]->scale : wide.scale;
    if (most_integer_digits(leaves) > AW_DECIMAL_MAX_DIGITS - wide.scale)
        return NULL;
    wide.precision = wide.scale + most_integer_digits(leaves);
    return aw_type_copy(arena, &wide);
}

/* Dates and uuids that are stored or labelled in different ways: the same choice for any order of
 * inputs. */
static const struct aw_type *usual_storage(struct aw_arena *arena, const struct aw_type *type)
{
    return aw_type_copy(arena,
                        &(struct aw_type){
                            .kind = type->logical == AW_LOGICAL_UUID ? AW_STRING : type->kind,
                            .logical = type->logical,
                            .logical_name = type->logical_name,
                            .scale = type->scale,
                        });
}

const struct aw_type *aw_leaves_widen(struct aw_arena *arena, struct leaves leaves)
{
    const struct aw_type *promoted = aw_leaves_promote(arena, leaves);
    if (promoted != NULL)
        return promoted;
    switch (common_family(leaves)) {
    case FAMILY_NUMBER:
        return try_primitive(arena, AW_DOUBLE, leaves);
    case FAMILY_BINARY:
        return try_primitive(arena, AW_BYTES, leaves);
    case FAMILY_DECIMAL:
        return widen_decimals(arena, leaves);
    case FAMILY_CLOCK:
        return widest(leaves);
    case FAMILY_LOGICAL:
        return usual_storage(arena, widest(leaves));
    default:
        return NULL;
    }
}

/* Kafka Connect states the precision a second time, and its readers believe that one. */
static void restate_precision(struct aw_arena *arena, struct aw_type *decimal)
{
    static const char key[] = "connect.decimal.precision";
    json_t *properties = aw_arena_keep_json(arena, json_deep_copy(decimal->properties));
    json_t *parameters = json_object_get(properties, "connect.parameters");
    if (json_object_get(parameters, key) != NULL || aw_type_is_only_labelled(decimal)) {
        json_object_set_new(parameters, key, json_sprintf("%d", decimal->precision));
        decimal->properties = properties;
    }
}

/* More digits before the point change no old value. A fixed has no room for them. */
static const struct aw_type *grow_decimal(struct aw_arena *arena, const struct aw_type *published,
                                          struct leaves all)
{
    if (published->kind == AW_FIXED || most_integer_digits(all) == integer_digits(published) ||
        most_integer_digits(all) > AW_DECIMAL_MAX_DIGITS - published->scale)
        return published;
    struct aw_type *grown = aw_type_copy(arena, published);
    grown->precision = published->scale + most_integer_digits(all);
    restate_precision(arena, grown);
    return grown;
}

const struct aw_type *aw_leaf_grow(struct aw_arena *arena, const struct aw_type *published,
                                   struct leaves leaves)
{
    if (aw_leaf_holds_all(published, leaves))
        return published;
    struct leaves all = {0};
    aw_leaves_add(&all, arena, published);
    for (size_t i = 0; i < leaves.count; i++)
        aw_leaves_add(&all, arena, leaves.types[i]);
    switch (common_family(all)) {
    case FAMILY_NUMBER:
    case FAMILY_ENUM:
        return aw_leaves_widen(arena, all);
    case FAMILY_DECIMAL:
        return grow_decimal(arena, published, all);
    case FAMILY_CLOCK:
        return published;
    default:
        return NULL;
    }
}

bool aw_kind_reads(enum aw_kind reader, enum aw_kind writer)
{
    if (writer >= AW_INT && writer <= AW_DOUBLE)
        return reader >= writer && reader <= AW_DOUBLE;
    if (writer == AW_BYTES || writer == AW_STRING)
        return reader == AW_BYTES || reader == AW_STRING;
    return reader == writer;
}
