#include "service/job/value.h"

#include <ctype.h>
#include <strings.h>

#include "service/base/text.h"
#include "service/job/expression.h"
#include "service/job/kafka.h"
#include "service/job/pattern.h"
#include "service/job/registry.h"

_Static_assert(sizeof(enum job_mode) == sizeof(int), "a word's index is stored as an int");

static bool check_name(const struct job_reader *reader, const struct node *node,
                       enum setting_form form)
{
    if (form == SETTING_TOPIC && !job_is_topic_name(node->text))
        return NODE_FAIL(node, reader->err,
                         "`%.260s` is not a topic name\n  Kafka allows up to 249 ASCII letters, "
                         "digits, `.`, `_` and `-`",
                         node->text);
    bool is_full = form == SETTING_FULL_NAME;
    if ((is_full || form == SETTING_FIELD_NAME) && !job_is_avro_name(node->text, is_full))
        return NODE_FAIL(node, reader->err,
                         "`%.200s` is not an Avro name\n  use ASCII letters, digits and `_`, with "
                         "no digit first%s",
                         node->text, is_full ? ", and dots between the parts" : " and no dots");
    return true;
}

static bool read_name(const struct job_reader *reader, const struct node *node,
                      enum setting_form form, const char **member)
{
    *member = job_read_text(reader, node);
    return *member != NULL && check_name(reader, node, form);
}

static bool refuse_word(const struct job_reader *reader, const struct node *node,
                        const char *expected, const char *const *words)
{
    aw_error_set(reader->err, AW_ERROR_USAGE, "`%.200s` is not %s", node->text, expected);
    node_locate(node, reader->err);
    text_suggest(reader->err, node->text, words);
    return false;
}

static bool read_word(const struct job_reader *reader, const struct setting *setting,
                      const struct node *node, void *member)
{
    if (!job_expect_kind(reader, node, NODE_TEXT))
        return false;
    int index = text_find_word(setting->words, node->text);
    if (index < 0)
        return refuse_word(reader, node, "a valid value", setting->words);
    memcpy(member, &index, sizeof index);
    return true;
}

static bool read_boolean(const struct job_reader *reader, const struct node *node, bool *member)
{
    static const char *const words[] = {"false", "true", NULL};
    if (!job_expect_kind(reader, node, NODE_TEXT))
        return false;
    *member = strcasecmp(node->text, "true") == 0;
    return *member || strcasecmp(node->text, "false") == 0 ||
           refuse_word(reader, node, "a valid value", words);
}

static bool read_quantity(const struct job_reader *reader, const struct setting *setting,
                          const struct node *node, int64_t *member)
{
    static const char *const expected[] = {
        [QUANTITY_COUNT] = "a count\n  write digits alone, as in 1000",
        [QUANTITY_DURATION] = "a duration\n  give whole milliseconds with a unit (ms, s, m, h or "
                              "d), as in 100ms or 1.5s",
        [QUANTITY_SIZE] =
            "a size\n  give whole bytes with a unit (B, KiB, MiB, GiB, kB, MB or GB), "
            "as in 512MiB",
    };
    if (!job_expect_kind(reader, node, NODE_TEXT))
        return false;
    if (!quantity_parse(setting->quantity, node->text, member))
        return NODE_FAIL(node, reader->err, "`%.200s` is not %s", node->text,
                         expected[setting->quantity]);
    if (*member >= setting->minimum && *member <= setting->maximum)
        return true;
    bool is_low = *member < setting->minimum;
    struct aw_buffer limit = {0};
    quantity_write(setting->quantity, is_low ? setting->minimum : setting->maximum, &limit);
    aw_error_set(reader->err, AW_ERROR_USAGE, "must be at %s %s", is_low ? "least" : "most",
                 aw_buffer_text(&limit));
    aw_buffer_free(&limit);
    node_locate(node, reader->err);
    return false;
}

static bool check_path(const struct job_reader *reader, const struct node *node, const char *path)
{
    size_t length = strlen(path);
    if (length == 0 || path[0] == '.' || path[length - 1] == '.' || strstr(path, "..") != NULL)
        return NODE_FAIL(node, reader->err,
                         "`%.200s` is not a path\n  join field names with dots, as in ship.city",
                         path);
    return true;
}

static bool read_list(const struct job_reader *reader, const struct setting *setting,
                      const struct node *node, const char ***member, size_t *count)
{
    if (!job_expect_kind(reader, node, NODE_LIST))
        return false;
    *count = node->count;
    if (*count < (size_t)setting->minimum)
        return NODE_FAIL(node, reader->err, "the list is empty\n  name at least one, or remove it");
    *member = aw_arena_allocate(&reader->job->arena, *count, sizeof **member);
    for (size_t i = 0; i < *count; i++) {
        const struct node *item = node->children[i];
        const char *text = job_read_text(reader, item);
        if (text == NULL || (setting->form != SETTING_SUBJECTS && !check_path(reader, item, text)))
            return false;
        (*member)[i] = text;
    }
    return true;
}

