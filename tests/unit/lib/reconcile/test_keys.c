/* Keys: their compared form, and a published schema that never changes. */
#include <stdlib.h>

#include "lib/avro/json_value.h"
#include "lib/base/json.h"
#include "lib/reconcile/fixed_key.h"
#include "lib/reconcile/key_form.h"
#include "lib/transcode/program.h"
#include "tests/unit/lib/reconcile/shorthand.h"
#include "tests/unit/lib/reconcile/trial.h"

#define KEY(type) "{'type':'record','name':'Key','fields':[{'name':'id','type':" type "}]}"
#define LABELLED(type, label) "{'type':'" type "','connect.name':'io.debezium.time." label "'}"

static struct aw_error err;

static const struct aw_reconciled *fold(const char *versions)
{
    struct aw_reconciled *folded = aw_arena_allocate(trial_arena(), 1, sizeof *folded);
    assert_true(
        aw_key_fold(trial_arena(), trial_request(JOB(SCHEMA(versions)))->inputs, folded, &err));
    return folded;
}

static struct aw_bytes keep(struct aw_buffer *buffer)
{
    struct aw_bytes kept = {
        (const uint8_t *)aw_arena_copy_span(trial_arena(), aw_buffer_text(buffer), buffer->size),
        buffer->size};
    aw_buffer_free(buffer);
    return kept;
}

static struct aw_bytes run(const struct aw_mapping *mapping, struct aw_bytes value)
{
    const struct aw_program *program = aw_program_compile(trial_arena(), mapping, &err);
    assert_non_null(program);
    struct aw_workspace *workspace = aw_workspace_create();
    struct aw_buffer out = {0};
    assert_true(aw_program_run(program, value, workspace, &out, &err));
    aw_workspace_destroy(workspace);
    return keep(&out);
}

/* `version` counts from 1. */
static struct aw_bytes read_key(const struct aw_reconciled *folded, size_t version,
                                const char *json)
{
    struct aw_arena *arena = trial_arena();
    const struct aw_mapping *mapping = aw_reconciled_mapping(arena, folded, 0, version - 1, &err);
    const json_t *value = aw_arena_keep_json(
        arena, json_loads(shorthand_requote(arena, json), JSON_DECODE_ANY, NULL));
    struct aw_buffer body = {0};
    assert_true(aw_json_encode(mapping->from, value, &body, &err));
    return run(mapping, keep(&body));
}

static struct aw_bytes form(const struct aw_reconciled *folded, size_t version, const char *json)
{
    return run(aw_key_form(trial_arena(), folded), read_key(folded, version, json));
}

static bool finds_form(const struct aw_reconciled *stream, size_t version, const char *json,
                       const struct aw_reconciled *side, struct aw_bytes stored)
{
    struct aw_key_search search = aw_key_search(trial_arena(), stream, side);
    struct aw_bytes defaults = run(search.defaults, aw_bytes_of_text(""));
    struct aw_buffer wanted = {0};
    aw_buffer_append(&wanted, stored.data, stored.size);
    aw_buffer_append(&wanted, defaults.data, defaults.size);
    return aw_bytes_equal(run(search.mapping, read_key(stream, version, json)), keep(&wanted));
}

/* Each key is of the first version. */
static bool finds(const char *stream, const char *key, const char *side, const char *stored)
{
    const struct aw_reconciled *folded = fold(side);
    return finds_form(fold(stream), 1, key, folded, form(folded, 1, stored));
}

static void versions_fold_before_keys_compare(void **state)
{
    (void)state;
    const struct aw_reconciled *key =
        fold("a: int, b: string; b: string, c@a: long; c: long, b: string, shop: string = 'main'");
    struct aw_bytes first = form(key, 1, "{'a':1,'b':'x'}");
    assert_true(aw_bytes_equal(first, form(key, 2, "{'c':1,'b':'x'}")));
    assert_true(aw_bytes_equal(first, form(key, 3, "{'c':1,'b':'x','shop':'main'}")));
    assert_false(aw_bytes_equal(first, form(key, 3, "{'c':1,'b':'x','shop':'eu'}")));
    key = fold("a: string, b: string?");
    assert_false(
        aw_bytes_equal(form(key, 1, "{'a':'x','b':'yz'}"), form(key, 1, "{'a':'xy','b':'z'}")));
    assert_false(
        aw_bytes_equal(form(key, 1, "{'a':'x','b':null}"), form(key, 1, "{'a':'x','b':'null'}")));
    key = fold(KEY(LABELLED("long", "Timestamp")) ";" KEY(LABELLED("long", "MicroTimestamp")));
    assert_true(aw_bytes_equal(form(key, 1, "{'id':5}"), form(key, 2, "{'id':5000}")));
    assert_false(aw_bytes_equal(form(key, 1, "{'id':5}"), form(key, 2, "{'id':5}")));
    key = fold("id: int; id: string");
    assert_true(aw_bytes_equal(form(key, 1, "{'id':5}"), form(key, 2, "{'id':'5'}")));
}

