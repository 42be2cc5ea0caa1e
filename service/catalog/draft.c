#include "service/catalog/draft.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/reconcile/aliases.h"
#include "lib/reconcile/explain.h"
#include "lib/reconcile/optional_top.h"
#include "service/base/text.h"
#include "service/catalog/collected.h"
#include "service/catalog/written_keys.h"

/* Oldest first; namesakes, which have no number, in the order in which they were met. */
static int compare_versions(const void *left, const void *right)
{
    const struct registry_version *a = *(const struct registry_version *const *)left;
    const struct registry_version *b = *(const struct registry_version *const *)right;
    return a->version != b->version ? a->version - b->version : (a > b) - (a < b);
}

static const struct registry_version *list_writers(struct aw_arena *arena,
                                                   const struct part_versions *part,
                                                   struct aw_reconcile_input *input)
{
    size_t total = 0;
    for (size_t i = 0; i < part->subject_count; i++)
        total += part->subjects[i].count;
    struct registry_version *versions = aw_arena_allocate(arena, total, sizeof *versions);
    struct aw_writer *writers = aw_arena_allocate(arena, total, sizeof *writers);
    const struct registry_version **order = aw_arena_allocate(arena, total, sizeof *order);
    input->writers = writers;
    for (size_t i = 0; i < part->subject_count; i++) {
        const struct subject_versions *subject = &part->subjects[i];
        const char *name = aw_arena_copy_text(arena, subject->name);
        for (size_t k = 0; k < subject->count; k++)
            order[k] = &subject->versions[k];
        qsort(order, subject->count, sizeof *order, compare_versions);
        for (size_t k = 0; k < subject->count; k++) {
            versions[input->writer_count] = *order[k];
            writers[input->writer_count++] =
                (struct aw_writer){order[k]->schema->type, name, order[k]->version};
        }
    }
    return versions;
}

/* Those that have their subjects. */
static const struct input_versions **list_inputs(struct draft *draft,
                                                 const struct versions *versions)
{
    struct aw_arena *arena = &draft->arena;
    const struct input_versions **usable =
        aw_arena_allocate(arena, versions->input_count, sizeof *usable);
    struct catalog_topic *topics = aw_arena_allocate(arena, versions->input_count, sizeof *topics);
    for (size_t i = 0; i < versions->input_count; i++) {
        const struct input_versions *input = versions->inputs[i];
        if (versions_missing_subject(input) != NULL)
            continue;
        usable[draft->input_count] = input;
        topics[draft->input_count++] = (struct catalog_topic){
            input->topic.settings, aw_arena_copy_text(arena, input->topic.name)};
    }
    draft->inputs = topics;
    return usable;
}

static void describe_side(struct aw_arena *arena, const struct job_input *side,
                          struct aw_reconcile_input *input)
{
    input->role = side->role == JOB_SIDE ? AW_ROLE_SIDE : AW_ROLE_SIDE_AMONG_INPUTS;
    input->may_be_absent = side->on_miss == JOB_MISS_KEEP;
    input->into = side->into;
    input->collects = side->collects;
    input->lookup = matches_describe(arena, side);
}

static void make_request(struct draft *draft, const struct input_versions *const *usable,
                         enum catalog_part which)
{
    const struct job *job = draft->job;
    struct aw_arena *arena = &draft->arena;
    struct draft_part *part = &draft->parts[which];
    struct aw_reconcile_input *inputs =
        aw_arena_allocate(arena, draft->input_count, sizeof *inputs);
    part->versions = aw_arena_allocate(arena, draft->input_count, sizeof *part->versions);
    for (size_t i = 0; i < draft->input_count; i++) {
        const struct job_input *settings = draft->inputs[i].settings;
        inputs[i].topic = draft->inputs[i].name;
        part->versions[i] = list_writers(arena, &usable[i]->parts[which], &inputs[i]);
        inputs[i].aliases = settings->aliases;
        inputs[i].alias_count = settings->alias_count;
        inputs[i].pattern = settings->pattern;
        if (which == CATALOG_KEY)
            continue;
        inputs[i].setting = settings->setting;
        inputs[i].selection = settings->selection;
        if (settings->role != JOB_INPUT)
            describe_side(arena, settings, &inputs[i]);
    }
    part->request = (struct aw_reconcile_request){
        .combination = AW_COMBINE_KEYS,
        .inputs = inputs,
        .input_count = draft->input_count,
        .on_conflict = job->on_conflict,
    };
    if (which == CATALOG_KEY) {
        part->subject = registry_key_subject(arena, job->output.topic, job->output.subject);
        return;
    }
    part->subject = job->output.subject;
    part->request.combination =
        job->mode == JOB_ENRICH ? AW_COMBINE_SIDE_BY_SIDE : AW_COMBINE_BY_NAME;
    part->request.drops = job->output.drops;
    part->request.drop_count = job->output.drop_count;
    part->request.record_name = job->output.record_name;
    part->request.source_field = job->output.source_field;
}

