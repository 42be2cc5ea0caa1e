/* The calls that offer a schema to a subject. */
#include "service/base/text.h"
#include "service/registry/subjects.h"

static bool has_verdict(const json_t *body)
{
    return json_is_boolean(json_object_get(body, "is_compatible"));
}

static bool has_id(const json_t *body)
{
    return call_number(json_object_get(body, "id")) > 0;
}

static enum registry_status offer(struct registry *registry, struct call call, const char *text,
                                  struct aw_arena *arena, const json_t **body, struct aw_error *err)
{
    json_t *document = json_pack("{ss}", "schema", text);
    if (document == NULL) {
        aw_error_set(err, AW_ERROR_SCHEMA, "the schema is not UTF-8 text");
        return REGISTRY_INVALID;
    }
    call.request.body = text_of_json(arena, document);
    return call_registry(registry, &call, arena, body, err);
}

/* `which` is "/NUMBER", "/latest", or empty for all the versions that the subject's level asks. */
static enum registry_status check_against(struct registry *registry, const char *subject,
                                          const char *which, const char *text, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .request.path =
            aw_arena_printf(&scratch, "/compatibility/subjects/%s/versions%s?verbose=true",
                            call_escape(&scratch, subject), which),
        .makes_sense = has_verdict,
        .optional_route = *which == '\0',
    };
    const json_t *body = NULL;
    enum registry_status status = offer(registry, call, text, &scratch, &body, err);
    if (status == REGISTRY_OK && json_is_false(json_object_get(body, "is_compatible"))) {
        const char *reason =
            json_string_value(json_array_get(json_object_get(body, "messages"), 0));
        aw_error_set(err, AW_ERROR_SCHEMA, "incompatible%s%s%s%.300s",
                     *which != '\0' ? " with version " : "", which + (*which != '\0'),
                     reason != NULL ? ", " : "", reason != NULL ? reason : "");
        status = REGISTRY_INCOMPATIBLE;
    }
    aw_arena_free(&scratch);
    return status;
}

static bool is_object(const json_t *body)
{
    return json_is_object(body);
}

/* `*level` is NULL where none is set, or these credentials may not read it. */
static enum registry_status read_level(struct registry *registry, const char *path,
                                       struct aw_arena *arena, const char **level,
                                       struct aw_error *err)
{
    struct call call = {.request.path = path, .makes_sense = is_object, .optional_route = true};
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, arena, &body, err);
    *level = call_text(body, "compatibilityLevel");
    return status == REGISTRY_UNAVAILABLE ? status : REGISTRY_OK;
}

static enum registry_status check_older_if_transitive(struct registry *registry,
                                                      const char *subject, const char *text,
                                                      struct aw_arena *scratch,
                                                      struct aw_error *err)
{
    const char *level = NULL;
    enum registry_status status =
        read_level(registry, aw_arena_printf(scratch, "/config/%s", call_escape(scratch, subject)),
                   scratch, &level, err);
    /* Apicurio says NONE of a subject that has no level. If it is true, every check will pass. */
    if (status == REGISTRY_OK && (level == NULL || strcmp(level, "NONE") == 0))
        status = read_level(registry, "/config", scratch, &level, err);
    if (status != REGISTRY_OK || level == NULL || strstr(level, "TRANSITIVE") == NULL)
        return status;
    struct version_numbers numbers;
    status = subject_list_versions(registry, subject, scratch, &numbers, err);
    for (size_t i = 0; status == REGISTRY_OK && i + 1 < numbers.count; i++) {
        status = check_against(registry, subject, aw_arena_printf(scratch, "/%d", numbers.items[i]),
                               text, err);
    }
    return status;
}

enum registry_status registry_check(struct registry *registry, const char *subject,
                                    const char *text, struct aw_error *err)
{
    enum registry_status status = check_against(registry, subject, "", text, err);
    if (status != REGISTRY_ABSENT)
        return status;
    /* This registry checks against one version at a time. */
    status = check_against(registry, subject, "/latest", text, err);
    struct aw_arena scratch = {0};
    if (status == REGISTRY_OK)
        status = check_older_if_transitive(registry, subject, text, &scratch, err);
    aw_arena_free(&scratch);
    return status;
}

enum registry_status registry_register(struct registry *registry, const char *subject,
                                       const char *text, uint32_t *id, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .request.path =
            aw_arena_printf(&scratch, "/subjects/%s/versions", call_escape(&scratch, subject)),
        .makes_sense = has_id,
    };
    const json_t *body = NULL;
    enum registry_status status = offer(registry, call, text, &scratch, &body, err);
    if (status == REGISTRY_OK) {
        *id = (uint32_t)call_number(json_object_get(body, "id"));
        registry_note_id(registry, *id);
    }
    aw_arena_free(&scratch);
    return status;
}

enum registry_status registry_copy(struct registry *registry, const char *subject,
                                   const struct registry_schema *schema, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .request.path =
            aw_arena_printf(&scratch, "/subjects/%s/versions", call_escape(&scratch, subject)),
        .request.body = schema->document,
        .makes_sense = has_id,
    };
    const json_t *body = NULL;
    enum registry_status status = call_registry(registry, &call, &scratch, &body, err);
    aw_arena_free(&scratch);
    return status;
}
