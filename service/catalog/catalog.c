/* The runtime's side of the catalog. A writer schema is compiled when a record first needs it, so
 * a subject's long history costs no programs. */
#include "service/catalog/catalog.h"

#include <stdlib.h>
#include <xxhash.h>

#include "lib/avro/oracle.h"
#include "lib/base/memory.h"
#include "lib/join/packed.h"
#include "service/base/clock.h"
#include "service/catalog/entry.h"
#include "service/catalog/loader.h"

/* One writer schema of one part of one input. It outlives the plans. */
struct writer {
    struct catalog_entry entry; /* no program until the current plan has compiled one */
    size_t index;               /* in the current plan's request */
    uint32_t listed_id;         /* 0 if no subject lists it */
    const struct registry_schema *schema;
    struct aw_schema_ref found_by; /* first, once it has a schema id */
    struct writer *found_before;
};

struct writers {
    struct aw_table by_schema;
    struct aw_table by_ref;       /* by the bytes of an id or a GUID */
    struct aw_table by_schema_id; /* those that were ever found */
    uint32_t last_id;
    struct writer *last_found; /* by `last_id` */
    struct writer *last_recalled;
    struct writer *newest; /* of those that were ever found */
    uint32_t former_id;    /* that the next of them had in another process; or 0 */
};

struct catalog_input {
    struct writers parts[CATALOG_PART_COUNT];
    struct catalog *catalog;
    struct catalog_topic topic;
    bool closed;
    bool planned;
    size_t index; /* in the current plan's request */
};

struct catalog {
    struct registry *registry;
    struct loader *loader;
    struct mailbox mailbox;
    struct aw_arena arena;
    struct aw_table inputs; /* by setting and topic */
    uint32_t last_made_up_id;
    struct publication current;
    uint64_t schema_changes;
    bool registry_up;
    bool awaits_subjects;
    struct aw_error trouble;
    struct aw_error failure;
};

struct catalog *catalog_start(const struct job *job, struct registry *registry)
{
    struct catalog *catalog = aw_allocate(1, sizeof *catalog);
    catalog->registry = registry;
    catalog->last_made_up_id = INT32_MAX;
    catalog->loader = loader_start(job, registry, &catalog->mailbox);
    return catalog;
}

/* A new one is closed, unless its entry names the topic: the loader has those from the start. */
static struct catalog_input *find_or_add_input(struct catalog *catalog, struct catalog_topic topic)
{
    struct aw_buffer key = {0};
    aw_buffer_printf(&key, "%s %s", topic.settings->setting, topic.name);
    struct catalog_input *input = aw_table_get(&catalog->inputs, aw_buffer_bytes(&key));
    if (input == NULL) {
        input = aw_arena_allocate(&catalog->arena, 1, sizeof *input);
        input->catalog = catalog;
        input->topic.settings = topic.settings;
        input->topic.name = aw_arena_copy_text(&catalog->arena, topic.name);
        input->closed = topic.settings->topic == NULL;
        aw_table_put(&catalog->inputs, &catalog->arena, aw_buffer_bytes(&key), input);
    }
    aw_buffer_free(&key);
    return input;
}

static void set_closed(struct catalog_input *input, bool closed)
{
    if (input->closed == closed)
        return;
    input->closed = closed;
    struct mailbox *mailbox = &input->catalog->mailbox;
    struct input_change change = {&input->topic, closed};
    pthread_mutex_lock(&mailbox->lock);
    aw_buffer_append(&mailbox->input_changes, &change, sizeof change);
    pthread_cond_signal(&mailbox->work);
    pthread_mutex_unlock(&mailbox->lock);
}

struct catalog_input *catalog_open_input(struct catalog *catalog, const struct job_input *settings,
                                         const char *topic)
{
    struct catalog_input *input =
        find_or_add_input(catalog, (struct catalog_topic){settings, topic});
    set_closed(input, false);
    return input;
}

void catalog_close_input(struct catalog_input *input)
{
    set_closed(input, true);
}

