#include "service/catalog/scope.h"

#include "lib/reconcile/used_defaults.h"
#include "service/base/text.h"

struct scope *scope_of_inputs(struct scopes *scopes, struct aw_input_range inputs)
{
    struct scope *scope = aw_arena_allocate(scopes->arena, 1, sizeof *scope);
    *scope = (struct scope){.owner = scopes, .inputs = inputs};
    AW_PUSH(scopes->arena, scopes->items, scopes->count, scope);
    return scope;
}

struct scope *scope_of_row(struct scopes *scopes, const struct aw_reconciled *row,
                           struct aw_input_range stream, size_t share_count)
{
    struct scope *scope = scope_of_inputs(scopes, stream);
    scope->row = row;
    scope->share_count = share_count;
    return scope;
}

/* That of the first of its inputs with `unwrap`, or NULL. */
static const char *find_placeholder(const struct scope *scope)
{
    const char *const *placeholders = scope->owner->placeholders + scope->inputs.first;
    for (size_t i = 0; i < scope->inputs.count; i++) {
        if (placeholders[i] != NULL)
            return placeholders[i];
    }
    return NULL;
}

static bool has_plain_input(const struct scope *scope)
{
    bool has = false;
    for (size_t i = 0; i < scope->inputs.count; i++)
        has |= scope->owner->placeholders[scope->inputs.first + i] == NULL;
    return has;
}

/* Why the scope has no such root, or NULL. */
static const char *refuse_root(const struct scope *scope, enum aw_expr_root root)
{
    for (size_t i = 0; root == AW_EXPR_KEY && i < scope->inputs.count; i++) {
        if (!scope->owner->has_key[scope->inputs.first + i])
            return scope->inputs.count > 1
                       ? "needs a `key_format` other than `bytes` on every input"
                       : "needs a `key_format` other than `bytes`";
    }
    bool is_of_event = root == AW_EXPR_EVENT || root == AW_EXPR_OP;
    return is_of_event && find_placeholder(scope) == NULL ? "needs `unwrap: debezium`" : NULL;
}

static bool find_value(const struct scope *scope, const struct aw_expr_reference *reference,
                       struct aw_found *found, struct aw_error *err)
{
    const struct scopes *scopes = scope->owner;
    struct aw_names path = {reference->path, reference->length, reference->steps,
                            reference->step_count, reference->is_counted};
    if (reference->root == AW_EXPR_ROW && scope->row != NULL)
        return aw_find_in_row(scopes->arena, scope->row, scope->share_count, path, found, err);
    struct aw_input_range inputs = scope->inputs;
    inputs.may_be_absent = reference->root == AW_EXPR_KEY;
    return aw_find_in_inputs(scopes->arena, scopes->folded[reference->root], inputs, path, found,
                             err);
}

static struct scope_place add_value(struct scope *scope, const struct aw_expr_reference *reference,
                                    struct aw_found found)
{
    enum aw_expr_root root = reference->root;
    struct scopes *scopes = scope->owner;
    size_t index = 0;
    while (index < scope->source_count &&
           (scope->sources[index].root != root || scope->sources[index].share != found.share))
        index++;
    if (index == scope->source_count) {
        struct scope_source added = {
            .root = root, .share = found.share, .number = scopes->source_count++};
        AW_PUSH(scopes->arena, scope->sources, scope->source_count, added);
    }
    struct scope_source *source = &scope->sources[index];
    size_t reference_count = source->count;
    AW_PUSH(scopes->arena, source->references, reference_count, reference);
    size_t type_count = source->count;
    AW_PUSH(scopes->arena, source->types, type_count, found.type);
    AW_PUSH(scopes->arena, source->values, source->count, found);
    return (struct scope_place){index, source->count - 1};
}

static struct aw_bytes key_of(struct aw_arena *arena, const struct aw_expr_reference *reference)
{
    struct aw_buffer key = {0};
    aw_buffer_append_byte(&key, reference->by_value);
    aw_expr_reference_key(reference, &key);
    struct aw_bytes kept = {
        (const uint8_t *)aw_arena_copy_span(arena, aw_buffer_text(&key), key.size), key.size};
    aw_buffer_free(&key);
    return kept;
}

/* The usual remedies are among the input's settings, and come too late for its own expressions. */
static bool refuse_conflict(const struct scope *scope, struct aw_error *err)
{
    if (scope->row == NULL && !scope->inputs.after_casts) {
        err->message[strcspn(err->message, "\n")] = '\0';
        aw_error_advise(err, "an expression reads a field before `cast`, `drop` and `rename`, so "
                             "set schema.on_conflict to widen or string");
    }
    return false;
}

