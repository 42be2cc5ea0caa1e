#include "service/base/oauth_request.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

#include "lib/base/memory.h"
#include "service/base/text.h"
#include "service/base/version.h"

enum {
    TIMEOUT_MS = 10000,
    INTERRUPT_CHECK_MS = 50,
    MAX_REPLY_BYTES = 1024 * 1024,
    UNSTATED_LIFE_S = 300,
    LONGEST_LIFE_S = 24 * 60 * 60,
    LONGEST_RETRY_AFTER_S = 300,
};

struct request {
    const struct oauth_grant *grant;
    const struct oauth_grant *names;
    CURL *easy;
    struct aw_buffer received;
    char detail[CURL_ERROR_SIZE];
};

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature */
static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct aw_buffer *received = context;
    if (size * count > MAX_REPLY_BYTES - received->size)
        return 0;
    aw_buffer_append(received, data, size * count);
    return size * count;
}

/* As application/x-www-form-urlencoded, which differs from a URL's escapes in the space. */
static void set_form_option(CURL *easy, CURLoption option, const char *prefix, const char *text)
{
    struct aw_buffer encoded = {0};
    aw_buffer_append_text(&encoded, prefix);
    char *escaped = curl_easy_escape(NULL, text, 0);
    for (const char *next = escaped; *next != '\0';) {
        bool is_space = strncmp(next, "%20", 3) == 0;
        aw_buffer_append_byte(&encoded, is_space ? '+' : (uint8_t)*next);
        next += is_space ? 3 : 1;
    }
    curl_easy_setopt(easy, option, aw_buffer_text(&encoded));
    curl_free(escaped);
    aw_buffer_free(&encoded);
}

static void set_up(struct request *request, const struct curl_slist *headers)
{
    const struct oauth_grant *grant = request->grant;
    CURL *easy = request->easy;
    curl_easy_setopt(easy, CURLOPT_URL, grant->token_url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "avroweld/" AVROWELD_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Else an interrupted request would wait for its name lookup. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &request->received);
    if (grant->ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, grant->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    set_form_option(easy, CURLOPT_USERNAME, "", grant->client_id);
    set_form_option(easy, CURLOPT_PASSWORD, "", grant->client_secret);
    if (grant->scope != NULL)
        set_form_option(easy, CURLOPT_COPYPOSTFIELDS,
                        "grant_type=client_credentials&scope=", grant->scope);
    else
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, "grant_type=client_credentials");
}

static CURLcode perform(CURL *easy, const atomic_bool *interrupted)
{
    CURLM *multi = curl_multi_init();
    curl_multi_add_handle(multi, easy);
    int count = 0;
    while (!atomic_load(interrupted) && curl_multi_perform(multi, &count) == CURLM_OK && count > 0)
        curl_multi_poll(multi, NULL, 0, INTERRUPT_CHECK_MS, NULL);
    const CURLMsg *message = curl_multi_info_read(multi, &count);
    CURLcode code = message != NULL ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi, easy);
    curl_multi_cleanup(multi);
    return code;
}

static bool fail_unanswered(const struct request *request, CURLcode code, struct aw_error *err)
{
    const char *detail = request->detail[0] != '\0' ? request->detail : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "%s\n  set %s to the authority that signed the token server's certificate, "
                       "and use a host name that it lists",
                       detail, request->names->ca_file);
    if (code == CURLE_WRITE_ERROR)
        return AW_FAIL(err, AW_ERROR_RUNTIME, "the answer is over 1 MiB\n  check %s",
                       request->names->token_url);
    return AW_FAIL(err, AW_ERROR_TRANSIENT, "%s\n  if the token server is up, check %s", detail,
                   request->names->token_url);
}

