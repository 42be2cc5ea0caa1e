#include "lib/reconcile/folded_names.h"

#include "lib/reconcile/draft.h"

const char **aw_reconciled_folded_names(struct aw_arena *arena,
                                        const struct aw_reconciled *reconciled, size_t input,
                                        size_t writer, struct aw_error *err)
{
    const struct subject *subject = aw_writer_subject(reconciled->detail, input, writer, err);
    if (subject == NULL)
        return NULL;
    const char **names =
        aw_arena_allocate(arena, subject->input->writers[writer].schema->count, sizeof *names);
    const struct variant *top = subject->whole->variants[0];
    for (size_t i = 0; i < top->strand_count; i++) {
        const struct member *member = aw_shape_member(top->strands[i].shape, writer);
        if (member != NULL)
            names[member->position] = top->strands[i].own_name;
    }
    return names;
}
