/* A top level with sides: each field comes from one share, and keeps its name for good. */
#include "lib/reconcile/merger.h"

#include "lib/reconcile/provenance.h"
#include "lib/reconcile/support.h"

/* The fields of one side, or of an enrichment's stream. */
struct share {
    const struct aw_reconcile_input *input;
    const char *side; /* what its fields publish besides the topic; NULL if that is enough */
    /* Its topic has no other share, and all that is published of the topic is of one source. So
     * that is this one, with another `match` or from elsewhere in the job. */
    bool is_heir;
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
    /* Where the inputs combine by name: their variants and columns. */
    const struct group *merged;
    struct columns merged_columns;
    struct aw_table merged_by_name;
    const struct aw_reconcile_request *request;
};

static void index_aliases(struct aw_arena *arena, struct share *share, const struct strand *strand)
{
    for (size_t i = 0; i < strand->shape->member_count; i++) {
        const struct aw_field *field = strand->shape->members[i].field;
        for (size_t j = 0; j < field->alias_count; j++)
            aw_named_put(&share->by_alias, arena, field->aliases[j], strand);
    }
}

static const char *side_label(const struct aw_reconcile_request *request,
                              const struct aw_reconcile_input *input)
{
    bool is_needed = input->role == AW_ROLE_SIDE;
    for (size_t i = 0; input->role == AW_ROLE_SIDE_AMONG_INPUTS && i < request->input_count; i++) {
        const struct aw_reconcile_input *other = &request->inputs[i];
        is_needed |= other != input && other->role != AW_ROLE_SIDE &&
                     strcmp(other->topic, input->topic) == 0;
    }
    if (!is_needed)
        return NULL;
    return input->lookup != NULL ? input->lookup : "";
}

/* A subject's whole record, as if it were a field. Paths in the subject do not pass through it. */
static const struct strand *whole_record(struct aw_arena *arena, const struct subject *subject)
{
    static const struct aw_field nameless = {.name = ""};
    struct shape *shape = aw_arena_allocate(arena, 1, sizeof *shape);
    *shape = *subject->selected;
    struct member *members = aw_arena_allocate(arena, shape->member_count, sizeof *members);
    for (size_t i = 0; i < shape->member_count; i++) {
        members[i] = shape->members[i];
        members[i].field = &nameless;
    }
    shape->members = members;
    struct strand *strand = aw_arena_allocate(arena, 1, sizeof *strand);
    *strand = (struct strand){.name = subject->input->into, .own_name = "", .shape = shape};
    return strand;
}

static void gather_into(struct aw_arena *arena, struct share *share)
{
    const struct aw_reconcile_input *input = share->input;
    struct column column = {
        .name = input->into,
        .is_into = true,
        .collects = input->collects,
        .provenance = aw_provenance_write(
            arena, (struct provenance){.topic = input->topic, .into = input->into}),
    };
    for (size_t i = 0, subject_count = 0; i < share->group.count; i++) {
        const struct subject *subject = share->group.variants[i]->subject;
        AW_PUSH(arena, column.subjects, subject_count, subject);
        AW_PUSH(arena, column.strands, column.strand_count, whole_record(arena, subject));
    }
    AW_PUSH(arena, share->columns.items, share->columns.count, column);
}

static void gather_fields(struct aw_arena *arena, struct share *share)
{
    share->columns = aw_gather_columns(arena, &share->group, &share->by_name);
    for (size_t i = 0; i < share->columns.count; i++) {
        struct column *column = &share->columns.items[i];
        const struct strand *strand = column->strands[0];
        index_aliases(arena, share, strand);
        column->provenance = aw_provenance_write(
            arena, (struct provenance){.topic = share->input->topic,
                                       .field = strand->own_name,
                                       .as = strand->renamed ? strand->name : NULL,
                                       .side = share->side});
    }
}

