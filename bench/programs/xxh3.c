#include "driver.h"
#include <xxh3.h>

/* Cuts the input into keys of 1 to 240 bytes, as a hash table would meet them. */
WORKLOAD(xxh3) {
    uint64_t sum = 0;
    for (size_t at = 0, size = 1; at + size <= INPUT_SIZE; at += size, size = size % 240 + 1)
        sum = sum * 31 + XXH3_64bits(input + at, size);
    return sum;
}
