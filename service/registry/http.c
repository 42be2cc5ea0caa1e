/* The transport to a real registry: libcurl, with connections that are kept alive. */
#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

#include "lib/base/memory.h"
#include "service/base/version.h"
#include "service/registry/transport.h"

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

enum {
    /* Escaping a schema as a JSON string can double it. */
    MAX_REPLY_BYTES = 2 * AW_SCHEMA_MAX_BYTES + 1024 * 1024,
    MAX_REDIRECTS = 5,
    INTERRUPT_CHECK_MS = 50,
};

/* One request under way. */
struct transfer {
    CURL *easy;
    struct transport_exchange *exchange; /* NULL once it is over */
    int redirects;
    struct aw_buffer received;
    bool overflowed;
    char detail[CURL_ERROR_SIZE];
};

struct http_transport {
    struct transport base;
    struct aw_arena arena;
    CURLM *multi;
    struct curl_slist *headers;
    struct oauth *tokens; /* or NULL */
    struct transfer transfers[TRANSPORT_WIDTH];
};

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature */
static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t length = size * count;
    transfer->overflowed = length > MAX_REPLY_BYTES - transfer->received.size;
    if (transfer->overflowed)
        return 0;
    aw_buffer_append(&transfer->received, data, length);
    return length;
}

static void add_header(struct http_transport *http, const char *name, const char *value)
{
    http->headers =
        curl_slist_append(http->headers, aw_arena_printf(&http->arena, "%s: %s", name, value));
}

/* Unless the job has its own: libcurl would send both. */
static void add_default_header(struct http_transport *http, const struct job_pairs *own,
                               const char *name, const char *value)
{
    for (size_t i = 0; i < own->count; i++) {
        if (strcasecmp(own->items[i].name, name) == 0)
            return;
    }
    add_header(http, name, value);
}

static void set_headers(struct http_transport *http, const struct job_registry *settings)
{
    add_default_header(http, &settings->headers, "Accept", MEDIA_TYPE ", application/json");
    add_default_header(http, &settings->headers, "Content-Type", MEDIA_TYPE);
    http->headers = curl_slist_append(http->headers, "Expect:");
    if (settings->token != NULL) {
        add_header(http, "Authorization",
                   aw_arena_printf(&http->arena, "Bearer %s", settings->token));
    }
    for (size_t i = 0; i < settings->headers.count; i++)
        add_header(http, settings->headers.items[i].name, settings->headers.items[i].value);
}

static void set_credentials(CURL *easy, const struct job_registry *settings)
{
    curl_easy_setopt(easy, CURLOPT_USERNAME, settings->username);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, settings->password);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, settings->tls.certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, settings->tls.key_file);
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, settings->tls.key_password);
    if (settings->tls.ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings->tls.ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
}

static void explain_failure(const struct transfer *transfer, CURLcode code, struct aw_error *err)
{
    if (transfer->overflowed) {
        aw_error_set(err, AW_ERROR_RUNTIME, "the answer is too long: a schema may take %d MiB",
                     AW_SCHEMA_MAX_BYTES / (1024 * 1024));
        return;
    }
    const char *detail = transfer->detail[0] != '\0' ? transfer->detail : curl_easy_strerror(code);
    aw_error_set(err, AW_ERROR_RUNTIME, "%s", detail);
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        aw_error_advise(err, "set registry.tls.ca_file to the authority that signed the "
                             "registry's certificate, and use a host name that it lists");
        return;
    case CURLE_SSL_CERTPROBLEM:
        aw_error_advise(err, "check registry.tls.certificate_file, key_file and key_password");
        return;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        aw_error_advise(err, "check registry.url");
        return;
    default:
        break;
    }
    /* libcurl has no code for a server that refuses our certificate; OpenSSL names its alert. */
    if (strstr(detail, "alert") != NULL &&
        (strstr(detail, "certificate") != NULL || strstr(detail, "unknown ca") != NULL)) {
        aw_error_advise(err, "give registry.tls a certificate_file and key_file that it trusts");
        return;
    }
    err->kind = AW_ERROR_TRANSIENT;
}

