#include "service/cli/plan_text.h"

#include <sys/param.h>

#include "service/base/text.h"
#include "service/cli/layout.h"

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static json_int_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* The input's type, then its name and conversion where those are worth a mention. */
static const char *describe_source(struct aw_arena *arena, const json_t *source, const char *path)
{
    if (!json_is_object(source))
        return "-";
    const char *cell = text_at(source, "type");
    const char *conversion = text_at(source, "conversion");
    if (strcmp(text_at(source, "path"), path) != 0 && *text_at(source, "path") != '\0')
        cell = aw_arena_printf(arena, "%s: %s", text_at(source, "path"), cell);
    if (strcmp(conversion, "copy") != 0 && strcmp(conversion, "fields") != 0)
        cell = aw_arena_printf(arena, "%s (%s)", cell, conversion);
    return cell;
}

/* Column 0 is the field's path, 1 its type in the output, and the rest are the inputs. */
enum {
    FIRST_INPUT_COLUMN = 2
};

static const json_t *source_at(const json_t *field, size_t column)
{
    return json_array_get(json_object_get(field, "inputs"), column - FIRST_INPUT_COLUMN);
}

static const char *field_cell(struct aw_arena *arena, const json_t *field, size_t column)
{
    const char *path = text_at(field, "path");
    if (column >= FIRST_INPUT_COLUMN)
        return describe_source(arena, source_at(field, column), path);
    if (column == 1)
        return text_at(field, "type");
    return *path != '\0' ? path : "(whole)";
}

/* A side whose topic has another column too is told apart by its setting. */
static const char *heading(struct aw_arena *arena, const json_t *part, size_t column)
{
    if (column < FIRST_INPUT_COLUMN)
        return column == 0 ? "FIELD" : "OUTPUT";
    size_t input = column - FIRST_INPUT_COLUMN;
    const json_t *topics = json_object_get(part, "inputs");
    const json_t *topic = json_array_get(topics, input);
    const json_t *source = json_array_get(json_object_get(part, "sources"), input);
    bool is_side = json_is_true(json_object_get(source, "side"));
    for (size_t i = 0; is_side && i < json_array_size(topics); i++) {
        if (i != input && json_equal(json_array_get(topics, i), topic))
            return aw_arena_printf(arena, "%s (%s)", json_string_value(topic),
                                   text_at(source, "setting"));
    }
    return json_string_value(topic);
}

/* With the gap before it. */
static size_t column_width(const json_t *part, size_t column)
{
    struct aw_arena arena = {0};
    const json_t *fields = json_object_get(part, "fields");
    size_t width = layout_width(heading(&arena, part, column));
    for (size_t row = 0; row < json_array_size(fields); row++) {
        size_t cell = layout_width(field_cell(&arena, json_array_get(fields, row), column));
        width = MAX(width, cell);
    }
    aw_arena_free(&arena);
    return LAYOUT_GAP + width;
}

static bool has_source(const json_t *field, size_t first, size_t end)
{
    while (first < end && !json_is_object(source_at(field, first)))
        first++;
    return first < end;
}

/* The first table has every field, and each later one those that its inputs have. */
static void write_fields(const json_t *part, size_t first, size_t end, struct aw_buffer *out)
{
    const json_t *fields = json_object_get(part, "fields");
    struct grid grid = {.columns = FIRST_INPUT_COLUMN + end - first};
    for (size_t column = 0; column < end; column = column == 1 ? first : column + 1)
        grid_add(&grid, heading(&grid.arena, part, column));
    for (size_t row = 0; row < json_array_size(fields); row++) {
        const json_t *field = json_array_get(fields, row);
        if (first > FIRST_INPUT_COLUMN && !has_source(field, first, end))
            continue;
        for (size_t column = 0; column < end; column = column == 1 ? first : column + 1)
            grid_add(&grid, field_cell(&grid.arena, field, column));
    }
    aw_buffer_append_byte(out, '\n');
    grid_write(&grid, out);
}

static void write_messages(const json_t *list, struct aw_buffer *out)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        layout_write_message(out, "  - ", text_at(json_array_get(list, i), "message"));
}

