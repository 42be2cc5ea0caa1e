/* The routes that the client uses, answered from memory. There are no references or levels. */
#include <curl/curl.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/registry/transport.h"

struct memory_transport {
    struct transport base;
    json_t *texts;    /* at id - 1 */
    json_t *ids;      /* by text */
    json_t *subjects; /* by name, the id of each version */
};

static struct transport_reply found(json_t *body)
{
    return (struct transport_reply){.status = HTTP_OK, .body = body};
}

static struct transport_reply not_found(int code)
{
    return (struct transport_reply){.status = HTTP_NOT_FOUND,
                                    .body = json_pack("{si}", "error_code", code)};
}

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static struct transport_reply describe(const struct memory_transport *memory, const json_t *ids,
                                       size_t version)
{
    json_int_t id = json_integer_value(json_array_get(ids, version - 1));
    if (id == 0)
        return not_found(REGISTRY_NO_VERSION);
    return found(json_pack("{sIsIsO}", "version", (json_int_t)version, "id", id, "schema",
                           json_array_get(memory->texts, (size_t)id - 1)));
}

/* 0 if there is none. */
static size_t version_of(const json_t *ids, const json_t *id)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        if (json_array_get(ids, i) == id)
            return i + 1;
    }
    return 0;
}

static struct transport_reply add(struct memory_transport *memory, const char *subject,
                                  json_t *text)
{
    json_t *id = json_object_get(memory->ids, json_string_value(text));
    if (id == NULL) {
        json_array_append(memory->texts, text);
        id = json_integer((json_int_t)json_array_size(memory->texts));
        json_object_set_new(memory->ids, json_string_value(text), id);
    }
    if (json_object_get(memory->subjects, subject) == NULL)
        json_object_set_new(memory->subjects, subject, json_array());
    json_t *ids = json_object_get(memory->subjects, subject);
    if (version_of(ids, id) == 0)
        json_array_append(ids, id);
    return found(json_pack("{sO}", "id", id));
}

static struct transport_reply list_versions(const json_t *ids)
{
    json_t *versions = json_array();
    for (size_t version = 1; version <= json_array_size(ids); version++)
        json_array_append_new(versions, json_integer((json_int_t)version));
    return found(versions);
}

static struct transport_reply list_subjects(const struct memory_transport *memory)
{
    json_t *names = json_array();
    for (void *at = json_object_iter(memory->subjects); at != NULL;
         at = json_object_iter_next(memory->subjects, at))
        json_array_append_new(names, json_string(json_object_iter_key(at)));
    return found(names);
}

/* `rest` follows the subject in the path; `text` is the posted schema, or NULL. */
static struct transport_reply answer_subject(struct memory_transport *memory, const char *subject,
                                             const char *rest, json_t *text)
{
    if (text != NULL && strcmp(rest, "/versions") == 0)
        return add(memory, subject, text);
    const json_t *ids = json_object_get(memory->subjects, subject);
    if (ids == NULL)
        return not_found(REGISTRY_NO_SUBJECT);
    if (text != NULL)
        return describe(memory, ids,
                        version_of(ids, json_object_get(memory->ids, json_string_value(text))));
    const char *which = after(rest, "/versions/");
    if (which == NULL)
        return list_versions(ids);
    return describe(memory, ids,
                    strcmp(which, "latest") == 0 ? json_array_size(ids) : strtoul(which, NULL, 10));
}

static struct transport_reply answer(struct memory_transport *memory, const char *path,
                                     json_t *text)
{
    const char *id = after(path, "/schemas/ids/");
    if (id != NULL) {
        json_t *known = json_array_get(memory->texts, strtoul(id, NULL, 10) - 1);
        return known != NULL ? found(json_pack("{sO}", "schema", known))
                             : not_found(REGISTRY_NO_SCHEMA);
    }
    if (strcmp(path, "/subjects") == 0)
        return list_subjects(memory);
    const char *encoded = after(path, "/subjects/");
    if (encoded != NULL) {
        size_t length = strcspn(encoded, "/?");
        char *subject = curl_easy_unescape(NULL, encoded, (int)length, NULL);
        struct transport_reply reply = answer_subject(memory, subject, encoded + length, text);
        curl_free(subject);
        return reply;
    }
    if (after(path, "/compatibility/") != NULL)
        return found(json_pack("{sb}", "is_compatible", true));
    return not_found(REGISTRY_NO_SCHEMA);
}

static void exchange(struct transport *transport, struct transport_exchange *exchanges,
                     size_t count, const atomic_bool *interrupted)
{
    (void)interrupted;
    for (size_t i = 0; i < count; i++) {
        const struct transport_request *request = &exchanges[i].request;
        json_t *body = request->body != NULL ? json_loads(request->body, 0, NULL) : NULL;
        exchanges[i].reply = answer((struct memory_transport *)transport, request->path,
                                    json_object_get(body, "schema"));
        json_decref(body);
    }
}

static void destroy(struct transport *transport)
{
    struct memory_transport *memory = (struct memory_transport *)transport;
    json_decref(memory->texts);
    json_decref(memory->ids);
    json_decref(memory->subjects);
    free(memory);
}

struct transport *transport_in_memory(void)
{
    struct memory_transport *memory = aw_allocate(1, sizeof *memory);
    *memory = (struct memory_transport){
        .base = {"in memory", "in memory", exchange, destroy},
        .texts = json_array(),
        .ids = json_object(),
        .subjects = json_object(),
    };
    return &memory->base;
}