static bool read_published(struct draft_part *part, struct registry *registry,
                           struct aw_arena *arena, struct aw_error *err)
{
    struct registry_version latest;
    enum registry_status status =
        registry_read_latest(registry, part->subject, arena, &latest, err);
    if (status != REGISTRY_OK)
        return status == REGISTRY_ABSENT;
    if (latest.schema->type == NULL) {
        return AW_FAIL(err, AW_ERROR_SCHEMA,
                       "version %d of the output's subject %s cannot be used: %s\n"
                       "  write to another topic, or set output.subject",
                       latest.version, part->subject, latest.schema->problem);
    }
    /* It was parsed for this draft alone, so it may be changed. */
    json_object_del((json_t *)latest.schema->type->properties, DRAFT_SUPERSEDES);
    part->request.published = latest.schema->type;
    part->published_version = latest.version;
    part->published_id = latest.id;
    return true;
}

static bool reconcile_value(struct draft *draft, struct registry *registry, struct aw_error *err)
{
    struct draft_part *part = &draft->parts[CATALOG_VALUE];
    if (!read_published(part, registry, &draft->arena, err))
        return false;
    draft->events = events_unwrap(&draft->arena, draft->inputs, &part->request, err);
    if (draft->events == NULL || !events_fold(&draft->scopes, draft->events, &part->request, err))
        return false;
    aw_unwrap_optional_tops(&draft->arena, &part->request);
    if (!aw_check_aliases(&part->request, draft->parts[CATALOG_KEY].request.inputs, err) ||
        !steps_reconcile(&draft->steps, &draft->scopes, draft->inputs, &part->request,
                         &part->reconciled, err))
        return false;
    part->text = text_of_json(&draft->arena, aw_schema_to_json(part->reconciled.output));
    return true;
}

static bool compile_collected(struct draft *draft, struct aw_error *err)
{
    draft->collected = collected_compile(&draft->parts[CATALOG_VALUE].reconciled, draft->inputs,
                                         draft->input_count, &draft->scopes, err);
    return draft->collected != NULL;
}

/* Comes after the last scope is made. */
static bool compile_computed(struct draft *draft, struct aw_error *err)
{
    const struct aw_reconciled *reconciled = &draft->parts[CATALOG_VALUE].reconciled;
    struct catalog_entry *entry = &draft->computed;
    if (draft->job->output.step.compute.count == 0)
        return true;
    entry->projections =
        aw_arena_allocate(&draft->arena, draft->scopes.source_count, sizeof *entry->projections);
    entry->program = aw_program_compile(
        &draft->arena, aw_reconciled_computed_mapping(&draft->arena, reconciled), err);
    struct scope_writer writer = {AW_EXPR_ROW, draft->input_count, 0, reconciled->share_count - 1};
    return entry->program != NULL &&
           scopes_compile(&draft->scopes, writer, entry->projections, err);
}

static bool reconcile_keys(struct draft *draft, const struct versions *versions,
                           struct aw_error *err)
{
    struct aw_arena *arena = &draft->arena;
    struct draft_part *part = &draft->parts[CATALOG_KEY];
    if (!read_published(part, versions->registry, arena, err))
        return false;
    size_t *places = aw_arena_allocate(arena, draft->input_count, sizeof *places);
    draft->key_places = places;
    struct aw_reconcile_request request =
        written_keys_choose(&part->request, draft->inputs, places, &draft->warnings, arena);
    if (request.input_count == 0)
        return true;
    if (!written_keys_reconcile(&request, versions, &part->reconciled, &draft->warnings, arena,
                                err))
        return false;
    part->text = text_of_json(arena, aw_schema_to_json(part->reconciled.output));
    return true;
}

static bool check_built_key(struct draft *draft, struct registry *registry, struct aw_error *err)
{
    struct draft_part *part = &draft->parts[CATALOG_KEY];
    draft->built_key = built_key_check(&draft->scopes, &draft->steps,
                                       &draft->parts[CATALOG_VALUE].reconciled, &draft->keys, err);
    if (draft->built_key == NULL)
        return false;
    events_warn_of_key(&draft->warnings, draft->job, &draft->keys, draft->built_key->reads_sides,
                       &draft->arena);
    if (!draft->built_key->is_record)
        return true;
    if (!read_published(part, registry, &draft->arena, err) ||
        !built_key_reconcile(draft->built_key, draft->job, part->request.published,
                             &part->reconciled, &draft->arena, err))
        return false;
    part->text = text_of_json(&draft->arena, aw_schema_to_json(part->reconciled.output));
    return true;
}