static bool bind_value(struct scope *scope, const struct aw_expr_reference *reference,
                       struct aw_expr_binding *binding, struct scope_place *place,
                       struct aw_error *err)
{
    struct aw_arena *arena = scope->owner->arena;
    struct aw_bytes key = key_of(arena, reference);
    struct scope_place *known = aw_table_get(&scope->places, key);
    if (known == NULL) {
        struct aw_found found;
        if (!find_value(scope, reference, &found, err))
            return refuse_conflict(scope, err);
        if (reference->by_value && !aw_found_keep_typed(arena, &found, err))
            return false;
        if (found.type == NULL) {
            *binding = (struct aw_expr_binding){NULL, found.unknown, found.known, found.refusal};
            return true;
        }
        known = aw_arena_allocate(arena, 1, sizeof *known);
        *known = add_value(scope, reference, found);
        aw_table_put(&scope->places, arena, key, known);
    }
    *place = *known;
    binding->type = scope->sources[place->source].types[place->value];
    return true;
}

static const struct aw_expr_var *list_vars(struct scopes *scopes)
{
    if (scopes->vars != NULL)
        return scopes->vars;
    const struct job_pairs *vars = &scopes->job->vars;
    struct aw_expr_var *list = aw_arena_allocate(scopes->arena, vars->count, sizeof *list);
    for (size_t i = 0; i < vars->count; i++)
        list[i] = (struct aw_expr_var){vars->items[i].name, vars->items[i].value};
    scopes->vars = list;
    return list;
}

/* A schema change may have made the string, and with it another meaning of the expression. */
static void explain_conflicts(const struct scope *scope, const struct checked_expr *checked,
                              const struct aw_expr_binding *bindings, struct aw_error *err)
{
    struct scopes *scopes = scope->owner;
    const struct aw_expr *expr = checked->expr;
    for (size_t i = 0; i < expr->reference_count; i++) {
        struct scope_place place = checked->places[i];
        if (bindings[i].type == NULL || !expr->references[i].by_value ||
            !scope->sources[place.source].values[place.value].is_conflict)
            continue;
        const char *name = expr->references[i].text;
        if (checked->program == NULL)
            aw_error_advise(err, "`%s` is a string because its types conflict", name);
        else
            AW_PUSH(scopes->arena, scopes->warnings, scopes->warning_count,
                    aw_arena_printf(scopes->arena,
                                    "%s takes `%s` as text, in which '10' is less than '9', "
                                    "because its types conflict\n"
                                    "  to choose its type there, write CAST(%s AS TYPE)",
                                    expr->setting, name, name));
    }
}

