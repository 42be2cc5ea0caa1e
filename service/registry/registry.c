/* The client's life, and the calls that read. */
#include "service/registry/registry.h"

#include <stdlib.h>
#include <uuid/uuid.h>

#include "lib/base/memory.h"
#include "service/registry/documents.h"

struct registry *registry_over(struct transport *transport)
{
    struct registry *registry = aw_allocate(1, sizeof *registry);
    registry->transport = transport;
    return registry;
}

struct registry *registry_connect(const struct job_registry *settings)
{
    return registry_over(transport_over_http(settings));
}

struct registry *registry_in_memory(void)
{
    return registry_over(transport_in_memory());
}

void registry_destroy(struct registry *registry)
{
    if (registry == NULL)
        return;
    aw_arena_free(&registry->arena);
    registry->transport->destroy(registry->transport);
    free(registry);
}

void registry_interrupt(struct registry *registry)
{
    registry->interrupted = true;
}

void registry_resume(struct registry *registry)
{
    registry->interrupted = false;
}

struct registry_counts registry_counts(const struct registry *registry)
{
    return (struct registry_counts){registry->requests, registry->errors};
}

uint32_t registry_highest_id(const struct registry *registry)
{
    return registry->highest_id;
}

static bool is_version_list(const json_t *body)
{
    for (size_t i = 0; i < json_array_size(body); i++) {
        if (call_number(json_array_get(body, i)) == 0)
            return false;
    }
    return json_array_size(body) > 0;
}

static int compare_versions(const void *a, const void *b)
{
    return ((const struct registry_version *)a)->version -
           ((const struct registry_version *)b)->version;
}

static enum registry_status read_version(struct registry *registry, const char *subject, int number,
                                         struct registry_version *result, struct aw_error *err)
{
    const struct edition *edition = NULL;
    enum registry_status status = edition_fetch(registry, subject, number, &edition, err);
    if (status == REGISTRY_ABSENT) {
        /* One node of the registry lags behind another, or the version was just deleted. */
        aw_error_set(err, AW_ERROR_TRANSIENT,
                     "schema registry, which lists version %d of subject %s but does not give it",
                     number, subject);
        return REGISTRY_UNAVAILABLE;
    }
    if (status != REGISTRY_OK)
        return status;
    *result = edition->version;
    status = document_parse(registry, &registry->arena, edition->document, err);
    if (status == REGISTRY_INVALID)
        aw_error_prefix(err, "version %d of subject %s", number, subject);
    return status;
}

enum registry_status registry_read_subject(struct registry *registry, const char *subject,
                                           struct aw_arena *arena, struct registry_subject *result,
                                           struct aw_error *err)
{
    struct call call = {
        .path = aw_arena_printf(arena, "/subjects/%s/versions", call_escape(arena, subject)),
        .makes_sense = is_version_list,
    };
    const json_t *numbers = NULL;
    enum registry_status status = call_registry(registry, &call, arena, &numbers, err);
    if (status != REGISTRY_OK)
        return status;
    size_t count = json_array_size(numbers);
    struct registry_version *versions = aw_arena_allocate(arena, count, sizeof *versions);
    for (size_t i = 0; i < count && status == REGISTRY_OK; i++) {
        status = read_version(registry, subject, call_number(json_array_get(numbers, i)),
                              &versions[i], err);
    }
    qsort(versions, count, sizeof *versions, compare_versions);
    *result = (struct registry_subject){versions, count};
    return status;
}

enum registry_status registry_read_latest(struct registry *registry, const char *subject,
                                          struct aw_arena *arena, struct registry_version *result,
                                          struct aw_error *err)
{
    struct call call = {
        .path = aw_arena_printf(arena, "/subjects/%s/versions/latest", call_escape(arena, subject)),
        .makes_sense = edition_makes_sense,
    };
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, arena, &body, err);
    if (status != REGISTRY_OK)
        return status;
    const struct edition *edition = edition_read(registry, arena, subject, body);
    *result = edition->version;
    status = document_parse(registry, arena, edition->document, err);
    if (status == REGISTRY_INVALID)
        aw_error_prefix(err, "version %d of subject %s", result->version, subject);
    return status;
}