void catalog_allow_publishing(struct catalog *catalog, bool first_start,
                              enum compaction output_compaction)
{
    struct mailbox *mailbox = &catalog->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    if (!mailbox->may_publish) {
        mailbox->may_publish = true;
        mailbox->first_start = first_start;
        mailbox->output_compaction = output_compaction;
        pthread_cond_signal(&mailbox->work);
    }
    pthread_mutex_unlock(&mailbox->lock);
}

void catalog_stop(struct catalog *catalog)
{
    loader_stop(catalog->loader);
    draft_destroy(catalog->current.draft);
    aw_arena_free(&catalog->arena);
    free(catalog);
}

/* A failure is the job's, not a record's, and the next refresh reports it. */
AW_RARE static bool compile(const struct catalog_input *input, enum catalog_part part,
                            struct writer *writer)
{
    struct catalog *catalog = input->catalog;
    if (catalog->failure.kind != AW_ERROR_NONE)
        return false;
    struct aw_error err;
    if (entry_compile(catalog->current.draft, part, input->index, writer->index, &writer->entry,
                      &err))
        return true;
    aw_error_prefix(&err, "a schema of %s", input->topic.name);
    err.kind = AW_ERROR_SCHEMA;
    catalog->failure = err;
    return false;
}

static void index_writers(struct catalog_input *input, enum catalog_part which)
{
    const struct draft_part *part = &input->catalog->current.draft->parts[which];
    const struct registry_version *versions = part->versions[input->index];
    size_t count = part->request.inputs[input->index].writer_count;
    struct writers *writers = &input->parts[which];
    struct aw_arena *arena = &input->catalog->arena;
    for (size_t i = 0; i < count; i++) {
        struct writer *writer = aw_table_get(&writers->by_schema, AW_BYTES_OF(versions[i].schema));
        if (writer == NULL) {
            writer = aw_arena_allocate(arena, 1, sizeof *writer);
            aw_table_put(&writers->by_schema, arena, AW_BYTES_OF(versions[i].schema), writer);
        }
        writer->schema = versions[i].schema;
        writer->index = i;
        writer->entry = (struct catalog_entry){.schema_id = writer->entry.schema_id};
    }
    /* A side's stored events are recalled, not found, and recalling cannot fail. */
    bool is_stored = which == CATALOG_VALUE && input->topic.settings->role != JOB_INPUT;
    /* Backwards: subjects of different contexts may share an id, which then means the first's. */
    for (size_t i = count; i-- > 0;) {
        struct writer *writer = aw_table_get(&writers->by_schema, AW_BYTES_OF(versions[i].schema));
        if (versions[i].id != 0) {
            writer->listed_id = versions[i].id;
            aw_table_put(&writers->by_ref, arena, AW_BYTES_OF(versions[i].id), writer);
        }
        if (versions[i].guid != NULL) {
            aw_table_put(&writers->by_ref, arena, (struct aw_bytes){versions[i].guid, AW_GUID_SIZE},
                         writer);
        }
        if (is_stored && writer->entry.schema_id != 0 && writer->entry.program == NULL)
            compile(input, which, writer);
    }
    writers->last_found = NULL;
}

/* An input never leaves the plan, so each one's programs are replaced here. */
static void adopt(struct catalog *catalog, const struct publication *fresh)
{
    const struct catalog_plan *old = &catalog->current.plan;
    catalog->schema_changes += old->generation > 0 && (old->value_id != fresh->plan.value_id ||
                                                       old->key_id != fresh->plan.key_id);
    draft_destroy(catalog->current.draft);
    catalog->current = *fresh;
    for (size_t i = 0; i < fresh->draft->input_count; i++) {
        struct catalog_input *input = find_or_add_input(catalog, fresh->draft->inputs[i]);
        input->planned = true;
        input->index = i;
        index_writers(input, CATALOG_VALUE);
        index_writers(input, CATALOG_KEY);
    }
}

static void take_news(struct catalog *catalog)
{
    struct mailbox *mailbox = &catalog->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    struct publication fresh = mailbox->publication;
    mailbox->publication.draft = NULL;
    catalog->registry_up = mailbox->registry_up;
    catalog->awaits_subjects = mailbox->awaits_subjects;
    catalog->trouble = mailbox->trouble;
    catalog->failure = mailbox->failure;
    mailbox->news = false;
    pthread_mutex_unlock(&mailbox->lock);
    if (fresh.draft != NULL)
        adopt(catalog, &fresh);
}

