/* WASI has no `setjmp`. Lua jumps only on an error, and the workload raises none. */
typedef int jmp_buf[1];
#define setjmp(buffer) 0
#define longjmp(buffer, value) __builtin_trap()
