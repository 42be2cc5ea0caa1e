#include "service/job/override.h"

#include "service/base/text.h"
#include "service/job/quantity.h"
#include "service/job/settings.h"

struct override {
    struct aw_arena *arena;
    const char *flag;
    struct aw_error *err;
};

static struct node *new_node(const struct override *override, enum node_kind kind, const char *text)
{
    struct node *node = aw_arena_allocate(override->arena, 1, sizeof *node);
    *node = (struct node){.kind = kind, .is_literal = true, .origin = override->flag};
    node->text = aw_arena_copy_text(override->arena, text);
    return node;
}

static struct node *scalar_of_json(const struct override *override, const json_t *json)
{
    if (json_is_string(json))
        return new_node(override, NODE_TEXT, json_string_value(json));
    struct aw_buffer text = {0};
    text_append_json(&text, json, JSON_REAL_PRECISION(15));
    struct node *node = new_node(override, NODE_TEXT, aw_buffer_text(&text));
    node->is_null = json_is_null(json);
    aw_buffer_free(&text);
    return node;
}

static struct node *node_of_json(const struct override *override, json_t *json)
{
    if (!json_is_array(json) && !json_is_object(json))
        return scalar_of_json(override, json);
    struct node *node = new_node(override, json_is_array(json) ? NODE_LIST : NODE_MAP, "");
    for (size_t i = 0; i < json_array_size(json); i++)
        node_add(override->arena, node, NULL, node_of_json(override, json_array_get(json, i)));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json, key, value)
    {
        node_add(override->arena, node, aw_arena_copy_text(override->arena, key),
                 node_of_json(override, value));
    }
    return node;
}

/* jansson's own message quotes the input, which may be a secret. */
static struct node *parse_json(const struct override *override, const char *path, const char *text)
{
    json_error_t problem;
    json_t *json = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
    if (json == NULL) {
        bool is_repeat = json_error_code(&problem) == json_error_duplicate_key;
        aw_error_set(override->err, AW_ERROR_USAGE,
                     "--set-json: %s: %s at character %d of the value\n"
                     "  write it as in --set-json 'inputs.0.fields=[\"id\",\"total\"]'",
                     path, is_repeat ? "a repeated key" : "invalid JSON", problem.position);
        return NULL;
    }
    struct node *node = node_of_json(override, json);
    json_decref(json);
    return node;
}

/* The child that `key` names, added as null if it is new. */
static struct node *enter(const struct override *override, struct node *parent, enum node_kind kind,
                          const char *key)
{
    if (parent->kind != kind)
        *parent = (struct node){
            .kind = kind, .origin = override->flag, .parent = parent->parent, .key = parent->key};
    struct node *child = node_get(parent, key);
    if (kind == NODE_LIST) {
        int64_t index = 0;
        if (!quantity_parse_count(key, &index) || (size_t)index > parent->count) {
            aw_error_set(override->err, AW_ERROR_USAGE,
                         "the list has no item `%s`\n  items count from 0, and %zu adds one", key,
                         parent->count);
            return NULL;
        }
        child = (size_t)index < parent->count ? parent->children[index] : NULL;
    }
    if (child == NULL) {
        child = new_node(override, NODE_TEXT, "");
        node_add(override->arena, parent, kind == NODE_MAP ? key : NULL, child);
    }
    return child;
}

/* `setting` is NULL below a key that the table lacks, which reading then reports. */
static struct node *find_target(const struct override *override, struct node *node,
                                const struct setting *setting, const char *path)
{
    bool is_list = setting != NULL && setting_is_list(setting);
    bool has_rows =
        setting != NULL && (setting->form == SETTING_SECTION || setting_holds_inputs(setting) ||
                            setting->form == SETTING_MATCH);
    size_t length = has_rows || setting == NULL ? strcspn(path, ".") : strlen(path);
    const char *key = aw_arena_copy_span(override->arena, path, length);
    struct node *child = enter(override, node, is_list ? NODE_LIST : NODE_MAP, key);
    if (child == NULL || path[length] == '\0' || setting == NULL)
        return child;
    const struct setting *row = is_list ? setting_find("inputs[]") : setting_child(setting, key);
    return find_target(override, child, row, path + length + 1);
}

bool node_override(struct aw_arena *arena, struct node *root, const char *assignment, bool is_json,
                   struct aw_error *err)
{
    const struct override override = {arena, is_json ? "--set-json" : "--set", err};
    const char *equals = strchr(assignment, '=');
    if (equals == NULL || equals == assignment)
        return AW_FAIL(err, AW_ERROR_USAGE,
                       "%s takes PATH=VALUE\n  as in --set inputs.0.topic=orders", override.flag);
    const char *path = aw_arena_copy_span(arena, assignment, (size_t)(equals - assignment));
    if (!text_is_utf8(assignment, strlen(assignment)))
        return AW_FAIL(err, AW_ERROR_USAGE, "%s: %s: not UTF-8 text", override.flag, path);
    struct node *value = is_json ? parse_json(&override, path, equals + 1)
                                 : new_node(&override, NODE_TEXT, equals + 1);
    if (value == NULL)
        return false;
    struct node *target = find_target(&override, root, setting_find(""), path);
    if (target == NULL) {
        aw_error_prefix(err, "%s: %s", override.flag, path);
        return false;
    }
    value->parent = target->parent;
    value->key = target->key;
    *target = *value;
    for (size_t i = 0; i < target->count; i++)
        target->children[i]->parent = target;
    return true;
}
