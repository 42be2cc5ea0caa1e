/* The calendar is computed here because gmtime_r takes a lock, and counts leap seconds in some
 * time zones. */
#include "lib/avro/temporal.h"

#include "lib/avro/digits.h"
#include "lib/avro/number.h"
#include "lib/base/cursor.h"

/* Years start in March here, which puts the leap day last. The calendar repeats each era. */
enum {
    SECONDS_PER_DAY = 86400,
    YEARS_PER_ERA = 400,
    DAYS_PER_ERA = 146097,
    DAYS_BEFORE_1970 = 719468, /* since 0000-03-01 */
    MOST_LEADING_DIGITS = 10,  /* of a year, or of a time's hours */
};

/* Debezium's numbers for PostgreSQL's infinities. A timestamp has the JDBC driver's, whatever its
 * unit, or the ends of a long. Older versions give a date's `infinity` a year below zero. */
#define DRIVER_INFINITY INT64_C(9223372036825200000)
#define DRIVER_MINUS_INFINITY INT64_C(-9223372036832400000)
enum {
    DATE_INFINITY = 2146033979,
    OLD_DATE_INFINITY = -2147472692,
    DATE_MINUS_INFINITY = -2147472691,
};

#define INFINITE_NANOS ((__int128_t)INT64_MAX * INT64_MAX)

static const struct aw_type finest = {.kind = AW_LONG, .logical = AW_LOGICAL_TIMESTAMP, .scale = 9};

struct date {
    int64_t year;
    int64_t month;
    int64_t day;
};

/* Divides, rounding down, so that `rest` is never negative. */
static inline int64_t divide(int64_t value, int64_t divisor, int64_t *rest)
{
    bool borrows = value % divisor < 0;
    *rest = value % divisor + (borrows ? divisor : 0);
    return value / divisor - borrows;
}

static int64_t days_before_year(int64_t year_of_era)
{
    return year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + year_of_era / YEARS_PER_ERA;
}

