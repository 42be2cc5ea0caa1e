#include "service/job/section.h"

#include "service/base/text.h"
#include "service/job/value.h"

enum {
    MOST_KEYS = 32
};

/* The one row that has this key, in whichever section. */
static const struct setting *find_elsewhere(const char *key)
{
    const struct setting *found = NULL;
    for (size_t i = 1; i < setting_count; i++) {
        if (strcmp(setting_key(&settings[i]), key) != 0)
            continue;
        if (found != NULL)
            return NULL;
        found = &settings[i];
    }
    return found;
}

static bool refuse_key(const struct setting *section, const struct node *node, struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_USAGE, "unknown key");
    node_locate(node, err);
    const struct setting *elsewhere = find_elsewhere(node->key);
    if (elsewhere != NULL) {
        aw_error_advise(err, "there is a setting `%s`; check the indentation", elsewhere->path);
    } else if (strchr(node->key, '.') != NULL) {
        aw_error_advise(err, "nest the keys, as in `output: {topic: x}`; Kafka properties go "
                             "under `kafka`");
    } else {
        const char *keys[MOST_KEYS + 1] = {0};
        size_t count = 0;
        SETTING_EACH_CHILD (row, section) {
            if (count < MOST_KEYS)
                keys[count++] = setting_key(row);
        }
        text_suggest(err, node->key, keys);
    }
    return false;
}

/* Adds the entries of `inputs`, or of `sides`, to those that the job has. */
static bool read_inputs(const struct job_reader *reader, const struct setting *list,
                        const struct node *node)
{
    struct job *job = reader->job;
    if (!job_expect_kind(reader, node, NODE_LIST))
        return false;
    if (node->count == 0 && list->is_required)
        return NODE_FAIL(node, reader->err, "the list is empty\n  add `- topic: NAME`");
    for (size_t i = 0; i < node->count; i++) {
        struct job_input input = {
            .setting = aw_arena_printf(&job->arena, "%s.%zu", list->path, i),
            .role = list->form == SETTING_SIDES ? JOB_SIDE : JOB_INPUT,
        };
        if (!job_read_section(reader, setting_find("inputs[]"), node->children[i], &input))
            return false;
        AW_PUSH(&job->arena, job->inputs, job->input_count, input);
        job->side_count += input.role == JOB_SIDE;
    }
    return true;
}

static size_t count_paths(const struct node *node)
{
    return node->kind == NODE_LIST ? node->count : 1;
}

static bool read_match(const struct job_reader *reader, const struct setting *setting,
                       const struct node *node, struct job_input *input)
{
    if (node->kind == NODE_TEXT && text_find_word(setting->words, node->text) >= 0) {
        input->match.kind = JOB_MATCH_KEY;
        return true;
    }
    if (node->kind != NODE_MAP)
        return NODE_FAIL(node, reader->err, "expected `key`, or {stream: PATH, side: PATH}");
    input->match.kind = JOB_MATCH_FIELDS;
    if (!job_read_section(reader, setting, node, input))
        return false;
    if (count_paths(node_get(node, "stream")) != count_paths(node_get(node, "side")))
        return NODE_FAIL(node, reader->err, "`stream` and `side` need the same number of paths");
    return true;
}

/* `parent` is the node to blame for a missing key. */
static bool read_absent(const struct job_reader *reader, const struct setting *row,
                        const struct node *parent, void *base)
{
    if (row->form == SETTING_SECTION) {
        SETTING_EACH_CHILD (child, row) {
            if (!read_absent(reader, child, parent, base))
                return false;
        }
        return true;
    }
    /* A row of an entry serves `inputs` and `sides` alike, and the node says which it is. */
    const char *entry = strstr(row->path, "[].");
    if (row->is_required)
        return NODE_FAIL(parent, reader->err, "`%s` is missing or empty\n  it is required. %s",
                         entry != NULL ? entry + strlen("[].") : row->path, row->help);
    if (row->fallback == NULL)
        return true;
    const struct node fallback = {.kind = NODE_TEXT, .text = row->fallback, .origin = "default"};
    return job_read_value(reader, row, &fallback, base);
}

static bool read_given(const struct job_reader *reader, const struct setting *row,
                       const struct node *node, void *base)
{
    switch (row->form) {
    case SETTING_SECTION:
        return job_read_section(reader, row, node, base);
    case SETTING_INPUTS:
    case SETTING_SIDES:
        return read_inputs(reader, row, node);
    case SETTING_MATCH:
        return read_match(reader, row, node, base);
    default:
        return job_read_value(reader, row, node, base);
    }
}

bool job_read_section(const struct job_reader *reader, const struct setting *section,
                      const struct node *node, void *base)
{
    if (!job_expect_kind(reader, node, NODE_MAP)) {
        aw_error_advise(reader->err, "write keys with values here, as in `%s: ...`",
                        setting_key(setting_next_child(section, NULL)));
        return false;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (setting_child(section, node->children[i]->key) == NULL)
            return refuse_key(section, node->children[i], reader->err);
    }
    SETTING_EACH_CHILD (row, section) {
        const struct node *child = node_get(node, setting_key(row));
        if (node_is_given(child) ? !read_given(reader, row, child, base)
                                 : !read_absent(reader, row, child != NULL ? child : node, base))
            return false;
    }
    return true;
}