static const char *describe_wait(const struct catalog *catalog)
{
    if (catalog->trouble.kind != AW_ERROR_NONE)
        return catalog->trouble.message;
    return catalog->awaits_subjects ? "no topic that matches a pattern has its subjects yet"
                                    : "the output schema is not registered yet";
}

bool catalog_refresh(struct catalog *catalog, struct catalog_report *report, struct aw_error *err)
{
    if (catalog->mailbox.news && catalog->failure.kind == AW_ERROR_NONE)
        take_news(catalog);
    struct registry_counts counts = registry_counts(catalog->registry);
    *report = (struct catalog_report){
        .plan = catalog->current.draft != NULL ? &catalog->current.plan : NULL,
        .registry_up = catalog->registry_up,
        .waiting_for = describe_wait(catalog),
        .requests = counts.requests,
        .errors = counts.errors,
        .schema_changes = catalog->schema_changes,
    };
    if (catalog->failure.kind == AW_ERROR_NONE)
        return true;
    *err = catalog->failure;
    return false;
}

AW_RARE static enum catalog_answer ask_loader(struct catalog_input *input, enum catalog_part part,
                                              const struct aw_schema_ref *ref, int64_t deadline_ms,
                                              struct writer **writer, struct aw_error *err)
{
    if (!input->planned)
        return CATALOG_PENDING;
    struct catalog *catalog = input->catalog;
    struct mailbox *mailbox = &catalog->mailbox;
    struct asking asking = {
        .question = {.topic = &input->topic, .part = part, .ref = *ref},
        .deadline_ms = deadline_ms,
        .now_ms = clock_monotonic_ms(),
        .highest_id = registry_highest_id(catalog->registry),
    };
    const struct registry_schema *schema = NULL;
    enum catalog_answer answer = CATALOG_PENDING;
    pthread_mutex_lock(&mailbox->lock);
    /* Findings hold for the newest plan only. */
    if (mailbox->publication.draft == NULL)
        answer = lookups_ask(&mailbox->lookups, &asking, &schema, err);
    if (answer == CATALOG_PENDING || answer == CATALOG_MISSING)
        pthread_cond_signal(&mailbox->work);
    pthread_mutex_unlock(&mailbox->lock);
    if (answer == CATALOG_BAD)
        aw_frame_explain_bad_id(ref, err);
    if (answer != CATALOG_FOUND)
        return answer;
    struct writers *writers = &input->parts[part];
    *writer = aw_table_get(&writers->by_schema, AW_BYTES_OF(schema));
    aw_table_put(&writers->by_ref, &catalog->arena, aw_schema_ref_bytes(ref), *writer);
    return CATALOG_FOUND;
}

/* An id may be taken already by a schema of another context. */
AW_RARE static void give_schema_id(struct catalog *catalog, struct writers *writers,
                                   struct writer *writer, const struct aw_schema_ref *ref)
{
    uint32_t id = ref->by_guid ? writer->listed_id : ref->id;
    id = writers->former_id != 0 ? writers->former_id : id;
    if (id == 0 || aw_table_get(&writers->by_schema_id, AW_BYTES_OF(id)) != NULL)
        id = ++catalog->last_made_up_id;
    if (id > catalog->last_made_up_id)
        catalog->last_made_up_id = id;
    writer->found_by = *ref;
    writer->found_before = writers->newest;
    writers->newest = writer;
    writer->entry.schema_id = id;
    aw_table_put(&writers->by_schema_id, &catalog->arena, AW_BYTES_OF(id), writer);
}