static void gather_share(struct merger *merger, size_t input, struct share *share)
{
    const struct aw_reconcile_detail *detail = merger->detail;
    share->input = &detail->request.inputs[input];
    share->side = side_label(&detail->request, share->input);
    size_t count = 0;
    const struct subject *subjects = aw_input_subjects(detail, input, &count);
    for (size_t i = 0; i < count; i++)
        AW_PUSH(merger->arena, share->group.variants, share->group.count,
                subjects[i].selected->variants[0]);
    if (share->input->into != NULL)
        gather_into(merger->arena, share);
    else
        gather_fields(merger->arena, share);
    for (size_t i = 0; i < share->columns.count; i++) {
        share->columns.items[i].owner = (int)detail->shares[input];
        share->columns.items[i].lacking |= share->input->may_be_absent;
    }
}

static bool is_heir(const struct lineup *lineup, const struct share *share,
                    const struct provenance *from, size_t count)
{
    const char *topic = share->input->topic;
    for (size_t i = 0; i < lineup->share_count; i++) {
        if (&lineup->shares[i] != share && strcmp(lineup->shares[i].input->topic, topic) == 0)
            return false;
    }
    const struct provenance *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!aw_same_name(from[i].topic, topic))
            continue;
        first = first != NULL ? first : &from[i];
        if (from[i].into != NULL || !aw_same_name(from[i].side, first->side))
            return false;
    }
    return true;
}

