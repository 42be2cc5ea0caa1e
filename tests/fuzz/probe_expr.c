#include "tests/fuzz/probe_expr.h"

#include <unistr.h>

#include "lib/avro/binary.h"
#include "tests/fuzz/invent.h"
#include "tests/fuzz/probe.h"
#include "tests/unit/lib/expr/example.h"

#define LOGICAL(kind, name) "{'type':'" kind "','logicalType':'" name "'}"
#define LABELLED(kind, name) "{'type':'" kind "','connect.name':'io.debezium.time." name "'}"
#define DECIMAL(precision, scale)                                                                  \
    "'logicalType':'decimal','precision':" #precision ",'scale':" #scale "}"

static const char *const fields[][2] = {
    {"b", "'boolean'"},
    {"i", "['null','int']"},
    {"l", "['long','null']"},
    {"f", "'float'"},
    {"d", "'double'"},
    {"m", "{'type':'bytes'," DECIMAL(60, 2)},
    {"w", "{'type':'fixed','name':'W','size':16," DECIMAL(38, 30)},
    {"v", LOGICAL("bytes", "big-decimal")},
    {"s", "'string'"},
    {"t", "['null','string']"},
    {"e", "{'type':'enum','name':'E','symbols':['x','y']}"},
    {"g", "{'type':'fixed','name':'G','size':16,'logicalType':'uuid'}"},
    {"y", "'bytes'"},
    {"c", LABELLED("int", "Date")},
    {"h", LOGICAL("int", "time-millis")},
    {"j", LOGICAL("long", "timestamp-millis")},
    {"k", LABELLED("long", "NanoTimestamp")},
    {"z", LABELLED("string", "ZonedTimestamp")},
    {"u", "['int','string','null']"},
    {"n", "'null'"},
    {"r", "['null',{'type':'record','name':'R','fields':[{'name':'r','type':['null','R']},"
          "{'name':'a','type':{'type':'array','items':['long','string']}}]}]"},
    {"a", "{'type':'array','items':'R'}"},
    {"p", "{'type':'map','values':['null','double']}"},
    {"$key", "'R'"},
};

static const struct aw_type *row_type(void)
{
    static struct aw_arena arena;
    static const struct aw_type *type;
    if (type != NULL)
        return type;
    struct aw_error err;
    struct aw_buffer text = {0};
    aw_buffer_append_text(&text, "{'type':'record','name':'Row','fields':[");
    for (size_t i = 0; i < AW_COUNT_OF(fields); i++)
        aw_buffer_printf(&text, "{'name':'%s','type':%s}%s", fields[i][0], fields[i][1],
                         i + 1 < AW_COUNT_OF(fields) ? "," : "]}");
    for (size_t i = 0; i < text.size; i++)
        text.data[i] = text.data[i] == '\'' ? '"' : text.data[i];
    type = aw_schema_parse(&arena, aw_buffer_bytes(&text), NULL, &err);
    REQUIRE(type != NULL, "%s", err.message);
    aw_buffer_free(&text);
    return type;
}

/* As the field of a record, a `bytes` has its length. */
static const struct aw_type *as_field(struct aw_arena *arena, const struct aw_type *type)
{
    struct aw_field *field = aw_arena_allocate(arena, 1, sizeof *field);
    struct aw_type *record = aw_arena_allocate(arena, 1, sizeof *record);
    *field = (struct aw_field){.name = "value", .type = type};
    *record = (struct aw_type){.kind = AW_RECORD, .name = "Result", .count = 1, .fields = field};
    return record;
}

static void probe_message(const struct aw_error *err)
{
    const char *message = err->message;
    REQUIRE(strncmp(message, "`where`", strlen("`where`")) == 0, "%s", message);
    REQUIRE(u8_check((const uint8_t *)message, strlen(message)) == NULL, "%s", message);
    REQUIRE(strstr(message, EXAMPLE_SECRET) == NULL, "%s", message);
}

static void probe_results(struct aw_arena *arena, const struct example *example,
                          const struct aw_expr_record *record)
{
    static struct aw_expr_workspace *workspace;
    static struct aw_buffer out;
    workspace = workspace != NULL ? workspace : aw_expr_workspace_create();
    struct aw_error err;
    struct aw_bytes text;
    if (!example_run(arena, example, record, workspace, &text, &err)) {
        REQUIRE(err.kind == AW_ERROR_EXPRESSION || err.kind == AW_ERROR_MALFORMED, "%s",
                err.message);
        probe_message(&err);
        return;
    }
    out.size = 0;
    REQUIRE(aw_expr_encode(example->program, record, workspace, &out, &err) != AW_EXPR_FAILED, "%s",
            err.message);
    /* This also finds a null in a type that was said to have none. */
    const struct aw_type *type = aw_expr_type(example->program);
    if (type->kind != AW_NULL)
        probe_result(arena, as_field(arena, type), aw_buffer_bytes(&out));
    if (aw_expr_check_sortable(example->program, &err)) {
        enum aw_expr_result result =
            aw_expr_sort_key(example->program, record, workspace, &out, &err);
        REQUIRE((result == AW_EXPR_NULL) == (text.data == NULL), "%s", example->expr->text);
    }
}

static bool invent_arguments(struct aw_arena *arena, const struct example *example,
                             struct aw_cursor *source, struct aw_expr_record *record)
{
    size_t count = example->expr->reference_count;
    struct aw_expr_argument *arguments = aw_arena_allocate(arena, count, sizeof *arguments);
    record->arguments = arguments;
    for (size_t i = 0; i < count; i++) {
        if (example->bindings[i].type == NULL)
            continue;
        /* As in the service, an argument has been through a program, which checks it. */
        const struct aw_type *type = as_field(arena, example->bindings[i].type);
        struct aw_mapping copy = {.kind = AW_MAPPING_COPY, .from = type, .to = type};
        struct aw_error err;
        arguments[i].value = invent_record(arena, source, type);
        if (arguments[i].value.data == NULL ||
            memmem(arguments[i].value.data, arguments[i].value.size, EXAMPLE_SECRET,
                   strlen(EXAMPLE_SECRET)) ||
            (arguments[i].value.size > 0 &&
             probe_run(arena, &copy, arguments[i].value, &err).data == NULL))
            return false;
    }
    return true;
}

void probe_expr(struct aw_bytes text, struct aw_cursor *source)
{
    struct aw_arena arena = {0};
    struct aw_error err;
    struct example example = {0};
    struct aw_expr_record record = example_context();
    if (!example_prepare(&arena, row_type(), text, &example, &err)) {
        REQUIRE(err.kind == AW_ERROR_USAGE, "%s", err.message);
        probe_message(&err);
    } else if (invent_arguments(&arena, &example, source, &record)) {
        probe_results(&arena, &example, &record);
    }
    aw_arena_free(&arena);
}
