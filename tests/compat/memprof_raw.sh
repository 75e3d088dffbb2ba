# shellcheck shell=bash
# Raw heap profiles of real programs, symbolized by us and by llvm-profdata.
# shellcheck source=tests/compat/memprof_lib.sh
source "$ROOT/tests/compat/memprof_lib.sh"

# assert_same_conversion FLAG...
assert_same_conversion() {
	need_llvm 22
	build_heap "$@"
	run_heap run
	profilefs merge -o ours run --profiled-binary heap
	"$LLVM_PROFDATA" merge -o theirs run --profiled-binary heap --memprof-full-schema
	assert_same <(dump theirs) <(dump ours)
	assert_eq "$(allocations_of run --profiled-binary heap)" "$(heap_contexts 3 1)"
}

test_a_position_independent_program_with_dwarf_5() {
	assert_same_conversion -g
	assert_not_contains "$(readelf -S heap)" .debug_aranges
}

test_a_program_at_a_fixed_address() {
	assert_same_conversion -g -no-pie
}

test_dwarf_4() {
	assert_same_conversion -gdwarf-4
}

test_line_tables_only() {
	assert_same_conversion -gmlt
}

test_compressed_dwarf() {
	assert_same_conversion -g -gz
}

test_discarded_sections() {
	assert_same_conversion -g -O2 -ffunction-sections -Wl,--gc-sections
}

test_link_time_optimization() {
	need_llvm 22
	need "ld.lld-$LLVM"
	assert_same_conversion -g -flto -fuse-ld="lld-$LLVM"
}

test_split_dwarf() {
	local version
	for version in 4 5; do
		assert_same_conversion "-gdwarf-$version" -gsplit-dwarf
		rm ./*.dwo
		expect_failure ".dwo is missing" profilefs merge -o out run --profiled-binary heap
	done
}

test_the_standard_library_inlined_many_levels_deep() {
	need_llvm 22
	need_memprof_runtime
	cat >words.cpp <<-'END'
		#include <map>
		#include <string>
		#include <vector>
		int main() {
			std::map<std::string, std::vector<int>> words;
			for (int i = 0; i < 500; i++)
				words[std::string(20 + i % 7, 'a')].push_back(i);
			return words.size() != 7;
		}
	END
	"$CLANGXX" "${PROFILING_FLAGS[@]}" -O2 -g words.cpp -o heap
	run_heap run
	profilefs merge -o ours run --profiled-binary heap
	"$LLVM_PROFDATA" merge -o theirs run --profiled-binary heap --memprof-full-schema
	assert_same <(dump theirs) <(dump ours)
	assert_matches "$(profilefs cat ours tables/callstacks.tsv)" '(:inline [^ ]+){4}'
}

test_a_function_that_is_twice_in_an_inline_chain_counts_once() {
	need_llvm 22
	need_memprof_runtime
	cat >overloads.cpp <<-'END'
		char *volatile kept;
		static inline char *make(int n, int m) { return new char[n * m]; }
		__attribute__((noinline)) char *make(int n) { return make(n, 1); }
		int main() { kept = make(1000); delete[] kept; }
	END
	"$CLANGXX" "${PROFILING_FLAGS[@]}" -gmlt -fno-debug-info-for-profiling overloads.cpp -o heap
	run_heap run
	"$LLVM_PROFDATA" merge -o theirs run --profiled-binary heap --memprof-full-schema
	profilefs cat theirs export/memprof.yaml >text
	local input
	for input in run theirs text; do
		assert_eq "$(allocations_of "$input" --profiled-binary heap)" "1 1000 make make"
		assert_eq "$(profilefs cat "$input" --profiled-binary heap \
			functions/make/{callstacks,allocations} | grep -c 1000)" 2
		profilefs merge -o sum "$input" "$input" --profiled-binary heap
		assert_eq "$(allocations_of sum --profiled-binary heap)" "2 2000 make make"
	done
}

read_a_run() {
	build_heap -g -no-pie
	run_heap run 5
	assert_eq "$(allocations_of run --profiled-binary heap)" "$(heap_contexts 5 1)"
}

test_the_runtime_of_every_release() {
	for_each_llvm 14 read_a_run
}

test_a_missing_or_wrong_binary_is_refused_by_build_id() {
	need_llvm 17
	build_heap -g -O2
	mv heap other
	build_heap -g
	run_heap run
	local id
	id=$(readelf -n heap | sed -n 's/.*Build ID: //p')
	expect_failure "build id $id; pass that with --profiled-binary" profilefs merge -o out run
	expect_failure "needs the binary with build id $id" \
		profilefs merge -o out run --profiled-binary other
	strip heap -o stripped
	expect_failure "unstripped" profilefs merge -o out run --profiled-binary stripped
	[[ ! -e out ]] || fail "a refused merge wrote its output"
	assert_eq "$(allocations_of run --profiled-binary other --profiled-binary heap)" \
		"$(heap_contexts 3 1)"
}

test_a_shared_library_gets_its_own_frames() {
	need_llvm 17
	need_memprof_runtime
	echo 'extern "C" char *lend(int size) { char *p = new char[size]; *p = 0; return p; }' >lib.cpp
	echo 'extern "C" char *lend(int); int main() { delete[] lend(48); }' >main.cpp
	"$CLANGXX" -g -O0 -Wl,--build-id -shared -fPIC lib.cpp -o liblend.so
	"$CLANGXX" "${PROFILING_FLAGS[@]}" -g main.cpp ./liblend.so -o heap
	run_heap run
	assert_eq "$(allocations_of run --profiled-binary heap)" "1 48 main"
	assert_eq "$(allocations_of run --profiled-binary heap --profiled-binary liblend.so)" \
		"1 48 lend main"

	assert_contains "$(profilefs merge -o out run --profiled-binary liblend.so 2>&1)" \
		"left out the program's own frames"
	local id other
	id=$(readelf -n heap | sed -n 's/.*Build ID: //p')
	for other in "$DATA"/memprof/binaries/raw{2,5}.debug; do
		expect_failure "needs the binary with build id $id" \
			profilefs merge -o out run --profiled-binary "$other" --profiled-binary liblend.so
	done
}

test_two_runs_copied_in_give_one_context() {
	need_llvm 17
	build_heap -g
	run_heap first 3
	run_heap second 6
	mount_profile heap.profdata mnt --create --profiled-binary heap
	cp first mnt/merge
	cp second mnt/merge
	assert_eq "$(awk '$3 == 288 { print $1 }' mnt/functions/_Z6bufferm/callstacks)" 9
	assert_eq "$(value_of contexts mnt/summary)" 3
	cat first second >mnt/merge
	profilefs unmount mnt
	assert_eq "$(allocations_of heap.profdata --profiled-binary heap)" "$(heap_contexts 18 4)"
}

test_two_runs_that_llvm_has_indexed_add_up() {
	need_llvm 17
	build_heap -g
	local count
	for count in 3 6; do
		run_heap run "$count"
		"$LLVM_PROFDATA" merge run --profiled-binary heap -o "$count.profdata"
	done
	profilefs merge -o sum 3.profdata 6.profdata
	assert_eq "$(allocations_of sum --profiled-binary heap)" "$(heap_contexts 9 2)"
}
