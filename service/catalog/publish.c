#include "service/catalog/publish.h"

#include "service/base/clock.h"
#include "service/base/text.h"
#include "service/catalog/verdict.h"

enum {
    MAX_ROUNDS = 20,
    /* The node that refused a schema may be ahead of the one that is read. */
    REFUSALS_TO_BELIEVE = 3,
    REFUSAL_PAUSE_MS = 150,
};

/* What the rounds so far did for one part. */
struct attempt {
    const char *text; /* last registered, as `id` */
    uint32_t id;
    uint32_t outdated_id; /* registered before that */
    int expected_version; /* the subject's latest, unless a rival registered too; 0 for any */
    int refused_at;       /* the published version at the last refusal */
    int refusals;
};

enum outcome {
    SETTLED,
    AGAIN,
    FAILED,
};

/* A refusal may only mean that another replica registered first. */
static enum outcome weigh_refusal(const struct draft_part *part, struct attempt *attempt,
                                  struct aw_error *err)
{
    attempt->refusals = attempt->refused_at == part->published_version ? attempt->refusals + 1 : 1;
    attempt->refused_at = part->published_version;
    if (attempt->refusals == REFUSALS_TO_BELIEVE) {
        draft_explain_refusal(part, REGISTRY_INCOMPATIBLE, err);
        return FAILED;
    }
    if (attempt->refusals > 1)
        clock_sleep_ms(REFUSAL_PAUSE_MS);
    return AGAIN;
}

/* The part's text, made new. */
static void write_superseding(const struct draft_part *part, struct aw_buffer *out)
{
    json_t *schema = aw_schema_to_json(part->reconciled.output);
    json_object_set_new(schema, DRAFT_SUPERSEDES, json_integer(part->published_version));
    text_append_json(out, schema, JSON_COMPACT);
    json_decref(schema);
}

static enum outcome settle(const struct draft_part *part, struct registry *registry,
                           struct attempt *attempt, struct aw_arena *scratch, uint32_t *id,
                           struct aw_error *err)
{
    *id = part->published_id;
    if (part->reconciled.output == NULL || !part->reconciled.changed)
        return SETTLED;
    /* The same again: the registry already had it as an older version, or reads lag. That will do,
     * unless it was our own outdated schema that came late and buried a rival's better one. */
    bool repeats = attempt->text != NULL && strcmp(attempt->text, part->text) == 0;
    bool buried = attempt->outdated_id != 0 && part->published_id == attempt->outdated_id;
    if (repeats && !buried) {
        *id = attempt->id;
        return SETTLED;
    }
    struct aw_buffer superseding = {0};
    if (repeats)
        write_superseding(part, &superseding);
    uint32_t new_id = 0;
    enum registry_status status = registry_register(
        registry, part->subject, repeats ? aw_buffer_text(&superseding) : part->text, &new_id, err);
    aw_buffer_free(&superseding);
    attempt->expected_version = part->published_version + (status == REGISTRY_OK);
    if (status == REGISTRY_OK) {
        attempt->text = aw_arena_copy_text(scratch, part->text);
        attempt->outdated_id = attempt->id;
        attempt->id = new_id;
        return AGAIN;
    }
    if (status == REGISTRY_INCOMPATIBLE)
        return weigh_refusal(part, attempt, err);
    if (err->kind == AW_ERROR_SCHEMA)
        draft_explain_refusal(part, status, err);
    return FAILED;
}

static bool has_rival(const struct draft *draft, const struct attempt *attempts)
{
    for (size_t i = 0; i < CATALOG_PART_COUNT; i++) {
        const struct draft_part *part = &draft->parts[i];
        const struct attempt *attempt = &attempts[i];
        if (attempt->expected_version != 0 &&
            (part->published_version != attempt->expected_version ||
             part->published_id != attempt->id))
            return true;
    }
    return false;
}

/* A rival may have seen newer versions of the inputs, which this replica must not undo. */
static struct draft *redraft(struct versions *versions, bool is_fresh,
                             const struct attempt *attempts, struct aw_error *err)
{
    if (is_fresh) {
        struct draft *draft = draft_from_versions(versions, err);
        if (draft == NULL || !has_rival(draft, attempts))
            return draft;
        draft_destroy(draft);
    }
    return versions_read_usable(versions, err) ? draft_from_versions(versions, err) : NULL;
}

static enum outcome play_round(struct versions *versions, struct publish_options options,
                               struct attempt *attempts, struct aw_arena *scratch,
                               struct publication *result, struct aw_error *err)
{
    struct draft *draft = redraft(versions, options.is_fresh, attempts, err);
    enum outcome outcome =
        draft != NULL && (!options.check_layout || draft_check_layout(draft, versions->job, err))
            ? SETTLED
            : FAILED;
    uint32_t *ids[] = {
        [CATALOG_VALUE] = &result->plan.value_id, [CATALOG_KEY] = &result->plan.key_id};
    for (size_t part = 0; part < CATALOG_PART_COUNT && outcome != FAILED; part++) {
        enum outcome own = settle(&draft->parts[part], versions->registry, &attempts[part], scratch,
                                  ids[part], err);
        outcome = own != SETTLED ? own : outcome;
        result->registered |= attempts[part].text != NULL;
    }
    if (outcome == SETTLED)
        result->draft = draft;
    else
        draft_destroy(draft);
    return outcome;
}

bool publish(struct versions *versions, struct publish_options options, struct publication *result,
             struct aw_error *err)
{
    *result = (struct publication){0};
    struct attempt attempts[CATALOG_PART_COUNT] = {0};
    struct aw_arena scratch = {0};
    enum outcome outcome = AGAIN;
    for (int round = 0; round < MAX_ROUNDS && outcome == AGAIN; round++) {
        outcome = play_round(versions, options, attempts, &scratch, result, err);
        options.check_layout = false;
    }
    aw_arena_free(&scratch);
    if (outcome == AGAIN) {
        return AW_FAIL(err, AW_ERROR_SCHEMA,
                       "the schema of subject %s does not settle after %d rounds\n"
                       "  check that no other job writes to it with other settings",
                       versions->job->output.subject, MAX_ROUNDS);
    }
    if (outcome == FAILED)
        return false;
    const struct draft_part *value = &result->draft->parts[CATALOG_VALUE];
    if (result->plan.value_id == value->published_id)
        result->plan.value_version = value->published_version;
    draft_complete_plan(result->draft, &result->plan);
    return true;
}
