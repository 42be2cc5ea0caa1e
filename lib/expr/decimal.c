#include "lib/expr/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/avro/digits.h"

enum {
    MOST_SMALL_SHIFT = 18 /* ten to this, times any long, leaves two bits of 128 spare */
};

static int64_t power_of_ten(int exponent)
{
    static const int64_t powers[] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000,
    };
    return powers[exponent / 2] * powers[exponent - exponent / 2];
}

static bool shifts_small(struct aw_decimal value, int shift)
{
    return value.limb_count == 0 && shift <= MOST_SMALL_SHIFT;
}

static __int128_t shifted(struct aw_decimal value, int shift)
{
    return (__int128_t)value.small * power_of_ten(shift);
}

static bool keep_small(__int128_t unscaled, int scale, struct aw_decimal *value)
{
    if (unscaled != (int64_t)unscaled)
        return false;
    *value = (struct aw_decimal){.small = (int64_t)unscaled, .scale = scale};
    return true;
}

/* Sets one of the workspace's numbers to the unscaled value times ten to the `shift`. */
static mpz_ptr load(struct aw_expr_workspace *work, size_t index, struct aw_decimal value,
                    int shift)
{
    mpz_ptr number = work->numbers[index];
    mpz_t view;
    if (value.limb_count == 0)
        mpz_set_si(number, value.small);
    else
        mpz_set(number, mpz_roinit_n(view, value.limbs, value.limb_count));
    for (; shift > 0; shift -= MOST_SMALL_SHIFT)
        mpz_mul_si(number, number, power_of_ten(MIN(shift, MOST_SMALL_SHIFT)));
    return number;
}

static bool refuse_digits(const struct aw_term *term, struct aw_expr_workspace *work)
{
    return AW_TERM_FAIL(term, work, "overflow: the decimal has more than %d digits",
                        AW_DECIMAL_MAX_DIGITS);
}

static bool keep_wide(const struct aw_term *term, struct aw_expr_workspace *work,
                      mpz_srcptr unscaled, int scale, struct aw_decimal *value)
{
    if (mpz_fits_slong_p(unscaled))
        return keep_small(mpz_get_si(unscaled), scale, value);
    /* GMP's count may be one too many. */
    if (mpz_sizeinbase(unscaled, 10) > AW_DECIMAL_MAX_DIGITS &&
        mpz_cmpabs(unscaled,
                   load(work, 2, (struct aw_decimal){.small = 1}, AW_DECIMAL_MAX_DIGITS)) >= 0)
        return refuse_digits(term, work);
    size_t count = mpz_size(unscaled);
    struct aw_bytes limbs = {(const uint8_t *)mpz_limbs_read(unscaled), count * sizeof(mp_limb_t)};
    if (!aw_term_keep(term, work, limbs, &limbs))
        return false;
    *value = (struct aw_decimal){
        .limbs = (const void *)limbs.data,
        .limb_count = mpz_sgn(unscaled) * (int)count,
        .scale = scale,
    };
    return true;
}

bool aw_decimal_read(const struct aw_term *term, struct aw_expr_workspace *work,
                     struct aw_stored_decimal stored, struct aw_decimal *value)
{
    struct aw_bytes bytes = stored.unscaled;
    uint8_t sign = bytes.size > 0 && bytes.data[0] >= 0x80 ? 0xFF : 0;
    while (bytes.size > 0 && bytes.data[0] == sign)
        bytes = (struct aw_bytes){bytes.data + 1, bytes.size - 1};
    if (bytes.size > AW_DECIMAL_SAFE_BYTES + 1 || stored.scale > AW_DECIMAL_MAX_DIGITS ||
        stored.scale < -AW_DECIMAL_MAX_DIGITS)
        return refuse_digits(term, work);
    if (AW_LIKELY(bytes.size < sizeof(uint64_t))) {
        uint64_t bits = sign != 0 ? UINT64_MAX : 0;
        for (size_t i = 0; i < bytes.size; i++)
            bits = bits << 8U | bytes.data[i];
        return keep_small((int64_t)bits, stored.scale, value);
    }
    mpz_ptr number = work->numbers[0];
    mpz_ptr sign_bits = work->numbers[1];
    mpz_import(number, bytes.size, 1, 1, 1, 0, bytes.data);
    mpz_set_ui(sign_bits, sign != 0);
    mpz_mul_2exp(sign_bits, sign_bits, bytes.size * 8);
    mpz_sub(number, number, sign_bits);
    return keep_wide(term, work, number, stored.scale, value);
}

void aw_decimal_to_number(struct aw_decimal value, struct aw_number *number)
{
    if (value.limb_count == 0) {
        aw_number_from_parts(number, value.small < 0, aw_magnitude(value.small), -value.scale);
        return;
    }
    char digits[AW_DECIMAL_MAX_DIGITS + sizeof "-0"];
    mpz_t view;
    (void)mpz_get_str(digits, 10, mpz_roinit_n(view, value.limbs, value.limb_count));
    if (!aw_number_parse(number, aw_bytes_of_text(digits)))
        abort(); /* no value has too many digits */
    number->exponent -= value.scale;
}

bool aw_decimal_write(const struct aw_type *type, struct aw_decimal value, struct aw_buffer *out)
{
    if (value.limb_count != 0 || type->kind == AW_FIXED) {
        struct aw_number number;
        aw_decimal_to_number(value, &number);
        return aw_leaf_write_number(type, &number, out);
    }
    uint64_t stored = htobe64((uint64_t)value.small);
    size_t size = sizeof stored - (size_t)__builtin_clrsbll(value.small) / 8;
    aw_write_bytes((struct aw_bytes){(const uint8_t *)&stored + sizeof stored - size, size}, out);
    return type->precision > MOST_SMALL_SHIFT ||
           aw_magnitude(value.small) < (uint64_t)power_of_ten(type->precision);
}

