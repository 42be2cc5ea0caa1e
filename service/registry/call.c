#include "service/registry/call.h"

#include <curl/curl.h>

#include "lib/base/json.h"
#include "service/base/clock.h"

enum {
    ATTEMPTS = 3,
    FIRST_BACKOFF_MS = 100,
    /* A longer Retry-After fails the call, so that the caller can say what it is waiting for. */
    LONGEST_SLEEP_MS = 5000,
    LONGEST_RETRY_AFTER_MS = 300000,
    INTERRUPT_CHECK_MS = 20,
};

const char *call_escape(struct aw_arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    aw_arena_defer(arena, curl_free, escaped);
    return escaped;
}

int call_number(const json_t *json)
{
    json_int_t value = json_integer_value(json);
    return value > 0 && value <= INT32_MAX ? (int)value : 0;
}

static enum registry_status classify_not_found(const struct call *call, const json_t *body)
{
    int code = call_number(json_object_get(body, "error_code"));
    if (code >= REGISTRY_NO_SUBJECT && code <= REGISTRY_LAST_ABSENCE)
        return REGISTRY_ABSENT;
    if (call->optional_route)
        return REGISTRY_ABSENT;
    /* A registry says itself that it has no such route; a proxy may just have lost its server. */
    return code == HTTP_NOT_FOUND ? REGISTRY_DENIED : REGISTRY_UNAVAILABLE;
}

static enum registry_status classify(const struct call *call, const struct transport_reply *reply)
{
    switch (reply->status) {
    case HTTP_OK:
        return call->makes_sense(reply->body) ? REGISTRY_OK : REGISTRY_UNAVAILABLE;
    case HTTP_UNAUTHORIZED:
    case HTTP_PROXY_UNAUTHORIZED:
        return REGISTRY_DENIED;
    case HTTP_FORBIDDEN:
        return REGISTRY_FORBIDDEN;
    case HTTP_NOT_FOUND:
        return classify_not_found(call, reply->body);
    case HTTP_CONFLICT:
        return call->body != NULL ? REGISTRY_INCOMPATIBLE : REGISTRY_UNAVAILABLE;
    case HTTP_BAD_REQUEST:
    case HTTP_UNPROCESSABLE:
        return call->body != NULL && json_is_object(reply->body) ? REGISTRY_INVALID
                                                                 : REGISTRY_UNAVAILABLE;
    case HTTP_TOO_LARGE:
        return call->body != NULL ? REGISTRY_INVALID : REGISTRY_UNAVAILABLE;
    default:
        return REGISTRY_UNAVAILABLE;
    }
}

static bool is_refusal(enum registry_status status)
{
    return status == REGISTRY_DENIED || status == REGISTRY_FORBIDDEN;
}

static void explain(enum registry_status status, const struct transport_reply *reply,
                    struct aw_error *err)
{
    enum aw_error_kind kind = is_refusal(status)               ? AW_ERROR_RUNTIME
                              : status == REGISTRY_UNAVAILABLE ? AW_ERROR_TRANSIENT
                                                               : AW_ERROR_SCHEMA;
    const char *message = json_string_value(json_object_get(reply->body, "message"));
    if (reply->status == HTTP_OK)
        aw_error_set(err, kind, "the answer is not a schema registry's");
    else if (message != NULL && !is_refusal(status)) /* which may echo the credentials */
        aw_error_set(err, kind, "HTTP %ld, %.300s", reply->status, message);
    else
        aw_error_set(err, kind, "HTTP %ld", reply->status);

    if (kind != AW_ERROR_SCHEMA && (reply->status == HTTP_OK || reply->status == HTTP_NOT_FOUND))
        aw_error_advise(err, "check registry.url and its path");
    else if (is_refusal(status))
        aw_error_advise(err, "the credentials are refused: check registry.username and "
                             "registry.password, or registry.token, and their rights");
}

static enum registry_status attempt(struct registry *registry, const struct call *call,
                                    struct aw_arena *arena, const json_t **body,
                                    struct aw_error *err)
{
    struct transport_request request = {call->path, call->body, &registry->interrupted};
    struct transport_reply reply = {0};
    registry->requests++;
    if (!registry->transport->exchange(registry->transport, &request, &reply, err))
        return err->kind == AW_ERROR_TRANSIENT ? REGISTRY_UNAVAILABLE : REGISTRY_DENIED;

    *body = aw_arena_keep_json(arena, reply.body);
    enum registry_status status = classify(call, &reply);
    if (status != REGISTRY_OK)
        explain(status, &reply, err);
    if (status == REGISTRY_UNAVAILABLE && reply.retry_after_ms > 0) {
        int64_t pause = reply.retry_after_ms < LONGEST_RETRY_AFTER_MS ? reply.retry_after_ms
                                                                      : LONGEST_RETRY_AFTER_MS;
        registry->quiet_until_ms = clock_monotonic_ms() + pause;
    }
    return status;
}

static bool await_turn(const struct registry *registry, int64_t backoff_ms, struct aw_error *err)
{
    int64_t now = clock_monotonic_ms();
    if (registry->quiet_until_ms - now > LONGEST_SLEEP_MS) {
        return AW_FAIL(err, AW_ERROR_TRANSIENT, "it asks for a pause of %lld s more (Retry-After)",
                       (long long)(registry->quiet_until_ms - now) / 1000);
    }
    int64_t until = now + backoff_ms;
    if (until < registry->quiet_until_ms)
        until = registry->quiet_until_ms;
    while (!registry->interrupted && clock_monotonic_ms() < until)
        clock_sleep_ms(INTERRUPT_CHECK_MS);
    return !registry->interrupted || AW_FAIL(err, AW_ERROR_TRANSIENT, "interrupted");
}

enum registry_status call_registry(struct registry *registry, const struct call *call,
                                   struct aw_arena *arena, const json_t **body,
                                   struct aw_error *err)
{
    enum registry_status status = REGISTRY_UNAVAILABLE;
    int64_t backoff_ms = 0;
    for (int tries = 0; tries < ATTEMPTS && status == REGISTRY_UNAVAILABLE; tries++) {
        if (!await_turn(registry, backoff_ms, err))
            break;
        status = attempt(registry, call, arena, body, err);
        if (status == REGISTRY_UNAVAILABLE || is_refusal(status))
            registry->errors++;
        backoff_ms = FIRST_BACKOFF_MS << tries;
    }
    if (status == REGISTRY_UNAVAILABLE || is_refusal(status)) {
        aw_error_prefix(err, "schema registry %s: %s %.200s", registry->transport->address,
                        call->body != NULL ? "POST" : "GET", call->path);
    }
    return status;
}
