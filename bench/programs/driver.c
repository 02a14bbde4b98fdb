#include "driver.h"

const unsigned char input[INPUT_SIZE] = {
#embed "sqlite3.c" limit(INPUT_SIZE)
};

/* Running sums in the manner of Fletcher: cheap beside any workload, and with no shift for a rule
 * to win on. */
uint64_t checksum(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *next = bytes, *end = next + size;
    uint64_t sum = seed + size, sums = 0;
#define ADD_WORD(offset)                           \
    do {                                           \
        uint64_t word;                             \
        memcpy(&word, next + offset, sizeof word); \
        sums += sum += word;                       \
    } while (0)
    for (; end - next >= 32; next += 32) {
        ADD_WORD(0);
        ADD_WORD(8);
        ADD_WORD(16);
        ADD_WORD(24);
    }
    for (; next < end; next++)
        sums += sum += *next;
    return sum * 0x9e3779b97f4a7c15u + sums;
}
