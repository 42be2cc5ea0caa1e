#include "service/catalog/key_reading.h"

#include "lib/reconcile/key_form.h"

/* A format with no schema is one version of a primitive type. */
static struct aw_reconcile_input describe_format(struct aw_arena *arena, const char *topic,
                                                 enum job_key_format format)
{
    static const enum aw_kind kinds[] = {[JOB_KEY_BYTES] = AW_NULL,
                                         [JOB_KEY_STRING] = AW_STRING,
                                         [JOB_KEY_INT] = AW_INT,
                                         [JOB_KEY_LONG] = AW_LONG,
                                         [JOB_KEY_AVRO] = AW_NULL};
    struct aw_writer *writer = aw_arena_allocate(arena, 1, sizeof *writer);
    *writer = (struct aw_writer){aw_type_primitive(kinds[format]), topic, 1};
    return (struct aw_reconcile_input){.topic = topic, .writers = writer, .writer_count = 1};
}

static bool fold_format(struct aw_arena *arena, const char *topic, enum job_key_format format,
                        struct aw_reconciled *folded, struct aw_error *err)
{
    struct aw_reconcile_input *input = aw_arena_allocate(arena, 1, sizeof *input);
    *input = describe_format(arena, topic, format);
    return aw_key_fold(arena, input, folded, err);
}

static bool fold_input(struct key_readings *readings, size_t i, struct aw_arena *arena,
                       struct aw_error *err)
{
    struct catalog_key *key = &readings->keys[i];
    struct aw_reconciled *folded = &readings->folded[i];
    enum job_key_format format = readings->topics[i].settings->key_format;
    key->signature = "";
    if (format == JOB_KEY_BYTES ||
        (format == JOB_KEY_AVRO && readings->inputs[i].writer_count == 0))
        return true;
    if (format == JOB_KEY_AVRO ? !aw_key_fold(arena, &readings->inputs[i], folded, err)
                               : !fold_format(arena, readings->topics[i].name, format, folded, err))
        return false;
    key->type = folded->output;
    key->signature = aw_key_form_signature(arena, folded);
    key->form_program = aw_program_compile(arena, aw_key_form(arena, folded), err);
    return key->form_program != NULL;
}

static bool compile_search(struct aw_key_search found, struct catalog_key_search *search,
                           struct aw_arena *arena, struct aw_error *err)
{
    search->program = aw_program_compile(arena, found.mapping, err);
    const struct aw_program *defaults = aw_program_compile(arena, found.defaults, err);
    if (search->program == NULL || defaults == NULL)
        return false;
    struct aw_workspace *workspace = aw_workspace_create();
    struct aw_buffer bytes = {0};
    bool ok = aw_program_run(defaults, aw_bytes_of_text(""), workspace, &bytes, err);
    const char *copy = aw_arena_copy_span(arena, aw_buffer_text(&bytes), bytes.size);
    search->defaults = (struct aw_bytes){(const uint8_t *)copy, bytes.size};
    aw_buffer_free(&bytes);
    aw_workspace_destroy(workspace);
    return ok;
}

static void warn_of_unread_keys(struct warnings *warnings, struct aw_arena *arena,
                                const struct job_input *unread, const struct job_input *avro)
{
    if (unread->key_format != JOB_KEY_BYTES || avro->key_format != JOB_KEY_AVRO)
        return;
    warnings_add(
        warnings, arena, "keys",
        aw_arena_printf(arena,
                        "`match: key` compares the Avro keys of %s with those of %s, which "
                        "are not read, so equal keys may not match\n  set %s.key_format",
                        avro->setting, unread->setting, unread->setting));
}

/* A side whose keys are not read is found by bytes. An input whose keys are not read takes them
 * as the side does, and as text in place of Avro. */
static bool make_search(const struct key_readings *readings, size_t input, size_t side,
                        struct catalog_key_search *search, struct warnings *warnings,
                        struct aw_arena *arena, struct aw_error *err)
{
    const struct catalog_topic *ours = &readings->topics[input];
    const struct catalog_topic *theirs = &readings->topics[side];
    warn_of_unread_keys(warnings, arena, ours->settings, theirs->settings);
    warn_of_unread_keys(warnings, arena, theirs->settings, ours->settings);
    if (readings->keys[side].type == NULL)
        return true;
    struct aw_reconciled folded = readings->folded[input];
    search->format = ours->settings->key_format;
    if (search->format == JOB_KEY_BYTES) {
        enum job_key_format format = theirs->settings->key_format;
        search->format = format == JOB_KEY_AVRO ? JOB_KEY_STRING : format;
        if (!fold_format(arena, ours->name, search->format, &folded, err))
            return false;
    }
    struct aw_key_search found = aw_key_search(arena, &folded, &readings->folded[side]);
    if (found.lone_field != NULL) {
        warnings_add(warnings, arena, "keys",
                     aw_arena_printf(arena,
                                     "no key of %s can equal one of %s: only one of them has the "
                                     "field `%s`\n  give %s a `match` by fields, such as "
                                     "`{stream: $key.id, side: $key.id}`",
                                     ours->name, theirs->name, found.lone_field,
                                     theirs->settings->setting));
    }
    if (found.unlike_types != NULL) {
        warnings_add(
            warnings, arena, "keys",
            aw_arena_printf(arena,
                            "%s.match, `key`, compares %s by text form, so equal values can miss\n"
                            "  match by the fields of `$key` instead, with a CAST to one type",
                            theirs->settings->setting, found.unlike_types));
    }
    return compile_search(found, search, arena, err);
}

