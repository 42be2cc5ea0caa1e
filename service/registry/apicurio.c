#include "service/registry/apicurio.h"

#include "lib/base/json.h"

enum {
    PAGE_SIZE = 500,
};

static bool is_text(const json_t *body)
{
    return json_is_string(body);
}

static bool is_reference_list(const json_t *body)
{
    for (size_t i = 0; i < json_array_size(body); i++) {
        const json_t *reference = json_array_get(body, i);
        if (call_text(reference, "name") == NULL || call_text(reference, "artifactId") == NULL)
            return false;
    }
    return json_is_array(body);
}

static json_t *convert_reference(struct aw_arena *arena, const json_t *reference)
{
    const char *group = call_text(reference, "groupId");
    const char *version = call_text(reference, "version");
    const char *path = aw_arena_printf(arena, "/groups/%s/artifacts/%s/versions/%s",
                                       call_escape(arena, group != NULL ? group : "default"),
                                       call_escape(arena, call_text(reference, "artifactId")),
                                       call_escape(arena, version != NULL ? version : "latest"));
    return json_pack("{sssssi}", "name", call_text(reference, "name"), "subject", path, "version",
                     1);
}

enum registry_status apicurio_fetch_schema(struct registry *registry, const char *path, bool once,
                                           struct aw_arena *arena, const json_t **body,
                                           struct aw_error *err)
{
    struct call call = {
        .request = {.path = path, .native = true, .as_text = true},
        .makes_sense = is_text,
        .once = once,
    };
    const json_t *text = NULL;
    enum registry_status status = call_registry(registry, &call, arena, &text, err);
    if (status != REGISTRY_OK)
        return status;
    call.request.path = aw_arena_printf(arena, "%s/references", path);
    call.request.as_text = false;
    call.makes_sense = is_reference_list;
    const json_t *listed = NULL;
    status = call_registry(registry, &call, arena, &listed, err);
    /* Servers before 2.2 have no references. */
    if (status != REGISTRY_OK && status != REGISTRY_ABSENT)
        return status;
    json_t *references = json_array();
    for (size_t i = 0; i < json_array_size(listed); i++)
        json_array_append_new(references, convert_reference(arena, json_array_get(listed, i)));
    *body =
        aw_arena_keep_json(arena, json_pack("{sOso}", "schema", text, "references", references));
    return REGISTRY_OK;
}

static bool has_versions(const json_t *body)
{
    return json_is_array(json_object_get(body, "versions"));
}

/* Fills a table from "VERSION CONTENT_ID" to what the server says of that version. */
static enum registry_status list_versions(struct registry *registry, const char *subject,
                                          struct aw_arena *arena, struct aw_table *versions,
                                          struct aw_error *err)
{
    for (size_t offset = 0; offset == versions->count; offset += PAGE_SIZE) {
        struct call call = {
            .request.path =
                aw_arena_printf(arena, "/groups/default/artifacts/%s/versions?offset=%zu&limit=%d",
                                call_escape(arena, subject), offset, PAGE_SIZE),
            .request.native = true,
            .makes_sense = has_versions,
        };
        const json_t *body = NULL;
        enum registry_status status = call_registry(registry, &call, arena, &body, err);
        if (status != REGISTRY_OK)
            return status == REGISTRY_ABSENT ? REGISTRY_OK : status;
        const json_t *page = json_object_get(body, "versions");
        for (size_t i = 0; i < json_array_size(page); i++) {
            const json_t *item = json_array_get(page, i);
            const char *version = call_text(item, "version");
            aw_named_put(versions, arena,
                         aw_arena_printf(arena, "%s %d", version != NULL ? version : "",
                                         call_number(json_object_get(item, "contentId"))),
                         item);
        }
    }
    return REGISTRY_OK;
}

/* The Confluent API's ids are content ids. Both the number and the content must agree, as versions
 * may have names of their own, and a server may be set to give out other ids. */
enum registry_status registry_use_global_ids(struct registry *registry, const char *subject,
                                             struct aw_arena *arena,
                                             struct registry_subject *listing, struct aw_error *err)
{
    struct aw_table native = {0};
    enum registry_status status = list_versions(registry, subject, arena, &native, err);
    if (status != REGISTRY_OK)
        return status;
    struct registry_version *versions = aw_arena_allocate(arena, listing->count, sizeof *versions);
    for (size_t i = 0; i < listing->count; i++) {
        versions[i] = listing->versions[i];
        const json_t *item = aw_named_get(
            &native, aw_arena_printf(arena, "%d %u", versions[i].version, versions[i].id));
        versions[i].id = (uint32_t)call_number(json_object_get(item, "globalId"));
        registry_note_id(registry, versions[i].id);
    }
    listing->versions = versions;
    return REGISTRY_OK;
}
