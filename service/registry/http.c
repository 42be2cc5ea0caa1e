/* The transport to a real registry: one libcurl handle, whose connection is kept alive. */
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

struct http_transport {
    struct transport base;
    struct aw_arena arena;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    struct aw_buffer received;
    bool overflowed;
    char detail[CURL_ERROR_SIZE];
};

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature */
static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct http_transport *http = context;
    size_t length = size * count;
    http->overflowed = length > MAX_REPLY_BYTES - http->received.size;
    if (http->overflowed)
        return 0;
    aw_buffer_append(&http->received, data, length);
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
    curl_easy_setopt(http->easy, CURLOPT_HTTPHEADER, http->headers);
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

static CURLcode perform(struct http_transport *http, const char *url,
                        const atomic_bool *interrupted)
{
    http->received.size = 0;
    http->overflowed = false;
    http->detail[0] = '\0';
    curl_easy_setopt(http->easy, CURLOPT_URL, url);
    curl_multi_add_handle(http->multi, http->easy);

    int running = 0;
    while (curl_multi_perform(http->multi, &running) == CURLM_OK && running > 0 &&
           !atomic_load(interrupted))
        curl_multi_poll(http->multi, NULL, 0, INTERRUPT_CHECK_MS, NULL);

    int waiting = 0;
    const CURLMsg *message = curl_multi_info_read(http->multi, &waiting);
    CURLcode result = message != NULL ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(http->multi, http->easy);
    return result;
}

static bool explain_failure(const struct http_transport *http, CURLcode code, struct aw_error *err)
{
    if (http->overflowed) {
        return AW_FAIL(err, AW_ERROR_RUNTIME, "the answer is too long: a schema may take %d MiB",
                       AW_SCHEMA_MAX_BYTES / (1024 * 1024));
    }
    const char *detail = http->detail[0] != '\0' ? http->detail : curl_easy_strerror(code);
    aw_error_set(err, AW_ERROR_RUNTIME, "%s", detail);
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        aw_error_advise(err, "set registry.tls.ca_file to the authority that signed the "
                             "registry's certificate, and use a host name that it lists");
        return false;
    case CURLE_SSL_CERTPROBLEM:
        aw_error_advise(err, "check registry.tls.certificate_file, key_file and key_password");
        return false;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        aw_error_advise(err, "check registry.url");
        return false;
    default:
        break;
    }
    /* libcurl has no code for a server that refuses our certificate; OpenSSL names its alert. */
    if (strstr(detail, "alert") != NULL &&
        (strstr(detail, "certificate") != NULL || strstr(detail, "unknown ca") != NULL)) {
        aw_error_advise(err, "give registry.tls a certificate_file and key_file that it trusts");
        return false;
    }
    err->kind = AW_ERROR_TRANSIENT;
    return false;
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

/* Follows redirects itself, as libcurl would send extra headers and the certificate anywhere. */
static bool fetch(struct http_transport *http, const struct transport_request *request,
                  struct aw_arena *scratch, struct aw_error *err)
{
    const char *url = aw_arena_printf(scratch, "%s%s", http->base.address, request->path);
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
        CURLcode code = perform(http, url, request->interrupted);
        if (code != CURLE_OK)
            return explain_failure(http, code, err);
        char *target = NULL;
        curl_easy_getinfo(http->easy, CURLINFO_REDIRECT_URL, &target);
        if (target == NULL)
            return true;
        if (!same_origin(target, http->base.address)) {
            return AW_FAIL(err, AW_ERROR_RUNTIME,
                           "it redirects to %.*s, where no credentials are sent\n"
                           "  if that is the registry, put it in registry.url",
                           (int)origin_length(target), target);
        }
        url = aw_arena_copy_text(scratch, target);
    }
    return AW_FAIL(err, AW_ERROR_TRANSIENT, "it redirects in a circle");
}

static bool exchange(struct transport *transport, const struct transport_request *request,
                     struct transport_reply *reply, struct aw_error *err)
{
    struct http_transport *http = (struct http_transport *)transport;
    if (request->body != NULL)
        curl_easy_setopt(http->easy, CURLOPT_POSTFIELDS, request->body);
    else
        curl_easy_setopt(http->easy, CURLOPT_HTTPGET, 1L);

    struct aw_arena scratch = {0};
    bool answered = fetch(http, request, &scratch, err);
    if (answered) {
        curl_off_t seconds = 0;
        curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &reply->status);
        curl_easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &seconds);
        reply->retry_after_ms = (seconds < INT32_MAX ? seconds : INT32_MAX) * 1000;
        const char *text = aw_buffer_text(&http->received);
        reply->body = json_loadb(text, http->received.size, JSON_ALLOW_NUL, NULL);
    }
    aw_arena_free(&scratch);
    aw_buffer_free(&http->received);
    return answered;
}

static void destroy(struct transport *transport)
{
    struct http_transport *http = (struct http_transport *)transport;
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
    curl_slist_free_all(http->headers);
    curl_global_cleanup();
    aw_arena_free(&http->arena);
    free(http);
}

struct transport *transport_over_http(const struct job_registry *settings)
{
    struct http_transport *http = aw_allocate(1, sizeof *http);
    http->base = (struct transport){settings->url, exchange, destroy};

    curl_global_init(CURL_GLOBAL_DEFAULT);
    http->multi = curl_multi_init();
    http->easy = curl_easy_init();
    curl_easy_setopt(http->easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(http->easy, CURLOPT_USERAGENT, "avroweld/" AVROWELD_VERSION);
    curl_easy_setopt(http->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(http->easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(http->easy, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    curl_easy_setopt(http->easy, CURLOPT_ERRORBUFFER, http->detail);
    curl_easy_setopt(http->easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(http->easy, CURLOPT_WRITEDATA, http);
    set_headers(http, settings);
    set_credentials(http->easy, settings);
    return &http->base;
}