bool aw_decimal_to_real(struct aw_decimal value, double *real)
{
    /* Both are exact as doubles, so their quotient is rounded once. */
    if (value.scale >= 0 && shifts_small(value, value.scale) &&
        aw_magnitude(value.small) <= UINT64_C(1) << 53U) {
        *real = (double)value.small / (double)power_of_ten(value.scale);
        return true;
    }
    struct aw_number number;
    aw_decimal_to_number(value, &number);
    (void)aw_number_to_real(&number, false, real);
    return isfinite(*real) && (*real != 0 || number.count == 0);
}

int aw_decimal_compare(struct aw_expr_workspace *work, struct aw_decimal a, struct aw_decimal b)
{
    int scale = MAX(a.scale, b.scale);
    if (AW_UNLIKELY(!shifts_small(a, scale - a.scale) || !shifts_small(b, scale - b.scale)))
        return mpz_cmp(load(work, 0, a, scale - a.scale), load(work, 1, b, scale - b.scale));
    __int128_t difference = shifted(a, scale - a.scale) - shifted(b, scale - b.scale);
    return (difference > 0) - (difference < 0);
}

static __int128_t magnitude_of(__int128_t value)
{
    return value < 0 ? -value : value;
}

static __int128_t divide_small(__int128_t a, __int128_t b, enum aw_rounding rounding)
{
    __int128_t quotient = a / b;
    __int128_t rest = a - quotient * b;
    int away = (a < 0) == (b < 0) ? 1 : -1;
    if (rounding == AW_ROUND_NEAREST)
        return quotient + (2 * magnitude_of(rest) >= magnitude_of(b) ? away : 0);
    return quotient + (rest != 0 && (rounding == AW_ROUND_UP) == (away > 0) ? away : 0);
}

static void divide_wide(struct aw_expr_workspace *work, mpz_ptr a, mpz_srcptr b,
                        enum aw_rounding rounding)
{
    if (rounding != AW_ROUND_NEAREST) {
        (rounding == AW_ROUND_UP ? mpz_cdiv_q : mpz_fdiv_q)(a, a, b);
        return;
    }
    mpz_ptr rest = work->numbers[2];
    bool is_positive = mpz_sgn(a) == mpz_sgn(b);
    mpz_tdiv_qr(a, rest, a, b);
    mpz_mul_2exp(rest, rest, 1);
    if (mpz_cmpabs(rest, b) >= 0)
        (is_positive ? mpz_add_ui : mpz_sub_ui)(a, a, 1);
}

static __int128_t compute_small(char symbol, __int128_t a, __int128_t b)
{
    switch (symbol) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return divide_small(a, b, AW_ROUND_NEAREST);
    default:
        return a % b;
    }
}

static mpz_ptr compute_wide(struct aw_expr_workspace *work, char symbol, mpz_ptr a, mpz_srcptr b)
{
    if (symbol == '+' || symbol == '-')
        (symbol == '+' ? mpz_add : mpz_sub)(a, a, b);
    else if (symbol == '/')
        divide_wide(work, a, b, AW_ROUND_NEAREST);
    else
        (symbol == '*' ? mpz_mul : mpz_tdiv_r)(a, a, b);
    return a;
}

bool aw_decimal_compute(const struct aw_term *term, struct aw_expr_workspace *work, char symbol,
                        struct aw_decimal *a, struct aw_decimal b)
{
    int scale = term->type->scale;
    int a_shift = symbol == '*' ? 0 : scale - a->scale + (symbol == '/' ? b.scale : 0);
    int b_shift = symbol == '*' || symbol == '/' ? 0 : scale - b.scale;
    if (AW_LIKELY(
            shifts_small(*a, a_shift) && shifts_small(b, b_shift) &&
            keep_small(compute_small(symbol, shifted(*a, a_shift), shifted(b, b_shift)), scale, a)))
        return true;
    mpz_ptr result =
        compute_wide(work, symbol, load(work, 0, *a, a_shift), load(work, 1, b, b_shift));
    return keep_wide(term, work, result, scale, a);
}

static bool multiply_by_tens(const struct aw_term *term, struct aw_expr_workspace *work, int scale,
                             struct aw_decimal *value)
{
    int shift = scale - value->scale;
    return (shifts_small(*value, shift) && keep_small(shifted(*value, shift), scale, value)) ||
           keep_wide(term, work, load(work, 0, *value, shift), scale, value);
}

bool aw_decimal_round(const struct aw_term *term, struct aw_expr_workspace *work,
                      enum aw_rounding rounding, int places, struct aw_decimal *value)
{
    int dropped = value->scale - places;
    if (dropped > 0 && shifts_small(*value, dropped)) {
        (void)keep_small(divide_small(value->small, power_of_ten(dropped), rounding), places,
                         value);
    } else if (dropped > 0) {
        mpz_ptr number = load(work, 0, *value, 0);
        divide_wide(work, number, load(work, 1, (struct aw_decimal){.small = 1}, dropped),
                    rounding);
        if (!keep_wide(term, work, number, places, value))
            return false;
    }
    return multiply_by_tens(term, work, MAX(places, 0), value);
}
