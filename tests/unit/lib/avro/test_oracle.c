#include "lib/avro/oracle.h"
#include "tests/unit/lib/avro/sample.h"

#define ORDER RECORD("Order", FIELD("id", "'int'") "," FIELD("note", "['string','null']"))

SAMPLE_TEST(avro_c_accepts_what_we_write)
{
    static const char *const cases[][2] = {
        {ORDER, "{'id':1,'note':'n'}"},
        {LIST, "{'next':{'next':{}}}"},
        {"'null'", "null"},
        {MAP("['float','double','boolean']"), "{'a':1.5,'b':true}"},
        {RECORD("my-shop.Größe", FIELD("a b", ENUM("'1'")) "," FIELD("f", FIXED(0, "")) "," FIELD(
                                     "e", "'E'") "," FIELD("none", ARRAY("[]"))),
         "{'a b':'1','f':'','e':'1','none':[]}"},
        {ARRAY(RECORD("R", "")), "[{},{}]"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        const struct aw_type *type = sample_type(cases[i][0]);
        if (!aw_oracle_check(type, sample_encode(type, cases[i][1]), &sample_error))
            fail_msg("%s: %s", cases[i][0], sample_error.message);
    }
}

SAMPLE_TEST(avro_c_objects_to_wrong_output)
{
    static const char *const cases[][3] = {
        {ORDER, "02", "cannot decode"},
        {LIST, "04", "cannot decode"},
        {LIST, "00 00", "after its end"},
        {ARRAY("'null'"), "02 00 00", "after its end"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        assert_false(
            aw_oracle_check(sample_type(cases[i][0]), sample_hex(cases[i][1]), &sample_error));
        sample_expect_error(AW_ERROR_RUNTIME, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avro_c_accepts_what_we_write),
        cmocka_unit_test(avro_c_objects_to_wrong_output),
    };
    return SAMPLE_RUN(tests);
}
