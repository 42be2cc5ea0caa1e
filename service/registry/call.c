#include "service/registry/call.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "lib/base/json.h"
#include "service/base/clock.h"

enum {
    ATTEMPTS = 3,
    FIRST_BACKOFF_MS = 100,
    /* A longer Retry-After fails the call, so that the caller can say what it is waiting for. */
    LONGEST_SLEEP_MS = 5000,
    LONGEST_RETRY_AFTER_MS = 300000,
    THROTTLED_PAUSE_MS = 1000, /* after a 429 with no Retry-After */
    INTERRUPT_CHECK_MS = 20,
};

const char *call_escape(struct aw_arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    aw_arena_defer(arena, curl_free, escaped);
    return escaped;
}

void registry_note_id(struct registry *registry, uint32_t id)
{
    if (id > registry->highest_id)
        registry->highest_id = id;
}

const char *call_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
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
    /* Apicurio's own API has one code for all that it does not have. */
    if (call->optional_route || (call->request.native && code == HTTP_NOT_FOUND))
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
    case HTTP_METHOD_NOT_ALLOWED:
    case HTTP_NOT_IMPLEMENTED:
        return call->optional_route ? REGISTRY_ABSENT : REGISTRY_UNAVAILABLE;
    case HTTP_CONFLICT:
        return call->request.body != NULL ? REGISTRY_INCOMPATIBLE : REGISTRY_UNAVAILABLE;
    case HTTP_BAD_REQUEST:
    case HTTP_UNPROCESSABLE:
        return call->request.body != NULL && json_is_object(reply->body) ? REGISTRY_INVALID
                                                                         : REGISTRY_UNAVAILABLE;
    case HTTP_TOO_LARGE:
        return call->request.body != NULL ? REGISTRY_INVALID : REGISTRY_UNAVAILABLE;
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
    const char *said = call_text(reply->body, "message");
    /* Before it is cut, as a part of a token would not be masked. */
    char *message = said != NULL ? log_sanitize(said) : NULL;
    if (reply->status == HTTP_OK)
        aw_error_set(err, kind, "the answer is not a schema registry's");
    else if (message != NULL && !is_refusal(status)) /* which may echo the credentials */
        aw_error_set(err, kind, "HTTP %ld, %.300s", reply->status, message);
    else
        aw_error_set(err, kind, "HTTP %ld", reply->status);
    free(message);

    if (kind != AW_ERROR_SCHEMA && (reply->status == HTTP_OK || reply->status == HTTP_NOT_FOUND))
        aw_error_advise(err, "check registry.url and its path");
    else if (is_refusal(status))
        aw_error_advise(err,
                        "the credentials are refused: check registry.username and "
                        "registry.password, registry.token or registry.oauth, and their rights");
}

static bool is_failure(enum registry_status status)
{
    return status == REGISTRY_UNAVAILABLE || is_refusal(status);
}

static void note_pause(struct registry *registry, const struct transport_reply *reply)
{
    int64_t pause_ms = reply->retry_after_ms;
    if (pause_ms == 0 && reply->status == HTTP_TOO_MANY_REQUESTS)
        pause_ms = THROTTLED_PAUSE_MS;
    if (pause_ms > LONGEST_RETRY_AFTER_MS)
        pause_ms = LONGEST_RETRY_AFTER_MS;
    int64_t until_ms = clock_monotonic_ms() + pause_ms;
    if (until_ms > registry->quiet_until_ms)
        registry->quiet_until_ms = until_ms;
}

/* Counts the exchange, keeps its body in `arena`, and sets its error unless it is REGISTRY_OK. */
static enum registry_status interpret(struct registry *registry, const struct call *call,
                                      struct transport_exchange *exchange, struct aw_arena *arena)
{
    const struct transport_reply *reply = &exchange->reply;
    enum registry_status status = REGISTRY_DENIED;
    if (reply->status != 0) {
        aw_arena_keep_json(arena, reply->body);
        status = classify(call, reply);
        if (status != REGISTRY_OK)
            explain(status, reply, &exchange->error);
    } else if (exchange->error.kind == AW_ERROR_TRANSIENT) {
        status = REGISTRY_UNAVAILABLE;
    }
    if (status == REGISTRY_UNAVAILABLE)
        note_pause(registry, reply);
    registry->requests++;
    registry->errors += is_failure(status);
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
    struct transport *transport = registry->transport;
    enum registry_status status = REGISTRY_UNAVAILABLE;
    int64_t backoff_ms = 0;
    int attempts = call->once ? 1 : ATTEMPTS;
    for (int tries = 0; tries < attempts && status == REGISTRY_UNAVAILABLE; tries++) {
        if (!await_turn(registry, backoff_ms, err))
            break;
        struct transport_exchange exchange = {.request = call->request};
        transport->exchange(transport, &exchange, 1, &registry->interrupted);
        status = interpret(registry, call, &exchange, arena);
        *body = exchange.reply.body;
        if (status != REGISTRY_OK)
            *err = exchange.error;
        backoff_ms = FIRST_BACKOFF_MS << tries;
    }
    if (is_failure(status)) {
        aw_error_prefix(err, "schema registry %s: %s %.200s",
                        call->request.native ? transport->native_address : transport->address,
                        call->request.body != NULL ? "POST" : "GET", call->request.path);
    }
    return status;
}

void call_side_by_side(struct registry *registry, const struct call *calls, size_t count,
                       struct aw_arena *arena, const json_t **bodies)
{
    struct transport_exchange *exchanges = aw_arena_allocate(arena, count, sizeof *exchanges);
    for (size_t i = 0; i < count; i++) {
        exchanges[i].request = calls[i].request;
        bodies[i] = NULL;
    }
    struct aw_error ignored;
    if (!await_turn(registry, 0, &ignored))
        return;
    registry->transport->exchange(registry->transport, exchanges, count, &registry->interrupted);
    for (size_t i = 0; i < count; i++) {
        if (interpret(registry, &calls[i], &exchanges[i], arena) == REGISTRY_OK)
            bodies[i] = exchanges[i].reply.body;
    }
}
