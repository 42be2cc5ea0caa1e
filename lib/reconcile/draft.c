#include "lib/reconcile/draft.h"

#include <stdlib.h>

#include "lib/reconcile/support.h"

bool aw_computes(struct aw_computed_list computed, const char *name)
{
    for (size_t i = 0; i < computed.count; i++) {
        if (strcmp(computed.items[i].name, name) == 0)
            return true;
    }
    return false;
}

bool aw_adds_field(const struct aw_reconcile_request *request, const char *name)
{
    return request != NULL &&
           (aw_same_name(request->source_field, name) || aw_computes(request->computed, name));
}

const struct shape *aw_slot_text_source(const struct slot *slot)
{
    if (slot->form_count != 1 || !aw_is_bare_string(&slot->forms[0]->type))
        return NULL;
    for (size_t i = 0; i < slot->shape_count; i++) {
        const struct shape *shape = slot->shapes[i];
        if (shape->conflicting || shape->variant_count > 1 ||
            (shape->variant_count == 1 && !aw_is_bare_string(shape->variants[0]->type)))
            return shape;
    }
    return NULL;
}

static int compare_subject(const void *subject, const void *entry)
{
    const struct subject *wanted = subject;
    const struct subject *found = *(const struct subject *const *)entry;
    return (wanted > found) - (wanted < found);
}

const struct strand *aw_column_strand(const struct column *column, const struct subject *subject)
{
    if (column->strand_count == 0)
        return NULL;
    const struct subject **found = bsearch(subject, column->subjects, column->strand_count,
                                           sizeof *column->subjects, compare_subject);
    return found != NULL ? column->strands[found - column->subjects] : NULL;
}

const struct column *aw_into_column(const struct aw_reconcile_detail *detail, size_t input)
{
    if (detail->request.inputs[input].into == NULL)
        return NULL;
    const struct column *column = detail->top->forms[0]->columns;
    while (column->owner != (int)detail->shares[input])
        column++;
    return column;
}

const struct subject *aw_input_subjects(const struct aw_reconcile_detail *detail, size_t input,
                                        size_t *count)
{
    const struct subject *first = detail->subjects;
    const struct subject *end = first + detail->subject_count;
    while (first->input_index != input)
        first++;
    *count = 1;
    while (first + *count < end && first[*count].input_index == input)
        (*count)++;
    return first;
}

const struct subject *aw_writer_subject(const struct aw_reconcile_detail *detail, size_t input,
                                        size_t writer, struct aw_error *err)
{
    if (input >= detail->request.input_count ||
        writer >= detail->request.inputs[input].writer_count) {
        aw_error_set(err, AW_ERROR_RUNTIME, "writer %zu of input %zu was not reconciled", writer,
                     input);
        return NULL;
    }
    size_t count = 0;
    const struct subject *subject = aw_input_subjects(detail, input, &count);
    while (writer >= subject->first_writer + subject->writer_count)
        subject++;
    return subject;
}
