// More bit-manipulating kernels. runner/kernels.rs describes the buffer that each one is given.
// kernels.clif is this file operation for operation: change both or neither.
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;

#define BITS(x, high, low) (((x) >> (low)) & ((1u << ((high) - (low) + 1)) - 1))
#define SIGN_EXTEND(x, width) ((i64)((u64)(x) << (64 - (width))) >> (64 - (width)))
#define ROL32(x, k) (((x) << (k)) | ((x) >> (32 - (k))))

// An A64 emulator's data path: a shifted-register add with its flags, a bit-field extract, a
// move-wide and the branch offsets of each word, with the scratch half as registers.
u64 arm64_execute(u8 *buf, u64 len) {
    const u32 *code = (const u32 *)buf;
    u64 *regs = (u64 *)(buf + len / 2);
    u64 count = len / 8, sum = 0;
    for (u64 pc = 0; pc < count; pc++) {
        u32 insn = code[pc];
        u64 left = regs[BITS(insn, 9, 5)], right = regs[BITS(insn, 20, 16)] << BITS(insn, 15, 10);
        u64 result = left + right;
        u32 negative = (result >> 63) & 1, zero = result == 0, carry = result < left;
        u32 overflow = ((~(left ^ right) & (left ^ result)) >> 63) & 1;
        u32 flags = (negative << 31) | (zero << 30) | (carry << 29) | (overflow << 28);
        u64 field = (left >> BITS(insn, 21, 16)) & (((u64)1 << BITS(insn, 15, 10)) - 1);
        u32 position = BITS(insn, 22, 21) * 16;
        u64 moved = (result & ~((u64)0xffff << position)) | ((u64)BITS(insn, 20, 5) << position);
        i64 branch = SIGN_EXTEND(BITS(insn, 25, 0) << 2, 28);
        i64 page = SIGN_EXTEND((BITS(insn, 23, 5) << 2) | BITS(insn, 30, 29), 21) * 4096;
        regs[32 + BITS(insn, 4, 0)] = moved;
        sum += (field ^ branch) + page + (flags >> 28);
    }
    return sum;
}

#define SPREAD(x)                                                                       \
    (x = (x | (x << 16)) & 0x0000ffff0000ffff, x = (x | (x << 8)) & 0x00ff00ff00ff00ff, \
     x = (x | (x << 4)) & 0x0f0f0f0f0f0f0f0f, x = (x | (x << 2)) & 0x3333333333333333,  \
     x = (x | (x << 1)) & 0x5555555555555555)

// Morton codes of points with 16-bit coordinates, counted by their quadtree cell.
u64 morton_cells(u8 *buf, u64 len) {
    const u32 *points = (const u32 *)buf;
    u32 *cells = (u32 *)(buf + len / 2);
    u64 count = len / 8, sum = 0;
    for (u64 i = 0; i < count; i++) {
        u64 x = points[i] & 0xffff, y = points[i] >> 16;
        SPREAD(x);
        SPREAD(y);
        u64 code = x | (y << 1);
        cells[(code >> 20) & 0xfff]++;
        sum += code;
    }
    return sum;
}

// A chess move generator: each knight's targets from its square, packed with a score into the scratch half.
u64 bitboard_moves(u8 *buf, u64 len) {
    const u64 *end = (const u64 *)(buf + len / 2);
    u32 *moves = (u32 *)end;
    u64 sum = 0;
    for (const u64 *board = (const u64 *)buf; board < end; board += 4) {
        u64 own = board[0], enemy = board[1] & ~own, knights = own & board[2] & board[3];
        u32 count = 0;
        while (knights != 0) {
            u32 from = __builtin_ctzll(knights);
            knights &= ~((u64)1 << from);
            u64 piece = (u64)1 << from;
            u64 one = ((piece >> 1) & 0x7f7f7f7f7f7f7f7f) | ((piece << 1) & 0xfefefefefefefefe);
            u64 two = ((piece >> 2) & 0x3f3f3f3f3f3f3f3f) | ((piece << 2) & 0xfcfcfcfcfcfcfcfc);
            u64 targets = ((one << 16) | (one >> 16) | (two << 8) | (two >> 8)) & ~own;
            u32 defended = (own >> (from ^ 8)) & 1, captures = __builtin_popcountll(targets & enemy);
            moves[count++] = (from & 7) | ((from >> 3) << 4) | (defended << 8) | (captures << 12);
            sum += targets;
        }
        sum += moves[count / 2];
    }
    return sum;
}

// Decodes UTF-8 without branches: joins four bytes, then shifts out those of the next character.
u64 utf8_decode(u8 *buf, u64 len) {
    const u8 *s = buf, *end = buf + len / 2 - 4;
    u16 *out = (u16 *)(buf + len / 2);
    u64 sum = 0;
    u32 count = 0;
    while (s < end) {
        u32 extra = (0xe5000000 >> ((s[0] >> 4) << 1)) & 3;
        u32 point = (u32)(s[0] & (0xff >> (extra + 1))) << 18;
        point |= (u32)(s[1] & 0x3f) << 12;
        point |= (u32)(s[2] & 0x3f) << 6;
        point |= (u32)(s[3] & 0x3f);
        point >>= 18 - 6 * extra;
        u32 errors = ((s[1] & 0xc0) >> 2) | ((s[2] & 0xc0) >> 4) | (s[3] >> 6);
        errors = ((errors ^ 0x2a) >> (6 - 2 * extra)) | (((point >> 11) == 0x1b) << 7);
        out[count++ & 0x7fff] = point;
        sum += point + errors;
        s += extra + 1;
    }
    return sum;
}

