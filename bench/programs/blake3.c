#include "driver.h"
#include <blake3.h>

WORKLOAD(blake3) {
    blake3_hasher hasher;
    uint8_t digest[BLAKE3_OUT_LEN];
    blake3_hasher_init(&hasher);
    blake3_hasher_update(&hasher, input, INPUT_SIZE);
    blake3_hasher_finalize(&hasher, digest, sizeof digest);
    return checksum(0, digest, sizeof digest);
}
