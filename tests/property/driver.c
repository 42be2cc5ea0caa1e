/* Reconciles and transcodes for the property tests. Each line of JSON gets one in answer:
 *
 *   {"policy": 0, "published": "SCHEMA" or null, "inputs": [{"topic": "a", "versions": ["SCHEMA"],
 *    "drop": ["path"], "rename": {"path": "name"}, "records": [[[BYTE, ...], ...], ...]}]}
 *
 *   {"schema": ..., "changed": true, "explanation": ..., "records": [[[[BYTE, ...], ...]]]}
 *   {"error": "..."}
 *
 * Records are listed by input, then by version. A bad one is answered by its error. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/reconcile/explain.h"
#include "lib/transcode/program.h"

static _Noreturn void give_up(const struct aw_error *err)
{
    (void)fprintf(stderr, "driver: %s\n", err->message);
    exit(EXIT_FAILURE);
}

static const struct aw_type *parse(struct aw_arena *arena, const json_t *text)
{
    struct aw_error err;
    const struct aw_type *type =
        aw_schema_parse(arena, aw_bytes_of_text(json_string_value(text)), NULL, &err);
    if (type == NULL)
        give_up(&err);
    return type;
}

static struct aw_reconcile_input read_input(struct aw_arena *arena, const json_t *json)
{
    struct aw_reconcile_input input = {.topic = json_string_value(json_object_get(json, "topic"))};
    struct aw_writer *writers = NULL;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(json, "versions"), index, item)
    {
        struct aw_writer writer = {parse(arena, item), input.topic, (int)index + 1};
        AW_PUSH(arena, writers, input.writer_count, writer);
    }
    input.writers = writers;
    struct aw_selection *selection = &input.selection;
    json_array_foreach(json_object_get(json, "drop"), index, item)
        AW_PUSH(arena, selection->drops, selection->drop_count, json_string_value(item));
    const char *path = NULL;
    json_object_foreach(json_object_get(json, "rename"), path, item)
    {
        struct aw_rename rename = {path, json_string_value(item)};
        AW_PUSH(arena, selection->renames, selection->rename_count, rename);
    }
    return input;
}

static json_t *transcode(const struct aw_program *program, struct aw_workspace *workspace,
                         const json_t *record)
{
    struct aw_buffer in = {0};
    aw_buffer_reserve(&in, json_array_size(record));
    for (size_t i = 0; i < json_array_size(record); i++)
        aw_buffer_append_byte(&in, (uint8_t)json_integer_value(json_array_get(record, i)));
    struct aw_buffer out = {0};
    struct aw_error err;
    bool good = aw_program_run(program, aw_buffer_bytes(&in), workspace, &out, &err);
    json_t *result = good ? json_array() : json_string(err.message);
    for (size_t i = 0; good && i < out.size; i++)
        json_array_append_new(result, json_integer(out.data[i]));
    aw_buffer_free(&in);
    aw_buffer_free(&out);
    return result;
}

static json_t *transcode_input(struct aw_arena *arena, const struct aw_reconciled *reconciled,
                               size_t input, const json_t *records)
{
    struct aw_workspace *workspace = aw_workspace_create();
    json_t *by_version = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        struct aw_error err;
        const struct aw_mapping *mapping = aw_reconciled_mapping(arena, reconciled, input, i, &err);
        const struct aw_program *program =
            mapping != NULL ? aw_program_compile(arena, mapping, &err) : NULL;
        if (program == NULL)
            give_up(&err);
        json_t *results = json_array();
        size_t index = 0;
        const json_t *record = NULL;
        json_array_foreach(json_array_get(records, i), index, record)
            json_array_append_new(results, transcode(program, workspace, record));
        json_array_append_new(by_version, results);
    }
    aw_workspace_destroy(workspace);
    return by_version;
}

static json_t *answer(struct aw_arena *arena, const json_t *job)
{
    const json_t *listed = json_object_get(job, "inputs");
    const json_t *published = json_object_get(job, "published");
    struct aw_reconcile_request request = {
        .on_conflict = (enum aw_conflict_policy)json_integer_value(json_object_get(job, "policy")),
        .published = json_is_string(published) ? parse(arena, published) : NULL,
    };
    struct aw_reconcile_input *inputs = NULL;
    for (size_t i = 0; i < json_array_size(listed); i++)
        AW_PUSH(arena, inputs, request.input_count, read_input(arena, json_array_get(listed, i)));
    request.inputs = inputs;

    struct aw_reconciled reconciled;
    struct aw_error err;
    if (!aw_reconcile(arena, &request, &reconciled, &err))
        return json_pack("{s:s}", "error", err.message);
    json_t *records = json_array();
    for (size_t i = 0; i < request.input_count; i++) {
        const json_t *own = json_object_get(json_array_get(listed, i), "records");
        json_array_append_new(records, transcode_input(arena, &reconciled, i, own));
    }
    return json_pack("{s:o, s:b, s:o, s:o}", "schema", aw_schema_to_json(reconciled.output),
                     "changed", reconciled.changed, "explanation",
                     aw_reconciled_explain(&reconciled), "records", records);
}

int main(void)
{
    for (json_t *job = NULL; (job = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)) != NULL;) {
        struct aw_arena arena = {0};
        json_t *reply = aw_arena_keep_json(&arena, answer(&arena, aw_arena_keep_json(&arena, job)));
        if (json_dumpf(reply, stdout, JSON_COMPACT) != 0 || puts("") < 0 || fflush(stdout) != 0)
            return EXIT_FAILURE;
        aw_arena_free(&arena);
    }
    return EXIT_SUCCESS;
}
