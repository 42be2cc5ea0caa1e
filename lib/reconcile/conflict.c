/* The messages for conflicts that are not settled. */
#include "lib/reconcile/merger.h"

#include "lib/avro/convert.h"
#include "lib/reconcile/support.h"

/* One side of a conflict. */
struct party {
    const struct subject *subject;
    const struct aw_type *type;
    const char *type_text;
    const char *writer_text;
};

/* The path of the slot being settled: in the output, or as `subject` spells it. */
static const char *current_path(const struct merger *merger, const struct subject *subject)
{
    const char *path = "";
    for (size_t i = 0; i < merger->trail_length; i++) {
        const struct column *column = merger->trail[i];
        const struct strand *own = subject != NULL ? aw_column_strand(column, subject) : NULL;
        path = aw_path_join(merger->arena, path, own != NULL ? own->own_name : column->name);
    }
    return path;
}

static bool is_element(const struct merger *merger, const struct slot *slot)
{
    return merger->trail_length > 0 && merger->trail[merger->trail_length - 1]->slot != slot;
}

static const char *current_place(const struct merger *merger, const struct slot *slot)
{
    const char *path = current_path(merger, NULL);
    bool is_key = merger->detail->request.combination == AW_COMBINE_KEYS;
    const char *place =
        *path == '\0' ? "the key"
                      : aw_arena_printf(merger->arena, "%sfield `%s`", is_key ? "key " : "", path);
    return is_element(merger, slot) ? aw_arena_printf(merger->arena, "an element of %s", place)
                                    : place;
}

static struct party party_of(struct merger *merger, const struct shape *shape,
                             const struct member *member)
{
    const struct aw_type *type = shape->uncast != NULL ? shape->variants[0]->type : member->type;
    const char *text = aw_type_text(merger->arena, type);
    return (struct party){shape->subject, type,
                          shape->uncast != NULL ? aw_arena_printf(merger->arena, "cast to %s", text)
                                                : text,
                          aw_writer_text(merger->arena, shape->subject, member->writer)};
}

/* The newest version that has the type which the shape folded to, or else any value. */
static struct party newest_party(struct merger *merger, const struct shape *shape)
{
    const struct member *chosen = NULL;
    for (size_t i = shape->member_count; i-- > 0;) {
        const struct aw_type *branch = aw_value_branch(shape->members[i].type);
        if (branch == NULL)
            continue;
        if (shape->variant_count != 1 || branch->kind == shape->variants[0]->type->kind)
            return party_of(merger, shape, &shape->members[i]);
        chosen = chosen != NULL ? chosen : &shape->members[i];
    }
    return party_of(merger, shape, chosen != NULL ? chosen : aw_shape_newest(shape));
}

static bool has_branch_for(struct aw_arena *arena, const struct shape *shape,
                           const struct member *member, const struct variant *variant,
                           const struct aw_type *type)
{
    for (size_t i = 0; i < aw_branch_count(member->type); i++) {
        const struct aw_type *branch = aw_branch_at(member->type, i);
        if (branch->kind == AW_NULL || aw_shape_variant(shape, member, i) != variant)
            continue;
        struct leaves both = {0};
        if (!aw_type_is_leaf(type))
            return true;
        aw_leaves_add(&both, arena, type);
        aw_leaves_add(&both, arena, branch);
        return aw_leaves_promote(arena, both) != NULL;
    }
    return false;
}

static bool versions_conflict(const struct shape *shape, const struct member *a,
                              const struct member *b)
{
    size_t a_count = aw_value_branch_count(a->type);
    size_t b_count = aw_value_branch_count(b->type);
    if (a_count == 0 || b_count == 0)
        return false;
    if (a_count > b_count)
        return versions_conflict(shape, b, a);
    struct aw_arena scratch = {0};
    bool conflict = false;
    for (size_t i = 0; !conflict && i < aw_branch_count(a->type); i++) {
        const struct aw_type *branch = aw_branch_at(a->type, i);
        conflict = branch->kind != AW_NULL &&
                   !has_branch_for(&scratch, shape, b, aw_shape_variant(shape, a, i), branch);
    }
    aw_arena_free(&scratch);
    return conflict;
}

/* The closest pair of versions that conflict, so that the message points at the change. */
static void find_versions(struct merger *merger, const struct shape *shape, struct party *pair)
{
    for (size_t gap = 1; gap < shape->member_count; gap++) {
        for (size_t i = 0; i + gap < shape->member_count; i++) {
            if (versions_conflict(shape, &shape->members[i], &shape->members[i + gap])) {
                pair[0] = party_of(merger, shape, &shape->members[i]);
                pair[1] = party_of(merger, shape, &shape->members[i + gap]);
                return;
            }
        }
    }
}

/* How a job file spells a type that `target` holds, or NULL if it cannot. */
static const char *cast_spelling(struct aw_arena *arena, const struct aw_type *target)
{
    if (target == NULL || target->logical == AW_LOGICAL_OTHER)
        return NULL;
    if (target->logical == AW_LOGICAL_DECIMAL)
        return aw_arena_printf(arena, "\"decimal(%d,%d)\"", target->precision, target->scale);
    if (aw_type_is_variable_decimal(target))
        return "big-decimal";
    if (target->logical != AW_LOGICAL_NONE)
        return aw_type_logical_name(
            &(struct aw_type){.logical = target->logical, .scale = target->scale});
    bool is_plain = target->kind < AW_FIXED && aw_type_connect_name(target) == NULL;
    return is_plain ? aw_kind_name(target->kind) : NULL;
}

static bool can_cast(const struct aw_type *type, const struct aw_type *target)
{
    bool can = aw_is_bare_string(target);
    for (size_t i = 0; i < aw_branch_count(type); i++)
        can |= aw_conversion_between(aw_branch_at(type, i), target) != AW_CONVERSION_NONE;
    return can;
}

