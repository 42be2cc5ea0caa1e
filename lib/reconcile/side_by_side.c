/* The top level of an enrichment: each field comes from one input, and keeps its name for good. */
#include "lib/reconcile/merger.h"

#include "lib/reconcile/provenance.h"
#include "lib/reconcile/support.h"

/* One input's fields. */
struct share {
    const char *topic;
    struct group group;
    struct columns columns;
    struct aw_table by_name;
    struct aw_table by_alias; /* strands; the version that had such a name may be deleted */
};

/* The ways for a published field to find its column, the surest first. */
enum match {
    MATCH_OWN_NAME,
    MATCH_FORMER_NAME,
    MATCH_ALIAS,
    MATCH_PUBLISHED_NAME, /* for a field that records no source */
    MATCH_COUNT,
};

struct lineup {
    struct aw_arena *arena;
    struct share *shares;
    size_t share_count;
};

static void index_aliases(struct aw_arena *arena, struct share *share, const struct strand *strand)
{
    for (size_t i = 0; i < strand->shape->member_count; i++) {
        const struct aw_field *field = strand->shape->members[i].field;
        for (size_t j = 0; j < field->alias_count; j++)
            aw_named_put(&share->by_alias, arena, field->aliases[j], strand);
    }
}

static void gather_share(struct merger *merger, const struct group *top, size_t input,
                         struct share *share)
{
    const struct aw_reconcile_input *source = &merger->detail->request.inputs[input];
    const struct subject *first = aw_input_subjects(merger->detail, input, &share->group.count);
    share->topic = source->topic;
    share->group.variants = top->variants + (first - merger->detail->subjects);
    share->columns = aw_gather_columns(merger->arena, &share->group, &share->by_name);
    for (size_t i = 0; i < share->columns.count; i++) {
        struct column *column = &share->columns.items[i];
        const struct strand *strand = column->strands[0];
        index_aliases(merger->arena, share, strand);
        column->owner = (int)input;
        column->lacking |= source->may_be_absent;
        column->provenance = aw_provenance_write(
            merger->arena, (struct provenance){source->topic, strand->own_name,
                                               strand->renamed ? strand->name : NULL});
    }
}

static const struct strand *find_strand(const struct share *share, const char *own_name)
{
    for (size_t i = 0; i < share->group.count; i++) {
        const struct strand *strand =
            aw_named_get(&share->group.variants[i]->by_own_name, own_name);
        if (strand != NULL)
            return strand;
    }
    return NULL;
}

/* Another `rename` than the published one makes it a new field. */
static bool is_renamed_alike(const struct strand *strand, const struct aw_field *field,
                             struct provenance from)
{
    return aw_same_name(strand->renamed ? strand->name : NULL, from.as) ||
           aw_same_name(strand->name, field->name);
}

static struct column *find_column(const struct share *share, const struct aw_field *field,
                                  struct provenance from, enum match match)
{
    if (match == MATCH_PUBLISHED_NAME) {
        const char *name = from.field != NULL ? from.field : field->name;
        return from.topic == NULL ? aw_named_get(&share->by_name, name) : NULL;
    }
    if (from.field == NULL || !aw_same_name(from.topic, share->topic))
        return NULL;
    const struct strand *strand = find_strand(share, from.field);
    if (strand == NULL && match == MATCH_ALIAS)
        strand = aw_named_get(&share->by_alias, from.field);
    if (strand == NULL || !is_renamed_alike(strand, field, from) ||
        (match == MATCH_OWN_NAME && !aw_same_name(strand->own_name, from.field)))
        return NULL;
    return aw_named_get(&share->by_name, strand->name);
}

static struct column *claim_column(const struct lineup *lineup, const struct aw_field *field,
                                   struct provenance from, enum match match)
{
    for (size_t i = 0; i < lineup->share_count; i++) {
        struct column *column = find_column(&lineup->shares[i], field, from, match);
        if (column != NULL && column->published == NULL) {
            column->published = field;
            return column;
        }
    }
    return NULL;
}

static bool is_excluded(const struct lineup *lineup, const struct aw_field *field,
                        struct provenance from)
{
    for (size_t i = 0; from.field != NULL && i < lineup->share_count; i++) {
        const struct share *share = &lineup->shares[i];
        if (!aw_same_name(from.topic, share->topic))
            continue;
        const struct strand *strand = find_strand(share, from.field);
        if (strand != NULL ? !is_renamed_alike(strand, field, from)
                           : aw_group_excludes(&share->group, from.field))
            return true;
    }
    return false;
}

static bool read_sources(const struct aw_type *published, struct provenance *from,
                         struct aw_error *err)
{
    for (size_t i = 0; i < published->count; i++) {
        if (!aw_provenance_read(&published->fields[i], &from[i])) {
            aw_error_set(err, AW_ERROR_SCHEMA,
                         "the published field `%s` has `%s` in a format that this version of "
                         "avroweld does not know",
                         published->fields[i].name, AW_PROVENANCE_PROPERTY);
            aw_error_advise(err, "run the version that published it, or set a new output.subject");
            return false;
        }
    }
    return true;
}

static bool place_published(const struct lineup *lineup, const struct aw_type *published,
                            struct columns *columns, struct aw_error *err)
{
    struct provenance *from = aw_arena_allocate(lineup->arena, published->count, sizeof *from);
    if (!read_sources(published, from, err))
        return false;
    struct column **found = aw_arena_allocate(lineup->arena, published->count, sizeof *found);
    for (enum match match = 0; match < MATCH_COUNT; match++) {
        for (size_t i = 0; i < published->count; i++) {
            if (found[i] == NULL)
                found[i] = claim_column(lineup, &published->fields[i], from[i], match);
        }
    }
    for (size_t i = 0; i < published->count; i++) {
        const struct aw_field *field = &published->fields[i];
        struct column stays = {
            .name = field->name, .lacking = true, .owner = AW_NO_OWNER, .published = field};
        if (found[i] != NULL || !is_excluded(lineup, field, from[i]))
            AW_PUSH(lineup->arena, columns->items, columns->count, found[i] ? *found[i] : stays);
    }
    return true;
}

bool aw_columns_side_by_side(struct merger *merger, const struct group *top,
                             struct columns *columns)
{
    struct lineup lineup = {merger->arena, NULL, merger->detail->request.input_count};
    lineup.shares = aw_arena_allocate(lineup.arena, lineup.share_count, sizeof *lineup.shares);
    for (size_t i = 0; i < lineup.share_count; i++)
        gather_share(merger, top, i, &lineup.shares[i]);
    if (top->published != NULL && !place_published(&lineup, top->published, columns, merger->err))
        return false;
    for (size_t i = 0; i < lineup.share_count; i++) {
        for (size_t j = 0; j < lineup.shares[i].columns.count; j++) {
            const struct column *column = &lineup.shares[i].columns.items[j];
            if (column->published == NULL)
                AW_PUSH(lineup.arena, columns->items, columns->count, *column);
        }
    }
    return true;
}
