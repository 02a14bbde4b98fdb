/* The two workloads of a compressor. Its driver defines `pack` and `unpack`, which return the size
 * of what they wrote. */
#include "driver.h"

static size_t pack(unsigned char *to, size_t room, const unsigned char *from, size_t size);
static size_t unpack(unsigned char *to, size_t room, const unsigned char *from, size_t size);

static unsigned char packed[PACKED_SIZE], output[PACKED_SIZE];
static size_t packed_size;

#define CODEC(compress, decompress, size)                                               \
    PREPARE {                                                                           \
        packed_size = pack(packed, sizeof packed, input, size);                         \
        REQUIRE(unpack(output, sizeof output, packed, packed_size) == size);            \
        REQUIRE(memcmp(output, input, size) == 0);                                      \
    }                                                                                   \
    WORKLOAD(compress) {                                                                \
        return checksum(0, output, pack(output, sizeof output, input, size));           \
    }                                                                                   \
    WORKLOAD(decompress) {                                                              \
        return checksum(0, output, unpack(output, sizeof output, packed, packed_size)); \
    }
