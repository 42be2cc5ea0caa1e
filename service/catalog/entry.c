#include "service/catalog/entry.h"

static const struct aw_mapping *map(struct draft *draft, const struct draft_part *part,
                                    size_t input, size_t writer, struct aw_error *err)
{
    if (part->reconciled.output == NULL) {
        const struct aw_writer *writers = part->request.inputs[input].writers;
        return aw_mapping_to_text(&draft->arena, writers[writer].schema);
    }
    return aw_reconciled_mapping(&draft->arena, &part->reconciled, input, writer, err);
}

bool entry_compile(struct draft *draft, enum catalog_part part, size_t input, size_t writer,
                   struct catalog_entry *entry, struct aw_error *err)
{
    if (draft->parts[part].request.combination == AW_COMBINE_SIDE_BY_SIDE) {
        entry->match_programs = draft_compile_matches(draft, input, writer, &draft->arena, err);
        if (entry->match_programs == NULL)
            return false;
    }
    const struct aw_mapping *mapping = map(draft, &draft->parts[part], input, writer, err);
    entry->program = mapping != NULL ? aw_program_compile(&draft->arena, mapping, err) : NULL;
    return entry->program != NULL;
}
