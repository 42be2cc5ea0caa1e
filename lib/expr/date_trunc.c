/* date_trunc, in UTC. */
#include <sys/param.h>

#include "lib/avro/temporal.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/typing.h"

#define SECOND INT64_C(1000000000)
#define DAY (86400 * SECOND)

/* A unit is some nanoseconds or some months. One of them starts at `origin`, which counts
 * nanoseconds from 1970 or months from the year 0. */
static const struct unit {
    const char *name;
    const char *other_name;
    int64_t nanos;
    int64_t months;
    int64_t origin;
} units[] = {
    {"microseconds", "microsecond", .nanos = 1000},
    {"milliseconds", "millisecond", .nanos = 1000000},
    {"second", "seconds", .nanos = SECOND},
    {"minute", "minutes", .nanos = 60 * SECOND},
    {"hour", "hours", .nanos = 3600 * SECOND},
    {"day", "days", .nanos = DAY},
    {"week", "weeks", .nanos = 7 * DAY, .origin = 4 * DAY},
    {"month", "months", .months = 1},
    {"quarter", "quarters", .months = 3},
    {"year", "years", .months = 12},
    {"decade", "decades", .months = 120},
    {"century", "centuries", .months = 1200, .origin = 12},
    {"millennium", "millennia", .months = 12000, .origin = 12},
};

static const struct unit *find_unit(struct aw_bytes name)
{
    for (size_t i = 0; i < AW_COUNT_OF(units); i++) {
        if (aw_same_word(name, units[i].name) || aw_same_word(name, units[i].other_name))
            return &units[i];
    }
    return NULL;
}

static __int128_t round_down(__int128_t value, int64_t step, int64_t origin)
{
    __int128_t rest = (value - origin) % step;
    return value - rest - (rest < 0 ? step : 0);
}

static __int128_t truncate_nanos(const struct unit *unit, __int128_t nanos)
{
    if (unit->nanos > 0)
        return round_down(nanos, unit->nanos, unit->origin);
    int64_t month = aw_month_of_day((int64_t)(round_down(nanos, DAY, 0) / DAY));
    month = (int64_t)round_down(month, unit->months, unit->origin);
    return (__int128_t)aw_first_day_of_month(month) * DAY;
}

static bool apply_date_trunc(const struct aw_term *term, struct aw_expr_workspace *work,
                             struct aw_datum *values)
{
    const struct unit *unit = term->detail != NULL ? term->detail : find_unit(values[0].bytes);
    const struct aw_type *type = term->operands[1]->type;
    if (unit == NULL)
        return AW_TERM_FAIL(term->operands[0], work, "this is no unit of `date_trunc`");
    __int128_t nanos = 0;
    if (!aw_type_is_zoned(type))
        nanos = aw_temporal_nanos(type, values[1].integer);
    else if (!aw_zoned_nanos(values[1].bytes, &nanos))
        return AW_TERM_FAIL(term->operands[1], work, "the text is no timestamp");
    /* An infinity stays, if the result's type has one. */
    if (MAX(nanos, -nanos) > (__int128_t)INT64_MAX * SECOND) {
        values[0] = values[1];
        return type == term->type || aw_term_overflow(term, work);
    }
    return (aw_temporal_from_nanos(term->type, truncate_nanos(unit, nanos), &values->integer) &&
            aw_temporal_infinity(term->type, values->integer) == 0) ||
           aw_term_overflow(term, work);
}

static const struct aw_term *refuse_unit(struct aw_checker *checker, const struct aw_term *unit)
{
    const char *names[AW_COUNT_OF(units) + 1] = {0};
    for (size_t i = 0; i < AW_COUNT_OF(units); i++)
        names[i] = units[i].name;
    aw_place_refuse(checker->expr, unit->start, checker->err, "%s is no unit of `date_trunc`",
                    aw_place_excerpt(checker->expr, unit->start, unit->end).text);
    aw_place_suggest(unit->is_quoted ? (const char *)unit->literal.bytes.data : "", names,
                     checker->err);
    return NULL;
}

const struct aw_term *aw_check_date_trunc(struct aw_checker *checker,
                                          const struct aw_syntax *syntax)
{
    struct aw_term *term = aw_check_operands(checker, syntax, "s?", apply_date_trunc, AW_LONG);
    if (term == NULL)
        return NULL;
    const struct aw_term *unit = term->operands[0];
    const struct aw_term *time = term->operands[1];
    if (aw_term_is_literal(unit) && !unit->literal.null &&
        (term->detail = find_unit(unit->literal.bytes)) == NULL)
        return refuse_unit(checker, unit);
    term->category = AW_CATEGORY_TIMESTAMP;
    if (time->category == AW_CATEGORY_TIMESTAMP)
        term->type = time->type;
    else if (aw_type_is_zoned(time->type))
        term->type = aw_timestamp_type(6);
    else if (time->category == AW_CATEGORY_DATE || time->category == AW_CATEGORY_NULL)
        term->type = aw_timestamp_type(3);
    else
        return AW_REFUSE(checker, time->start, "`date_trunc` needs a timestamp or a date, not %s",
                         aw_term_describe(checker, time));
    return term;
}