/* Of the server's words only a standard code is shown: the rest may echo the secret. */
static bool fail_refused(const struct request *request, long status, const json_t *body,
                         struct aw_error *err)
{
    static const char *const codes[] = {
        "invalid_request",        "invalid_client", "invalid_grant", "unauthorized_client",
        "unsupported_grant_type", "invalid_scope",  "access_denied", NULL};
    const struct oauth_grant *names = request->names;
    if (status == 408 || status == 429 || status >= 500)
        return AW_FAIL(err, AW_ERROR_TRANSIENT, "HTTP %ld", status);
    const char *code = json_string_value(json_object_get(body, "error"));
    if (code == NULL || text_find_word(codes, code) < 0)
        code = "";
    aw_error_set(err, AW_ERROR_RUNTIME, "HTTP %ld%s%s", status, *code != '\0' ? ", " : "", code);
    if (strcmp(code, "invalid_scope") == 0)
        aw_error_advise(err, "set %s to scopes that the client may have", names->scope);
    else if (status == 400 || status == 401 || status == 403)
        aw_error_advise(err,
                        "check %s and %s, and that the client may use the client credentials "
                        "grant with Basic authentication",
                        names->client_id, names->client_secret);
    else
        aw_error_advise(err, "check %s; a redirect is not followed", names->token_url);
    return false;
}

/* Anything else could end an HTTP header or a SASL message. */
static bool is_visible_ascii(const char *text)
{
    const char *end = text;
    while (*end > ' ' && *end <= '~')
        end++;
    return *end == '\0' && end != text;
}

/* Some servers write the number as a string. */
static int64_t read_life_ms(const json_t *expires_in)
{
    double seconds = json_is_string(expires_in) ? strtod(json_string_value(expires_in), NULL)
                                                : json_number_value(expires_in);
    if (seconds > LONGEST_LIFE_S)
        seconds = LONGEST_LIFE_S;
    return (int64_t)(seconds >= 1 ? seconds : UNSTATED_LIFE_S) * 1000;
}

static bool read_token(const struct request *request, const json_t *body, struct oauth_reply *reply,
                       struct aw_error *err)
{
    const char *token = json_string_value(json_object_get(body, "access_token"));
    const char *type = json_string_value(json_object_get(body, "token_type"));
    if (token == NULL || !is_visible_ascii(token) ||
        (type != NULL && strcasecmp(type, "bearer") != 0))
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "the answer holds no bearer token\n  check that %s is the token endpoint",
                       request->names->token_url);
    reply->token = aw_copy_text(token);
    reply->life_ms = read_life_ms(json_object_get(body, "expires_in"));
    return true;
}

static bool read_reply(struct request *request, struct oauth_reply *reply, struct aw_error *err)
{
    long status = 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(request->easy, CURLINFO_RETRY_AFTER, &seconds);
    reply->retry_after_ms =
        (seconds < LONGEST_RETRY_AFTER_S ? seconds : LONGEST_RETRY_AFTER_S) * 1000;
    json_t *body = json_loads(aw_buffer_text(&request->received), 0, NULL);
    bool granted = status == 200 ? read_token(request, body, reply, err)
                                 : fail_refused(request, status, body, err);
    json_decref(body);
    return granted;
}

bool oauth_request(const struct oauth_grant *grant, const struct oauth_grant *names,
                   const atomic_bool *interrupted, struct oauth_reply *reply, struct aw_error *err)
{
    *reply = (struct oauth_reply){0};
    struct request request = {.grant = grant, .names = names, .easy = curl_easy_init()};
    struct curl_slist *headers = curl_slist_append(NULL, "Accept: application/json");
    set_up(&request, headers);
    CURLcode code = perform(request.easy, interrupted);
    bool granted =
        code == CURLE_OK ? read_reply(&request, reply, err) : fail_unanswered(&request, code, err);
    if (!granted)
        aw_error_prefix(err, "no OAuth token from %.300s", grant->token_url);
    curl_easy_cleanup(request.easy);
    curl_slist_free_all(headers);
    aw_buffer_free(&request.received);
    return granted;
}