static void a_key_finds_an_equal_one_of_another_topic(void **state)
{
    (void)state;
    assert_true(finds("'string'", "'7'", "id: int", "{'id':7}"));
    assert_false(finds("'string'", "'07'", "id: int", "{'id':7}"));
    assert_true(finds("user: long", "{'user':7}", "id: int", "{'id':7}"));
    assert_true(finds("k: {id: long}", "{'k':{'id':7}}", "'int'", "7"));
    assert_true(
        finds("k: {a: int, b: int}", "{'k':{'a':1,'b':2}}", "b: int, a: int", "{'a':1,'b':2}"));
    assert_false(finds("a: int, b: int", "{'a':1,'b':2}", "b: int, a: int", "{'a':2,'b':1}"));
    assert_true(finds("a: int, p: {x: int, y: int}", "{'a':1,'p':{'x':2,'y':3}}",
                      "p: {y: int, x: int}?, a: int", "{'a':1,'p':{'x':2,'y':3}}"));
    assert_true(finds("a: int, b: int", "{'a':1,'b':2}", "a: int, b: int; c@a: int, b: int",
                      "{'a':1,'b':2}"));
    assert_true(finds("id: enum(A,B)", "{'id':'B'}", "'string'", "'B'"));
    assert_true(
        finds("a: int, b: [int]", "{'a':1,'b':[2]}", "b: [long], a: int", "{'a':1,'b':[2]}"));
    assert_true(finds("Node{id: int, up: Node?}", "{'id':1,'up':null}", "Node{id: int, up: Node?}",
                      "{'id':1,'up':null}"));
}

static void a_field_that_one_lacks_must_have_its_default(void **state)
{
    (void)state;
    const char *grown = "id: int, shop: string = 'main'";
    assert_true(finds("'string'", "'7'", grown, "{'id':7,'shop':'main'}"));
    assert_false(finds("id: int", "{'id':7}", grown, "{'id':7,'shop':'eu'}"));
    assert_true(finds(grown, "{'id':7,'shop':'main'}", "id: int", "{'id':7}"));
    assert_false(finds(grown, "{'id':7,'shop':'eu'}", "id: int", "{'id':7}"));
    assert_true(finds("id: int, shop: string?", "{'id':7,'shop':null}", "'long'", "7"));
    assert_false(finds("id: int, shop: string", "{'id':7,'shop':''}", "id: int", "{'id':7}"));
    assert_false(finds("a: int?, b: int?", "{'a':null,'b':null}", "c: int?, d: int?",
                       "{'c':null,'d':null}"));
    assert_string_equal(
        aw_key_search(trial_arena(), fold("id: int"), fold("id: int, shop: string")).lone_field,
        "shop");
}

static void a_labelled_key_finds_its_meaning_and_its_number(void **state)
{
    (void)state;
    const char *labelled = KEY(LABELLED("int", "Date"));
    assert_true(finds(labelled, "{'id':1}", labelled, "{'id':1}"));
    assert_true(finds(labelled, "{'id':1}", "'int'", "1"));
    assert_true(finds("'int'", "1", labelled, "{'id':1}"));
    assert_true(finds(labelled, "{'id':1}", "'string'", "'1970-01-02'"));
    assert_true(finds("'string'", "'1970-01-02'", labelled, "{'id':1}"));
    assert_true(finds("day: date", "{'day':1}", labelled, "{'id':1}"));
    assert_false(finds("day: date", "{'day':2}", labelled, "{'id':1}"));
}

static bool keeps_signature(const char *before, const char *after)
{
    return strcmp(aw_key_form_signature(trial_arena(), fold(before)),
                  aw_key_form_signature(trial_arena(), fold(after))) == 0;
}

