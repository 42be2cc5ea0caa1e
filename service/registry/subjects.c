#include "service/registry/subjects.h"

#include <stdlib.h>

#include "service/registry/documents.h"

enum {
    CUT_LIST_SIZE = 500, /* Apicurio 3 lists no more versions at once */
    PAGE_SIZE = 200,
    FEWEST_FOR_A_PAGE = 4, /* a page repeats the versions that are known already */
};

static bool is_number_list(const json_t *body)
{
    for (size_t i = 0; i < json_array_size(body); i++) {
        if (call_number(json_array_get(body, i)) == 0)
            return false;
    }
    return json_is_array(body);
}

static bool is_version_list(const json_t *body)
{
    return is_number_list(body) && json_array_size(body) > 0;
}

static bool is_edition_list(const json_t *body)
{
    for (size_t i = 0; i < json_array_size(body); i++) {
        const json_t *item = json_array_get(body, i);
        if (!edition_makes_sense(item) || call_text(item, "subject") == NULL)
            return false;
    }
    return json_is_array(body);
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

enum registry_status subject_list_versions(struct registry *registry, const char *subject,
                                           struct aw_arena *arena, struct version_numbers *result,
                                           struct aw_error *err)
{
    const char *path = aw_arena_printf(arena, "/subjects/%s/versions", call_escape(arena, subject));
    struct call call = {.request.path = path, .makes_sense = is_version_list};
    struct aw_table seen = {0};
    *result = (struct version_numbers){0};
    size_t before = 0;
    do {
        const json_t *body = NULL;
        enum registry_status status = call_registry(registry, &call, arena, &body, err);
        if (status != REGISTRY_OK)
            return status;
        before = result->count;
        for (size_t i = 0; i < json_array_size(body); i++) {
            int number = call_number(json_array_get(body, i));
            if (!aw_set_add(&seen, arena, AW_BYTES_OF(number)))
                continue;
            result->items = aw_arena_extend(arena, result->items, result->count, sizeof number);
            result->items[result->count++] = number;
        }
        call.request.path = aw_arena_printf(arena, "%s?offset=%zu", path, result->count);
        call.makes_sense = is_number_list;
    } while (result->count - before == CUT_LIST_SIZE);
    if (result->count > 1)
        qsort(result->items, result->count, sizeof *result->items, compare_numbers);
    return REGISTRY_OK;
}

static size_t count_uncached(const struct registry *registry, const char *subject,
                             const struct version_numbers *numbers)
{
    size_t count = 0;
    for (size_t i = 0; i < numbers->count; i++)
        count += edition_cached(registry, subject, numbers->items[i]) == NULL;
    return count;
}

/* Caches a page of the versions of all subjects whose names start with this one's, and returns its
 * size; 0 if it has none of this subject, or the registry does not give it. */
static size_t cache_page(struct registry *registry, const char *subject, size_t offset)
{
    struct aw_arena scratch = {0};
    struct call call = {
        .request.path = aw_arena_printf(&scratch, "/schemas?subjectPrefix=%s&offset=%zu&limit=%d",
                                        call_escape(&scratch, subject), offset, PAGE_SIZE),
        .makes_sense = is_edition_list,
        .optional_route = true,
    };
    const json_t *page = NULL;
    struct aw_error ignored;
    bool given = call_registry(registry, &call, &scratch, &page, &ignored) == REGISTRY_OK;
    size_t size = 0;
    for (size_t i = 0; given && i < json_array_size(page); i++) {
        const json_t *item = json_array_get(page, i);
        int version = call_number(json_object_get(item, "version"));
        if (strcmp(call_text(item, "subject"), subject) != 0)
            continue;
        size = json_array_size(page);
        if (edition_cached(registry, subject, version) == NULL)
            edition_cache(registry, subject, version, item);
    }
    aw_arena_free(&scratch);
    return size;
}

/* Whatever the pages lack is fetched version by version. */
static void cache_pages(struct registry *registry, const char *subject,
                        const struct version_numbers *numbers)
{
    size_t offset = 0;
    while (!registry->lacks_pages && offset < numbers->count &&
           count_uncached(registry, subject, numbers) >= FEWEST_FOR_A_PAGE) {
        size_t size = cache_page(registry, subject, offset);
        registry->lacks_pages = size == 0;
        offset += size;
    }
}

/* Caches what it can of up to TRANSPORT_WIDTH versions. */
static void cache_side_by_side(struct registry *registry, const char *subject, const int *numbers,
                               size_t count)
{
    struct aw_arena scratch = {0};
    struct call calls[TRANSPORT_WIDTH];
    const json_t *bodies[TRANSPORT_WIDTH];
    int wanted[TRANSPORT_WIDTH];
    size_t wanted_count = 0;
    for (size_t i = 0; i < count && i < TRANSPORT_WIDTH; i++) {
        if (edition_cached(registry, subject, numbers[i]) == NULL) {
            calls[wanted_count] = edition_call(&scratch, subject, numbers[i]);
            wanted[wanted_count++] = numbers[i];
        }
    }
    if (wanted_count > 1) {
        call_side_by_side(registry, calls, wanted_count, &scratch, bodies);
        for (size_t i = 0; i < wanted_count; i++) {
            if (bodies[i] != NULL)
                edition_cache(registry, subject, wanted[i], bodies[i]);
        }
    }
    aw_arena_free(&scratch);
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
    struct version_numbers numbers;
    enum registry_status status = subject_list_versions(registry, subject, arena, &numbers, err);
    if (status != REGISTRY_OK)
        return status;
    cache_pages(registry, subject, &numbers);
    struct registry_version *versions = aw_arena_allocate(arena, numbers.count, sizeof *versions);
    for (size_t i = 0; i < numbers.count && status == REGISTRY_OK; i++) {
        if (i % TRANSPORT_WIDTH == 0)
            cache_side_by_side(registry, subject, &numbers.items[i], numbers.count - i);
        status = read_version(registry, subject, numbers.items[i], &versions[i], err);
    }
    *result = (struct registry_subject){versions, numbers.count};
    return status;
}

enum registry_status registry_read_latest(struct registry *registry, const char *subject,
                                          struct aw_arena *arena, struct registry_version *result,
                                          struct aw_error *err)
{
    /* `latest` may answer from another context if this one lacks the subject. The list does not. */
    struct version_numbers numbers;
    enum registry_status status = subject_list_versions(registry, subject, arena, &numbers, err);
    if (status != REGISTRY_OK)
        return status;
    struct call call = {
        .request.path =
            aw_arena_printf(arena, "/subjects/%s/versions/latest", call_escape(arena, subject)),
        .makes_sense = edition_makes_sense,
    };
    const json_t *body = NULL;
    status = call_registry(registry, &call, arena, &body, err);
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
        .request.path = aw_arena_printf(&scratch, "/subjects/%s/versions/%d",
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
    struct call call = {.request.path = "/subjects", .makes_sense = is_name_list};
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
