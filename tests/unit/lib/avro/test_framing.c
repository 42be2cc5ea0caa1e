#include "lib/avro/framing.h"
#include "tests/unit/lib/avro/sample.h"

static struct aw_schema_ref ref;
static struct aw_bytes body;

static bool read_frame(const char *data, const char *header)
{
    return aw_frame_read(sample_hex(data),
                         header != NULL ? sample_hex(header) : (struct aw_bytes){0}, &ref, &body,
                         &sample_error);
}

SAMPLE_TEST(the_prefix_is_read_and_written)
{
    assert_true(read_frame("00 01020304 aa", NULL));
    assert_int_equal(ref.id, 0x01020304);
    assert_string_equal(sample_to_hex(body), "aa");
    assert_true(read_frame("00 00000007", NULL));
    assert_non_null(body.data);
    assert_int_equal(body.size, 0);

    struct aw_buffer *out = sample_buffer();
    aw_frame_write_prefix(0x01020304, out);
    assert_string_equal(sample_to_hex(aw_buffer_bytes(out)), "0001020304");
}

SAMPLE_TEST(a_header_leaves_the_whole_value_as_the_body)
{
    assert_true(read_frame("00 00000001", "00 00000009"));
    assert_int_equal(ref.id, 9);
    assert_false(ref.by_guid);
    assert_int_equal(body.size, 5);
    assert_true(read_frame("02", "01 000102030405060708090a0b0c0d0e0f"));
    assert_true(ref.by_guid);
    assert_int_equal(ref.guid[15], 15);
}

SAMPLE_TEST(wrong_framing_says_what_it_looks_like)
{
    static const char *const cases[][3] = {
        {"", NULL, "too few"},
        {"00 000001", NULL, "too few"},
        {"7b7d", NULL, "looks like JSON"},
        {"4f626a01", NULL, "container file"},
        {"c301 00", NULL, "single-object"},
        {"07 00000001", NULL, "0x07"},
        {"00 000000000000002a 02", NULL, "8-byte id 42"},
        {"02", "00 0001", "header"},
        {"02", "01 00000001", "header"},
        {"02", "", "header"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        assert_false(read_frame(cases[i][0], cases[i][1]));
        sample_expect_error(AW_ERROR_FRAMING, cases[i][2]);
    }
}

#define GLOBAL_ID "apicurio.value.globalId"
#define ID_42 "000000000000002a"

static bool split(enum aw_framing framing, const char *data, const char *name, const char *value)
{
    struct aw_frame_headers headers = {0};
    aw_frame_note_header(&headers, false, "apicurio.key.globalId", sample_hex("0000000000000001"));
    if (name != NULL)
        aw_frame_note_header(&headers, false, name, sample_hex(value));
    return aw_frame_split(framing, sample_hex(data), &headers, &ref, &body, &sample_error);
}

SAMPLE_TEST(apicurios_id_comes_from_its_header_or_else_the_prefix)
{
    assert_true(split(AW_FRAMING_APICURIO, "00 0000000000000007", GLOBAL_ID, ID_42));
    assert_int_equal(ref.id, 42);
    assert_true(ref.is_global);
    assert_int_equal(body.size, 9);
    assert_true(split(AW_FRAMING_APICURIO, "00 0000000000000007 aa", NULL, NULL));
    assert_int_equal(ref.id, 7);
    assert_string_equal(sample_to_hex(body), "aa");
}

SAMPLE_TEST(the_other_framing_is_refused_by_the_settings_name)
{
    static const char *const cases[][4] = {
        {"00 00000007 02", NULL, NULL, "`framing: confluent`"},
        {"00 00000007 0000000002", NULL, NULL, "`framing: confluent`"},
        {"00" ID_42, AW_VALUE_SCHEMA_HEADER, "00 00000007", "`framing: confluent`"},
        {"00" ID_42, "apicurio.value.contentId", ID_42, "content id"},
        {"00" ID_42, "apicurio.value.encoding", "4a534f4e", "JSON"},
        {"02", GLOBAL_ID, "0000002a", "4 bytes"},
        {"02", GLOBAL_ID, "000000010000002a", "below 2^31"},
        {"00 00000000 0000", NULL, NULL, "`framing`"},
        {"", NULL, NULL, "`framing`"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        assert_false(split(AW_FRAMING_APICURIO, cases[i][0], cases[i][1], cases[i][2]));
        sample_expect_error(AW_ERROR_FRAMING, cases[i][3]);
    }
    assert_false(split(AW_FRAMING_CONFLUENT, "02", GLOBAL_ID, ID_42));
    sample_expect_error(AW_ERROR_FRAMING, "`framing: apicurio`");
    assert_false(split(AW_FRAMING_CONFLUENT, "00" ID_42 "02", NULL, NULL));
    sample_expect_error(AW_ERROR_FRAMING, "`framing: apicurio`");
}

SAMPLE_TEST(a_leftover_apicurio_header_is_blamed_only_for_an_id_that_leads_nowhere)
{
    assert_true(split(AW_FRAMING_CONFLUENT, "00 00000007 02", GLOBAL_ID, ID_42));
    assert_int_equal(ref.id, 7);
    aw_frame_explain_bad_id(&ref, &sample_error);
    sample_expect_error(AW_ERROR_FRAMING, "`framing: apicurio`");
    assert_true(split(AW_FRAMING_CONFLUENT, "00 00000007 02", NULL, NULL));
    assert_false(ref.beside_apicurio_header);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prefix_is_read_and_written),
        cmocka_unit_test(a_header_leaves_the_whole_value_as_the_body),
        cmocka_unit_test(wrong_framing_says_what_it_looks_like),
        cmocka_unit_test(apicurios_id_comes_from_its_header_or_else_the_prefix),
        cmocka_unit_test(the_other_framing_is_refused_by_the_settings_name),
        cmocka_unit_test(a_leftover_apicurio_header_is_blamed_only_for_an_id_that_leads_nowhere),
    };
    return SAMPLE_RUN(tests);
}
