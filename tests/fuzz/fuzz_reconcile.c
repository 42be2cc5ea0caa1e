/* Any inputs are refused, or give a schema that prints, and programs that turn each valid record
 * into a record of it. The result is then published: reconciling again changes nothing, and the
 * same holds once more after each input gains a version. */
#include "lib/reconcile/explain.h"
#include "lib/transcode/assembler.h"
#include "tests/fuzz/invent.h"
#include "tests/fuzz/probe.h"

enum {
    MOST_INPUTS = 3,
    MOST_VERSIONS = 3,
};

struct trial {
    struct aw_arena arena;
    struct aw_cursor source;
    struct aw_reconcile_request request;
    struct aw_reconcile_input inputs[MOST_INPUTS];
    struct aw_writer writers[MOST_INPUTS][MOST_VERSIONS];
    const char *drop;
    struct aw_reconciled result;
    struct aw_error err;
};

/* All that a report needs. */
static const char *describe(struct trial *trial)
{
    struct aw_arena *arena = &trial->arena;
    const struct aw_reconcile_request *request = &trial->request;
    const char *text = aw_arena_printf(
        arena, "%s\ncombination %d, policy %d, source field %s, drop %s\npublished %s\noutput %s",
        trial->err.message, (int)request->combination, (int)request->on_conflict,
        request->source_field != NULL ? request->source_field : "-",
        trial->drop != NULL ? trial->drop : "-",
        request->published != NULL ? probe_print(arena, request->published) : "-",
        trial->result.output != NULL ? probe_print(arena, trial->result.output) : "-");
    for (size_t i = 0; i < request->input_count; i++) {
        const struct aw_selection *chosen = &trial->inputs[i].selection;
        text = aw_arena_printf(arena,
                               "%s\ninput %zu (%s, role %d, into %s): %zu fields, %zu drops, %zu "
                               "renames, %zu casts; path %s, name %s",
                               text, i, trial->inputs[i].topic, (int)trial->inputs[i].role,
                               trial->inputs[i].into != NULL ? trial->inputs[i].into : "-",
                               chosen->field_count, chosen->drop_count, chosen->rename_count,
                               chosen->cast_count, chosen->renames->path, chosen->renames->name);
        for (size_t version = 0; version < trial->inputs[i].writer_count; version++)
            text = aw_arena_printf(arena, "%s\n  %s", text,
                                   probe_print(arena, trial->writers[i][version].schema));
    }
    return text;
}

static const char *invent_path(struct trial *trial)
{
    const char *path = invent_field_name(&trial->source);
    if (invent_choice(&trial->source, 3) < 2)
        return path;
    return aw_arena_printf(&trial->arena, "%s.%s", path, invent_field_name(&trial->source));
}

static struct aw_selection invent_selection(struct trial *trial)
{
    struct aw_arena *arena = &trial->arena;
    const char **path = aw_arena_allocate(arena, 1, sizeof *path);
    struct aw_rename *rename = aw_arena_allocate(arena, 1, sizeof *rename);
    struct aw_cast *cast = aw_arena_allocate(arena, 1, sizeof *cast);
    size_t choice = invent_choice(&trial->source, 12);
    *path = invent_path(trial);
    *rename = (struct aw_rename){*path, invent_field_name(&trial->source)};
    *cast = (struct aw_cast){*path, invent_cast(arena, &trial->source)};
    return (struct aw_selection){path,   choice == 1,
                                 path,   choice == 2,
                                 rename, choice == 3 || choice == 4,
                                 cast,   choice == 4 || choice == 5};
}

static bool add_version(struct trial *trial, size_t index)
{
    struct aw_reconcile_input *input = &trial->inputs[index];
    const struct aw_type *schema = invent_schema(&trial->arena, &trial->source);
    if (schema == NULL)
        return false;
    size_t count = ++input->writer_count;
    trial->writers[index][count - 1] = (struct aw_writer){schema, input->topic, (int)count};
    return true;
}

