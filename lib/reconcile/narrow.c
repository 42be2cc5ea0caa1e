#include "lib/reconcile/narrow.h"

#include "lib/reconcile/support.h"

static void keep_field(struct aw_arena *arena, struct variant *record, struct steps steps,
                       bool *is_reached)
{
    const struct step *step = steps.items;
    const struct strand *strand = step->column != NULL
                                      ? aw_column_strand(step->column, record->subject)
                                      : aw_named_get(&record->by_own_name, step->name);
    record->by_own_name = (struct aw_table){0};
    record->strand_count = 0;
    if (strand == NULL)
        return;
    struct strand *kept = aw_arena_allocate(arena, 1, sizeof *kept);
    *kept = *strand;
    kept->name = step->name;
    kept->shape =
        aw_narrow(arena, strand->shape, (struct steps){step + 1, steps.count - 1}, is_reached);
    aw_strand_index(kept, &record->by_own_name, arena);
    record->strands = kept;
    record->strand_count = 1;
}

const struct shape *aw_narrow(struct aw_arena *arena, const struct shape *shape, struct steps steps,
                              bool *is_reached)
{
    *is_reached |= steps.count == 0;
    if (steps.count == 0 || shape->variant_count != 1)
        return shape;
    const struct variant *whole = shape->variants[0];
    bool is_field = steps.items->name != NULL;
    if (is_field ? whole->type->kind != AW_RECORD : whole->element == NULL)
        return shape;
    struct variant *variant = aw_arena_allocate(arena, 1, sizeof *variant);
    *variant = *whole;
    variant->reshaped = true;
    variant->recursive = false; /* a cycle leads back to the original */
    if (is_field)
        keep_field(arena, variant, steps, is_reached);
    else
        variant->element = aw_narrow(arena, whole->element,
                                     (struct steps){steps.items + 1, steps.count - 1}, is_reached);
    struct shape *narrowed = aw_arena_allocate(arena, 1, sizeof *narrowed);
    *narrowed = *shape;
    narrowed->reshaped = true;
    narrowed->variants = aw_arena_allocate(arena, 1, sizeof *narrowed->variants);
    narrowed->variants[0] = variant;
    return narrowed;
}

const struct slot *aw_narrowed_end(const struct slot *slot, struct steps steps)
{
    for (size_t i = 0; i < steps.count && slot->form_count == 1; i++) {
        const struct form *form = slot->forms[0];
        const char *name = steps.items[i].name;
        if (name == NULL ? form->element == NULL : form->column_count != 1)
            break;
        if (name != NULL)
            ((struct aw_field *)form->type.fields)->name = name; /* the draft is not yet in use */
        slot = name != NULL ? form->columns->slot : form->element;
    }
    return slot;
}
