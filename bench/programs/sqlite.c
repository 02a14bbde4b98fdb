#include "driver.h"
#include <sqlite3.h>

static const char script[] = {
#embed "workload.sql" suffix(, 0)
};

static int no_randomness(sqlite3_vfs *vfs, int size, char *bytes) {
    memset(bytes, 0, size);
    return size;
}

/* A database in memory opens no file, but SQLite still wants a file system. */
int sqlite3_os_init(void) {
    static sqlite3_vfs vfs = {.iVersion = 1, .mxPathname = 512, .zName = "none", .xRandomness = no_randomness};
    return sqlite3_vfs_register(&vfs, 1);
}

int sqlite3_os_end(void) {
    return SQLITE_OK;
}

static int note_row(void *state, int columns, char **values, char **names) {
    uint64_t *sum = state;
    for (int i = 0; i < columns; i++)
        *sum = checksum(*sum, values[i], strlen(values[i]));
    return 0;
}

WORKLOAD(sqlite) {
    sqlite3 *database;
    uint64_t sum = 0;
    REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
    REQUIRE(sqlite3_exec(database, script, note_row, &sum, NULL) == SQLITE_OK);
    REQUIRE(sqlite3_close(database) == SQLITE_OK);
    return sum;
}
