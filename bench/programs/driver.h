/* What every driver shares. A workload returns a checksum of its whole output, the same one on
 * every call. Set-up that is not to be measured goes in `prepare`. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(#name)))
#else
#define EXPORT(name) __attribute__((visibility("default")))
#endif
#define WORKLOAD(name) EXPORT(name) uint64_t name(void)
#define PREPARE EXPORT(prepare) void prepare(void)

/* Unlike `assert`, this stays under NDEBUG. */
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

#define INPUT_SIZE (1 << 20)
/* Holds the input after any of the compressors. */
#define PACKED_SIZE (INPUT_SIZE + INPUT_SIZE / 8)

extern const unsigned char input[INPUT_SIZE];

uint64_t checksum(uint64_t seed, const void *bytes, size_t size);