static int64_t days_before_month(int64_t months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

static struct date date_of(int64_t days)
{
    int64_t day = 0;
    int64_t era = divide(days + DAYS_BEFORE_1970, DAYS_PER_ERA, &day);
    int64_t year = day / 365;
    if (days_before_year(year) > day)
        year--;
    day -= days_before_year(year);
    int64_t month = (5 * day + 2) / 153;
    return (struct date){
        .year = era * YEARS_PER_ERA + year + (month >= 10),
        .month = (month + 2) % 12 + 1,
        .day = day - days_before_month(month) + 1,
    };
}

static int64_t days_of(struct date date)
{
    int64_t year = 0;
    int64_t era = divide(date.year - (date.month < 3), YEARS_PER_ERA, &year);
    return era * DAYS_PER_ERA + days_before_year(year) + days_before_month((date.month + 9) % 12) +
           date.day - 1 - DAYS_BEFORE_1970;
}

int64_t aw_month_of_day(int64_t day)
{
    struct date date = date_of(day);
    return date.year * 12 + date.month - 1;
}

int64_t aw_first_day_of_month(int64_t month)
{
    int64_t year = divide(month, 12, &month);
    return days_of((struct date){year, month + 1, 1});
}

static int64_t units_per_second(const struct aw_type *type)
{
    static const int64_t units[] = {1, 1000, 1000000, 1000000000};
    return units[type->scale / 3];
}

int64_t aw_temporal_day(const struct aw_type *type)
{
    return type->logical == AW_LOGICAL_DATE ? 1 : SECONDS_PER_DAY * units_per_second(type);
}

int aw_temporal_infinity(const struct aw_type *type, int64_t value)
{
    if (type->label == NULL || type->logical == AW_LOGICAL_TIME)
        return 0;
    if (type->logical == AW_LOGICAL_DATE) {
        return (value == DATE_INFINITY || value == OLD_DATE_INFINITY) -
               (value == DATE_MINUS_INFINITY);
    }
    return (value == DRIVER_INFINITY || value == INT64_MAX) -
           (value == DRIVER_MINUS_INFINITY || value == INT64_MIN);
}

static int64_t stored_infinity(const struct aw_type *type, int sign)
{
    if (type->logical == AW_LOGICAL_DATE)
        return sign > 0 ? DATE_INFINITY : DATE_MINUS_INFINITY;
    if (type->scale == 3)
        return sign > 0 ? DRIVER_INFINITY : DRIVER_MINUS_INFINITY;
    return sign > 0 ? INT64_MAX : INT64_MIN;
}

static int written_infinity(struct aw_bytes text)
{
    return aw_bytes_equal(text, aw_bytes_of_text("infinity")) -
           aw_bytes_equal(text, aw_bytes_of_text("-infinity"));
}

static int64_t nanos_per_unit(const struct aw_type *type)
{
    return aw_temporal_day(&finest) / aw_temporal_day(type);
}

__int128_t aw_temporal_nanos(const struct aw_type *type, int64_t value)
{
    int sign = aw_temporal_infinity(type, value);
    return sign != 0 ? sign * INFINITE_NANOS : (__int128_t)value * nanos_per_unit(type);
}

bool aw_temporal_from_nanos(const struct aw_type *type, __int128_t nanos, int64_t *value)
{
    *value = (int64_t)(nanos / nanos_per_unit(type));
    return (__int128_t)*value * nanos_per_unit(type) == nanos;
}

bool aw_temporal_rescale(const struct aw_type *from, const struct aw_type *to, int64_t *value)
{
    if (aw_temporal_infinity(from, *value) != 0)
        return false;
    int64_t before = aw_temporal_day(from);
    int64_t after = aw_temporal_day(to);
    if (after >= before)
        return !__builtin_mul_overflow(*value, after / before, value);
    int64_t rest = 0;
    *value = divide(*value, before / after, &rest);
    return rest == 0;
}

static void format_pair(char separator, uint64_t value, struct aw_buffer *out)
{
    const char text[] = {separator, (char)('0' + value / 10), (char)('0' + value % 10)};
    aw_buffer_append(out, text, sizeof text);
}

static void format_date(int64_t days, struct aw_buffer *out)
{
    struct date date = date_of(days);
    if (date.year < 0 || date.year > 9999)
        aw_buffer_append_byte(out, date.year < 0 ? '-' : '+');
    aw_format_digits(aw_magnitude(date.year), 4, out);
    format_pair('-', (uint64_t)date.month, out);
    format_pair('-', (uint64_t)date.day, out);
}

static void format_time(const struct aw_type *type, uint64_t units, struct aw_buffer *out)
{
    uint64_t seconds = units / (uint64_t)units_per_second(type);
    aw_format_digits(seconds / 3600, 2, out);
    format_pair(':', seconds / 60 % 60, out);
    format_pair(':', seconds % 60, out);
    aw_buffer_append_byte(out, '.');
    aw_format_digits(units - seconds * (uint64_t)units_per_second(type), type->scale, out);
}

void aw_temporal_format(const struct aw_type *type, int64_t value, struct aw_buffer *out)
{
    int sign = aw_temporal_infinity(type, value);
    if (sign != 0) {
        aw_buffer_append_text(out, sign > 0 ? "infinity" : "-infinity");
        return;
    }
    if (type->logical == AW_LOGICAL_TIME) {
        if (value < 0)
            aw_buffer_append_byte(out, '-');
        format_time(type, aw_magnitude(value), out);
        return;
    }
    int64_t time = 0;
    format_date(divide(value, aw_temporal_day(type), &time), out);
    if (type->logical == AW_LOGICAL_DATE)
        return;
    aw_buffer_append_byte(out, 'T');
    format_time(type, (uint64_t)time, out);
    if (type->logical == AW_LOGICAL_TIMESTAMP)
        aw_buffer_append_byte(out, 'Z');
}

static bool parse_digits(struct aw_cursor *in, int fewest, int most, int64_t *value)
{
    int count = 0;
    *value = 0;
    for (unsigned digit = 0; count < most && aw_cursor_digit(in, &digit); count++)
        *value = *value * 10 + digit;
    return count >= fewest;
}

static bool parse_pair(struct aw_cursor *in, int64_t limit, int64_t *value)
{
    return parse_digits(in, 2, 2, value) && *value < limit;
}

static bool parse_date(struct aw_cursor *in, int64_t *days)
{
    bool negative = aw_cursor_accept(in, '-');
    bool is_long = negative || aw_cursor_accept(in, '+');
    struct date date;
    if (!parse_digits(in, 4, is_long ? MOST_LEADING_DIGITS : 4, &date.year) ||
        !aw_cursor_accept(in, '-') || !parse_pair(in, 13, &date.month) ||
        !aw_cursor_accept(in, '-') || !parse_pair(in, 32, &date.day))
        return false;
    date.year = negative ? -date.year : date.year;
    *days = days_of(date);
    return date_of(*days).month == date.month;
}

static bool parse_fraction(struct aw_cursor *in, int64_t unit, int64_t *fraction)
{
    const uint8_t *start = in->at;
    for (unsigned digit = 0; aw_cursor_digit(in, &digit);) {
        unit /= 10;
        if (unit == 0 && digit != 0)
            return false;
        *fraction += unit * digit;
    }
    return in->at > start;
}

static bool parse_time(const struct aw_type *type, struct aw_cursor *in, __int128_t *units)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    int64_t fraction = 0;
    bool has_hours = type->logical == AW_LOGICAL_TIME
                         ? parse_digits(in, 2, MOST_LEADING_DIGITS, &hours)
                         : parse_pair(in, 24, &hours);
    if (!has_hours || !aw_cursor_accept(in, ':') || !parse_pair(in, 60, &minutes))
        return false;
    if (aw_cursor_accept(in, ':') &&
        (!parse_pair(in, 60, &seconds) ||
         (aw_cursor_accept(in, '.') && !parse_fraction(in, units_per_second(type), &fraction))))
        return false;
    *units =
        (__int128_t)(hours * 3600 + minutes * 60 + seconds) * units_per_second(type) + fraction;
    return true;
}

