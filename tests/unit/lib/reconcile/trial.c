#include "tests/unit/lib/reconcile/trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/avro/json_value.h"
#include "lib/avro/text.h"
#include "lib/base/json.h"
#include "lib/reconcile/draft.h"
#include "lib/transcode/program.h"
#include "tests/unit/lib/reconcile/shorthand.h"

static struct aw_arena arena;

int trial_end(void **state)
{
    (void)state;
    aw_arena_free(&arena);
    return 0;
}

struct aw_arena *trial_arena(void)
{
    return &arena;
}

static const char **split(const char *text, const char *separator, size_t *count)
{
    const char **parts = NULL;
    *count = 0;
    while (text != NULL) {
        text += strspn(text, " ");
        const char *end = strstr(text, separator);
        AW_PUSH(&arena, parts, *count,
                aw_arena_copy_span(&arena, text, end ? (size_t)(end - text) : strlen(text)));
        text = end != NULL ? end + strlen(separator) : NULL;
    }
    return parts;
}

static struct aw_rename *read_pairs(const char *text, size_t *count)
{
    const char **words = split(text, " ", count);
    struct aw_rename *pairs = aw_arena_allocate(&arena, *count, sizeof *pairs);
    for (size_t i = 0; i < *count; i++) {
        int length = (int)strcspn(words[i], "=");
        pairs[i].path = aw_arena_printf(&arena, "%.*s", length, words[i]);
        pairs[i].name = words[i] + length + 1;
    }
    return pairs;
}

static struct aw_selection read_selection(const struct trial_input *input)
{
    struct aw_selection selection = {0};
    selection.fields = split(input->fields, " ", &selection.field_count);
    selection.drops = split(input->drop, " ", &selection.drop_count);
    selection.renames = read_pairs(input->rename, &selection.rename_count);
    const struct aw_rename *casts = read_pairs(input->cast, &selection.cast_count);
    selection.casts = aw_arena_allocate(&arena, selection.cast_count, sizeof *selection.casts);
    for (size_t i = 0; i < selection.cast_count; i++) {
        struct aw_error err;
        selection.casts[i].path = casts[i].path;
        selection.casts[i].type = aw_type_from_spelling(&arena, casts[i].name, &err);
        assert_non_null(selection.casts[i].type);
    }
    return selection;
}

static const struct aw_writer *read_writers(const char *text, size_t *count)
{
    struct aw_writer *writers = NULL;
    size_t subject_count = 0;
    const char **subjects = split(text, "&", &subject_count);
    for (size_t i = 0; i < subject_count; i++) {
        size_t version_count = 0;
        const char **versions = split(subjects[i], ";", &version_count);
        for (size_t j = 0; j < version_count; j++) {
            struct aw_writer writer = {shorthand_parse(&arena, versions[j]),
                                       aw_arena_printf(&arena, "subject%zu", i + 1), (int)j + 1};
            AW_PUSH(&arena, writers, *count, writer);
        }
    }
    return writers;
}

static const char *printed(const struct aw_type *type)
{
    char *text = json_dumps(aw_arena_keep_json(&arena, aw_schema_to_json(type)),
                            JSON_COMPACT | JSON_ENCODE_ANY);
    aw_arena_defer(&arena, free, text);
    for (char *quote = strchr(text, '"'); quote != NULL; quote = strchr(quote, '"'))
        *quote = '\'';
    return text;
}

const char *trial_json(const struct aw_reconciled *result)
{
    return printed(result->output);
}

static void read_role(const struct trial_job *job, size_t index, struct aw_reconcile_input *input)
{
    const struct trial_input *given = &job->inputs[index];
    if (given->topic != NULL)
        input->topic = given->topic;
    if (given->side != NULL)
        input->role = AW_ROLE_SIDE;
    else if (job->combination == AW_COMBINE_SIDE_BY_SIDE && index != job->stream)
        input->role = AW_ROLE_SIDE_AMONG_INPUTS;
    if (given->side != NULL || given->pattern != NULL)
        input->setting = aw_arena_printf(&arena, "entry.%zu", index);
    input->pattern = given->pattern;
    input->may_be_absent = given->may_be_absent;
    input->into = given->into;
    input->collects = given->collects;
    input->lookup = given->side;
}

const struct aw_reconcile_request *trial_request(const struct trial_job *job)
{
    struct aw_reconcile_input *inputs =
        aw_arena_allocate(&arena, MOST_TRIAL_INPUTS, sizeof *inputs);
    size_t count = 0;
    for (; count < MOST_TRIAL_INPUTS && job->inputs[count].schemas != NULL; count++) {
        struct aw_reconcile_input *input = &inputs[count];
        input->topic = aw_arena_printf(&arena, "%c", 'a' + (int)count);
        input->selection = read_selection(&job->inputs[count]);
        input->writers = read_writers(job->inputs[count].schemas, &input->writer_count);
        read_role(job, count, input);
    }
    const char *published = job->after != NULL ? trial_json(job->after) : job->published;
    struct aw_reconcile_request *request = aw_arena_allocate(&arena, 1, sizeof *request);
    *request = (struct aw_reconcile_request){
        .combination = job->combination,
        .inputs = inputs,
        .input_count = count,
        .on_conflict = job->on_conflict,
        .published = published != NULL ? shorthand_parse(&arena, published) : NULL,
        .record_name = job->record_name,
        .source_field = job->source_field,
    };
    request->drops = split(job->drop, " ", &request->drop_count);
    return request;
}

