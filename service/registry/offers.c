/* The calls that offer a schema to a subject. */
#include "service/base/text.h"
#include "service/registry/documents.h"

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
    call.body = text_of_json(arena, document);
    return call_registry(registry, &call, arena, body, err);
}

enum registry_status registry_check(struct registry *registry, const char *subject,
                                    const char *text, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .path = aw_arena_printf(&scratch, "/compatibility/subjects/%s/versions/latest",
                                call_escape(&scratch, subject)),
        .makes_sense = has_verdict,
    };
    const json_t *body = NULL;
    enum registry_status status = offer(registry, call, text, &scratch, &body, err);
    if (status == REGISTRY_OK && json_is_false(json_object_get(body, "is_compatible"))) {
        aw_error_set(err, AW_ERROR_SCHEMA, "it is incompatible with the latest version");
        status = REGISTRY_INCOMPATIBLE;
    }
    aw_arena_free(&scratch);
    return status;
}

enum registry_status registry_register(struct registry *registry, const char *subject,
                                       const char *text, uint32_t *id, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .path = aw_arena_printf(&scratch, "/subjects/%s/versions", call_escape(&scratch, subject)),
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
