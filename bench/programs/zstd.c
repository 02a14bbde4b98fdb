#include "codec.h"
#include <zstd.h>

static size_t pack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    static ZSTD_CCtx *context;
    if (!context)
        context = ZSTD_createCCtx();
    size_t written = ZSTD_compressCCtx(context, to, room, from, size, 3);
    REQUIRE(!ZSTD_isError(written));
    return written;
}

static size_t unpack(unsigned char *to, size_t room, const unsigned char *from, size_t size) {
    static ZSTD_DCtx *context;
    if (!context)
        context = ZSTD_createDCtx();
    size_t written = ZSTD_decompressDCtx(context, to, room, from, size);
    REQUIRE(!ZSTD_isError(written));
    return written;
}

CODEC(zstd_compress, zstd_decompress, INPUT_SIZE)