static const struct aw_reconciled *reconcile(const struct trial_job *job)
{
    struct aw_reconciled *result = aw_arena_allocate(&arena, 1, sizeof *result);
    struct aw_error err;
    if (!aw_reconcile(&arena, trial_request(job), result, &err))
        fail_msg("%s", err.message);
    return result;
}

const struct aw_reconciled *assert_output(const struct trial_job *job, const char *expected)
{
    const struct aw_reconciled *result = reconcile(job);
    if (expected != NULL)
        assert_string_equal(shorthand_show(&arena, result->output), expected);
    struct trial_job restart = *job;
    restart.after = result;
    const struct aw_reconciled *again = reconcile(&restart);
    assert_string_equal(trial_json(again), trial_json(result));
    assert_false(again->changed);
    return result;
}

void assert_says(const char *message, const char *parts)
{
    size_t count = 0;
    const char **each = split(parts, "...", &count);
    const char *rest = message;
    for (size_t i = 0; i < count && rest != NULL; i++) {
        rest = strstr(rest, each[i]);
        rest = rest != NULL ? rest + strlen(each[i]) : NULL;
    }
    if (rest == NULL)
        fail_msg("wanted: %s\ngot: %s", parts, message);
}

void assert_refused(const struct trial_job *job, enum aw_error_kind kind, const char *parts)
{
    struct aw_reconciled result;
    struct aw_error err;
    assert_false(aw_reconcile(&arena, trial_request(job), &result, &err));
    assert_says(err.message, parts);
    assert_int_equal(err.kind, kind);
}

bool assert_advised_cast_works(const struct trial_job *job)
{
    struct aw_reconciled result;
    struct aw_error err;
    assert_false(aw_reconcile(&arena, trial_request(job), &result, &err));
    const char *advice = strstr(err.message, "`cast: {");
    if (advice == NULL)
        return false;
    char path[32];
    char type[32];
    char inputs[32];
    assert_int_equal(
        sscanf(advice, "`cast: {%31[^:]%*[: \"]%31[^\"}]%*[\"}`] to %31[^,]", path, type, inputs),
        3);
    struct trial_job settled = *job;
    for (size_t i = 0; i < 2; i++) {
        if (strcmp(inputs, "both inputs") == 0 || inputs[0] == 'a' + (int)i)
            settled.inputs[i].cast = aw_arena_printf(&arena, "%s=%s", path, type);
    }
    assert_output(&settled, NULL);
    return true;
}

/* Quotes become single, and those inside a text form backticks. */
static const char *requoted(const char *text)
{
    char *result = aw_arena_copy_text(&arena, text);
    char *kept = result;
    for (const char *at = text; *at != '\0'; at++) {
        bool is_inner = at[0] == '\\' && at[1] == '"';
        at += is_inner;
        *kept++ = (char)(is_inner ? '`' : *at == '"' ? '\'' : *at);
    }
    *kept = '\0';
    return result;
}

const char *trial_text(const struct aw_type *type, struct aw_bytes record)
{
    struct aw_buffer text = {0};
    struct aw_error err;
    if (!aw_text_format(type, record, &text, &err))
        fail_msg("the result is no record of its type: %s", err.message);
    const char *result = requoted(aw_buffer_text(&text));
    aw_buffer_free(&text);
    return result;
}

const char *trial_run(const struct aw_mapping *mapping, const struct aw_type *from,
                      const struct aw_type *to, const char *json)
{
    json_t *value = json_loads(shorthand_requote(&arena, json), JSON_DECODE_ANY, NULL);
    struct aw_buffer in = {0};
    struct aw_error err;
    const struct aw_program *program = aw_program_compile(&arena, mapping, &err);
    if (program == NULL || !aw_json_encode(from, aw_arena_keep_json(&arena, value), &in, &err))
        fail_msg("%s: %s", json, err.message);

    struct aw_workspace *workspace = aw_workspace_create();
    struct aw_buffer out = {0};
    const char *result = aw_program_run(program, aw_buffer_bytes(&in), workspace, &out, &err)
                             ? trial_text(to, aw_buffer_bytes(&out))
                             : requoted(aw_arena_printf(&arena, "bad: %s", err.message));
    aw_workspace_destroy(workspace);
    aw_buffer_free(&in);
    aw_buffer_free(&out);
    return result;
}

const char *trial_convert(const struct aw_reconciled *result, const char *writer, const char *json)
{
    size_t input = (size_t)(writer[0] - 'a');
    size_t index = (size_t)(writer[1] - '1');
    struct aw_error err;
    const struct aw_mapping *mapping = aw_reconciled_mapping(&arena, result, input, index, &err);
    assert_non_null(mapping);
    return trial_run(mapping, result->detail->request.inputs[input].writers[index].schema,
                     result->output, json);
}
