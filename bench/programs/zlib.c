#include "codec.h"
#include <zlib.h>

static size_t pack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    uLongf written = room;
    REQUIRE(compress2(to, &written, from, size, 6) == Z_OK);
    return written;
}

static size_t unpack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    uLongf written = room;
    REQUIRE(uncompress(to, &written, from, size) == Z_OK);
    return written;
}

CODEC(zlib_deflate, zlib_inflate, INPUT_SIZE)
