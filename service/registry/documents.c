#include "service/registry/documents.h"

#include <stdlib.h>
#include <uuid/uuid.h>

#include "lib/base/memory.h"
#include "service/base/text.h"
#include "service/registry/apicurio.h"

enum {
    MOST_RULES_NAMED = 5,
};

int subject_context_length(const char *subject)
{
    const char *end = strncmp(subject, ":.", 2) == 0 ? strchr(subject + 1, ':') : NULL;
    return end != NULL ? (int)(end - subject) + 1 : 0;
}

bool document_makes_sense(const json_t *body)
{
    const json_t *references = json_object_get(body, "references");
    for (size_t i = 0; i < json_array_size(references); i++) {
        const json_t *reference = json_array_get(references, i);
        if (call_text(reference, "name") == NULL || call_text(reference, "subject") == NULL ||
            !json_is_integer(json_object_get(reference, "version")))
            return false;
    }
    return call_text(body, "schema") != NULL;
}

bool edition_makes_sense(const json_t *body)
{
    return document_makes_sense(body) && call_number(json_object_get(body, "id")) > 0 &&
           call_number(json_object_get(body, "version")) > 0;
}

static void read_references(struct aw_arena *arena, const char *subject, const json_t *references,
                            struct document *document)
{
    document->reference_count = json_array_size(references);
    document->references =
        aw_arena_allocate(arena, document->reference_count, sizeof *document->references);
    for (size_t i = 0; i < document->reference_count; i++) {
        const json_t *reference = json_array_get(references, i);
        const char *target = call_text(reference, "subject");
        /* A reference that names no context stays in its schema's. */
        int inherited = subject_context_length(target) > 0 ? 0 : subject_context_length(subject);
        int version = call_number(json_object_get(reference, "version"));
        document->references[i] = (struct document_reference){
            .name = aw_arena_copy_text(arena, call_text(reference, "name")),
            .subject = aw_arena_printf(arena, "%.*s%s", inherited, subject, target),
            .version = version > 0 ? version : -1, /* the API's word for the latest */
        };
    }
}

/* The kinds of rule in an answer's rule set, such as "ENCRYPT, CEL"; or NULL. */
static const char *list_rules(struct aw_arena *arena, const json_t *body)
{
    json_t *rule_set = json_object_get(body, "ruleSet");
    struct aw_table seen = {0};
    const char *list = NULL;
    for (void *at = json_object_iter(rule_set); at != NULL;
         at = json_object_iter_next(rule_set, at)) {
        const json_t *rules = json_object_iter_value(at);
        for (size_t i = 0; i < json_array_size(rules) && seen.count < MOST_RULES_NAMED; i++) {
            const char *type = call_text(json_array_get(rules, i), "type");
            type = type != NULL ? type : "of no type";
            if (aw_set_add(&seen, arena, aw_bytes_of_text(type)))
                list = aw_arena_printf(arena, "%s%s%.40s", list != NULL ? list : "",
                                       list != NULL ? ", " : "", type);
        }
    }
    return list;
}

static struct document *create_document(struct aw_arena *arena, const char *subject,
                                        const json_t *body, const char *content)
{
    struct document *document = aw_arena_allocate(arena, 1, sizeof *document);
    const json_t *text = json_object_get(body, "schema");
    size_t size = json_string_length(text);
    document->text = (struct aw_bytes){
        (const uint8_t *)aw_arena_copy_span(arena, json_string_value(text), size), size};
    document->schema.document = aw_arena_copy_text(arena, content);
    document->schema.rules = list_rules(arena, body);
    read_references(arena, subject, json_object_get(body, "references"), document);
    const char *format = call_text(body, "schemaType");
    if (format != NULL && strcmp(format, "AVRO") != 0)
        document->schema.problem = aw_arena_printf(arena, "it is %.40s, not Avro", format);
    return document;
}

