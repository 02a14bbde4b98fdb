#include "codec.h"
#include <lz4_32.c>

static size_t pack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    int written = LZ4_compress_default((const char *)from, (char *)to, size, room);
    REQUIRE(written > 0);
    return written;
}

static size_t unpack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    int written = LZ4_decompress_safe((const char *)from, (char *)to, size, room);
    REQUIRE(written > 0);
    return written;
}

CODEC(lz4_compress, lz4_decompress, INPUT_SIZE)