static bool read_renames(const struct job_reader *reader, const struct node *node,
                         struct aw_rename **renames, size_t *count)
{
    struct aw_arena *arena = &reader->job->arena;
    *renames = aw_arena_allocate(arena, node->count, sizeof **renames);
    for (size_t i = 0; i < node->count; i++) {
        const struct node *entry = node->children[i];
        if (!check_path(reader, entry, entry->key))
            return false;
        if (!node_is_given(entry))
            continue;
        struct aw_rename *rename = &(*renames)[(*count)++];
        rename->path = aw_arena_copy_text(arena, entry->key);
        if (!read_name(reader, entry, SETTING_FIELD_NAME, &rename->name))
            return false;
    }
    return true;
}

static bool read_casts(const struct job_reader *reader, const struct setting *setting,
                       const struct node *node, struct aw_selection *selection)
{
    struct aw_arena *arena = &reader->job->arena;
    selection->casts = aw_arena_allocate(arena, node->count, sizeof *selection->casts);
    for (size_t i = 0; i < node->count; i++) {
        const struct node *entry = node->children[i];
        if (!check_path(reader, entry, entry->key))
            return false;
        if (!node_is_given(entry))
            continue;
        const char *spelling = job_read_text(reader, entry);
        if (spelling == NULL)
            return false;
        if (strchr(spelling, '(') != NULL && strchr(spelling, ')') == NULL)
            return NODE_FAIL(entry, reader->err,
                             "the type ends at `%.40s`\n  inside {...} a comma ends a value; use "
                             "quotes, as in \"decimal(10,2)\"",
                             spelling);
        const struct aw_type *type = aw_type_from_spelling(arena, spelling, reader->err);
        if (type == NULL && strstr(spelling, "decimal") == NULL)
            return refuse_word(reader, entry, "a primitive or logical type", setting->words);
        if (type == NULL) {
            node_locate(entry, reader->err);
            return false;
        }
        selection->casts[selection->cast_count++] =
            (struct aw_cast){aw_arena_copy_text(arena, entry->key), type};
    }
    return true;
}

static bool read_offsets(const struct job_reader *reader, const struct node *node,
                         struct job_position *position)
{
    if (node->count == 0)
        return NODE_FAIL(node, reader->err, "the map is empty\n  write it as in {0: 120, 1: 98}");
    position->kind = JOB_AT_OFFSETS;
    position->offsets =
        aw_arena_allocate(&reader->job->arena, node->count, sizeof *position->offsets);
    for (size_t i = 0; i < node->count; i++) {
        const struct node *entry = node->children[i];
        int64_t partition = 0;
        int64_t offset = 0;
        /* With no leading zeros, distinct keys are distinct partitions. */
        if (!quantity_parse_count(entry->key, &partition) || partition > INT32_MAX ||
            (entry->key[0] == '0' && entry->key[1] != '\0'))
            return NODE_FAIL(entry, reader->err,
                             "not a partition number\n  write it as in {0: 120, 1: 98}");
        if (entry->kind != NODE_TEXT || !quantity_parse_count(entry->text, &offset))
            return NODE_FAIL(entry, reader->err, "an offset is a whole number, from 0");
        position->offsets[position->offset_count++] =
            (struct job_offset){(int32_t)partition, offset};
    }
    return true;
}

static bool read_position(const struct job_reader *reader, const struct setting *setting,
                          const struct node *node, struct job_position *position)
{
    if (node->kind == NODE_MAP)
        return read_offsets(reader, node, position);
    if (!job_expect_kind(reader, node, NODE_TEXT))
        return false;
    if (text_find_word(setting->words, node->text) >= 0) {
        position->kind = strcmp(node->text, "earliest") == 0 ? JOB_AT_EARLIEST : JOB_AT_END;
        return true;
    }
    if (!isdigit((uint8_t)node->text[0]))
        return refuse_word(reader, node, "a valid word, a time or {PARTITION: OFFSET}",
                           setting->words);
    position->kind = JOB_AT_TIME;
    if (!quantity_parse_time(node->text, &position->time_ms) || position->time_ms < 0)
        return NODE_FAIL(node, reader->err,
                         "`%.200s` is not an RFC 3339 time since 1970\n  give the date, time and "
                         "zone, as in 2024-05-01T09:30:00Z; or offsets, as in {0: 120}",
                         node->text);
    return true;
}

