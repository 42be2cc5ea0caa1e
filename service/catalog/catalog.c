/* The engine's side of the catalog. A writer schema is compiled when a record first needs it, so
 * a subject's long history costs no programs. */
#include "service/catalog/catalog.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/catalog/clerk.h"

/* One writer schema of one part of one input. It outlives the plans. */
struct slot {
    struct catalog_entry entry; /* no program until the current plan has compiled one */
    size_t input;
    enum catalog_part part;
    size_t writer; /* in the current plan's request */
    bool has_handle;
};

struct shelf {
    struct aw_table by_schema;
    struct aw_table by_ref; /* by the bytes of an id or a GUID */
    uint32_t last_id;
    struct slot *last; /* found by `last_id` */
};

struct catalog {
    const struct job *job;
    struct registry *registry;
    struct clerk *clerk;
    struct desk desk;
    struct aw_arena arena;
    struct shelf *shelves[CATALOG_PART_COUNT];
    struct slot **handles;
    size_t handle_count;
    struct publication current;
    uint64_t schema_changes;
    bool registry_up;
    struct aw_error trouble;
    struct aw_error failure;
};

struct catalog *catalog_start(const struct job *job, struct registry *registry)
{
    struct catalog *catalog = aw_allocate(1, sizeof *catalog);
    catalog->job = job;
    catalog->registry = registry;
    for (size_t part = 0; part < CATALOG_PART_COUNT; part++) {
        catalog->shelves[part] =
            aw_arena_allocate(&catalog->arena, job->input_count, sizeof(struct shelf));
    }
    catalog->clerk = clerk_start(job, registry, &catalog->desk);
    return catalog;
}

void catalog_allow_publishing(struct catalog *catalog, bool first_start)
{
    struct desk *desk = &catalog->desk;
    pthread_mutex_lock(&desk->lock);
    if (!desk->may_publish) {
        desk->may_publish = true;
        desk->first_start = first_start;
        pthread_cond_signal(&desk->work);
    }
    pthread_mutex_unlock(&desk->lock);
}

void catalog_stop(struct catalog *catalog)
{
    clerk_stop(catalog->clerk);
    draft_destroy(catalog->current.draft);
    aw_arena_free(&catalog->arena);
    free(catalog);
}

static const struct aw_mapping *map(struct draft *draft, const struct slot *slot,
                                    struct aw_error *err)
{
    const struct draft_part *part = &draft->parts[slot->part];
    if (part->reconciled.output == NULL) {
        const struct aw_writer *writers = part->request.inputs[slot->input].writers;
        return aw_mapping_to_text(&draft->arena, writers[slot->writer].schema);
    }
    return aw_reconciled_mapping(&draft->arena, &part->reconciled, slot->input, slot->writer, err);
}

/* A failure is the job's, not a record's, and the next refresh reports it. */
AW_RARE static bool compile(struct catalog *catalog, struct slot *slot)
{
    struct draft *draft = catalog->current.draft;
    struct aw_error *err = &catalog->failure;
    if (err->kind != AW_ERROR_NONE)
        return false;
    const struct aw_mapping *mapping = map(draft, slot, err);
    const struct aw_program *program =
        mapping != NULL ? aw_program_compile(&draft->arena, mapping, err) : NULL;
    if (program != NULL && catalog->job->mode == JOB_ENRICH && slot->part == CATALOG_VALUE) {
        slot->entry.match_programs = draft_compile_matches(draft, catalog->job, slot->input,
                                                           slot->writer, &draft->arena, err);
        program = slot->entry.match_programs != NULL ? program : NULL;
    }
    if (program == NULL) {
        aw_error_prefix(err, "a schema of %s", catalog->job->inputs[slot->input].topic);
        err->kind = AW_ERROR_SCHEMA;
        return false;
    }
    err->kind = AW_ERROR_NONE;
    slot->entry.program = program;
    if (!slot->has_handle) {
        slot->has_handle = true;
        slot->entry.handle = (uint32_t)catalog->handle_count;
        catalog->handles = aw_arena_extend(&catalog->arena, catalog->handles, catalog->handle_count,
                                           sizeof *catalog->handles);
        catalog->handles[catalog->handle_count++] = slot;
    }
    return true;
}

static void shelve(struct catalog *catalog, enum catalog_part which, size_t input)
{
    const struct draft_part *part = &catalog->current.draft->parts[which];
    struct shelf *shelf = &catalog->shelves[which][input];
    struct aw_arena *arena = &catalog->arena;
    size_t writer_count = part->request.inputs[input].writer_count;
    for (size_t writer = 0; writer < writer_count; writer++) {
        const struct registry_version *version = &part->versions[input][writer];
        struct slot *slot = aw_table_get(&shelf->by_schema, AW_BYTES_OF(version->schema));
        if (slot == NULL) {
            slot = aw_arena_allocate(arena, 1, sizeof *slot);
            *slot = (struct slot){.input = input, .part = which};
            aw_table_put(&shelf->by_schema, arena, AW_BYTES_OF(version->schema), slot);
        }
        slot->writer = writer;
        slot->entry.program = NULL;
    }
    /* Backwards: subjects of different contexts may share an id, which then means the first's. */
    for (size_t writer = writer_count; writer-- > 0;) {
        const struct registry_version *version = &part->versions[input][writer];
        struct slot *slot = aw_table_get(&shelf->by_schema, AW_BYTES_OF(version->schema));
        if (version->id != 0)
            aw_table_put(&shelf->by_ref, arena, AW_BYTES_OF(version->id), slot);
        if (version->guid != NULL)
            aw_table_put(&shelf->by_ref, arena, (struct aw_bytes){version->guid, AW_GUID_SIZE},
                         slot);
    }
    shelf->last = NULL;
}

