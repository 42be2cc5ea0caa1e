/* Runs expressions for the tests here. Reads {schema, rows, cases: [[EXPRESSION, [ROW, ...]], ...]}
 * and writes a line for each case: {refused}, or {type, values}, where a value is text, null or
 * {error}. */
#include <stdio.h>

#include "tests/unit/lib/expr/example.h"

static json_t *run_case(const struct aw_type *row_type, const json_t *rows, const json_t *task,
                        struct aw_expr_workspace *workspace, struct aw_arena *arena)
{
    struct aw_error err;
    struct example example;
    const char *expression = json_string_value(json_array_get(task, 0));
    if (!example_prepare(arena, row_type, aw_bytes_of_text(expression), &example, &err))
        return json_pack("{ss}", "refused", err.message);
    json_t *values = json_array();
    const json_t *chosen = json_array_get(task, 1);
    for (size_t i = 0; i < json_array_size(chosen); i++) {
        const json_t *row =
            json_array_get(rows, (size_t)json_integer_value(json_array_get(chosen, i)));
        struct aw_expr_record record = example_record(arena, &example, row);
        struct aw_bytes text;
        if (!example_run(arena, &example, &record, workspace, &text, &err))
            json_array_append_new(values, json_pack("{ss}", "error", err.message));
        else if (text.data == NULL)
            json_array_append_new(values, json_null());
        else
            json_array_append_new(values, json_stringn((const char *)text.data, text.size));
    }
    struct aw_buffer type = {0};
    aw_type_describe(aw_expr_type(example.program), &type);
    json_t *answer = json_pack("{ssso}", "type", aw_buffer_text(&type), "values", values);
    aw_buffer_free(&type);
    return answer;
}

int main(void)
{
    struct aw_arena arena = {0};
    struct aw_error err;
    json_t *request = json_loadf(stdin, 0, NULL);
    const char *schema = json_string_value(json_object_get(request, "schema"));
    const struct aw_type *row_type = aw_schema_parse(&arena, aw_bytes_of_text(schema), NULL, &err);
    if (row_type == NULL) {
        (void)fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    struct aw_expr_workspace *workspace = aw_expr_workspace_create();
    const json_t *cases = json_object_get(request, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        struct aw_arena scratch = {0};
        json_t *answer = run_case(row_type, json_object_get(request, "rows"),
                                  json_array_get(cases, i), workspace, &scratch);
        (void)json_dumpf(answer, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        (void)putchar('\n');
        json_decref(answer);
        aw_arena_free(&scratch);
    }
    aw_expr_workspace_destroy(workspace);
    json_decref(request);
    aw_arena_free(&arena);
    return 0;
}
