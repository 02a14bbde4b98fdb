#include "driver.h"
#include <lauxlib.h>
#include <lualib.h>

static const char script[] = {
#embed "workload.lua"
};

WORKLOAD(lua) {
    lua_State *state = luaL_newstate();
    luaL_requiref(state, LUA_TABLIBNAME, luaopen_table, 1);
    REQUIRE(luaL_loadbuffer(state, script, sizeof script, "workload") == LUA_OK);
    lua_call(state, 0, 1);
    uint64_t sum = lua_tointeger(state, -1);
    lua_close(state);
    return sum;
}
