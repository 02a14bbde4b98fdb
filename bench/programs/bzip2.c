#include "codec.h"
#include <bzlib.h>

void bz_internal_error(int code) {
    __builtin_trap();
}

static size_t pack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    unsigned written = room;
    REQUIRE(BZ2_bzBuffToBuffCompress((char *)to, &written, (char *)from, size, 9, 0, 0) == BZ_OK);
    return written;
}

static size_t unpack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    unsigned written = room;
    REQUIRE(BZ2_bzBuffToBuffDecompress((char *)to, &written, (char *)from, size, 0, 0) == BZ_OK);
    return written;
}

CODEC(bzip2_compress, bzip2_decompress, INPUT_SIZE / 2)