static bool make_searches(struct key_readings *readings, size_t input, struct warnings *warnings,
                          struct aw_arena *arena, struct aw_error *err)
{
    struct catalog_key_search *searches = NULL;
    size_t count = 0;
    for (size_t side = 0; side < readings->count; side++) {
        const struct job_input *settings = readings->topics[side].settings;
        if (settings->role == JOB_INPUT)
            continue;
        struct catalog_key_search search = {.format = JOB_KEY_BYTES};
        if (settings->match.kind == JOB_MATCH_KEY &&
            !make_search(readings, input, side, &search, warnings, arena, err))
            return false;
        AW_PUSH(arena, searches, count, search);
    }
    readings->keys[input].searches = searches;
    return true;
}

static bool blame(const struct key_readings *readings, size_t input, struct aw_error *err)
{
    aw_error_prefix(err, "the keys of %s", readings->topics[input].name);
    err->kind = AW_ERROR_SCHEMA;
    return false;
}

struct key_readings key_readings_begin(const struct catalog_topic *topics,
                                       const struct aw_reconcile_request *keys,
                                       struct aw_arena *arena)
{
    size_t count = keys->input_count;
    return (struct key_readings){topics, keys->inputs, count,
                                 aw_arena_allocate(arena, count, sizeof(struct catalog_key)),
                                 aw_arena_allocate(arena, count, sizeof(struct aw_reconciled))};
}

bool key_readings_make(struct key_readings *readings, struct warnings *warnings,
                       struct aw_arena *arena, struct aw_error *err)
{
    for (size_t i = 0; i < readings->count; i++) {
        if (!fold_input(readings, i, arena, err))
            return blame(readings, i, err);
    }
    for (size_t i = 0; i < readings->count; i++) {
        if (readings->topics[i].settings->role == JOB_INPUT &&
            !make_searches(readings, i, warnings, arena, err))
            return blame(readings, i, err);
    }
    return true;
}

bool key_readings_offer(const struct key_readings *readings,
                        const struct aw_reconcile_request *request, struct scopes *scopes,
                        struct aw_error *err)
{
    if (!job_has_expressions(scopes->job))
        return true;
    struct aw_arena *arena = scopes->arena;
    struct aw_reconcile_input *inputs = aw_arena_allocate(arena, readings->count, sizeof *inputs);
    bool *has_key = aw_arena_allocate(arena, readings->count, sizeof *has_key);
    for (size_t i = 0; i < readings->count; i++) {
        const struct catalog_topic *topic = &readings->topics[i];
        has_key[i] = readings->keys[i].type != NULL;
        inputs[i] = readings->inputs[i].writer_count > 0
                        ? readings->inputs[i]
                        : describe_format(arena, topic->name, topic->settings->key_format);
    }
    scopes->has_key = has_key;
    struct aw_reconcile_request all = *request;
    all.inputs = inputs;
    return aw_fold_inputs(arena, &all, &scopes->folded[AW_EXPR_KEY], err);
}

const struct aw_program **key_readings_project_version(const struct scopes *scopes, size_t input,
                                                       size_t writer, struct aw_error *err)
{
    const struct aw_program **programs =
        aw_arena_allocate(scopes->arena, scopes->source_count, sizeof *programs);
    struct scope_writer key = {.root = AW_EXPR_KEY, .input = input, .writer = writer};
    return scopes_compile(scopes, key, programs, err) ? programs : NULL;
}

bool key_readings_project(const struct key_readings *readings, const struct scopes *scopes,
                          struct aw_error *err)
{
    for (size_t i = 0; i < readings->count; i++) {
        struct catalog_key *key = &readings->keys[i];
        if (key->type != NULL && readings->inputs[i].writer_count == 0 &&
            (key->projections = key_readings_project_version(scopes, i, 0, err)) == NULL)
            return false;
    }
    return true;
}

const struct aw_program *key_readings_compile(const struct key_readings *readings, size_t input,
                                              size_t writer, struct aw_arena *arena,
                                              struct aw_error *err)
{
    const struct aw_mapping *mapping =
        aw_reconciled_mapping(arena, &readings->folded[input], 0, writer, err);
    return mapping != NULL ? aw_program_compile(arena, mapping, err) : NULL;
}
