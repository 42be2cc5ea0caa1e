/* A job as JSON: each form of value, from its member. */
#include "service/base/text.h"
#include "service/job/properties.h"

/* The job, or one of its inputs. */
struct described {
    const struct job *job;
    size_t input;
    const void *base;
};

static json_t *describe_section(const struct described *described, const struct setting *section);

/* NULL, which leaves a setting out, in place of an empty list or map. */
static json_t *unless_empty(json_t *json)
{
    if (json_array_size(json) > 0 || json_object_size(json) > 0)
        return json;
    json_decref(json);
    return NULL;
}

static json_t *take_text(struct aw_buffer *text)
{
    json_t *json = json_string(aw_buffer_text(text));
    aw_buffer_free(text);
    return json;
}

static json_t *describe_text(const char *text, enum setting_secrecy secrecy)
{
    if (text == NULL)
        return NULL;
    return json_string(secrecy == SETTING_PUBLIC ? text : TEXT_MASK);
}

static json_t *describe_inputs(const struct job *job, size_t first, size_t end)
{
    json_t *list = json_array();
    for (size_t i = first; i < end; i++) {
        const struct described input = {job, i, &job->inputs[i]};
        json_array_append_new(list, describe_section(&input, setting_find("inputs[]")));
    }
    return unless_empty(list);
}

static json_t *describe_quantity(enum quantity_kind kind, int64_t value)
{
    if (kind == QUANTITY_COUNT)
        return json_integer(value);
    struct aw_buffer text = {0};
    quantity_write(kind, value, &text);
    return take_text(&text);
}

static json_t *describe_list(const char *const *items, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(items[i]));
    return unless_empty(list);
}

static json_t *describe_renames(const struct aw_rename *renames, size_t count)
{
    json_t *map = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(map, renames[i].path, json_string(renames[i].name));
    return unless_empty(map);
}

static json_t *describe_casts(const struct aw_selection *selection)
{
    json_t *map = json_object();
    for (size_t i = 0; i < selection->cast_count; i++) {
        struct aw_buffer type = {0};
        aw_type_describe(selection->casts[i].type, &type);
        json_object_set_new(map, selection->casts[i].path, take_text(&type));
    }
    return unless_empty(map);
}

static json_t *describe_expression(const struct aw_expr *expr)
{
    return expr != NULL ? json_string(expr->text) : NULL;
}

static json_t *describe_expressions(const struct job_expressions *list)
{
    json_t *map = json_object();
    for (size_t i = 0; i < list->count; i++)
        json_object_set_new(map, list->items[i].name, describe_expression(list->items[i].expr));
    return unless_empty(map);
}

static json_t *describe_expression_list(const struct job_expressions *list)
{
    json_t *array = list->count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, describe_expression(list->items[i].expr));
    return array;
}

static json_t *describe_key(const struct job_key *key)
{
    return key->is_record || key->parts.count == 0 ? describe_expressions(&key->parts)
                                                   : describe_expression(key->parts.items->expr);
}

static json_t *describe_position(const struct setting *setting, const struct job_position *position)
{
    if (position->kind == JOB_AT_TIME)
        return json_string(text_of_time(position->time_ms).text);
    if (position->kind == JOB_AT_EARLIEST)
        return json_string("earliest");
    if (position->kind == JOB_AT_END)
        return json_string(text_find_word(setting->words, "end") >= 0 ? "end" : "latest");
    json_t *map = json_object();
    for (size_t i = 0; i < position->offset_count; i++) {
        char partition[16];
        (void)snprintf(partition, sizeof partition, "%d", position->offsets[i].partition);
        json_object_set_new(map, partition, json_integer(position->offsets[i].offset));
    }
    return map;
}

static json_t *describe_pairs(const struct job_pairs *pairs, bool are_secrets)
{
    json_t *map = json_object();
    for (size_t i = 0; i < pairs->count; i++) {
        const struct job_pair *pair = &pairs->items[i];
        enum setting_secrecy secrecy = are_secrets ? SETTING_SECRET : property_secrecy(pair->name);
        json_object_set_new(map, pair->name, describe_text(pair->value, secrecy));
    }
    return unless_empty(map);
}

static json_t *describe_match(const struct described *described, const struct setting *setting,
                              const struct job_match *match)
{
    if (match->kind == JOB_MATCH_FIELDS)
        return describe_section(described, setting);
    return match->kind == JOB_MATCH_KEY ? json_string(setting->words[0]) : NULL;
}

static json_t *describe_address(const char *host, uint16_t port)
{
    return strchr(host, ':') != NULL ? json_sprintf("[%s]:%u", host, port)
                                     : json_sprintf("%s:%u", host, port);
}

static json_t *describe_value(const struct described *described, const struct setting *setting)
{
    const struct job *job = described->job;
    const void *member = (const char *)described->base + setting->offset;
    const void *count = (const char *)described->base + setting->count_offset;
    const struct aw_selection *selection = &job->inputs[described->input].selection;
    int index = 0;
    switch (setting->form) {
    case SETTING_SECTION:
        return describe_section(described, setting);
    case SETTING_INPUTS:
        return describe_inputs(job, 0, job->input_count - job->side_count);
    case SETTING_SIDES:
        return describe_inputs(job, job->input_count - job->side_count, job->input_count);
    case SETTING_BOOLEAN:
        return json_boolean(*(const bool *)member);
    case SETTING_WORD:
        memcpy(&index, member, sizeof index);
        return json_string(setting->words[index]);
    case SETTING_QUANTITY:
        return describe_quantity(setting->quantity, *(const int64_t *)member);
    case SETTING_SUBJECTS:
    case SETTING_PATHS:
    case SETTING_MATCH_PATHS:
        return describe_list(*(const char *const *const *)member, *(const size_t *)count);
    case SETTING_RENAMES:
        return describe_renames(*(const struct aw_rename *const *)member, *(const size_t *)count);
    case SETTING_CASTS:
        return describe_casts(selection);
    case SETTING_POSITION:
        return describe_position(setting, member);
    case SETTING_MATCH:
        return describe_match(described, setting, member);
    case SETTING_STREAM:
        return json_string(job->inputs[job->enrich.stream].topic);
    case SETTING_ADDRESS:
        return describe_address(job->http.host, job->http.port);
    case SETTING_EXPRESSION:
        return describe_expression(*(const struct aw_expr *const *)member);
    case SETTING_EXPRESSIONS:
        return describe_expressions(member);
    case SETTING_EXPRESSION_LIST:
        return describe_expression_list(member);
    case SETTING_KEY:
        return describe_key(member);
    case SETTING_VARS:
    case SETTING_HEADERS:
    case SETTING_KAFKA:
        return describe_pairs(member, setting->form != SETTING_KAFKA);
    default:
        return describe_text(*(const char *const *)member, setting->secrecy);
    }
}

static json_t *describe_section(const struct described *described, const struct setting *section)
{
    json_t *map = json_object();
    SETTING_EACH_CHILD (row, section) {
        if (!setting_applies(row, described->job, described->input))
            continue;
        json_t *value = describe_value(described, row);
        if (value != NULL)
            json_object_set_new(map, setting_key(row), value);
    }
    return unless_empty(map);
}

json_t *job_describe(const struct job *job)
{
    json_t *description = describe_section(&(struct described){job, 0, job}, setting_find(""));
    if (job->dead_letter.topic == NULL)
        json_object_del(description, "dead_letter");
    return description;
}