enum registry_status registry_confirm(struct registry *registry, const char *subject, int version,
                                      uint32_t id, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .path = aw_arena_printf(&scratch, "/subjects/%s/versions/%d",
                                call_escape(&scratch, subject), version),
        .makes_sense = edition_makes_sense,
    };
    const json_t *body = NULL;
    enum registry_status status = REGISTRY_ABSENT;
    if (version > 0)
        status = call_registry(registry, &call, &scratch, &body, err);
    if (version == 0 ||
        (status == REGISTRY_OK && (uint32_t)call_number(json_object_get(body, "id")) != id)) {
        aw_error_set(err, AW_ERROR_SCHEMA, "subject %s no longer has schema id %u", subject, id);
        status = REGISTRY_ABSENT;
    }
    aw_arena_free(&scratch);
    return status;
}

static bool is_name_list(const json_t *body)
{
    for (size_t i = 0; i < json_array_size(body); i++) {
        if (!json_is_string(json_array_get(body, i)))
            return false;
    }
    return json_is_array(body);
}

enum registry_status registry_list_subjects(struct registry *registry, struct aw_arena *arena,
                                            struct registry_names *result, struct aw_error *err)
{
    struct call call = {.path = "/subjects", .makes_sense = is_name_list};
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, arena, &body, err);
    if (status != REGISTRY_OK)
        return status;
    result->count = json_array_size(body);
    result->names = aw_arena_allocate(arena, result->count, sizeof *result->names);
    for (size_t i = 0; i < result->count; i++)
        result->names[i] = json_string_value(json_array_get(body, i));
    return REGISTRY_OK;
}

const char *registry_key_subject(struct aw_arena *arena, const char *topic,
                                 const char *value_subject)
{
    return aw_arena_printf(arena, "%.*s%s-key", subject_context_length(value_subject),
                           value_subject, topic);
}

static const char *path_of(struct aw_arena *arena, const char *subject,
                           const struct aw_schema_ref *ref)
{
    if (ref->by_guid) {
        char guid[UUID_STR_LEN];
        uuid_unparse_lower(ref->guid, guid);
        return aw_arena_printf(arena, "/schemas/guids/%s", guid);
    }
    const char *context =
        aw_arena_copy_span(arena, subject, (size_t)subject_context_length(subject));
    return aw_arena_printf(arena, "/schemas/ids/%u%s%s", ref->id,
                           *context != '\0' ? "?subject=" : "", call_escape(arena, context));
}

enum registry_status registry_find(struct registry *registry, const char *subject,
                                   const struct aw_schema_ref *ref,
                                   const struct registry_schema **result, struct aw_error *err)
{
    /* Ids are Java ints, and a registry takes a larger one for a wrong route. */
    if (!ref->by_guid && ref->id > INT32_MAX) {
        aw_error_set(err, AW_ERROR_SCHEMA, "no schema has the id %u", ref->id);
        return REGISTRY_ABSENT;
    }
    struct aw_arena scratch = {0};
    struct call call = {
        .path = path_of(&scratch, subject, ref),
        .makes_sense = document_makes_sense,
        .optional_route = ref->by_guid,
    };
    struct document *document = aw_table_get(&registry->found, aw_bytes_of_text(call.path));
    const json_t *body = NULL;
    enum registry_status status =
        document != NULL ? REGISTRY_OK : call_registry(registry, &call, &scratch, &body, err);
    if (status == REGISTRY_OK && document == NULL) {
        document = document_read(registry, &registry->arena, subject, body);
        aw_table_put(&registry->found, &registry->arena, aw_bytes_of_text(call.path), document);
        registry_note_id(registry, ref->by_guid ? 0 : ref->id);
    }
    aw_arena_free(&scratch);
    if (status != REGISTRY_OK)
        return status;
    *result = &document->schema;
    return document_parse(registry, &registry->arena, document, err);
}

enum registry_status registry_locate(struct registry *registry, const char *subject,
                                     const struct registry_schema *schema, int *version,
                                     struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .path =
            aw_arena_printf(&scratch, "/subjects/%s?deleted=true", call_escape(&scratch, subject)),
        .body = schema->document,
        .makes_sense = edition_makes_sense,
    };
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, &scratch, &body, err);
    *version = call_number(json_object_get(body, "version"));
    aw_arena_free(&scratch);
    /* What it cannot even parse, it does not hold. */
    return status == REGISTRY_INVALID || status == REGISTRY_INCOMPATIBLE ? REGISTRY_ABSENT : status;
}