static void the_signature_changes_with_the_forms(void **state)
{
    (void)state;
    assert_true(keeps_signature("a: int, b: int", "a: int, b: int; b: long, a: int?"));
    assert_false(keeps_signature("a: int", "a: int; a: double"));
    assert_false(keeps_signature("a: int", "a: int; a: int, b: int = 1"));
    assert_false(keeps_signature("a: int; a: int, b: int = 1",
                                 "a: int; a: int, b: int = 1; a: int, b: int = 2"));
}

enum {
    FIELDS = 4,
    VERSIONS = 3,
    DEFAULT = 1,
};

/* A version of the fields f0 to f3, of which it has the first `count`. */
struct version {
    size_t count;
    size_t first; /* the order is rotated */
    bool is_renamed;
    const char *type;
};

static size_t draw(uint64_t *seed, size_t below)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33U) % below;
}

static const char *invent_subject(uint64_t *seed, size_t required, struct version *versions)
{
    static const char *const types[] = {"int", "long"};
    struct aw_buffer text = {0};
    for (size_t v = 0; v < VERSIONS; v++) {
        size_t least = v > 0 ? versions[v - 1].count : required;
        struct version *version = &versions[v];
        *version = (struct version){least + draw(seed, FIELDS + 1 - least), draw(seed, FIELDS),
                                    (v > 0 && versions[v - 1].is_renamed) || draw(seed, 4) == 0,
                                    types[draw(seed, 2)]};
        for (size_t i = 0; i < version->count; i++) {
            size_t f = (version->first + i) % version->count;
            aw_buffer_append_text(&text, i > 0 ? ", " : v > 0 ? "; " : "");
            if (version->is_renamed)
                aw_buffer_printf(&text, "g%zu@", f);
            aw_buffer_printf(&text, "f%zu: %s%s", f, version->type, f >= required ? " = 1" : "");
        }
    }
    return (const char *)keep(&text).data;
}

static const char *invent_key(uint64_t *seed, const struct version *version, size_t *values)
{
    struct aw_buffer text = {0};
    for (size_t f = 0; f < FIELDS; f++) {
        /* 1 and 11, so that parts which ran together would be equal. */
        values[f] = f >= version->count || draw(seed, 4) > 0 ? DEFAULT : 11;
        if (f < version->count)
            aw_buffer_printf(&text, "%s'%c%zu':%zu", f > 0 ? "," : "{",
                             version->is_renamed ? 'g' : 'f', f, values[f]);
    }
    aw_buffer_append_byte(&text, '}');
    return (const char *)keep(&text).data;
}

static void random_keys_compare_equal_exactly_if_they_are(void **state)
{
    uint64_t seed = 1;
    size_t equal_count = 0;
    for (int round = 0; round < 300; round++) {
        size_t required = 1 + draw(&seed, 2);
        struct version versions[2][VERSIONS];
        const struct aw_reconciled *side = fold(invent_subject(&seed, required, versions[0]));
        const struct aw_reconciled *stream = fold(invent_subject(&seed, required, versions[1]));
        for (size_t v = 0; v < VERSIONS; v++) {
            size_t stored[FIELDS];
            size_t other[FIELDS];
            struct aw_bytes held = form(side, v + 1, invent_key(&seed, &versions[0][v], stored));
            size_t w = draw(&seed, VERSIONS);
            struct aw_bytes again = form(side, w + 1, invent_key(&seed, &versions[0][w], other));
            assert_int_equal(aw_bytes_equal(held, again), memcmp(stored, other, sizeof other) == 0);
            bool found =
                finds_form(stream, w + 1, invent_key(&seed, &versions[1][w], other), side, held);
            assert_int_equal(found, memcmp(stored, other, sizeof other) == 0);
            equal_count += found;
        }
        trial_end(state);
    }
    assert_in_range(equal_count, 100, 800);
}

/* What a key of the last version is written as, or why the schema cannot be kept. */
static const char *written(const char *published, const char *versions, const char *json)
{
    const struct aw_reconcile_request *request = trial_request(
        JOB(SCHEMA(versions), .combination = AW_COMBINE_KEYS, .published = published));
    struct aw_reconcile_request renamed = *request;
    aw_keep_published_key_names(trial_arena(), &renamed);
    struct aw_reconciled keys;
    assert_true(aw_reconcile(trial_arena(), &renamed, &keys, &err));
    if (!aw_keep_published_key(trial_arena(), &keys, &err)) {
        assert_int_equal(err.kind, AW_ERROR_SCHEMA);
        return err.message;
    }
    assert_false(keys.changed);
    assert_true(aw_type_identical(keys.output, request->published));
    size_t last = request->inputs->writer_count - 1;
    return trial_run(aw_written_key_mapping(trial_arena(), &keys, 0, last, &err),
                     request->inputs->writers[last].schema, keys.output, json);
}