static bool read_stream(const struct job_reader *reader, const struct node *node)
{
    struct job *job = reader->job;
    if (!job_expect_kind(reader, node, NODE_TEXT))
        return false;
    const char **topics = aw_arena_allocate(&job->arena, job->input_count + 1, sizeof *topics);
    size_t count = 0;
    bool is_found = false;
    for (size_t i = 0; i < job->input_count - job->side_count; i++) {
        const struct job_input *input = &job->inputs[i];
        if (input->topic == NULL)
            continue;
        topics[count++] = input->topic;
        /* The topic may be a side as well, and an entry with a match can only be that. */
        if (strcmp(input->topic, node->text) == 0 &&
            (!is_found || job->inputs[job->enrich.stream].match.kind != JOB_MATCH_NONE)) {
            job->enrich.stream = i;
            is_found = true;
        }
    }
    return is_found || refuse_word(reader, node, "the topic of an input", topics);
}

static bool read_pattern(const struct job_reader *reader, const struct node *node,
                         struct job_input *input)
{
    input->pattern = job_read_text(reader, node);
    if (input->pattern == NULL)
        return false;
    input->compiled_pattern = pattern_compile(&reader->job->arena, input->pattern, reader->err);
    if (input->compiled_pattern == NULL)
        node_locate(node, reader->err);
    return input->compiled_pattern != NULL;
}

static bool read_address(const struct job_reader *reader, const struct node *node)
{
    struct job *job = reader->job;
    const char *text = job_read_text(reader, node);
    if (text == NULL)
        return false;
    const char *colon = strrchr(text, ':');
    size_t length = colon != NULL ? (size_t)(colon - text) : 0;
    bool is_bracketed = length > 2 && text[0] == '[' && text[length - 1] == ']';
    int64_t port = 0;
    if (!quantity_parse_count(colon != NULL ? colon + 1 : text, &port) || port > UINT16_MAX ||
        (!is_bracketed && strspn(text, LETTERS_AND_DIGITS ".-_") < length))
        return NODE_FAIL(
            node, reader->err,
            "`%.200s` is not HOST:PORT\n  write it as in 0.0.0.0:8080 or \"[::]:8080\"", text);
    job->http.port = (uint16_t)port;
    if (is_bracketed)
        job->http.host = aw_arena_copy_span(&job->arena, text + 1, length - 2);
    else
        job->http.host = length > 0 ? aw_arena_copy_span(&job->arena, text, length) : "0.0.0.0";
    return true;
}

bool job_read_value(const struct job_reader *reader, const struct setting *setting,
                    const struct node *node, void *base)
{
    void *member = (char *)base + setting->offset;
    void *count = (char *)base + setting->count_offset;
    struct job_input *input = base;
    switch (setting->form) {
    case SETTING_BOOLEAN:
        return read_boolean(reader, node, member);
    case SETTING_WORD:
        return read_word(reader, setting, node, member);
    case SETTING_QUANTITY:
        return read_quantity(reader, setting, node, member);
    case SETTING_SUBJECTS:
    case SETTING_PATHS:
        return read_list(reader, setting, node, member, count);
    case SETTING_MATCH_PATHS:
        return job_read_match_half(reader, node, &input->match, member);
    case SETTING_EXPRESSION:
        return job_read_expression(reader, node, member);
    case SETTING_EXPRESSIONS:
        return job_read_expressions(reader, node, member);
    case SETTING_EXPRESSION_LIST:
        return job_read_expression_list(reader, node, member);
    case SETTING_KEY:
        return job_read_key(reader, node, member);
    case SETTING_VARS:
        return job_read_vars(reader, node, member);
    case SETTING_RENAMES:
        return job_expect_kind(reader, node, NODE_MAP) && read_renames(reader, node, member, count);
    case SETTING_CASTS:
        return job_expect_kind(reader, node, NODE_MAP) &&
               read_casts(reader, setting, node, &input->selection);
    case SETTING_POSITION:
        return read_position(reader, setting, node, member);
    case SETTING_PATTERN:
        return read_pattern(reader, node, input);
    case SETTING_STREAM:
        return read_stream(reader, node);
    case SETTING_ADDRESS:
        return read_address(reader, node);
    case SETTING_HEADERS:
        return job_expect_kind(reader, node, NODE_MAP) && job_read_headers(reader, node);
    case SETTING_KAFKA:
        return job_expect_kind(reader, node, NODE_MAP) && job_read_kafka(reader, node);
    default:
        if (setting->secrecy == SETTING_SECRET && node->kind == NODE_TEXT)
            log_hide_secret(node->text);
        return read_name(reader, node, setting->form, member);
    }
}