/* The length of "scheme://host:port". */
static size_t origin_length(const char *url)
{
    const char *host = strstr(url, "://");
    host = host != NULL ? host + strlen("://") : url;
    return (size_t)(host - url) + strcspn(host, "/?#");
}

static bool same_origin(const char *a, const char *b)
{
    size_t length = origin_length(a);
    return length == origin_length(b) && strncasecmp(a, b, length) == 0;
}

static void begin(struct http_transport *http, struct transfer *transfer, const char *url)
{
    transfer->received.size = 0;
    transfer->overflowed = false;
    transfer->detail[0] = '\0';
    curl_easy_setopt(transfer->easy, CURLOPT_URL, url);
    curl_multi_add_handle(http->multi, transfer->easy);
}

/* libcurl would send extra headers and the certificate anywhere. False if it is not followed. */
static bool follow_redirect(struct http_transport *http, struct transfer *transfer,
                            const char *target, struct aw_error *err)
{
    if (!same_origin(target, http->base.address)) {
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "it redirects to %.*s, where no credentials are sent\n"
                       "  if that is the registry, put it in registry.url",
                       (int)origin_length(target), target);
    }
    if (transfer->redirects++ == MAX_REDIRECTS)
        return AW_FAIL(err, AW_ERROR_TRANSIENT, "it redirects in a circle");
    begin(http, transfer, target);
    return true;
}

static void read_reply(struct transfer *transfer)
{
    struct transport_reply *reply = &transfer->exchange->reply;
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    reply->retry_after_ms = (seconds < INT32_MAX ? seconds : INT32_MAX) * 1000;
    const char *text = aw_buffer_text(&transfer->received);
    reply->body = transfer->exchange->request.as_text && reply->status == HTTP_OK
                      ? json_stringn(text, transfer->received.size)
                      : json_loadb(text, transfer->received.size, JSON_ALLOW_NUL, NULL);
}

/* False if it goes on, at another URL. */
static bool finish(struct http_transport *http, struct transfer *transfer, CURLcode code)
{
    curl_multi_remove_handle(http->multi, transfer->easy);
    char *target = NULL;
    curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &target);
    if (code != CURLE_OK)
        explain_failure(transfer, code, &transfer->exchange->error);
    else if (target == NULL)
        read_reply(transfer);
    else if (follow_redirect(http, transfer, target, &transfer->exchange->error))
        return false;
    aw_buffer_free(&transfer->received);
    transfer->exchange = NULL;
    return true;
}

static void send_request(struct http_transport *http, struct transfer *transfer,
                         struct transport_exchange *exchange)
{
    const struct transport_request *request = &exchange->request;
    transfer->exchange = exchange;
    transfer->redirects = 0;
    if (request->body != NULL)
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDS, request->body);
    else
        curl_easy_setopt(transfer->easy, CURLOPT_HTTPGET, 1L);
    char *url = aw_format_text(
        "%s%s", request->native ? http->base.native_address : http->base.address, request->path);
    begin(http, transfer, url);
    free(url);
}

/* How many transfers have ended. */
static size_t collect(struct http_transport *http)
{
    size_t ended = 0;
    int waiting = 0;
    const CURLMsg *message = NULL;
    while ((message = curl_multi_info_read(http->multi, &waiting)) != NULL) {
        char *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        ended += finish(http, (void *)transfer, message->data.result);
    }
    return ended;
}

