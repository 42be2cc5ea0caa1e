#include "service/catalog/draft.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/reconcile/explain.h"
#include "service/base/text.h"
#include "service/catalog/key_warning.h"
#include "service/catalog/roster.h"

/* Oldest first; namesakes, which have no number, in the order in which they were met. */
static int compare_versions(const void *left, const void *right)
{
    const struct registry_version *a = *(const struct registry_version *const *)left;
    const struct registry_version *b = *(const struct registry_version *const *)right;
    return a->version != b->version ? a->version - b->version : (a > b) - (a < b);
}

static const struct registry_version *list_writers(struct aw_arena *arena,
                                                   const struct roster_topic *topic,
                                                   struct aw_reconcile_input *input)
{
    size_t total = 0;
    for (size_t i = 0; i < topic->subject_count; i++)
        total += topic->subjects[i].count;
    struct registry_version *versions = aw_arena_allocate(arena, total, sizeof *versions);
    struct aw_writer *writers = aw_arena_allocate(arena, total, sizeof *writers);
    const struct registry_version **order = aw_arena_allocate(arena, total, sizeof *order);
    input->writers = writers;
    for (size_t i = 0; i < topic->subject_count; i++) {
        const struct roster_subject *subject = &topic->subjects[i];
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

static void make_request(struct draft *draft, const struct roster *roster, enum catalog_part which)
{
    const struct job *job = roster->job;
    struct aw_arena *arena = &draft->arena;
    struct draft_part *part = &draft->parts[which];
    struct aw_reconcile_input *inputs = aw_arena_allocate(arena, job->input_count, sizeof *inputs);
    part->versions = aw_arena_allocate(arena, job->input_count, sizeof *part->versions);
    for (size_t i = 0; i < job->input_count; i++) {
        inputs[i].topic = job->inputs[i].topic;
        part->versions[i] = list_writers(arena, &roster->topics[which][i], &inputs[i]);
        if (which == CATALOG_VALUE) {
            inputs[i].selection = job->inputs[i].selection;
            inputs[i].may_be_absent =
                job_is_side(job, i) && job->inputs[i].on_miss == JOB_MISS_KEEP;
        }
    }
    part->request = (struct aw_reconcile_request){
        .combination = AW_COMBINE_KEYS,
        .inputs = inputs,
        .input_count = job->input_count,
        .on_conflict = job->on_conflict,
    };
    if (which == CATALOG_KEY) {
        part->subject = aw_arena_printf(arena, "%s-key", job->output.topic);
        return;
    }
    part->subject = job->output.subject;
    part->request.combination =
        job->mode == JOB_ENRICH ? AW_COMBINE_SIDE_BY_SIDE : AW_COMBINE_BY_NAME;
    part->request.stream = job->enrich.stream;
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

static bool reconcile_part(struct draft *draft, enum catalog_part which, struct registry *registry,
                           struct aw_error *err)
{
    struct draft_part *part = &draft->parts[which];
    if (!read_published(part, registry, &draft->arena, err))
        return false;
    if (!aw_reconcile(&draft->arena, &part->request, &part->reconciled, err)) {
        if (which == CATALOG_KEY)
            aw_error_prefix(err, "the keys");
        return false;
    }
    part->text = text_of_json(&draft->arena, aw_schema_to_json(part->reconciled.output));
    return true;
}

static const struct aw_program *const *compile_paths(const struct draft *draft, size_t input,
                                                     size_t writer, const char *const *paths,
                                                     size_t count, struct aw_arena *arena,
                                                     struct aw_error *err)
{
    const struct aw_program **programs = aw_arena_allocate(arena, count, sizeof *programs);
    for (size_t i = 0; i < count; i++) {
        const struct aw_mapping *mapping = aw_reconciled_path_text(
            arena, &draft->parts[CATALOG_VALUE].reconciled, input, writer, paths[i], err);
        programs[i] = mapping != NULL ? aw_program_compile_glance(arena, mapping, err) : NULL;
        if (programs[i] == NULL)
            return NULL;
    }
    return programs;
}

const struct aw_program *const *const *draft_compile_matches(const struct draft *draft,
                                                             const struct job *job, size_t input,
                                                             size_t writer, struct aw_arena *arena,
                                                             struct aw_error *err)
{
    const struct aw_program *const **sides =
        aw_arena_allocate(arena, job->input_count, sizeof *sides);
    for (size_t side = 0; side < job->input_count; side++) {
        const struct job_match *match = &job->inputs[side].match;
        if (match->kind != JOB_MATCH_FIELDS || (input != side && input != job->enrich.stream))
            continue;
        sides[side] = compile_paths(draft, input, writer,
                                    input == side ? match->side_paths : match->stream_paths,
                                    match->path_count, arena, err);
        if (sides[side] == NULL) {
            aw_error_prefix(err, "inputs.%zu.match.%s", side, input == side ? "side" : "stream");
            return NULL;
        }
    }
    return sides;
}

/* A wrong `match` path shows at launch, not at the first record. */
static bool check_matches(const struct draft *draft, const struct job *job, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && job->mode == JOB_ENRICH && i < job->input_count; i++)
        ok = draft_compile_matches(draft, job, i, 0, &scratch, err) != NULL;
    aw_arena_free(&scratch);
    return ok;
}

struct draft *draft_from_roster(const struct roster *roster, struct aw_error *err)
{
    const struct job *job = roster->job;
    struct draft *draft = aw_allocate(1, sizeof *draft);
    make_request(draft, roster, CATALOG_VALUE);
    make_request(draft, roster, CATALOG_KEY);
    bool writes_keys = job->keys == JOB_KEYS_AVRO && job->mode != JOB_ENRICH;
    if (reconcile_part(draft, CATALOG_VALUE, roster->registry, err) &&
        (!writes_keys || reconcile_part(draft, CATALOG_KEY, roster->registry, err)) &&
        check_matches(draft, job, err))
        return draft;
    draft_destroy(draft);
    return NULL;
}

struct draft *draft_create(const struct job *job, struct registry *registry, struct aw_error *err)
{
    struct roster roster;
    roster_init(&roster, job, registry);
    struct draft *draft = roster_read_all(&roster, err) ? draft_from_roster(&roster, err) : NULL;
    roster_free(&roster);
    if (draft != NULL)
        draft->warning = key_warning(job, registry, &draft->arena);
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

void draft_explain_refusal(const struct draft_part *part, enum registry_status status,
                           struct aw_error *err)
{
    aw_error_prefix(err, "the registry refuses the new schema of subject %s", part->subject);
    if (status == REGISTRY_INCOMPATIBLE)
        aw_reconciled_advise_refusal(&part->reconciled, part->subject, err);
    else
        aw_error_advise(err, "`avroweld plan --schema` prints it; check that the subject takes "
                             "writes");
}

enum draft_verdict draft_ask_verdict(const struct draft_part *part, struct registry *registry,
                                     struct aw_error *err)
{
    if (part->published_version == 0)
        return DRAFT_NEW;
    if (!part->reconciled.changed)
        return DRAFT_UNCHANGED;
    enum registry_status status = registry_check(registry, part->subject, part->text, err);
    if (status == REGISTRY_OK)
        return DRAFT_ACCEPTED;
    if (status != REGISTRY_INCOMPATIBLE && status != REGISTRY_INVALID)
        return DRAFT_UNANSWERED;
    draft_explain_refusal(part, status, err);
    return DRAFT_REFUSED;
}
