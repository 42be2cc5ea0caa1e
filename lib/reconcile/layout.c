/* `append.layout: identical`: compares the inputs' latest schemas, position by position. */
#include "lib/reconcile/computed.h"
#include "lib/reconcile/convert.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/select.h"
#include "lib/reconcile/support.h"

/* One subject's latest schema, after the selection and `compute`, as a subject of its own. */
struct layout {
    struct aw_reconcile_input input;
    struct aw_writer writer;
    struct subject subject;
    const char *origin;
};

struct checker {
    struct aw_arena *arena;
    const struct layout *sides[2];
    struct aw_table met;
    struct aw_error *err;
};

struct place {
    const char *position; /* counted from 1, and dotted as the path is */
    const char *path;     /* of the enclosing record */
    const struct strand *fields[2];
};

static bool take_latest(struct aw_arena *arena, const struct subject *subject,
                        struct layout *layout, struct aw_error *err)
{
    const struct shape *shape = aw_select(arena, subject->whole, &subject->input->selection, err);
    if (shape == NULL)
        return false;
    const struct member *latest = aw_shape_newest(shape);
    while (latest > shape->members && subject->input->writers[latest->writer].version == 0)
        latest--;
    layout->origin = aw_writer_text(arena, subject, latest->writer);
    layout->writer = subject->input->writers[latest->writer];
    layout->writer.schema = aw_map_selected(arena, shape, latest)->to;
    layout->input = (struct aw_reconcile_input){.topic = subject->input->topic,
                                                .computed = subject->input->computed,
                                                .writers = &layout->writer,
                                                .writer_count = 1};
    layout->subject = (struct subject){.input = &layout->input, .writer_count = 1};
    layout->subject.whole = aw_fold(arena, &layout->subject, true, err);
    if (layout->subject.whole != NULL)
        layout->subject.whole = aw_add_computed(arena, layout->subject.whole, err);
    return layout->subject.whole != NULL;
}

static const char *describe_field(const struct checker *checker, struct place place, size_t side)
{
    const struct strand *field = place.fields[side];
    if (field == NULL)
        return aw_arena_printf(checker->arena, "%s has no field", checker->sides[side]->origin);
    return aw_arena_printf(checker->arena, "%s has `%s` of type %s", checker->sides[side]->origin,
                           aw_path_join(checker->arena, place.path, field->name),
                           aw_type_text(checker->arena, field->shape->members->type));
}

static bool refuse(const struct checker *checker, struct place place)
{
    aw_error_set(checker->err, AW_ERROR_SCHEMA,
                 "the inputs' layouts differ at position %s: %s, but %s", place.position,
                 describe_field(checker, place, 0), describe_field(checker, place, 1));
    aw_error_advise(checker->err,
                    "to reconcile them by field name, set `layout: merge` under "
                    "`append`; or align them with `fields`, `drop`, `rename` or `cast`");
    return false;
}

static bool check_records(struct checker *checker, const struct variant *a, const struct variant *b,
                          struct place outer);

static bool check_shapes(struct checker *checker, const struct shape *a, const struct shape *b,
                         struct place place)
{
    if (a->variant_count != 1 || b->variant_count != 1 || aw_type_is_leaf(a->variants[0]->type))
        return aw_shapes_identical(a, b) || refuse(checker, place);
    const struct variant *left = a->variants[0];
    const struct variant *right = b->variants[0];
    if (left->type->kind != right->type->kind)
        return refuse(checker, place);
    if (left->element != NULL)
        return check_shapes(checker, left->element, right->element, place);
    place.path = aw_path_join(checker->arena, place.path, place.fields[0]->name);
    return check_records(checker, left, right, place);
}

static bool check_records(struct checker *checker, const struct variant *a, const struct variant *b,
                          struct place outer)
{
    const struct variant *pair[] = {a, b};
    if (!aw_set_add(&checker->met, checker->arena, AW_BYTES_OF(pair)))
        return true;
    bool same = true;
    for (size_t i = 0; same && (i < a->strand_count || i < b->strand_count); i++) {
        const struct strand *left = i < a->strand_count ? &a->strands[i] : NULL;
        const struct strand *right = i < b->strand_count ? &b->strands[i] : NULL;
        const char *number = aw_arena_printf(checker->arena, "%zu", i + 1);
        struct place place = {
            aw_path_join(checker->arena, outer.position, number), outer.path, {left, right}};
        if (left == NULL || right == NULL || strcmp(left->name, right->name) != 0)
            return refuse(checker, place);
        same = check_shapes(checker, left->shape, right->shape, place);
    }
    return same;
}

static bool check_subjects(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                           struct aw_error *err)
{
    struct layout *layouts = aw_arena_allocate(arena, detail->subject_count, sizeof *layouts);
    for (size_t i = 0;
         i < detail->subject_count && detail->subjects[i].input->role == AW_ROLE_INPUT; i++) {
        if (!take_latest(arena, &detail->subjects[i], &layouts[i], err))
            return false;
        struct checker checker = {arena, {&layouts[0], &layouts[i]}, {0}, err};
        if (i > 0 && !check_records(&checker, layouts[0].subject.whole->variants[0],
                                    layouts[i].subject.whole->variants[0],
                                    (struct place){.position = "", .path = ""}))
            return false;
    }
    return true;
}

bool aw_check_identical_layout(const struct aw_reconcile_request *request, struct aw_error *err)
{
    struct aw_arena arena = {0};
    struct aw_reconcile_detail detail = {.request = *request};
    bool identical =
        aw_prepare_subjects(&arena, &detail, err) && check_subjects(&arena, &detail, err);
    aw_arena_free(&arena);
    return identical;
}