// Base64: three bytes become four symbols, with the start of the scratch half as the alphabet.
u64 base64_encode(u8 *buf, u64 len) {
    const u8 *alphabet = buf + len / 2, *end = buf + len / 32 * 9;
    u8 *out = buf + len / 2 + 64;
    u64 sum = 0;
    for (const u8 *in = buf; in < end; in += 3, out += 4) {
        u32 group = ((u32)in[0] << 16) | ((u32)in[1] << 8) | in[2];
        out[0] = alphabet[(group >> 18) & 0x3f];
        out[1] = alphabet[(group >> 12) & 0x3f];
        out[2] = alphabet[(group >> 6) & 0x3f];
        out[3] = alphabet[group & 0x3f];
        sum += group;
    }
    return sum;
}

// Scans a column of bit-packed integers, and sets a bit in the scratch half for each below a bound.
u64 packed_column(u8 *buf, u64 len) {
    const u64 *words = (const u64 *)buf;
    u64 *selected = (u64 *)(buf + len / 2);
    u32 width = buf[0] % 8 + 17;
    u64 count = len / 8, bound = (u64)1 << (width - 1), sum = 0;
    for (u64 row = 0; row < count; row++) {
        u64 bit = row * width, word = bit / 64, offset = bit % 64;
        u64 value = (words[word] >> offset) | ((words[word + 1] << 1) << (63 - offset));
        value &= ((u64)1 << width) - 1;
        selected[row / 64] = (selected[row / 64] & ~((u64)1 << (row % 64))) | ((u64)(value < bound) << (row % 64));
        sum += value;
    }
    return sum;
}

// MurmurHash3 (32 bits) of 8-byte keys, read a byte at a time as portable code does.
u64 murmur3_keys(u8 *buf, u64 len) {
    const u8 *end = buf + len / 2;
    u32 seed = *(const u32 *)end;
    u64 sum = 0;
    for (const u8 *key = buf; key < end; key += 8) {
        u32 h = seed;
        for (u64 i = 0; i < 8; i += 4) {
            const u8 *p = key + i;
            u32 k = (u32)p[0] | ((u32)p[1] << 8) | ((u32)p[2] << 16) | ((u32)p[3] << 24);
            k *= 0xcc9e2d51;
            k = ROL32(k, 15) * 0x1b873593;
            h ^= k;
            h = ROL32(h, 13) * 5 + 0xe6546b64;
        }
        h ^= 8;
        h = (h ^ (h >> 16)) * 0x85ebca6b;
        h = (h ^ (h >> 13)) * 0xc2b2ae35;
        sum += h ^ (h >> 16);
    }
    return sum;
}

// A Swiss table's probe: matches a key's tag against eight control bytes at once, then reads the slot.
u64 swiss_probe(u8 *buf, u64 len) {
    const u64 *keys = (const u64 *)buf, *control = (const u64 *)(buf + len / 2);
    const u32 *slots = (const u32 *)(control + 256);
    u64 count = len / 16, sum = 0;
    for (u64 i = 0; i < count; i++) {
        u64 hash = keys[i] * 0x9e3779b97f4a7c15;
        u64 group = (hash >> 32) % 256, tag = (hash >> 57) & 0x7f;
        u64 differs = control[group] ^ (tag * 0x0101010101010101);
        u64 matches = (differs - 0x0101010101010101) & ~differs & 0x8080808080808080;
        u64 lane = __builtin_ctzll(matches | ((u64)1 << 63)) / 8;
        u32 slot = slots[group * 8 + lane];
        sum += ((slot >> 8) & 0xffff) + ((control[group] >> (lane * 8)) & 0xff);
    }
    return sum;
}

// Multiplies normal single-precision floats in integers, rounding to nearest even.
u64 soft_float_multiply(u8 *buf, u64 len) {
    const u32 *in = (const u32 *)buf;
    u32 *out = (u32 *)(buf + len / 2);
    u64 count = len / 16, sum = 0;
    for (u64 i = 0; i < count; i++) {
        u32 a = in[2 * i], b = in[2 * i + 1];
        u32 sign = (a >> 31) ^ (b >> 31);
        i32 exponent = (i32)((a >> 23) & 0xff) + (i32)((b >> 23) & 0xff) - 0x7f;
        u64 product = (u64)(((a & 0x7fffff) | 0x800000) << 7) * (((b & 0x7fffff) | 0x800000) << 8);
        u32 fraction = (u32)(product >> 32) | ((product & 0xffffffff) != 0);
        u32 small = (fraction >> 30) ^ 1;
        fraction <<= small;
        exponent -= small;
        u32 tie = (fraction & 0x7f) == 0x40;
        fraction = ((fraction + 0x40) >> 7) & ~tie;
        u32 result = (sign << 31) + (((u32)exponent & 0xff) << 23) + fraction;
        out[i] = result;
        sum += result;
    }
    return sum;
}