/* Frees the sentence. */
static void write_sentence(struct aw_buffer *sentence, struct aw_buffer *out)
{
    layout_write_message(out, "", aw_buffer_text(sentence));
    aw_buffer_free(sentence);
}

static const char *describe_verdict(const char *verdict)
{
    if (strcmp(verdict, "new") == 0)
        return "`run` would register this one";
    if (strcmp(verdict, "unchanged") == 0)
        return "nothing would change";
    if (strcmp(verdict, "accepted") == 0)
        return "the registry accepts the changes";
    if (strcmp(verdict, "refused") == 0)
        return "the registry REFUSES this schema";
    return "the registry gave no verdict";
}

static void write_verdict(const json_t *part, struct aw_buffer *out)
{
    json_int_t version = number_at(part, "published_version");
    struct aw_buffer sentence = {0};
    aw_buffer_printf(&sentence, "Subject %s", text_at(part, "subject"));
    if (version == 0)
        aw_buffer_append_text(&sentence, " has no schema yet");
    else
        aw_buffer_printf(&sentence, " is at version %lld", version);
    aw_buffer_printf(&sentence, "; %s.", describe_verdict(text_at(part, "verdict")));
    aw_buffer_append_byte(out, '\n');
    write_sentence(&sentence, out);
    write_messages(json_object_get(part, "changes"), out);
}

void plan_write_fields(const json_t *part, const char *title, struct aw_buffer *out)
{
    const char *record = text_at(part, "record");
    struct aw_buffer sentence = {0};
    aw_buffer_printf(&sentence, "%s%s%s (? may be null, - is absent)", title,
                     *record != '\0' ? " " : "", record);
    write_sentence(&sentence, out);
    /* Inputs that do not fit beside the others go on in a table below. */
    size_t columns = FIRST_INPUT_COLUMN + json_array_size(json_object_get(part, "inputs"));
    size_t fixed = column_width(part, 0) + column_width(part, 1);
    for (size_t first = FIRST_INPUT_COLUMN, end = first; first < columns; first = end) {
        size_t width = fixed + column_width(part, end++);
        while (end < columns && (width += column_width(part, end)) <= LAYOUT_WIDTH)
            end++;
        write_fields(part, first, end, out);
    }
}

static void write_part(const json_t *part, const char *title, struct aw_buffer *out)
{
    if (!json_is_object(part))
        return;
    plan_write_fields(part, title, out);
    write_verdict(part, out);
    aw_buffer_append_byte(out, '\n');
}

static void append_list(struct aw_buffer *out, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        aw_buffer_printf(out, "%s%s", i > 0 ? ", " : "",
                         json_string_value(json_array_get(texts, i)));
}

static void add_match(struct grid *grid, const json_t *settings)
{
    const json_t *match = json_object_get(settings, "match");
    const json_t *stream = json_object_get(match, "stream");
    const json_t *side = json_object_get(match, "side");
    struct aw_buffer text = {0};
    if (!json_is_object(match))
        aw_buffer_append_text(&text, match != NULL ? "record keys" : "none: a signal");
    if (json_is_true(json_object_get(settings, "partitioned")))
        aw_buffer_append_text(&text, ", partitioned");
    for (size_t i = 0; i < json_array_size(stream); i++)
        aw_buffer_printf(&text, "%s%s = %s", i > 0 ? ", " : "",
                         json_string_value(json_array_get(stream, i)),
                         json_string_value(json_array_get(side, i)));
    grid_add(grid, aw_buffer_text(&text));
    aw_buffer_free(&text);
}

static void add_into(struct grid *grid, const json_t *side)
{
    const char *name = json_object_get(side, "into") != NULL ? text_at(side, "into") : "-";
    const json_t *order = json_object_get(side, "order_by");
    if (json_is_true(json_object_get(side, "collect"))) {
        name = aw_arena_printf(&grid->arena, "%s, collected by ", name);
        for (size_t i = 0; i < json_array_size(order); i++)
            name = aw_arena_printf(&grid->arena, "%s%s, ", name,
                                   json_string_value(json_array_get(order, i)));
        name = aw_arena_printf(&grid->arena, "%skey", name);
    }
    grid_add(grid, name);
}