static void invent_role(struct trial *trial, struct aw_reconcile_input *input)
{
    struct aw_cursor *source = &trial->source;
    if (input[-1].role == AW_ROLE_SIDE || invent_choice(source, 3) == 2)
        input->role = AW_ROLE_SIDE;
    else if (trial->request.combination == AW_COMBINE_SIDE_BY_SIDE)
        input->role = AW_ROLE_SIDE_AMONG_INPUTS;
    else
        return;
    input->may_be_absent = invent_choice(source, 2) == 1;
    input->lookup = input->topic;
    if (invent_choice(source, 4) == 3)
        input->topic = input[-1].topic;
    if (invent_choice(source, 3) == 2)
        input->into = invent_choice(source, 2) == 0 ? input->lookup : "a";
}

static bool invent_request(struct trial *trial)
{
    static const char *const topics[MOST_INPUTS] = {"one", "two", "three"};
    struct aw_cursor *source = &trial->source;
    struct aw_reconcile_request *request = &trial->request;
    request->inputs = trial->inputs;
    do {
        size_t i = request->input_count++;
        trial->inputs[i] =
            (struct aw_reconcile_input){.topic = topics[i], .writers = trial->writers[i]};
        if (!add_version(trial, i) || (invent_choice(source, 2) == 1 && !add_version(trial, i)))
            return false;
        trial->inputs[i].selection = invent_selection(trial);
    } while (request->input_count < MOST_INPUTS && invent_choice(source, 3) > 0);
    request->combination = (enum aw_combination)invent_choice(source, 3);
    request->on_conflict = (enum aw_conflict_policy)invent_choice(source, 3);
    for (size_t i = 0; i < request->input_count; i++) {
        struct aw_reconcile_input *input = &trial->inputs[i];
        if (request->combination == AW_COMBINE_KEYS)
            input->selection = (struct aw_selection){.renames = input->selection.renames};
        if (request->combination != AW_COMBINE_KEYS && i > 0)
            invent_role(trial, input);
    }
    if (request->combination != AW_COMBINE_KEYS && invent_choice(source, 3) == 2) {
        trial->drop = invent_path(trial);
        request->drops = &trial->drop;
        request->drop_count = 1;
    }
    if (request->combination != AW_COMBINE_KEYS && invent_choice(source, 4) == 3)
        request->source_field = invent_choice(source, 2) == 0 ? "origin" : "a";
    return true;
}

static const struct aw_mapping *mapping_of(struct trial *trial, size_t input, size_t version)
{
    const struct aw_mapping *mapping =
        aw_reconciled_mapping(&trial->arena, &trial->result, input, version, &trial->err);
    REQUIRE(mapping != NULL, "%s", describe(trial));
    return mapping;
}

static void probe_outcome(struct trial *trial, const struct aw_type *type, struct aw_bytes result)
{
    if (result.data != NULL)
        probe_result(&trial->arena, type, result);
    else
        REQUIRE(trial->err.kind != AW_ERROR_MALFORMED, "%s", describe(trial));
}

static void probe_row_text(struct trial *trial, size_t input, size_t version,
                           struct aw_bytes record)
{
    const char *path = invent_path(trial);
    size_t share = 0;
    if (trial->result.share_count == 1 ||
        !aw_reconciled_row_share(&trial->result, trial->request.input_count - 1, path, &share,
                                 &trial->err) ||
        share != trial->result.shares[input])
        return;
    const struct aw_mapping *text = aw_reconciled_row_text(&trial->arena, &trial->result, input,
                                                           version, path, NULL, &trial->err);
    REQUIRE(text != NULL, "%s", describe(trial));
    probe_outcome(trial, text->to, probe_run(&trial->arena, text, record, &trial->err));
}

static void probe_writer(struct trial *trial, size_t input, size_t version)
{
    struct aw_arena *arena = &trial->arena;
    const struct aw_mapping *mapping = mapping_of(trial, input, version);
    struct aw_side_types side =
        aw_reconciled_path_types(arena, &trial->result, 0, invent_path(trial));
    const struct aw_mapping *text = aw_reconciled_path_text(arena, &trial->result, input, version,
                                                            invent_path(trial), &side, &trial->err);
    struct aw_bytes record =
        invent_record(arena, &trial->source, trial->writers[input][version].schema);
    if (record.data != NULL)
        probe_row_text(trial, input, version, record);
    if (record.data != NULL && trial->result.share_count == 1)
        probe_outcome(trial, trial->result.output, probe_run(arena, mapping, record, &trial->err));
    if (record.data != NULL && text != NULL)
        probe_outcome(trial, text->to, probe_run(arena, text, record, &trial->err));
}