struct draft *draft_from_versions(const struct versions *versions, struct aw_error *err)
{
    if (!versions_suffice(versions, err))
        return NULL;
    const struct job *job = versions->job;
    struct draft *draft = aw_allocate(1, sizeof *draft);
    draft->job = job;
    draft->scopes = (struct scopes){.arena = &draft->arena, .job = job};
    const struct input_versions **usable = list_inputs(draft, versions);
    make_request(draft, usable, CATALOG_VALUE);
    make_request(draft, usable, CATALOG_KEY);
    draft->keys =
        key_readings_begin(draft->inputs, &draft->parts[CATALOG_KEY].request, &draft->arena);
    draft->matches = (struct matches){.reconciled = &draft->parts[CATALOG_VALUE].reconciled,
                                      .request = &draft->parts[CATALOG_VALUE].request,
                                      .inputs = draft->inputs,
                                      .input_count = draft->input_count,
                                      .keys = draft->keys.keys};
    written_keys_warn_of_overwriting(&draft->warnings, versions, &draft->arena);
    if (key_readings_make(&draft->keys, &draft->warnings, &draft->arena, err) &&
        key_readings_offer(&draft->keys, &draft->parts[CATALOG_KEY].request, &draft->scopes, err) &&
        reconcile_value(draft, versions->registry, err) &&
        (!job_builds_keys(job) || check_built_key(draft, versions->registry, err)) &&
        (!job_reconciles_keys(job) || reconcile_keys(draft, versions, err)) &&
        matches_resolve(&draft->matches, &draft->scopes, &draft->steps, err) &&
        compile_collected(draft, err) && compile_computed(draft, err) &&
        key_readings_project(&draft->keys, &draft->scopes, err)) {
        for (size_t i = 0; i < draft->scopes.warning_count; i++)
            warnings_add(&draft->warnings, &draft->arena, "expression", draft->scopes.warnings[i]);
        matches_warn(&draft->matches, &draft->warnings, &draft->arena);
        return draft;
    }
    draft_destroy(draft);
    return NULL;
}

struct draft *draft_create(const struct job *job, const char *const *topics, size_t topic_count,
                           enum compaction output_compaction, struct registry *registry,
                           struct aw_error *err)
{
    struct versions versions;
    versions_init(&versions, job, registry);
    versions.output_compaction = output_compaction;
    for (size_t i = 0; i < topic_count; i++) {
        struct catalog_topic topic = {job_pattern_for(job, topics[i]), topics[i]};
        if (topic.settings != NULL)
            versions_input(&versions, topic);
    }
    struct draft *draft =
        versions_read_all(&versions, err) ? draft_from_versions(&versions, err) : NULL;
    if (draft != NULL) {
        warnings_add_subjects(&draft->warnings, &versions, &draft->arena);
        warnings_add_keys(&draft->warnings, &versions, &draft->arena);
    }
    versions_free(&versions);
    return draft;
}

void draft_destroy(struct draft *draft)
{
    if (draft == NULL)
        return;
    aw_arena_free(&draft->arena);
    free(draft);
}

bool draft_check_layout(const struct draft *draft, const struct job *job, struct aw_error *err)
{
    return job->mode != JOB_APPEND || job->append.layout != JOB_LAYOUT_IDENTICAL ||
           aw_check_identical_layout(&draft->parts[CATALOG_VALUE].request, err);
}

json_t *draft_explain(const struct draft *draft, enum catalog_part part)
{
    json_t *explanation = aw_reconciled_explain(&draft->parts[part].reconciled);
    if (part == CATALOG_VALUE) {
        steps_explain(&draft->steps, draft->input_count, explanation);
        built_key_explain(draft->built_key, explanation);
    }
    return explanation;
}

void draft_complete_plan(struct draft *draft, struct catalog_plan *plan)
{
    const struct draft_part *value = &draft->parts[CATALOG_VALUE];
    plan->value_schema = value->reconciled.output;
    plan->key_schema = draft->parts[CATALOG_KEY].reconciled.output;
    plan->match_shares = draft->matches.shares;
    plan->collected = draft->collected;
    plan->sides = draft->matches.sides;
    plan->built_key = draft->built_key;
    plan->step = draft->steps.output;
    plan->computed = &draft->computed;
    plan->computed_share = value->reconciled.share_count - 1;
    if (value->reconciled.share_count > 1) {
        plan->assembler =
            aw_assembler_compile(&draft->arena, plan->value_schema, value->reconciled.owners,
                                 value->reconciled.share_count);
    }
}