/* `list` is `inputs` or `sides`. Only a side's settings have `as_of`. */
static void add_sides(struct grid *grid, const json_t *settings, const char *list)
{
    const json_t *entries = json_object_get(settings, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *side = json_array_get(entries, i);
        if (json_object_get(side, "as_of") == NULL)
            continue;
        grid_add(grid, aw_arena_printf(&grid->arena, "%s.%zu", list, i));
        grid_add(grid, text_at(side, "topic"));
        add_match(grid, side);
        grid_add(grid, text_at(side, "as_of"));
        const char *wait = text_at(side, "wait");
        grid_add(grid, wait[0] == '0' ? text_at(side, "on_miss")
                                      : aw_arena_printf(&grid->arena, "%s after %s",
                                                        text_at(side, "on_miss"), wait));
        add_into(grid, side);
    }
}

static void write_sides(const json_t *settings, struct aw_buffer *out)
{
    static const char *const titles[] = {"SIDE",  "TOPIC",   "MATCH (STREAM = SIDE)",
                                         "AS OF", "ON MISS", "INTO"};
    struct grid grid = {.columns = AW_COUNT_OF(titles)};
    for (size_t i = 0; i < AW_COUNT_OF(titles); i++)
        grid_add(&grid, titles[i]);
    add_sides(&grid, settings, "inputs");
    add_sides(&grid, settings, "sides");
    if (grid.count == grid.columns) {
        aw_arena_free(&grid.arena);
        return;
    }
    aw_buffer_append_text(out, "Sides, in the order that they are joined\n\n");
    grid_write(&grid, out);
    if (strcmp(text_at(json_object_get(settings, "enrich"), "emit"), "changes") == 0)
        aw_buffer_append_text(out, "\nThe output is a table: a change on any side writes the "
                                   "affected rows again.\n");
    aw_buffer_append_byte(out, '\n');
}

static void write_expressions(const json_t *list, struct aw_buffer *out)
{
    static const char *const titles[] = {"SETTING", "TYPE", "EXPRESSION"};
    if (json_array_size(list) == 0)
        return;
    struct grid grid = {.columns = AW_COUNT_OF(titles)};
    for (size_t i = 0; i < AW_COUNT_OF(titles); i++)
        grid_add(&grid, titles[i]);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        grid_add(&grid, text_at(entry, "setting"));
        grid_add(&grid,
                 json_object_get(entry, "type") != NULL ? text_at(entry, "type") : "condition");
        /* One of several lines keeps them, since a comment ends with its line. */
        char *rest = aw_arena_copy_text(&grid.arena, text_at(entry, "text"));
        grid_add(&grid, strtok_r(rest, "\r\n", &rest));
        for (const char *line; (line = strtok_r(NULL, "\r\n", &rest)) != NULL;) {
            grid_add(&grid, "");
            grid_add(&grid, "");
            grid_add(&grid, line);
        }
    }
    aw_buffer_append_text(out, "Expressions\n\n");
    grid_write(&grid, out);
    aw_buffer_append_byte(out, '\n');
}

static void write_list(struct aw_buffer *sentence, const json_t *texts, struct aw_buffer *out)
{
    append_list(sentence, texts);
    write_sentence(sentence, out);
}

/* What the table of fields cannot show. */
static void write_pipeline(const json_t *plan, struct aw_buffer *out)
{
    const json_t *settings = json_object_get(plan, "settings");
    const json_t *patterns = json_object_get(plan, "patterns");
    const json_t *drops = json_object_get(json_object_get(settings, "output"), "drop");
    write_sides(settings, out);
    write_expressions(json_object_get(json_object_get(plan, "value"), "expressions"), out);
    size_t before = out->size;
    struct aw_buffer sentence = {0};
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const json_t *pattern = json_array_get(patterns, i);
        aw_buffer_printf(&sentence, "Topics of %s, `%s`: ", text_at(pattern, "setting"),
                         text_at(pattern, "pattern"));
        write_list(&sentence, json_object_get(pattern, "topics"), out);
    }
    if (strcmp(text_at(json_object_get(settings, "merge"), "order"), "time") == 0)
        aw_buffer_append_text(out, "Order: by Kafka timestamp, with ties to the earlier input\n");
    if (drops != NULL) {
        aw_buffer_append_text(&sentence, "Dropped from the output: ");
        write_list(&sentence, drops, out);
    }
    if (out->size > before)
        aw_buffer_append_byte(out, '\n');
}