static bool computes(const struct job_step *step, const char *name)
{
    for (size_t i = 0; i < step->compute.count; i++) {
        if (strcmp(step->compute.items[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool advise_if_made_later(const struct job_input *input, const char *name,
                                 struct aw_error *err)
{
    for (size_t i = 0; i < input->selection.rename_count; i++) {
        const struct aw_rename *rename = &input->selection.renames[i];
        if (strcmp(rename->name, name) == 0) {
            aw_error_advise(err, "%s.rename comes after this expression, so write `%s`",
                            input->setting, rename->path);
            return true;
        }
    }
    if (!computes(&input->step, name))
        return false;
    aw_error_advise(err,
                    "this expression does not see the results of %s.compute; repeat the entry's "
                    "expression here",
                    input->setting);
    return true;
}

/* The usual reasons why a field that the user has in mind is not there. */
static void explain_unknown_name(const struct scope *scope, const struct aw_expr *expr,
                                 const struct aw_expr_binding *bindings, struct aw_error *err)
{
    const struct job *job = scope->owner->job;
    size_t at = 0;
    while (at < expr->reference_count &&
           (expr->references[at].root != AW_EXPR_ROW || bindings[at].type != NULL))
        at++;
    if (at == expr->reference_count || bindings[at].refusal != NULL)
        return;
    const char *name = expr->references[at].path[bindings[at].unknown];
    for (size_t i = 0; scope->row == NULL && i < job->input_count; i++) {
        size_t length = strlen(job->inputs[i].setting);
        bool is_own = strncmp(expr->setting, job->inputs[i].setting, length) == 0 &&
                      expr->setting[length] == '.';
        if (is_own && advise_if_made_later(&job->inputs[i], name, err))
            return;
    }
    if (scope->row != NULL && computes(&job->output.step, name))
        aw_error_advise(err, "only output.key sees the results of output.compute; repeat the "
                             "entry's expression here");
    else if (strcmp(expr->text, name) == 0)
        aw_error_advise(err, "for text, write \"'%.40s'\", as YAML takes one pair of quotes away",
                        name);
}

const struct checked_expr *scope_check(struct scope *scope, const struct aw_expr *expr,
                                       bool is_condition, struct aw_error *err)
{
    struct aw_arena *arena = scope->owner->arena;
    const struct job *job = scope->owner->job;
    struct aw_expr_binding *bindings =
        aw_arena_allocate(arena, expr->reference_count, sizeof *bindings);
    struct scope_place *places = aw_arena_allocate(arena, expr->reference_count, sizeof *places);
    for (size_t i = 0; i < expr->reference_count; i++) {
        const struct aw_expr_reference *reference = &expr->references[i];
        bindings[i].refusal = refuse_root(scope, reference->root);
        if (bindings[i].refusal == NULL && reference->root <= AW_EXPR_EVENT &&
            !bind_value(scope, reference, &bindings[i], &places[i], err)) {
            aw_error_prefix(err, "%s", expr->setting);
            return NULL;
        }
    }
    struct aw_expr_scope *names = aw_arena_allocate(arena, 1, sizeof *names);
    *names = (struct aw_expr_scope){.bindings = bindings,
                                    .vars = list_vars(scope->owner),
                                    .var_count = job->vars.count,
                                    .placeholder = find_placeholder(scope),
                                    .may_lack_op = has_plain_input(scope),
                                    .is_condition = is_condition};
    struct checked_expr *checked = aw_arena_allocate(arena, 1, sizeof *checked);
    *checked = (struct checked_expr){expr, aw_expr_check(arena, expr, names, err), places};
    explain_conflicts(scope, checked, bindings, err);
    if (checked->program == NULL)
        explain_unknown_name(scope, expr, bindings, err);
    return checked->program != NULL ? checked : NULL;
}

void scope_describe_types(const struct scope *scope, size_t input, size_t writer_count,
                          struct aw_buffer *out)
{
    struct aw_arena scratch = {0};
    for (size_t s = 0; s < scope->source_count; s++) {
        const struct scope_source *source = &scope->sources[s];
        for (size_t i = 0; i < source->count; i++)
            aw_buffer_append_text(out, text_of_json(&scratch, aw_schema_to_json(source->types[i])));
        json_t *defaults = json_object();
        for (size_t writer = 0; source->root != AW_EXPR_KEY && writer < writer_count; writer++)
            aw_note_used_defaults(
                aw_projection(&scratch, source->values, source->count, input, writer), "",
                defaults);
        text_append_json(out, defaults, JSON_SORT_KEYS);
        json_decref(defaults);
    }
    aw_arena_free(&scratch);
}

static bool reads(const struct scope *scope, const struct scope_source *source,
                  struct scope_writer writer)
{
    if (source->root != writer.root)
        return false;
    if (source->root == AW_EXPR_ROW && scope->row != NULL)
        return source->share == writer.share && !source->values->is_collected;
    return writer.input - scope->inputs.first < scope->inputs.count;
}

const struct aw_mapping *scope_projection(const struct scope *scope,
                                          const struct scope_source *source,
                                          struct scope_writer writer)
{
    return reads(scope, source, writer) ? aw_projection(scope->owner->arena, source->values,
                                                        source->count, writer.input, writer.writer)
                                        : NULL;
}

bool scopes_compile(const struct scopes *scopes, struct scope_writer writer,
                    const struct aw_program **programs, struct aw_error *err)
{
    for (size_t i = 0; i < scopes->count; i++) {
        const struct scope *scope = scopes->items[i];
        for (size_t s = 0; s < scope->source_count; s++) {
            const struct scope_source *source = &scope->sources[s];
            const struct aw_mapping *mapping = scope_projection(scope, source, writer);
            if (mapping == NULL)
                continue;
            /* Nothing else checks the rest of a key. */
            programs[source->number] = source->root == AW_EXPR_KEY
                                           ? aw_program_compile(scopes->arena, mapping, err)
                                           : aw_program_compile_glance(scopes->arena, mapping, err);
            if (programs[source->number] == NULL)
                return false;
        }
    }
    return true;
}
