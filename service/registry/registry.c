/* The client's life, and the calls that go by a schema's id or content. */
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

static enum registry_status fetch_by_ref(struct registry *registry, const char *subject,
                                         const struct aw_schema_ref *ref, bool once,
                                         struct aw_arena *scratch, struct document **result,
                                         struct aw_error *err)
{
    if (ref->is_global) {
        return document_fetch_native(
            registry, aw_arena_printf(scratch, "/ids/globalIds/%u", ref->id), once, result, err);
    }
    struct call call = {
        .request.path = path_of(scratch, subject, ref),
        .makes_sense = document_makes_sense,
        .optional_route = ref->by_guid,
        .once = once,
    };
    *result = aw_named_get(&registry->found, call.request.path);
    if (*result != NULL)
        return REGISTRY_OK;
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, scratch, &body, err);
    if (status == REGISTRY_OK) {
        *result = document_read(registry, &registry->arena, subject, body);
        aw_named_put(&registry->found, &registry->arena, call.request.path, *result);
    }
    return status;
}

static enum registry_status find(struct registry *registry, const char *subject,
                                 const struct aw_schema_ref *ref, bool once,
                                 const struct registry_schema **result, struct aw_error *err)
{
    /* Ids are Java ints, and a registry takes a larger one for a wrong route. */
    if (!ref->by_guid && ref->id > INT32_MAX) {
        aw_error_set(err, AW_ERROR_SCHEMA, "no schema has the id %u", ref->id);
        return REGISTRY_ABSENT;
    }
    struct aw_arena scratch = {0};
    struct document *document = NULL;
    enum registry_status status =
        fetch_by_ref(registry, subject, ref, once, &scratch, &document, err);
    aw_arena_free(&scratch);
    if (status != REGISTRY_OK)
        return status;
    registry_note_id(registry, ref->by_guid ? 0 : ref->id);
    *result = &document->schema;
    return document_parse(registry, &registry->arena, document, err);
}

enum registry_status registry_find(struct registry *registry, const char *subject,
                                   const struct aw_schema_ref *ref,
                                   const struct registry_schema **result, struct aw_error *err)
{
    return find(registry, subject, ref, false, result, err);
}

enum registry_status registry_find_once(struct registry *registry, const char *subject,
                                        const struct aw_schema_ref *ref,
                                        const struct registry_schema **result, struct aw_error *err)
{
    return find(registry, subject, ref, true, result, err);
}

enum registry_status registry_locate(struct registry *registry, const char *subject,
                                     const struct registry_schema *schema, int *version,
                                     struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .request.path =
            aw_arena_printf(&scratch, "/subjects/%s?deleted=true", call_escape(&scratch, subject)),
        .request.body = schema->document,
        .makes_sense = edition_makes_sense,
    };
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, &scratch, &body, err);
    *version = call_number(json_object_get(body, "version"));
    aw_arena_free(&scratch);
    /* What it cannot even parse, it does not hold. */
    return status == REGISTRY_INVALID || status == REGISTRY_INCOMPATIBLE ? REGISTRY_ABSENT : status;
}
