# Builds each program three ways, from the packages that `cargo vendor` has put in $(SOURCES):
# $(OUT)/optimized/NAME.wasm, $(OUT)/plain/NAME.wasm and $(OUT)/native/NAME.so.

PROGRAMS := $(sort $(shell cut -d' ' -f1 workloads.txt))

ZSTD := $(SOURCES)/zstd-sys/zstd/lib
zstd.sources := $(filter-out %/zstdmt_compress.c,$(wildcard $(addprefix $(ZSTD)/,common/*.c compress/*.c decompress/*.c)))
zstd.flags := -I$(ZSTD) -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 -DDYNAMIC_BMI2=0

xxh3.flags := -I$(OUT) -DXXH_INLINE_ALL -DXXH_VECTOR=0

ZLIB := $(SOURCES)/libz-sys/src/zlib
zlib.sources := $(filter-out $(ZLIB)/gz%,$(wildcard $(ZLIB)/*.c))
zlib.flags := -I$(ZLIB)

BZIP2 := $(SOURCES)/bzip2-sys/bzip2-1.0.8
bzip2.sources := $(patsubst %,$(BZIP2)/%.c,blocksort bzlib compress crctable decompress huffman randtable)
bzip2.flags := -I$(BZIP2) -DBZ_NO_STDIO

LZ4 := $(SOURCES)/lz4-sys/liblz4/lib
lz4.flags := -I$(OUT) -I$(LZ4)

BLAKE3 := $(SOURCES)/blake3/c
blake3.sources := $(patsubst %,$(BLAKE3)/%.c,blake3 blake3_dispatch blake3_portable)
blake3.flags := -I$(BLAKE3) $(addprefix -DBLAKE3_NO_,SSE2 SSE41 AVX2 AVX512)

SECP256K1 := $(SOURCES)/secp256k1-sys/depend/secp256k1
secp256k1.sources := $(wildcard $(SECP256K1)/src/precomputed_*.c)
secp256k1.flags := -I$(SECP256K1) -DECMULT_WINDOW_SIZE=8 -DUSE_EXTERNAL_DEFAULT_CALLBACKS

LUA := $(SOURCES)/lua-src/lua-5.4.9
lua.sources := $(patsubst %,$(LUA)/l%.c,api auxlib code ctype debug do dump func gc lex mem object \
	opcodes parser state string table tablib tm undump vm zio)
lua.flags := -I$(LUA) -Istubs -D_WASI_EMULATED_SIGNAL '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0'

SQLITE := $(SOURCES)/libsqlite3-sys/sqlite3
sqlite.sources := $(SQLITE)/sqlite3.c
sqlite.flags := -I$(SQLITE) -DSQLITE_OS_OTHER=1 -DSQLITE_THREADSAFE=0 -DSQLITE_TEMP_STORE=3

CLANG := clang-22 -O2 -DNDEBUG -w --embed-dir=$(SQLITE)
# Debian's libc is not found under the newer name, wasm32-wasip1.
WASM := $(CLANG) --target=wasm32-wasi
NATIVE := $(CLANG) -march=x86-64-v3 -fPIC -fvisibility=hidden
LINK_WASM := $(WASM) -mexec-model=reactor -Wl,-z,stack-size=1048576,--strip-debug --no-wasm-opt

# A plain compiler keeps variables in registers, inlines and drops dead code. It has no InstCombine,
# and at -O0 llc selects one instruction at a time.
PLAIN_PASSES := function(lower-expect),cgscc(inline,function(sroa,simplifycfg,adce)),globaldce

compile.optimized = $(WASM) $1 -c $< -o $@
compile.native = $(NATIVE) $1 -c $< -o $@
compile.plain = $(WASM) $1 -Xclang -disable-llvm-passes -emit-llvm -c $< -o - \
	| opt-22 -passes='$(PLAIN_PASSES)' | llc-22 -O0 -filetype=obj -o $@
link.optimized = $(LINK_WASM) $^ -o $@
link.plain = $(link.optimized)
link.native = $(NATIVE) -shared -Wl,-Bsymbolic $^ -lm -o $@

SHELL := bash
.SHELLFLAGS := -o pipefail -c
.DELETE_ON_ERROR:
.PHONY: all
all:

# $1 is the program, $2 the way to build it and $3 the result's extension.
define program
all: $(OUT)/$2/$1.$3
$(OUT)/$2/$1.$3: $(OUT)/objects/$2/driver.o $(OUT)/objects/$2/$1.o $($1.sources:$(SOURCES)/%.c=$(OUT)/objects/$2/$1/%.o)
	@mkdir -p $$(@D)
	$$(link.$2)
$(OUT)/objects/$2/$1.o: $1.c $(wildcard *.h workload.*) $(OUT)/xxh3.h $(OUT)/lz4_32.c
	@mkdir -p $$(@D)
	$$(call compile.$2,$$($1.flags))
$(OUT)/objects/$2/$1/%.o: $(SOURCES)/%.c Makefile
	@mkdir -p $$(@D)
	$$(call compile.$2,$$($1.flags))
endef
$(foreach name,$(PROGRAMS),$(eval $(call program,$(name),optimized,wasm)))
$(foreach name,$(PROGRAMS),$(eval $(call program,$(name),plain,wasm)))
$(foreach name,$(PROGRAMS),$(eval $(call program,$(name),native,so)))

$(OUT)/objects/%/driver.o: driver.c driver.h Makefile
	@mkdir -p $(@D)
	$(call compile.$*,)

# zstd's copy of xxHash switches XXH3 off.
$(OUT)/xxh3.h: $(ZSTD)/common/xxhash.h Makefile
	@mkdir -p $(@D)
	sed '/define XXH_NO_XXH3/d' $< > $@

# LZ4 chooses its hash by the size of a pointer. The native build must choose as
# WebAssembly does, to write the same bytes.
$(OUT)/lz4_32.c: $(LZ4)/lz4.c Makefile
	@mkdir -p $(@D)
	sed 's/(sizeof(reg_t)==8) && (tableType/0 \&\& (tableType/' $< > $@