static void add_partitions(struct grid *grid, const json_t *input)
{
    static const char *const keys[] = {"partition", "start", "end", "position", "count"};
    const json_t *partitions = json_object_get(input, "partitions");
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        const json_t *partition = json_array_get(partitions, i);
        total += number_at(partition, "count");
        grid_add(grid, text_at(input, "topic"));
        for (size_t k = 0; k < AW_COUNT_OF(keys); k++)
            grid_add(grid,
                     json_is_integer(json_object_get(partition, keys[k]))
                         ? aw_arena_printf(&grid->arena, "%lld", number_at(partition, keys[k]))
                         : "-");
    }
    grid_add(grid, text_at(input, "topic"));
    for (size_t k = 0; k + 1 < AW_COUNT_OF(keys); k++)
        grid_add(grid, k == 0 ? "all" : "");
    grid_add(grid, aw_arena_printf(&grid->arena, "%lld", total));
}

static void write_boundaries(const json_t *boundaries, struct aw_buffer *out)
{
    static const char *const titles[] = {"TOPIC", "PARTITION", "START", "END", "POSITION", "COUNT"};
    if (!json_is_object(boundaries))
        return;
    aw_buffer_printf(out, "Offsets, %s\n\n",
                     json_is_true(json_object_get(boundaries, "stored"))
                         ? "as stored when the job first started"
                         : "if the job started now");
    struct grid grid = {.columns = AW_COUNT_OF(titles)};
    for (size_t i = 0; i < AW_COUNT_OF(titles); i++)
        grid_add(&grid, titles[i]);
    const json_t *inputs = json_object_get(boundaries, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        add_partitions(&grid, json_array_get(inputs, i));
    grid_write(&grid, out);
    aw_buffer_append_byte(out, '\n');
}

/* One row for each value, under the path that --set takes. */
static void add_settings(struct grid *grid, const char *path, json_t *value)
{
    const char *dot = *path != '\0' ? "." : "";
    if (json_is_object(value)) {
        const char *key = NULL;
        json_t *child = NULL;
        json_object_foreach(value, key, child)
            add_settings(grid, aw_arena_printf(&grid->arena, "%s%s%s", path, dot, key), child);
    } else if (json_is_object(json_array_get(value, 0))) {
        for (size_t i = 0; i < json_array_size(value); i++)
            add_settings(grid, aw_arena_printf(&grid->arena, "%s.%zu", path, i),
                         json_array_get(value, i));
    } else {
        struct aw_buffer json = {0};
        text_append_json(&json, value, 0);
        grid_add(grid, path);
        grid_add(grid, json_is_string(value) ? json_string_value(value) : aw_buffer_text(&json));
        aw_buffer_free(&json);
    }
}

void plan_write_text(const json_t *plan, struct aw_buffer *out)
{
    write_part(json_object_get(plan, "value"), "Output record", out);
    write_part(json_object_get(plan, "key"), "Output key", out);
    write_pipeline(plan, out);
    const json_t *warnings = json_object_get(plan, "warnings");
    if (json_array_size(warnings) > 0) {
        aw_buffer_append_text(out, "Warnings\n");
        write_messages(warnings, out);
        aw_buffer_append_byte(out, '\n');
    }
    write_boundaries(json_object_get(plan, "boundaries"), out);
    aw_buffer_append_text(out, "Settings\n");
    struct grid grid = {.columns = 2};
    add_settings(&grid, "", json_object_get(plan, "settings"));
    grid_write(&grid, out);
}