/* By the message's end, as a value that it quotes may hold the same words. */
static bool lacks_a_required_field(const struct aw_error *err)
{
    static const char ending[] = "cannot be null";
    size_t length = strlen(err->message);
    return length >= strlen(ending) && strcmp(err->message + length - strlen(ending), ending) == 0;
}

static void probe_assembler(struct trial *trial)
{
    struct aw_arena *arena = &trial->arena;
    struct aw_share shares[MOST_INPUTS] = {0};
    for (size_t i = 0; i < trial->request.input_count; i++) {
        size_t version = invent_choice(&trial->source, trial->inputs[i].writer_count);
        if (trial->inputs[i].may_be_absent && invent_choice(&trial->source, 2) == 1)
            continue;
        struct aw_share *share = &shares[trial->result.shares[i]];
        share->program = aw_program_compile(arena, mapping_of(trial, i, version), &trial->err);
        REQUIRE(share->program != NULL, "%s", describe(trial));
        share->record = invent_record(arena, &trial->source, trial->writers[i][version].schema);
        if (share->record.data == NULL)
            return;
    }
    const struct aw_assembler *assembler = aw_assembler_compile(
        arena, trial->result.output, trial->result.owners, trial->result.share_count);
    struct aw_workspace *workspace = aw_workspace_create();
    struct aw_buffer out = {0};
    (void)aw_buffer_text(&out);
    bool ran = aw_assembler_run(assembler, shares, workspace, &out, &trial->err);
    REQUIRE(ran || !lacks_a_required_field(&trial->err), "%s", describe(trial));
    probe_outcome(trial, trial->result.output, ran ? aw_buffer_bytes(&out) : (struct aw_bytes){0});
    aw_buffer_free(&out);
    aw_workspace_destroy(workspace);
}

static bool reconcile(struct trial *trial)
{
    trial->result = (struct aw_reconciled){0};
    return aw_reconcile(&trial->arena, &trial->request, &trial->result, &trial->err);
}

static bool is_refusal(const struct aw_error *err)
{
    return err->kind == AW_ERROR_SCHEMA || err->kind == AW_ERROR_USAGE;
}

static bool probe_round(struct trial *trial)
{
    trial->err = (struct aw_error){0};
    if (trial->request.combination == AW_COMBINE_BY_NAME &&
        !aw_check_identical_layout(&trial->request, &trial->err))
        REQUIRE(is_refusal(&trial->err), "%s", describe(trial));
    trial->err = (struct aw_error){0};
    if (!reconcile(trial)) {
        REQUIRE(is_refusal(&trial->err), "%s", describe(trial));
        return false;
    }
    json_decref(aw_reconciled_explain(&trial->result));
    aw_reconciled_advise_refusal(&trial->result, "subject", &trial->err);
    trial->err = (struct aw_error){0};
    for (size_t i = 0; i < trial->request.input_count; i++) {
        for (size_t version = 0; version < trial->inputs[i].writer_count; version++)
            probe_writer(trial, i, version);
    }
    if (trial->result.share_count > 1)
        probe_assembler(trial);
    trial->request.published = probe_reprint(&trial->arena, trial->result.output);
    REQUIRE(reconcile(trial) && !trial->result.changed, "%s", describe(trial));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial = {.source = aw_cursor_over((struct aw_bytes){data, size})};
    if (invent_request(&trial) && probe_round(&trial)) {
        for (size_t i = 0; i < trial.request.input_count; i++) {
            if (invent_choice(&trial.source, 2) == 1)
                add_version(&trial, i);
        }
        probe_round(&trial);
    }
    aw_arena_free(&trial.arena);
    return 0;
}