static void values_convert_into_the_published_key_or_are_bad(void **state)
{
    (void)state;
    assert_string_equal(written("id: int", "id: int; id: long", "{'id':7}"), "{'id':7}");
    assert_says(written("id: int", "id: int; id: long", "{'id':5000000000}"),
                "bad: ...id...5000000000");
    assert_string_equal(written("'int'", "'long'", "7"), "7");
    assert_string_equal(written("id: int", "id: int; key@id: string", "{'key':'7'}"), "{'id':7}");
    assert_string_equal(written("id: string", "id: string?", "{'id':'x'}"), "{'id':'x'}");
    assert_says(written("id: string", "id: string?", "{'id':null}"), "bad: ...id...null");
    assert_string_equal(written("id: enum(A,B)", "id: enum(C,B,A)", "{'id':'B'}"), "{'id':'B'}");
    assert_says(written("id: enum(A,B)", "id: enum(C,B,A)", "{'id':'C'}"), "bad: ...C");
    assert_string_equal(written("p: {x: [int]}", "p: {x: [long]}", "{'p':{'x':[1]}}"),
                        "{'p':{'x':[1]}}");
}

static void a_change_that_the_published_key_cannot_hold_is_refused(void **state)
{
    (void)state;
    assert_says(written("id: int", "id: int, shop: string = 'main'", ""), "`shop` is new");
    assert_says(written("p: {x: int}", "p: {x: int, y: int?}", ""), "`p.y` is new");
    assert_says(written("a: int, b: int", "a: int, b: int; a: int", ""), "`b`...lack");
    assert_says(written("id: int", "'int'", ""), "the key is published as record");
    assert_says(written(KEY("{'type':'int','connect.type':'int16'}"), KEY("'int'"), ""),
                "`id`...connect.type");
    assert_says(written(KEY("{'type':'string','connect.parameters':{'allowed':'a'}}"),
                        KEY("{'type':'string','connect.parameters':{'allowed':'a,b'}}"), ""),
                "`id`...allowed");
}

static size_t width_of(const struct aw_type *key, const char *const *widths, size_t count)
{
    const char *claim =
        json_string_value(json_object_get(key->fields[0].type->properties, "connect.type"));
    size_t width = 0;
    while (width + 1 < count && !aw_same_name(claim, widths[width]))
        width++;
    return width;
}

/* For every width of two inputs and of what is published, whether that is kept or not. */
static void a_published_width_is_true_of_every_key(void **state)
{
    static const char *const widths[] = {"int8", "int16", NULL};
    static const char *const keys[] = {KEY("{'type':'int','connect.type':'int8'}"),
                                       KEY("{'type':'int','connect.type':'int16'}"), KEY("'int'")};
    for (size_t i = 0; i < 27; i++) {
        size_t a = i % 3;
        size_t b = i / 3 % 3;
        size_t published = i / 9;
        size_t widest = a > b ? a : b;
        struct aw_reconciled result;
        assert_true(aw_reconcile(
            trial_arena(),
            trial_request(JOB(SCHEMAS(keys[a], keys[b]), .combination = AW_COMBINE_KEYS,
                              .published = keys[published])),
            &result, &err));
        assert_int_equal(width_of(result.output, widths, 3),
                         widest > published ? widest : published);
        assert_int_equal(aw_keep_published_key(trial_arena(), &result, &err), widest <= published);
        trial_end(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(versions_fold_before_keys_compare),
        TRIAL(a_key_finds_an_equal_one_of_another_topic),
        TRIAL(a_field_that_one_lacks_must_have_its_default),
        TRIAL(a_labelled_key_finds_its_meaning_and_its_number),
        TRIAL(the_signature_changes_with_the_forms),
        TRIAL(random_keys_compare_equal_exactly_if_they_are),
        TRIAL(values_convert_into_the_published_key_or_are_bad),
        TRIAL(a_published_width_is_true_of_every_key),
        TRIAL(a_change_that_the_published_key_cannot_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