static bool is_source(const struct share *share, struct provenance from)
{
    if (!aw_same_name(from.topic, share->input->topic) ||
        !aw_same_name(from.into, share->input->into))
        return false;
    if (from.into != NULL)
        return true;
    if (from.side != NULL && share->input->role == AW_ROLE_INPUT)
        return false;
    return share->is_heir || aw_same_name(from.side, share->side);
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
    if (!is_source(share, from))
        return NULL;
    if (from.field == NULL)
        return from.into != NULL ? share->columns.items : NULL;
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
        const struct share *share = &lineup->shares[i];
        struct column *column = find_column(share, field, from, match);
        if (column != NULL && column->published == NULL) {
            column->has_new_source =
                from.topic != NULL && from.into == NULL && !aw_same_name(from.side, share->side);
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
        if (!is_source(share, from))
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

/* For each published field, the share's column that continues it, or NULL. */
static struct column **claim_columns(const struct lineup *lineup, const struct aw_type *published,
                                     const struct provenance *from)
{
    for (size_t i = 0; i < lineup->share_count; i++)
        lineup->shares[i].is_heir = is_heir(lineup, &lineup->shares[i], from, published->count);
    /* A merge records no source for its own fields, so a side may not take one that has none. */
    enum match end = lineup->merged != NULL ? MATCH_PUBLISHED_NAME : MATCH_COUNT;
    struct column **found = aw_arena_allocate(lineup->arena, published->count, sizeof *found);
    for (enum match match = 0; match < end; match++) {
        for (size_t i = 0; i < published->count; i++) {
            if (found[i] == NULL)
                found[i] = claim_column(lineup, &published->fields[i], from[i], match);
        }
    }
    return found;
}

/* For a field that no share has claimed. False if a selection excludes it. */
static bool continue_unclaimed(const struct lineup *lineup, const struct aw_field *field,
                               struct provenance from, struct column *column)
{
    if (is_excluded(lineup, field, from) && !aw_computes(lineup->request->computed, field->name))
        return false;
    if (lineup->merged != NULL && !aw_provenance_is_of_side(from))
        return aw_continue_by_name(lineup->arena, lineup->merged, &lineup->merged_by_name, field,
                                   lineup->request, column);
    *column = (struct column){
        .name = field->name, .lacking = true, .owner = AW_NO_OWNER, .published = field};
    return true;
}

static bool place_published(const struct lineup *lineup, const struct aw_type *published,
                            struct columns *columns, struct aw_error *err)
{
    struct provenance *from = aw_arena_allocate(lineup->arena, published->count, sizeof *from);
    if (!read_sources(published, from, err))
        return false;
    struct column **found = claim_columns(lineup, published, from);
    for (size_t i = 0; i < published->count; i++) {
        struct column other = {0};
        if (found[i] != NULL || continue_unclaimed(lineup, &published->fields[i], from[i], &other))
            AW_PUSH(lineup->arena, columns->items, columns->count, found[i] ? *found[i] : other);
    }
    return true;
}

static void place_new(struct aw_arena *arena, struct columns supplied, struct columns *columns)
{
    for (size_t i = 0; i < supplied.count; i++) {
        if (supplied.items[i].published == NULL)
            AW_PUSH(arena, columns->items, columns->count, supplied.items[i]);
    }
}

static struct lineup line_up(struct merger *merger, const struct group *top)
{
    const struct aw_reconcile_request *request = &merger->detail->request;
    struct lineup lineup = {.arena = merger->arena, .request = request};
    if (request->combination == AW_COMBINE_BY_NAME) {
        lineup.merged = top;
        lineup.merged_columns = aw_gather_columns(lineup.arena, top, &lineup.merged_by_name);
    }
    lineup.shares = aw_arena_allocate(lineup.arena, request->input_count, sizeof *lineup.shares);
    for (size_t i = 0; i < request->input_count; i++) {
        if (lineup.merged == NULL || request->inputs[i].role != AW_ROLE_INPUT)
            gather_share(merger, i, &lineup.shares[lineup.share_count++]);
    }
    return lineup;
}

bool aw_columns_side_by_side(struct merger *merger, const struct group *top,
                             struct columns *columns)
{
    struct lineup lineup = line_up(merger, top);
    if (top->published != NULL && !place_published(&lineup, top->published, columns, merger->err))
        return false;
    place_new(lineup.arena, lineup.merged_columns, columns);
    size_t next = 0;
    for (; next < lineup.share_count && lineup.shares[next].input->role != AW_ROLE_SIDE; next++)
        place_new(lineup.arena, lineup.shares[next].columns, columns);
    if (lineup.request->source_field != NULL && !aw_add_source_field(merger, columns))
        return false;
    for (; next < lineup.share_count; next++)
        place_new(lineup.arena, lineup.shares[next].columns, columns);
    return true;
}

static const char *describe_holder(struct aw_arena *arena, const struct column *holder)
{
    if (holder->is_source_field)
        return "output.source_field";
    if (holder->strand_count == 0)
        return "a published field from another source";
    return aw_arena_printf(arena, "%s of %s", holder->is_into ? "the `into`" : "a field",
                           holder->subjects[0]->input->topic);
}

/* Of an `into` and a field of the inputs that want one name, either may have come first. */
static const struct column *find_rival(struct columns columns, const struct aw_field *fields,
                                       const struct column *into)
{
    for (size_t i = 0; i < columns.count; i++) {
        const struct column *other = &columns.items[i];
        bool is_of_inputs = other->owner == 0 && other->published == NULL;
        if (other != into && strcmp(is_of_inputs ? other->name : fields[i].name, into->name) == 0)
            return other;
    }
    return NULL;
}

bool aw_check_into_names(struct merger *merger, struct columns columns,
                         const struct aw_field *fields)
{
    for (size_t i = 0; i < columns.count; i++) {
        const struct column *into = &columns.items[i];
        if (!into->is_into || into->published != NULL)
            continue;
        const struct column *rival = find_rival(columns, fields, into);
        if (rival == NULL)
            continue;
        const struct aw_reconcile_input *side = into->subjects[0]->input;
        aw_error_set(merger->err, AW_ERROR_SCHEMA, "`into: %s` of %s is also %s", into->name,
                     side->topic, describe_holder(merger->arena, rival));
        aw_error_advise(merger->err, "choose a name that is free");
        if (side->setting != NULL)
            aw_error_prefix(merger->err, "%s", side->setting);
        return false;
    }
    return true;
}

bool aw_refuse_change_of_collect(struct merger *merger, const struct column *into)
{
    const struct aw_reconcile_input *side = into->subjects[0]->input;
    aw_error_set(merger->err, AW_ERROR_SCHEMA, "`into: %s` of %s is published as %s", into->name,
                 side->topic,
                 into->collects ? "one record, and `collect` would make it an array"
                                : "an array, and without `collect` it would be one record");
    aw_error_advise(merger->err,
                    "%s `collect: true`, or give `into` a new name, or write to a new topic and "
                    "subject",
                    into->collects ? "remove" : "set");
    if (side->setting != NULL)
        aw_error_prefix(merger->err, "%s", side->setting);
    return false;
}
