#include "driver.h"
/* The library's SHA-256 is static, so the driver joins its translation unit. */
#include <src/secp256k1.c>

#define SECP(name) rustsecp256k1_v0_14_##name

static SECP(context) *context;

void SECP(default_illegal_callback_fn)(const char *message, void *data) {
    __builtin_trap();
}
void SECP(default_error_callback_fn)(const char *message, void *data) {
    __builtin_trap();
}

PREPARE {
    void *memory = malloc(SECP(context_preallocated_size)(SECP256K1_CONTEXT_NONE));
    context = SECP(context_preallocated_create)(memory, SECP256K1_CONTEXT_NONE);
    REQUIRE(context);
}

WORKLOAD(sha256) {
    SECP(sha256) hash;
    unsigned char digest[32];
    SECP(sha256_initialize)(&hash);
    SECP(sha256_write)(&context->hash_ctx, &hash, input, INPUT_SIZE);
    SECP(sha256_finalize)(&context->hash_ctx, &hash, digest);
    return checksum(0, digest, sizeof digest);
}

WORKLOAD(secp256k1) {
    uint64_t sum = 0;
    for (int i = 0; i < 10; i++) {
        const unsigned char *secret = input + 1000 * i, *message = secret + 500;
        SECP(pubkey) key;
        SECP(ecdsa_signature) signature;
        unsigned char bytes[64];
        REQUIRE(SECP(ec_pubkey_create)(context, &key, secret));
        REQUIRE(SECP(ecdsa_sign)(context, &signature, message, secret, NULL, NULL));
        REQUIRE(SECP(ecdsa_verify)(context, &signature, message, &key));
        REQUIRE(SECP(ecdsa_signature_serialize_compact)(context, bytes, &signature));
        sum = checksum(sum, bytes, sizeof bytes);
    }
    return sum;
}