static void adopt(struct catalog *catalog, const struct publication *fresh)
{
    const struct catalog_plan *old = &catalog->current.plan;
    catalog->schema_changes += old->generation > 0 && (old->value_id != fresh->plan.value_id ||
                                                       old->key_id != fresh->plan.key_id);
    draft_destroy(catalog->current.draft);
    catalog->current = *fresh;
    for (size_t input = 0; input < catalog->job->input_count; input++) {
        shelve(catalog, CATALOG_VALUE, input);
        shelve(catalog, CATALOG_KEY, input);
    }
    /* A side's stored events are recalled, not found, and recalling cannot fail. */
    for (size_t i = 0; i < catalog->handle_count; i++) {
        struct slot *slot = catalog->handles[i];
        if (slot->part == CATALOG_VALUE && job_is_side(catalog->job, slot->input))
            compile(catalog, slot);
    }
}

static void take_news(struct catalog *catalog)
{
    struct desk *desk = &catalog->desk;
    pthread_mutex_lock(&desk->lock);
    struct publication fresh = desk->publication;
    desk->publication.draft = NULL;
    catalog->registry_up = desk->registry_up;
    catalog->trouble = desk->trouble;
    catalog->failure = desk->failure;
    desk->news = false;
    pthread_mutex_unlock(&desk->lock);
    if (fresh.draft != NULL)
        adopt(catalog, &fresh);
}

bool catalog_refresh(struct catalog *catalog, struct catalog_report *report, struct aw_error *err)
{
    if (catalog->desk.news && catalog->failure.kind == AW_ERROR_NONE)
        take_news(catalog);
    struct registry_counts counts = registry_counts(catalog->registry);
    *report = (struct catalog_report){
        .plan = catalog->current.draft != NULL ? &catalog->current.plan : NULL,
        .registry_up = catalog->registry_up,
        .waiting_for = catalog->trouble.kind != AW_ERROR_NONE
                           ? catalog->trouble.message
                           : "the output schema is not registered yet",
        .requests = counts.requests,
        .errors = counts.errors,
        .schema_changes = catalog->schema_changes,
    };
    if (catalog->failure.kind == AW_ERROR_NONE)
        return true;
    *err = catalog->failure;
    return false;
}

AW_RARE static enum catalog_answer inquire(struct catalog *catalog, const struct question *question,
                                           int64_t deadline_ms, struct slot **slot,
                                           struct aw_error *err)
{
    struct desk *desk = &catalog->desk;
    struct asking asking = {*question, deadline_ms, clock_monotonic_ms(),
                            registry_highest_id(catalog->registry)};
    const struct registry_schema *schema = NULL;
    enum catalog_answer answer = CATALOG_PENDING;
    pthread_mutex_lock(&desk->lock);
    /* Findings hold for the newest plan only. */
    if (desk->publication.draft == NULL)
        answer = inquiries_ask(&desk->inquiries, &asking, &schema, err);
    if (answer == CATALOG_PENDING || answer == CATALOG_MISSING)
        pthread_cond_signal(&desk->work);
    pthread_mutex_unlock(&desk->lock);
    if (answer != CATALOG_FOUND)
        return answer;
    struct shelf *shelf = &catalog->shelves[question->part][question->input];
    *slot = aw_table_get(&shelf->by_schema, AW_BYTES_OF(schema));
    aw_table_put(&shelf->by_ref, &catalog->arena, aw_schema_ref_bytes(&question->ref), *slot);
    return CATALOG_FOUND;
}

enum catalog_answer catalog_find(struct catalog *catalog, size_t input, enum catalog_part part,
                                 const struct aw_schema_ref *ref, int64_t deadline_ms,
                                 const struct catalog_entry **entry, struct aw_error *err)
{
    struct shelf *shelf = &catalog->shelves[part][input];
    if (AW_LIKELY(shelf->last != NULL && !ref->by_guid && ref->id == shelf->last_id)) {
        *entry = &shelf->last->entry;
        return CATALOG_FOUND;
    }
    struct slot *slot = aw_table_get(&shelf->by_ref, aw_schema_ref_bytes(ref));
    if (slot == NULL) {
        struct question question = {.input = input, .part = part, .ref = *ref};
        enum catalog_answer answer = inquire(catalog, &question, deadline_ms, &slot, err);
        if (answer != CATALOG_FOUND)
            return answer;
    }
    if (slot->entry.program == NULL && !compile(catalog, slot))
        return CATALOG_PENDING;
    if (!ref->by_guid) {
        shelf->last = slot;
        shelf->last_id = ref->id;
    }
    *entry = &slot->entry;
    return CATALOG_FOUND;
}

const struct catalog_entry *catalog_recall(const struct catalog *catalog, uint32_t handle)
{
    return &catalog->handles[handle]->entry;
}
