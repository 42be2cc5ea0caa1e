#include "service/job/registry.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_HEADERS = 100
};

static bool is_header_name(const char *name)
{
    const char *end = name;
    while (isalnum((uint8_t)*end) || (*end != '\0' && strchr("!#$%&'*+-.^_`|~", *end) != NULL))
        end++;
    return *end == '\0' && end != name;
}

static bool frames_the_request(const char *name)
{
    return strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0;
}

bool job_read_headers(const struct job_reader *reader, const struct node *node)
{
    struct aw_arena *arena = &reader->job->arena;
    struct job_pairs *headers = &reader->job->registry.headers;
    if (node->count > MOST_HEADERS)
        return NODE_FAIL(node, reader->err, "there are more than the limit of 100 headers");
    headers->items = aw_arena_allocate(arena, node->count, sizeof *headers->items);
    for (size_t i = 0; i < node->count; i++) {
        const struct node *entry = node->children[i];
        if (!is_header_name(entry->key))
            return NODE_FAIL(entry, reader->err,
                             "not an HTTP header name\n  write `Name: value`, with letters, "
                             "digits and `-` in the name");
        if (frames_the_request(entry->key))
            return NODE_FAIL(entry, reader->err, "the client sets this header\n  remove it");
        if (!node_is_given(entry))
            continue;
        const char *value = job_read_text(reader, entry);
        if (value == NULL)
            return false;
        log_hide_secret(value);
        headers->items[headers->count++] =
            (struct job_pair){aw_arena_copy_text(arena, entry->key), value};
    }
    return true;
}

/* NULL for a part that the URL lacks. */
static char *url_part(struct aw_arena *arena, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    char *copy = NULL;
    if (curl_url_get(url, part, &text, flags) == CURLUE_OK && *text != '\0')
        copy = aw_arena_copy_text(arena, text);
    curl_free(text);
    return copy;
}

static bool move_credentials(const struct job_reader *reader, const struct node *node, CURLU *url)
{
    struct aw_arena *arena = &reader->job->arena;
    struct job_registry *registry = &reader->job->registry;
    const char *username = url_part(arena, url, CURLUPART_USER, CURLU_URLDECODE);
    const char *password = url_part(arena, url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    log_hide_secret(password);
    if ((username == NULL && url_part(arena, url, CURLUPART_USER, 0) != NULL) ||
        (password == NULL && url_part(arena, url, CURLUPART_PASSWORD, 0) != NULL))
        return NODE_FAIL(node, reader->err, "the user or password holds a control character");
    if ((username != NULL && registry->username != NULL) ||
        (password != NULL && registry->password != NULL))
        return NODE_FAIL(node, reader->err,
                         "credentials are both in the URL and beside it\n  keep one of the two");
    if (username != NULL)
        registry->username = username;
    if (password != NULL)
        registry->password = password;
    (void)curl_url_set(url, CURLUPART_USER, NULL, 0);
    (void)curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
    return true;
}

static bool read_url(const struct job_reader *reader, const struct node *node, CURLU *url)
{
    struct aw_arena *arena = &reader->job->arena;
    const char *given = reader->job->registry.url;
    if (strncasecmp(given, "http://", 7) != 0 && strncasecmp(given, "https://", 8) != 0)
        return NODE_FAIL(node, reader->err, "the URL must start with http:// or https://");
    if (strstr(strstr(given, "://") + 1, "://") != NULL)
        return NODE_FAIL(node, reader->err,
                         "only one URL can be given\n  for several servers, name their balancer");
    static const char advice[] = "in a user or password, write / ? # @ as %2F %3F %23 %40; or use "
                                 "registry.username and registry.password";
    CURLUcode code = curl_url_set(url, CURLUPART_URL, given, 0);
    if (code != CURLUE_OK)
        return NODE_FAIL(node, reader->err, "not a URL: %s\n  %s", curl_url_strerror(code), advice);
    if (!move_credentials(reader, node, url))
        return false;
    char *bare = url_part(arena, url, CURLUPART_URL, 0);
    if (bare == NULL || strpbrk(bare, "?#@") != NULL)
        return NODE_FAIL(node, reader->err,
                         "the URL can have a path, but no ?, # or @ after the host\n  %s", advice);
    for (size_t length = strlen(bare); bare[length - 1] == '/'; length--)
        bare[length - 1] = '\0';
    reader->job->registry.url = bare;
    return true;
}

static bool check_authentication(const struct job_reader *reader, const struct node *node)
{
    const struct job_registry *registry = &reader->job->registry;
    if (registry->password != NULL && registry->username == NULL)
        return NODE_FAIL(node, reader->err, "there is a password but no `username`");
    if (registry->username != NULL && strchr(registry->username, ':') != NULL)
        return NODE_FAIL(node, reader->err,
                         "a user name cannot hold `:`\n  put what follows it in `password`");
    int ways = (registry->username != NULL) + (registry->token != NULL) +
               (registry->oauth.token_url != NULL);
    for (size_t i = 0; i < registry->headers.count; i++)
        ways += strcasecmp(registry->headers.items[i].name, "Authorization") == 0;
    if (ways > 1)
        return NODE_FAIL(node, reader->err,
                         "there is more than one way to authenticate\n  keep one of `username` "
                         "with `password`, `token`, `oauth`, and an Authorization header");
    return true;
}

static bool check_tls(const struct job_reader *reader, const struct node *node)
{
    const struct job_registry *registry = &reader->job->registry;
    bool has_certificate = registry->tls.certificate_file != NULL;
    if (!has_certificate && (registry->tls.key_file != NULL || registry->tls.key_password != NULL))
        return NODE_FAIL(node, reader->err, "a client key needs a `certificate_file`");
    if ((has_certificate || registry->tls.ca_file != NULL) &&
        strncmp(registry->url, "https:", 6) != 0)
        return NODE_FAIL(node, reader->err,
                         "applies only to an https:// URL\n  change registry.url, or remove this");
    return true;
}

bool job_validate_registry(const struct job_reader *reader, const struct node *registry)
{
    CURLU *url = curl_url();
    if (url == NULL)
        abort();
    bool ok = read_url(reader, node_get(registry, "url"), url);
    curl_url_cleanup(url);
    return ok && check_authentication(reader, registry) &&
           check_tls(reader, node_get(registry, "tls"));
}