enum catalog_answer catalog_find(struct catalog_input *input, enum catalog_part part,
                                 const struct aw_schema_ref *ref, int64_t deadline_ms,
                                 const struct catalog_entry **entry, struct aw_error *err)
{
    struct writers *writers = &input->parts[part];
    if (AW_LIKELY(writers->last_found != NULL && !ref->by_guid && ref->id == writers->last_id)) {
        *entry = &writers->last_found->entry;
        return CATALOG_FOUND;
    }
    struct writer *writer = aw_table_get(&writers->by_ref, aw_schema_ref_bytes(ref));
    if (writer == NULL) {
        enum catalog_answer answer = ask_loader(input, part, ref, deadline_ms, &writer, err);
        if (answer != CATALOG_FOUND)
            return answer;
    }
    if (writer->entry.program == NULL && !compile(input, part, writer))
        return CATALOG_PENDING;
    if (writer->entry.schema_id == 0)
        give_schema_id(input->catalog, writers, writer, ref);
    if (!ref->by_guid) {
        writers->last_found = writer;
        writers->last_id = ref->id;
    }
    *entry = &writer->entry;
    return CATALOG_FOUND;
}

const struct catalog_key *catalog_key(const struct catalog_input *input)
{
    return input->planned ? &input->catalog->current.draft->keys.keys[input->index] : NULL;
}

const struct catalog_entry *catalog_recall(struct catalog_input *input, uint32_t schema_id)
{
    struct writers *writers = &input->parts[CATALOG_VALUE];
    if (writers->last_recalled == NULL || writers->last_recalled->entry.schema_id != schema_id)
        writers->last_recalled = aw_table_get(&writers->by_schema_id, AW_BYTES_OF(schema_id));
    return &writers->last_recalled->entry;
}

static uint64_t digest_of(const struct writer *writer)
{
    return XXH3_64bits(writer->schema->document, strlen(writer->schema->document));
}

void catalog_list_found(const struct catalog_input *input, struct aw_buffer *out)
{
    for (size_t part = 0; part < CATALOG_PART_COUNT; part++) {
        for (const struct writer *writer = input->parts[part].newest; writer != NULL;
             writer = writer->found_before) {
            const struct aw_schema_ref *ref = &writer->found_by;
            aw_pack_number(out, part);
            aw_pack_number(out, writer->entry.schema_id);
            aw_pack_number(out, digest_of(writer));
            aw_pack_number(out, ref->is_global);
            aw_pack_bytes(out, aw_schema_ref_bytes(ref));
        }
    }
}

enum catalog_answer catalog_find_again(struct catalog_input *input, struct aw_bytes listed)
{
    for (const uint8_t *at = listed.data; at < listed.data + listed.size;) {
        enum catalog_part part = (enum catalog_part)aw_unpack_number(&at);
        uint32_t schema_id = (uint32_t)aw_unpack_number(&at);
        uint64_t digest = aw_unpack_number(&at);
        struct aw_schema_ref ref = {.is_global = aw_unpack_number(&at) != 0};
        struct aw_bytes name = aw_unpack_bytes(&at);
        ref.by_guid = name.size == AW_GUID_SIZE;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): each was packed with a name */
        memcpy(ref.by_guid ? (void *)ref.guid : &ref.id, name.data, name.size);

        const struct catalog_entry *entry = NULL;
        struct aw_error unused;
        input->parts[part].former_id = schema_id;
        enum catalog_answer answer = catalog_find(input, part, &ref, 0, &entry, &unused);
        input->parts[part].former_id = 0;
        if (answer != CATALOG_FOUND)
            return answer;
        if (entry->schema_id != schema_id || digest_of((const struct writer *)entry) != digest)
            return CATALOG_BAD;
    }
    return CATALOG_FOUND;
}

bool catalog_check_first(const struct catalog_plan *plan, const struct catalog_entry *entry,
                         enum catalog_part part, struct aw_bytes framed, struct aw_error *err)
{
    if (AW_LIKELY(entry->checked) || framed.size > AW_ORACLE_MAX_BYTES)
        return true;
    struct aw_bytes body = {framed.data + AW_FRAME_PREFIX_SIZE, framed.size - AW_FRAME_PREFIX_SIZE};
    const struct aw_type *schema = part == CATALOG_KEY ? plan->key_schema : plan->value_schema;
    /* Entries are the catalog's own, and constant only to its callers. */
    ((struct catalog_entry *)entry)->checked = aw_oracle_check(schema, body, err);
    return entry->checked;
}