struct document *document_read(struct registry *registry, struct aw_arena *arena,
                               const char *subject, const json_t *body)
{
    struct aw_arena scratch = {0};
    json_t *references = json_object_get(body, "references");
    const char *content = text_of_json(
        &scratch, json_pack("{sOsO*}", "schema", json_object_get(body, "schema"), "references",
                            json_array_size(references) > 0 ? references : NULL));
    const char *format = call_text(body, "schemaType");
    const char *rules = list_rules(&scratch, body);
    struct aw_bytes key = aw_bytes_of_text(
        aw_arena_printf(&scratch, "%.*s%s %s %s", subject_context_length(subject), subject,
                        format != NULL ? format : "AVRO", rules != NULL ? rules : "", content));
    bool cached = arena == &registry->arena;
    struct document *document = cached ? aw_table_get(&registry->documents, key) : NULL;
    if (document == NULL) {
        document = create_document(arena, subject, body, content);
        if (cached)
            aw_table_put(&registry->documents, arena, key, document);
    }
    aw_arena_free(&scratch);
    return document;
}

/* NULL unless `text` is a UUID. */
static const uint8_t *read_guid(struct aw_arena *arena, const char *text)
{
    uint8_t *guid = aw_arena_allocate(arena, AW_GUID_SIZE, 1);
    return text != NULL && uuid_parse(text, guid) == 0 ? guid : NULL;
}

struct edition *edition_read(struct registry *registry, struct aw_arena *arena, const char *subject,
                             const json_t *body)
{
    struct edition *edition = aw_arena_allocate(arena, 1, sizeof *edition);
    edition->document = document_read(registry, arena, subject, body);
    edition->version = (struct registry_version){
        .version = call_number(json_object_get(body, "version")),
        .id = (uint32_t)call_number(json_object_get(body, "id")),
        .guid = read_guid(arena, call_text(body, "guid")),
        .schema = &edition->document->schema,
    };
    registry_note_id(registry, edition->version.id);
    return edition;
}

struct call edition_call(struct aw_arena *arena, const char *subject, int version)
{
    return (struct call){
        .request.path = aw_arena_printf(arena, "/subjects/%s/versions/%d?deleted=true",
                                        call_escape(arena, subject), version),
        .makes_sense = edition_makes_sense,
    };
}

struct edition *edition_cached(const struct registry *registry, const char *subject, int version)
{
    char *key = aw_format_text("%d %s", version, subject);
    struct edition *edition = aw_named_get(&registry->versions, key);
    free(key);
    return edition;
}

struct edition *edition_cache(struct registry *registry, const char *subject, int version,
                              const json_t *body)
{
    struct edition *edition = edition_read(registry, &registry->arena, subject, body);
    char *key = aw_format_text("%d %s", version, subject);
    aw_named_put(&registry->versions, &registry->arena, key, edition);
    free(key);
    return edition;
}

enum registry_status edition_fetch(struct registry *registry, const char *subject, int version,
                                   const struct edition **result, struct aw_error *err)
{
    *result = edition_cached(registry, subject, version);
    if (*result != NULL)
        return REGISTRY_OK;
    struct aw_arena scratch = {0};
    struct call call = edition_call(&scratch, subject, version);
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, &scratch, &body, err);
    if (status == REGISTRY_OK)
        *result = edition_cache(registry, subject, version, body);
    aw_arena_free(&scratch);
    return status;
}

enum registry_status document_fetch_native(struct registry *registry, const char *path, bool once,
                                           struct document **result, struct aw_error *err)
{
    *result = aw_named_get(&registry->found, path);
    if (*result != NULL)
        return REGISTRY_OK;
    struct aw_arena scratch = {0};
    const json_t *body = NULL;
    enum registry_status status = apicurio_fetch_schema(registry, path, once, &scratch, &body, err);
    if (status == REGISTRY_OK) {
        *result = document_read(registry, &registry->arena, "", body);
        /* With references, it equals no document of the other API: their subjects are paths. */
        (*result)->native_references = (*result)->reference_count > 0;
        aw_named_put(&registry->found, &registry->arena, path, *result);
    }
    aw_arena_free(&scratch);
    return status;
}