static void send_all(struct http_transport *http, struct transport_exchange *const *exchanges,
                     size_t count, const atomic_bool *interrupted)
{
    for (size_t i = 0; i < count; i++)
        send_request(http, &http->transfers[i], exchanges[i]);
    size_t left = count;
    int running = 0;
    while (left > 0 && !atomic_load(interrupted) &&
           curl_multi_perform(http->multi, &running) == CURLM_OK) {
        left -= collect(http);
        if (left > 0)
            curl_multi_poll(http->multi, NULL, 0, INTERRUPT_CHECK_MS, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        if (http->transfers[i].exchange != NULL)
            finish(http, &http->transfers[i], CURLE_ABORTED_BY_CALLBACK);
    }
}

/* Leaves in `exchanges` those that were answered with 401, and gives their count. */
static size_t send_with_token(struct http_transport *http, struct transport_exchange **exchanges,
                              size_t count, const atomic_bool *interrupted)
{
    struct oauth_token token;
    if (!oauth_get(http->tokens, interrupted, &token, &exchanges[0]->error)) {
        for (size_t i = 1; i < count; i++)
            exchanges[i]->error = exchanges[0]->error;
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        curl_easy_setopt(http->transfers[i].easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(http->transfers[i].easy, CURLOPT_XOAUTH2_BEARER, token.text);
    }
    send_all(http, exchanges, count, interrupted);
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        if (exchanges[i]->reply.status == HTTP_UNAUTHORIZED)
            exchanges[refused++] = exchanges[i];
    }
    if (refused > 0)
        oauth_discard(http->tokens, token.text);
    free(token.text);
    return refused;
}

static void exchange(struct transport *transport, struct transport_exchange *exchanges,
                     size_t count, const atomic_bool *interrupted)
{
    struct http_transport *http = (struct http_transport *)transport;
    struct transport_exchange *pending[TRANSPORT_WIDTH];
    for (size_t i = 0; i < count; i++)
        pending[i] = &exchanges[i];
    if (http->tokens == NULL || count == 0) {
        send_all(http, pending, count, interrupted);
        return;
    }
    /* A token can be revoked, or expire on its way: a 401 counts only for a new one. */
    size_t refused = send_with_token(http, pending, count, interrupted);
    for (size_t i = 0; i < refused; i++) {
        json_decref(pending[i]->reply.body);
        pending[i]->reply = (struct transport_reply){0};
    }
    if (refused > 0)
        (void)send_with_token(http, pending, refused, interrupted);
}

static void destroy(struct transport *transport)
{
    struct http_transport *http = (struct http_transport *)transport;
    for (size_t i = 0; i < TRANSPORT_WIDTH; i++)
        curl_easy_cleanup(http->transfers[i].easy);
    curl_multi_cleanup(http->multi);
    curl_slist_free_all(http->headers);
    curl_global_cleanup();
    aw_arena_free(&http->arena);
    free(http);
}

static void set_up_transfer(struct transfer *transfer, const struct curl_slist *headers,
                            const struct job_registry *settings)
{
    CURL *easy = curl_easy_init();
    transfer->easy = easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "avroweld/" AVROWELD_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    set_credentials(easy, settings);
}

/* Apicurio's own API lies beside its Confluent-compatible one. */
static const char *native_address(struct aw_arena *arena, const char *url)
{
    const char *compatible = strstr(url + origin_length(url), "/apis/ccompat");
    size_t length = compatible != NULL ? (size_t)(compatible - url) : origin_length(url);
    return aw_arena_printf(arena, "%.*s/apis/registry/v2", (int)length, url);
}

struct transport *transport_over_http(const struct job_registry *settings)
{
    struct http_transport *http = aw_allocate(1, sizeof *http);
    http->base = (struct transport){settings->url, native_address(&http->arena, settings->url),
                                    exchange, destroy};
    curl_global_init(CURL_GLOBAL_DEFAULT);
    http->tokens = settings->tokens;
    http->multi = curl_multi_init();
    /* By default it keeps connections for the transfers under way, which is often one. */
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)TRANSPORT_WIDTH);
    set_headers(http, settings);
    for (size_t i = 0; i < TRANSPORT_WIDTH; i++)
        set_up_transfer(&http->transfers[i], http->headers, settings);
    return &http->base;
}
