/* A plan for people. Names come from others' schemas, so all text is escaped on the way out. */
#include <sys/param.h>
#include <uniwidth.h>

#include "lib/base/arena.h"
#include "service/base/text.h"
#include "service/cli/plan.h"

enum {
    /* More would wrap on any terminal, so further inputs continue in a table below. */
    INPUTS_PER_TABLE = 4,
    WIDEST_COLUMN = 60,
};

/* Cells, row after row. */
struct grid {
    struct aw_arena arena;
    const char **cells;
    size_t count;
    size_t columns;
};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static json_int_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void append_escaped(struct aw_buffer *out, const char *text)
{
    while (*text != '\0')
        text += text_append_character(out, text);
}

static void add_cell(struct grid *grid, const char *text)
{
    struct aw_buffer cell = {0};
    append_escaped(&cell, text);
    grid->cells = aw_arena_extend(&grid->arena, grid->cells, grid->count, sizeof *grid->cells);
    grid->cells[grid->count++] = aw_arena_copy_text(&grid->arena, aw_buffer_text(&cell));
    aw_buffer_free(&cell);
}

static size_t width_of(const char *text)
{
    return (size_t)u8_strwidth((const uint8_t *)text, "UTF-8");
}

/* Frees the grid. */
static void write_grid(struct grid *grid, struct aw_buffer *out)
{
    size_t *widths = aw_arena_allocate(&grid->arena, grid->columns, sizeof *widths);
    for (size_t i = 0; i < grid->count; i++) {
        size_t width = MIN(width_of(grid->cells[i]), WIDEST_COLUMN);
        widths[i % grid->columns] = MAX(widths[i % grid->columns], width);
    }
    for (size_t i = 0; i < grid->count; i++) {
        size_t column = i % grid->columns;
        size_t padding = widths[column] - MIN(widths[column], width_of(grid->cells[i]));
        aw_buffer_printf(out, "  %s", grid->cells[i]);
        if (column + 1 == grid->columns)
            aw_buffer_append_byte(out, '\n');
        else
            aw_buffer_printf(out, "%*s", (int)padding, "");
    }
    aw_arena_free(&grid->arena);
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

static void write_fields(const json_t *part, size_t first_input, struct aw_buffer *out)
{
    const json_t *topics = json_object_get(part, "inputs");
    const json_t *fields = json_object_get(part, "fields");
    size_t end = MIN(json_array_size(topics), first_input + INPUTS_PER_TABLE);
    struct grid grid = {.columns = 2 + end - first_input};
    add_cell(&grid, "FIELD");
    add_cell(&grid, "OUTPUT");
    for (size_t i = first_input; i < end; i++)
        add_cell(&grid, json_string_value(json_array_get(topics, i)));
    for (size_t row = 0; row < json_array_size(fields); row++) {
        const json_t *field = json_array_get(fields, row);
        const char *path = text_at(field, "path");
        add_cell(&grid, *path != '\0' ? path : "(whole)");
        add_cell(&grid, text_at(field, "type"));
        for (size_t i = first_input; i < end; i++) {
            const json_t *source = json_array_get(json_object_get(field, "inputs"), i);
            add_cell(&grid, describe_source(&grid.arena, source, path));
        }
    }
    aw_buffer_append_byte(out, '\n');
    write_grid(&grid, out);
}

static void write_messages(const json_t *list, struct aw_buffer *out)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        aw_buffer_append_text(out, "  - ");
        for (const char *text = text_at(json_array_get(list, i), "message"); *text != '\0';) {
            if (strncmp(text, "\n  ", 3) == 0) {
                aw_buffer_append_text(out, "\n  ");
                text++;
            }
            text += text_append_character(out, text);
        }
        aw_buffer_append_byte(out, '\n');
    }
}

static void write_verdict(const json_t *part, struct aw_buffer *out)
{
    const char *verdict = text_at(part, "verdict");
    json_int_t version = number_at(part, "published_version");
    aw_buffer_append_text(out, "\nSubject ");
    append_escaped(out, text_at(part, "subject"));
    if (version == 0)
        aw_buffer_append_text(out, " has no schema yet");
    else
        aw_buffer_printf(out, " is at version %lld", version);
    if (strcmp(verdict, "new") == 0)
        aw_buffer_append_text(out, "; `run` would register this one.\n");
    else if (strcmp(verdict, "unchanged") == 0)
        aw_buffer_append_text(out, "; nothing would change.\n");
    else if (strcmp(verdict, "accepted") == 0)
        aw_buffer_append_text(out, "; the registry accepts the changes.\n");
    else if (strcmp(verdict, "refused") == 0)
        aw_buffer_append_text(out, "; the registry REFUSES this schema.\n");
    else
        aw_buffer_append_text(out, "; the registry gave no verdict.\n");
    write_messages(json_object_get(part, "changes"), out);
}

void plan_write_fields(const json_t *part, const char *title, struct aw_buffer *out)
{
    const char *record = text_at(part, "record");
    aw_buffer_printf(out, "%s%s", title, *record != '\0' ? " " : "");
    append_escaped(out, record);
    aw_buffer_append_text(out, " (? may be null, - is absent)\n");
    size_t input_count = json_array_size(json_object_get(part, "inputs"));
    for (size_t first = 0; first < input_count; first += INPUTS_PER_TABLE)
        write_fields(part, first, out);
}

static void write_part(const json_t *part, const char *title, struct aw_buffer *out)
{
    if (!json_is_object(part))
        return;
    plan_write_fields(part, title, out);
    write_verdict(part, out);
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
        add_cell(grid, text_at(input, "topic"));
        for (size_t k = 0; k < AW_COUNT_OF(keys); k++)
            add_cell(grid,
                     json_is_integer(json_object_get(partition, keys[k]))
                         ? aw_arena_printf(&grid->arena, "%lld", number_at(partition, keys[k]))
                         : "-");
    }
    add_cell(grid, text_at(input, "topic"));
    for (size_t k = 0; k + 1 < AW_COUNT_OF(keys); k++)
        add_cell(grid, k == 0 ? "all" : "");
    add_cell(grid, aw_arena_printf(&grid->arena, "%lld", total));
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
        add_cell(&grid, titles[i]);
    const json_t *inputs = json_object_get(boundaries, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        add_partitions(&grid, json_array_get(inputs, i));
    write_grid(&grid, out);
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
        add_cell(grid, path);
        add_cell(grid, json_is_string(value) ? json_string_value(value) : aw_buffer_text(&json));
        aw_buffer_free(&json);
    }
}

void plan_write_text(const json_t *plan, struct aw_buffer *out)
{
    write_part(json_object_get(plan, "value"), "Output record", out);
    write_part(json_object_get(plan, "key"), "Output key", out);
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
    write_grid(&grid, out);
}
