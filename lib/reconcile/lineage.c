#include "lib/reconcile/lineage.h"

struct line {
    size_t number;
    size_t claimed_in; /* the last version that has it */
};

static struct line *unclaimed(const struct lineage *lineage, const struct aw_table *table,
                              const char *name)
{
    struct line *line = aw_named_get(table, name);
    return line != NULL && line->claimed_in != lineage->version_count ? line : NULL;
}

/* An older version's own aliases count too: a rename may have been rolled back. */
static struct line *line_by_alias(struct lineage *lineage, struct aw_arena *arena,
                                  const struct label *label)
{
    struct line *line = unclaimed(lineage, &lineage->by_alias, label->name);
    for (size_t i = 0; line == NULL && i < label->alias_count; i++)
        line = unclaimed(lineage, &lineage->by_name, label->aliases[i]);
    if (line == NULL) {
        line = aw_arena_allocate(arena, 1, sizeof *line);
        line->number = lineage->line_count++;
        aw_named_put(&lineage->by_name, arena, label->name, line);
    }
    line->claimed_in = lineage->version_count;
    return line;
}

const size_t *aw_lineage_add(struct lineage *lineage, struct aw_arena *arena,
                             const struct label *labels, size_t count)
{
    lineage->version_count++;
    struct line **lines = aw_arena_allocate(arena, count, sizeof *lines);
    for (size_t i = 0; i < count; i++) {
        lines[i] = aw_named_get(&lineage->by_name, labels[i].name);
        if (lines[i] != NULL)
            lines[i]->claimed_in = lineage->version_count;
    }
    size_t *numbers = aw_arena_allocate(arena, count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        if (lines[i] == NULL)
            lines[i] = line_by_alias(lineage, arena, &labels[i]);
        numbers[i] = lines[i]->number;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < labels[i].alias_count; j++) {
            if (aw_named_get(&lineage->by_alias, labels[i].aliases[j]) == NULL)
                aw_named_put(&lineage->by_alias, arena, labels[i].aliases[j], lines[i]);
        }
    }
    return numbers;
}
