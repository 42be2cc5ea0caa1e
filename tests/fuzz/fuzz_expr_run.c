/* Expressions made from a grammar, so that most have good types, run on any values. */
#include "tests/fuzz/invent.h"
#include "tests/fuzz/probe.h"
#include "tests/fuzz/probe_expr.h"

enum {
    MOST_DEPTH = 8,
    MOST_TEXT = 2048,
};

/* A form's first letter is its type: Boolean, Integer, Number, String, Time or Other. In the rest,
 * #N stands for a number, #_ for the form's own type, and #? for any. */
static const char *const forms[] = {
    "Bb",
    "Ii",
    "Nm",
    "Ss",
    "Tj",
    "Ou",
    "Btrue",
    "Il",
    "I0",
    "I-1",
    "I9223372036854775807",
    "I$offset",
    "Nf",
    "Nd",
    "Nw",
    "N0.5",
    "N1e308",
    "N#I",
    "St",
    "Se",
    "Sg",
    "S''",
    "S'ßΣ%_'",
    "S'(a*)*\\1'",
    "S'1.5'",
    "S'g'",
    "S$vars.salt",
    "Sheader('binary')",
    "Tk",
    "Tz",
    "Tc",
    "T'2020-02-29'",
    "T'infinity'",
    "Ov",
    "Oy",
    "Oh",
    "Oa",
    "Op",
    "Or",
    "Or.r.a",
    "O$key",
    "Oa[#I]",
    "Oa[#I].r.a[#I]",
    "Np[#S]",
    "Icardinality(#O)",
    "_null",
    "_n",
    "_#?",
    "_coalesce(#_, #_)",
    "_nullif(#_, #_)",
    "_greatest(#_, #_)",
    "_least(#_, #_, #_)",
    "_CASE WHEN #B THEN #_ ELSE #_ END",
    "_CASE #S WHEN #S THEN #_ END",
    "B(#N < #N)",
    "B(#S >= #S)",
    "B(#T = #T)",
    "B(#O <> #?)",
    "B(#? IS NULL)",
    "B(#N IS DISTINCT FROM #N)",
    "B(#N IN (#N, #N))",
    "B(#T BETWEEN #T AND #T)",
    "B(#B AND NOT #B OR #B)",
    "B(#S LIKE #S)",
    "B(#S ILIKE #S)",
    "B(#S ~ #S)",
    "Bstarts_with(#S, #S)",
    "I(#I + #I - #I)",
    "I(#I * #I / #I)",
    "I(#I % #I)",
    "Iabs(#I)",
    "Iround(#I, -9)",
    "Ilength(#S)",
    "I(c - #T)",
    "N(#N + #N - #N)",
    "N(#N * #N)",
    "N(#N / #N)",
    "N(#N % #N)",
    "N(- #N)",
    "Nabs(#N)",
    "Nround(#N)",
    "Nround(#N, 3)",
    "Nround(#N, -308)",
    "Nround(#N, 900)",
    "Nfloor(#N)",
    "Nceil(#N)",
    "S(#? || #?)",
    "Sconcat(#?, #?)",
    "Sconcat_ws(#S, #?, #?)",
    "Slower(#S)",
    "Supper(#S)",
    "Strim(#S, #S)",
    "Ssubstr(#S, #I, #I)",
    "Sleft(#S, #I)",
    "Sright(#S, #I)",
    "Sreplace(#S, #S, #S)",
    "Ssplit_part(#S, #S, #I)",
    "Sregexp_replace(#S, #S, #S, #S)",
    "Sregexp_replace(#S, #S, #S, #I, #I)",
    "Sregexp_substr(#S, #S, #I, #I, 'i', #I)",
    "Ssha256(#S)",
    "Smd5(#O)",
    "Tdate_trunc('week', #T)",
    "Tdate_trunc('century', #T)",
    "T(c + #I)",
    "SCAST(#? AS string)",
    "SCAST(#? AS uuid)",
    "ICAST(#? AS int)",
    "NCAST(#? AS float)",
    "NCAST(#? AS decimal(1000,500))",
    "BCAST(#? AS boolean)",
    "TCAST(#? AS date)",
    "TCAST(#? AS timestamp-nanos)",
    "OCAST(#? AS bytes)",
    "OCAST(#? AS big-decimal)",
    "OCAST(#? AS time-micros)",
};

static bool gives(const char *form, char type)
{
    return form[0] == type || form[0] == '_';
}

/* The first form of each type is a field, which ends the recursion. */
static const char *choose_form(struct aw_cursor *source, char type, bool must_end)
{
    size_t count = 0;
    for (size_t i = 0; i < AW_COUNT_OF(forms); i++)
        count += gives(forms[i], type);
    size_t left = must_end ? 0 : invent_choice(source, count);
    const char *const *form = forms;
    while (!gives(*form, type) || left-- > 0)
        form++;
    return *form;
}

static void write_expression(struct aw_cursor *source, char type, size_t depth,
                             struct aw_buffer *out)
{
    if (type == '?')
        type = "BINSTO"[invent_choice(source, strlen("BINSTO"))];
    const char *form = choose_form(source, type, depth == MOST_DEPTH || out->size > MOST_TEXT);
    for (const char *at = form + 1; *at != '\0'; at++) {
        if (*at != '#')
            aw_buffer_append_byte(out, (uint8_t)*at);
        else if (*++at == '_')
            write_expression(source, type, depth + 1, out);
        else
            write_expression(source, *at, depth + 1, out);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct aw_cursor source = aw_cursor_over((struct aw_bytes){data, size});
    struct aw_buffer text = {0};
    write_expression(&source, '?', 0, &text);
    probe_expr(aw_buffer_bytes(&text), &source);
    aw_buffer_free(&text);
    return 0;
}