/* Reads `Z`, `+01`, `+0130` or `-01:30` as seconds. */
static bool parse_offset(struct aw_cursor *in, int64_t *offset)
{
    if (aw_cursor_accept(in, 'Z') || aw_cursor_accept(in, 'z'))
        return true;
    bool negative = aw_cursor_accept(in, '-');
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!(negative || aw_cursor_accept(in, '+')) || !parse_pair(in, 24, &hours))
        return false;
    if ((aw_cursor_accept(in, ':') || aw_cursor_left(in) > 0) && !parse_pair(in, 60, &minutes))
        return false;
    *offset = (hours * 3600 + minutes * 60) * (negative ? -1 : 1);
    return true;
}

static bool parse_units(const struct aw_type *type, struct aw_cursor *in, __int128_t *units)
{
    if (type->logical == AW_LOGICAL_TIME) {
        bool negative = aw_cursor_accept(in, '-');
        bool parsed = parse_time(type, in, units);
        *units = negative ? -*units : *units;
        return parsed;
    }
    int64_t days = 0;
    int64_t offset = 0;
    if (!parse_date(in, &days))
        return false;
    if (type->logical != AW_LOGICAL_DATE &&
        !((aw_cursor_accept(in, 'T') || aw_cursor_accept(in, 't') || aw_cursor_accept(in, ' ')) &&
          parse_time(type, in, units)))
        return false;
    bool has_offset = type->logical == AW_LOGICAL_TIMESTAMP ||
                      (aw_type_meets_utc(type) && aw_cursor_left(in) > 0);
    if (has_offset && !parse_offset(in, &offset))
        return false;
    *units += (__int128_t)days * aw_temporal_day(type) - offset * units_per_second(type);
    return true;
}

bool aw_temporal_parse(const struct aw_type *type, struct aw_bytes text, int64_t *value)
{
    if (type->label != NULL && type->logical != AW_LOGICAL_TIME && written_infinity(text) != 0) {
        *value = stored_infinity(type, written_infinity(text));
        return true;
    }
    struct aw_cursor in = aw_cursor_over(text);
    __int128_t units = 0;
    if (!parse_units(type, &in, &units) || aw_cursor_left(&in) > 0)
        return false;
    *value = (int64_t)units;
    return *value == units;
}

bool aw_zoned_nanos(struct aw_bytes text, __int128_t *nanos)
{
    struct aw_cursor in = aw_cursor_over(text);
    *nanos = written_infinity(text) * INFINITE_NANOS;
    return *nanos != 0 || (parse_units(&finest, &in, nanos) && aw_cursor_left(&in) == 0);
}
