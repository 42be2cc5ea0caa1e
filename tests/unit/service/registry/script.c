#include "tests/unit/service/registry/script.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"

enum {
    MAX_RULES = 16,
    RECORD_SIZE = 4096,
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct transport *memory;
static struct registry *back_door;
static struct script_rule rules[MAX_RULES];
static size_t rule_count;
static size_t widest;
static json_t *counts; /* by request */

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *unquote(const char *text, struct aw_buffer *out)
{
    for (; *text != '\0'; text++)
        aw_buffer_append_text(out, *text == '`'    ? "\\\""
                                   : *text == '\'' ? "\""
                                                   : (char[]){*text, '\0'});
    return aw_buffer_text(out);
}

static const struct script_rule *take_rule(const char *request)
{
    for (size_t i = rule_count; i-- > 0;) {
        struct script_rule *rule = &rules[i];
        if (rule->times >= 0 && starts_with(request, rule->request)) {
            rule->times = rule->times == 1 ? -1 : rule->times - (rule->times > 0);
            return rule;
        }
    }
    return NULL;
}

static void follow(const struct script_rule *rule, struct transport_exchange *exchange)
{
    if (rule->before != NULL)
        rule->before();
    if (rule->status == 0) {
        aw_error_set(&exchange->error, AW_ERROR_TRANSIENT, "no answer");
        return;
    }
    struct aw_buffer text = {0};
    unquote(rule->body != NULL ? rule->body : "", &text);
    json_t *body = exchange->request.as_text && rule->status == HTTP_OK
                       ? json_string(aw_buffer_text(&text))
                       : json_loads(aw_buffer_text(&text), 0, NULL);
    exchange->reply = (struct transport_reply){rule->status, body, rule->retry_after_ms};
    aw_buffer_free(&text);
}

static void exchange(struct transport *transport, struct transport_exchange *exchanges,
                     size_t count, const atomic_bool *interrupted)
{
    (void)transport;
    pthread_mutex_lock(&lock);
    widest = count > widest ? count : widest;
    for (size_t i = 0; i < count; i++) {
        const struct transport_request *request = &exchanges[i].request;
        char *line = aw_format_text("%s %s", request->body != NULL ? "POST" : "GET", request->path);
        json_object_set_new(counts, line,
                            json_integer(json_integer_value(json_object_get(counts, line)) + 1));
        const struct script_rule *rule = take_rule(line);
        if (rule != NULL)
            follow(rule, &exchanges[i]);
        else
            memory->exchange(memory, &exchanges[i], 1, interrupted);
        free(line);
    }
    pthread_mutex_unlock(&lock);
}

static void destroy(struct transport *transport)
{
    (void)transport;
    registry_destroy(back_door);
    json_decref(counts);
}

struct registry *script_start(void)
{
    static struct transport scripted = {"scripted", "scripted", exchange, destroy};
    memory = transport_in_memory();
    back_door = registry_over(memory);
    counts = json_object();
    widest = 0;
    rule_count = 0;
    return registry_over(&scripted);
}

void script_add(struct script_rule rule)
{
    pthread_mutex_lock(&lock);
    assert_true(rule_count < MAX_RULES);
    rules[rule_count++] = rule;
    pthread_mutex_unlock(&lock);
}

void script_clear(void)
{
    pthread_mutex_lock(&lock);
    rule_count = 0;
    pthread_mutex_unlock(&lock);
}

size_t script_count(const char *request)
{
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (void *at = json_object_iter(counts); at != NULL; at = json_object_iter_next(counts, at)) {
        if (starts_with(json_object_iter_key(at), request))
            count += (size_t)json_integer_value(json_object_iter_value(at));
    }
    pthread_mutex_unlock(&lock);
    return count;
}

size_t script_widest(void)
{
    return widest;
}

uint32_t script_register(const char *subject, const char *schema)
{
    struct aw_buffer text = {0};
    struct aw_error err;
    uint32_t id = 0;
    pthread_mutex_lock(&lock);
    enum registry_status status =
        registry_register(back_door, subject, unquote(schema, &text), &id, &err);
    pthread_mutex_unlock(&lock);
    aw_buffer_free(&text);
    assert_int_equal(status, REGISTRY_OK);
    return id;
}

const char *script_record(const char *name, const char *fields)
{
    static char record[RECORD_SIZE];
    struct aw_buffer list = {0};
    while (*fields != '\0') {
        int length = (int)strcspn(fields, " ");
        aw_buffer_printf(&list, "%s{'name':'%.*s','type':'int'}", list.size > 0 ? "," : "", length,
                         fields);
        fields += length + (fields[length] == ' ');
    }
    (void)snprintf(record, sizeof record, "{'type':'record','name':'%s','fields':[%s]}", name,
                   aw_buffer_text(&list));
    aw_buffer_free(&list);
    return record;
}
