# shellcheck shell=bash
# What the memprof_*.sh tests share.

PROFILING_FLAGS=(-O1 -fmemory-profile -fdebug-info-for-profiling -fno-omit-frame-pointer
	-fno-optimize-sibling-calls '-Wl,--build-id')

need_memprof_runtime() {
	[[ $(uname -m) == x86_64 ]] || skip "the MemProf runtime exists only on x86-64"
}

# build_heap FLAG...: into ./heap.
build_heap() {
	need_memprof_runtime
	cp "$DATA/programs/heap.cpp" .
	"$CLANGXX" "${PROFILING_FLAGS[@]}" "$@" heap.cpp -o heap
}

# run_heap OUTPUT [ARGUMENT...]
run_heap() {
	MEMPROF_OPTIONS=log_path=running ./heap "${@:2}"
	mv running.* "$1"
}

# dump PROFILE: llvm-profdata's dump, a record on a line, since their order is that of a hash table.
dump() {
	"$LLVM_PROFDATA" show --memory "$1" |
		awk '/^(  - GUID|[^ ])/ { print "" } { printf "%s", $0 }' | sort
}

# compile_with PROFILE FLAG...: prints the IR of heap.cpp. A second of life is enough to be cold.
compile_with() {
	"$CLANGXX" -O1 -gmlt -fdebug-info-for-profiling -fno-exceptions -fmemory-profile-use="$1" \
		-mllvm -memprof-ave-lifetime-cold-threshold=1 "${@:2}" -S -emit-llvm heap.cpp -o -
}

# allocations_of PROFILE [OPTION...]: count, bytes and function names of each context.
allocations_of() {
	profilefs cat "$@" tables/allocations.tsv | awk -F '\t' '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
		{ gsub(/:[^ ]*/, "", $NF); print $column["AllocCount"], $column["TotalSize"], $NF }' |
		LC_ALL=C sort
}

# heap_contexts BUFFERS RUNS: what allocations_of prints for runs with so many buffers in all.
heap_contexts() {
	local make=_ZN4pool5MakerIcE4makeEm
	LC_ALL=C sort <<-END
		$1 $(($1 * 32)) $make _Z6bufferm _Z4busyi main
		$2 $(($2 * 4096)) $make _Z6bufferm _ZL4pagev _ZL4idlev main
		$2 $(($2 * 8)) _Z6nestedi _Z6nestedi _Z6nestedi main
	END
}