static enum registry_status fetch_reference(struct registry *registry, bool native,
                                            const struct document_reference *reference,
                                            struct document **result, struct aw_error *err)
{
    const struct edition *edition = NULL;
    enum registry_status status =
        native ? document_fetch_native(registry, reference->subject, false, result, err)
               : edition_fetch(registry, reference->subject, reference->version, &edition, err);
    if (!native && status == REGISTRY_OK)
        *result = edition->document;
    if (status != REGISTRY_ABSENT)
        return status;
    if (native) {
        aw_error_set(err, AW_ERROR_SCHEMA, "it refers to %s, which the registry does not have",
                     reference->subject);
    } else {
        aw_error_set(err, AW_ERROR_SCHEMA,
                     "it refers to version %d of subject %s, which the registry does not have",
                     reference->version, reference->subject);
    }
    return REGISTRY_INVALID;
}

/* The documents that a schema needs, each before those that refer to it. */
struct closure {
    struct aw_arena scratch;
    struct aw_table seen; /* by the references' names */
    const struct document **documents;
    size_t count;
    size_t bytes;
};

static bool within_limits(const struct closure *closure)
{
    return closure->seen.count <= AW_SCHEMA_MAX_REFERENCES && closure->bytes <= AW_SCHEMA_MAX_BYTES;
}

static enum registry_status gather(struct registry *registry, const struct document *document,
                                   struct closure *closure, struct aw_error *err)
{
    closure->bytes += document->text.size;
    for (size_t i = 0; i < document->reference_count; i++) {
        const struct document_reference *reference = &document->references[i];
        if (aw_table_get(&closure->seen, aw_bytes_of_text(reference->name)) != NULL)
            continue;
        aw_table_put(&closure->seen, &closure->scratch, aw_bytes_of_text(reference->name), closure);
        if (!within_limits(closure))
            return REGISTRY_OK;
        struct document *target = NULL;
        enum registry_status status =
            fetch_reference(registry, document->native_references, reference, &target, err);
        if (status == REGISTRY_OK)
            status = gather(registry, target, closure, err);
        if (status != REGISTRY_OK)
            return status;
    }
    closure->documents = aw_arena_extend(&closure->scratch, closure->documents, closure->count,
                                         sizeof(struct document *));
    closure->documents[closure->count++] = document;
    return REGISTRY_OK;
}

static const struct aw_type *parse_closure(struct aw_arena *arena, const struct closure *closure,
                                           struct aw_error *err)
{
    if (!within_limits(closure)) {
        aw_error_set(err, AW_ERROR_SCHEMA,
                     "it is past the limits of a schema: %d MiB and %d references",
                     AW_SCHEMA_MAX_BYTES / (1024 * 1024), AW_SCHEMA_MAX_REFERENCES);
        return NULL;
    }
    struct aw_arena scratch = {0};
    struct aw_table parsed = {0}; /* two references may lead to one document */
    struct aw_table names = {0};
    const struct aw_type *type = NULL;
    for (size_t i = 0; i < closure->count; i++) {
        const struct document *document = closure->documents[i];
        struct aw_bytes identity = AW_BYTES_OF(document);
        if (aw_table_get(&parsed, identity) != NULL)
            continue;
        aw_table_put(&parsed, &scratch, identity, &parsed);
        type = aw_schema_parse(arena, document->text, &names, err);
        if (type == NULL)
            break;
    }
    aw_arena_free(&scratch);
    return type;
}

enum registry_status document_parse(struct registry *registry, struct aw_arena *arena,
                                    struct document *document, struct aw_error *err)
{
    struct registry_schema *schema = &document->schema;
    if (schema->type != NULL || schema->problem != NULL)
        return REGISTRY_OK;
    struct closure closure = {0};
    enum registry_status status = gather(registry, document, &closure, err);
    if (status == REGISTRY_OK) {
        schema->type = parse_closure(arena, &closure, err);
        if (schema->type == NULL)
            schema->problem = aw_arena_copy_text(arena, err->message);
    }
    aw_arena_free(&closure.scratch);
    return status;
}
