#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/avro/fingerprint.h"
#include "lib/join/row_header.h"

#define BYTES(literal) ((struct aw_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* `fields` is JSON with ' for ". */
static uint64_t fingerprint(const char *fields, struct aw_bytes value)
{
    struct aw_arena arena = {0};
    char *text = aw_arena_printf(&arena, "{'type':'record','name':'R','fields':[%s]}", fields);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    struct aw_error err;
    const struct aw_type *type = aw_schema_parse(&arena, aw_bytes_of_text(text), NULL, &err);
    assert_non_null(type);
    uint64_t result = aw_fingerprint(aw_fingerprinter_compile(&arena, type), value);
    aw_arena_free(&arena);
    return result;
}

#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define OF(type, value) fingerprint(FIELD("a", type), BYTES(value))
#define ENUM(symbols) "{'type':'enum','name':'E','symbols':[" symbols "]}"
#define INNER(fields) "{'type':'record','name':'I','fields':[" fields "]}"
#define MAYBE "['null','int']"
#define INTS "{'type':'array','items':" MAYBE "}"
#define MAP "{'type':'map','values':" MAYBE "}"

static void a_value_keeps_it_as_its_schema_changes(void **unused)
{
    (void)unused;
    uint64_t three = OF("'int'", "\6");
    assert_int_equal(OF("'long'", "\6"), three);
    assert_int_equal(OF("'float'", "\0\0\x40\x40"), three);
    assert_int_equal(OF("['null','long','string']", "\2\6"), three);
    assert_int_equal(OF("['int','null']", "\0\6"), three);
    assert_int_equal(fingerprint(FIELD("b", MAYBE) "," FIELD("a", "'int'"), BYTES("\0\6")), three);
    assert_int_equal(OF("'float'", "\0\0\0\x3f"), OF("'double'", "\0\0\0\0\0\0\xe0\x3f"));
    assert_int_equal(OF(ENUM("'X'"), "\0"), OF(ENUM("'W','X'"), "\2"));
    assert_int_equal(OF(INNER(FIELD("x", "'int'")), "\2"),
                     OF(INNER(FIELD("x", "'int'") "," FIELD("y", "['null','I']")), "\2\0"));
    assert_int_equal(OF(INTS, "\4\2\2\2\4\0"), OF(INTS, "\2\2\2\2\2\4\0"));
    assert_int_equal(OF(MAP, "\4\2k\2\2\2l\0\0"), OF(MAP, "\4\2l\0\2k\2\2\0"));
}

static void other_values_have_others(void **unused)
{
    (void)unused;
    const char *two = FIELD("a", MAYBE) "," FIELD("b", MAYBE);
    const uint64_t all[] = {
        OF(MAYBE, "\0"),
        OF(MAYBE, "\2\0"),
        OF(MAYBE, "\2\2"),
        fingerprint(two, BYTES("\0\2\2")),
        fingerprint(two, BYTES("\2\2\2\4")),
        fingerprint(two, BYTES("\2\4\2\2")),
        OF("['int','long']", "\2\2"),
        OF("'double'", "\0\0\0\0\0\0\0\x80"),
        OF("'double'", "\0\0\0\0\0\0\xf8\x7f"),
        OF("'boolean'", "\0"),
        OF("'boolean'", "\1"),
        OF("'string'", "\0"),
        OF("{'type':'fixed','name':'F','size':2}", "ab"),
        OF("{'type':'fixed','name':'F','size':2}", "ac"),
        OF("['null'," INNER(FIELD("x", MAYBE)) "]", "\2\2\0"),
        OF(INTS, "\2\0\0"),
        OF(INTS, "\4\0\0\0"),
        OF(INTS, "\4\2\2\2\4\0"),
        OF(INTS, "\4\2\4\2\2\0"),
        OF(MAP, "\2\2k\0\0"),
        OF(MAP, "\2\2l\0\0"),
    };
    for (size_t i = 0; i < AW_COUNT_OF(all); i++) {
        for (size_t k = 0; k < i; k++)
            assert_int_not_equal(all[i], all[k]);
    }
    assert_int_not_equal(OF(INTS, "\0"), all[0]);
    assert_int_not_equal(OF("['null'," INNER(FIELD("x", MAYBE)) "]", "\2\0"), all[0]);
}

/* Output topics hold it, so another value here needs another format of the header. */
static void the_rules_are_those_of_format_1(void **unused)
{
    (void)unused;
    assert_int_equal(fingerprint(FIELD("a", "['int','string']") "," FIELD("b", INTS) "," FIELD(
                                     "c", MAP) "," FIELD("d", "'float'"),
                                 BYTES("\2\4hi\4\2\2\0\0\2\2k\2\2\0\0\0\0\x3f")),
                     0xab19a9cf1e97c3e5);
}

static void a_header_is_read_as_it_was_written(void **unused)
{
    (void)unused;
    struct aw_buffer text = {0};
    struct aw_row_header header = {BYTES("orders"), 3, 1207, 0xfedcba9876543210};
    aw_row_header_write(&header, &text);
    assert_string_equal(aw_buffer_text(&text), "1 orders 3 1207 fedcba9876543210");
    header = (struct aw_row_header){0};
    assert_int_equal(aw_row_header_read(aw_buffer_bytes(&text), &header), AW_ROW_HEADER_READ);
    assert_true(aw_bytes_equal(header.topic, BYTES("orders")) && header.partition == 3 &&
                header.offset == 1207 && header.fingerprint == 0xfedcba9876543210);
    assert_int_equal(aw_row_header_read(BYTES("1 t 0 0"), &header), AW_ROW_HEADER_READ);
    assert_int_equal(header.fingerprint, 0);
    assert_int_equal(aw_row_header_read(BYTES("2 t"), &header), AW_ROW_HEADER_LATER_FORMAT);
    const char *others[] = {"",
                            "x",
                            "1",
                            "1 t 0",
                            "1 t -1 0",
                            "1 t 0 a",
                            "1 t 0 0 g",
                            "1 t 0 0 1 1",
                            "1 t 0 0 :",
                            "0 t 0 0",
                            "1 t 2147483648 0",
                            "1 t 0 0 10000000000000000"};
    for (size_t i = 0; i < AW_COUNT_OF(others); i++)
        assert_int_equal(aw_row_header_read(aw_bytes_of_text(others[i]), &header),
                         AW_ROW_HEADER_NONE);
    aw_buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_keeps_it_as_its_schema_changes),
        cmocka_unit_test(other_values_have_others),
        cmocka_unit_test(the_rules_are_those_of_format_1),
        cmocka_unit_test(a_header_is_read_as_it_was_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
