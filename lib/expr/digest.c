/* sha256 and md5. OpenSSL 3's EVP functions allocate for each digest, and read its configuration
 * file; those of 1.1.1 do neither. */
#define OPENSSL_API_COMPAT 10101

#include <openssl/md5.h>
#include <openssl/sha.h>

#include "lib/expr/functions.h"

static bool give_hex(const struct aw_term *term, struct aw_expr_workspace *work,
                     struct aw_bytes digest, struct aw_datum *out)
{
    static const uint8_t digits[] = "0123456789abcdef";
    if (!aw_term_allow(term, work, 2 * digest.size))
        return false;
    uint8_t *hex = aw_workspace_take(work, 2 * digest.size);
    for (size_t i = 0; i < digest.size; i++) {
        hex[2 * i] = digits[digest.data[i] >> 4U];
        hex[2 * i + 1] = digits[digest.data[i] & 0xFU];
    }
    out->bytes = (struct aw_bytes){hex, 2 * digest.size};
    return true;
}

bool aw_digest_sha256(const struct aw_term *term, struct aw_expr_workspace *work,
                      struct aw_datum *values)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, values->bytes.data, values->bytes.size);
    SHA256_Final(digest, &context);
    return give_hex(term, work, AW_BYTES_OF(digest), values);
}

bool aw_digest_md5(const struct aw_term *term, struct aw_expr_workspace *work,
                   struct aw_datum *values)
{
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX context;
    MD5_Init(&context);
    MD5_Update(&context, values->bytes.data, values->bytes.size);
    MD5_Final(digest, &context);
    return give_hex(term, work, AW_BYTES_OF(digest), values);
}