/* The type to cast `party` to so that it fits what is published, or NULL. A cast cannot reach the
 * elements of an array or a map. */
static const struct aw_type *published_target(const struct merger *merger, const struct slot *slot,
                                              struct party party)
{
    const struct aw_type *target = aw_value_branch(slot->published);
    bool works = target != NULL && !is_element(merger, slot) && can_cast(party.type, target);
    return works ? target : NULL;
}

/* Offers a cast only where there is a `target` that a job file can spell. */
static void advise(struct merger *merger, const struct subject *subject, const char *inputs,
                   const struct aw_type *target, const char *other_remedy)
{
    const char *spelling = cast_spelling(merger->arena, target);
    if (merger->detail->request.combination == AW_COMBINE_KEYS) {
        aw_error_advise(merger->err, "to settle it, %s, or set keys: bytes", other_remedy);
    } else if (spelling == NULL) {
        aw_error_advise(merger->err, "to settle it, `drop` or `rename` the field in %s, or %s",
                        inputs, other_remedy);
    } else {
        aw_error_advise(merger->err,
                        "to settle it, add `cast: {%s: %s}` to %s, or `drop` or `rename` the field "
                        "there, or %s",
                        current_path(merger, subject), spelling, inputs, other_remedy);
    }
}

static bool has_type(struct party party, const struct aw_type *type)
{
    return type != NULL && aw_value_branch_count(party.type) == 1 &&
           aw_type_identical(aw_value_branch(party.type), type);
}

/* Advises casting the sides that do not have the common type yet. */
static void advise_on_conflict(struct merger *merger, const struct slot *slot,
                               const struct party *pair)
{
    const struct aw_type *target = aw_type_primitive(AW_STRING);
    if (slot->published != NULL)
        target = aw_value_branch(slot->published);
    else if (!is_element(merger, slot) && cast_spelling(merger->arena, slot->widened) != NULL)
        target = slot->widened;
    bool can_have_it = !is_element(merger, slot);
    bool first_has_it = can_have_it && has_type(pair[0], target);
    bool second_has_it = can_have_it && has_type(pair[1], target);
    const struct subject *subject = pair[first_has_it].subject;
    bool both = !first_has_it && !second_has_it && pair[0].subject->input != pair[1].subject->input;
    for (size_t i = 0; slot->published != NULL && target != NULL && i < 2; i++)
        target = published_target(merger, slot, pair[i]);
    advise(merger, subject, both ? "both inputs" : subject->input->topic, target,
           slot->widened != NULL ? "set schema.on_conflict to widen or string"
                                 : "set schema.on_conflict to string");
}

static bool has_parts(const struct aw_type *type)
{
    return aw_value_branch_count(type) > 1 || !aw_type_is_scalar(aw_value_branch(type));
}

bool aw_refuse_conflict(struct merger *merger, const struct slot *slot, const struct shape *a,
                        const struct shape *b)
{
    struct party pair[] = {newest_party(merger, a), newest_party(merger, b)};
    if (a == b)
        find_versions(merger, a, pair);
    aw_error_set(merger->err, AW_ERROR_SCHEMA, "%s is %s in %s but %s in %s",
                 current_place(merger, slot), pair[0].type_text, pair[0].writer_text,
                 pair[1].type_text, pair[1].writer_text);
    if (a != b && has_parts(pair[0].type) && has_parts(pair[1].type)) {
        aw_error_advise(merger->err, "recursive types, and unions of several branches, merge only "
                                     "if they are identical");
    }
    advise_on_conflict(merger, slot, pair);
    return false;
}

bool aw_refuse_growth(struct merger *merger, const struct slot *slot, const struct shape *shape)
{
    struct party party = newest_party(merger, shape);
    aw_error_set(merger->err, AW_ERROR_SCHEMA,
                 "%s is %s in the published schema but %s in %s, and schema.on_conflict is fail",
                 current_place(merger, slot), aw_type_text(merger->arena, slot->published),
                 party.type_text, party.writer_text);
    advise(merger, party.subject, party.subject->input->topic,
           published_target(merger, slot, party),
           "set schema.on_conflict to widen or string so that the published type may change");
    return false;
}

bool aw_refuse_null(struct merger *merger, const struct slot *slot)
{
    const char *cause = "some records now lack it";
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->member_count; j++) {
            const struct member *member = &slot->shapes[i]->members[j];
            if (aw_holds_null(member->type)) {
                struct party party = party_of(merger, slot->shapes[i], member);
                cause =
                    aw_arena_printf(merger->arena, "%s in %s",
                                    aw_type_text(merger->arena, member->type), party.writer_text);
            }
        }
    }
    aw_error_set(merger->err, AW_ERROR_SCHEMA,
                 "%s is %s in the published schema but %s, and schema.on_conflict is fail",
                 current_place(merger, slot), aw_type_text(merger->arena, slot->published), cause);
    aw_error_advise(merger->err, "to let it become nullable, set schema.on_conflict to widen or "
                                 "string; or `drop` the field, or set a new output.subject");
    return false;
}

bool aw_refuse_reinterpreting(struct merger *merger, const struct slot *slot,
                              const struct shape *shape)
{
    struct party party = newest_party(merger, shape);
    aw_error_set(merger->err, AW_ERROR_SCHEMA,
                 "%s is %s in the published schema but %s in %s, and readers would misread the old "
                 "values if it became a string",
                 current_place(merger, slot), aw_type_text(merger->arena, slot->published),
                 party.type_text, party.writer_text);
    advise(merger, party.subject, party.subject->input->topic,
           published_target(merger, slot, party), "write to a new topic and subject");
    return false;
}
