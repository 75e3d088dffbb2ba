# shellcheck shell=bash
# Runs the `sh` blocks of docs/recipes.md. A `text` block is all that the block before it prints.

# shellcheck source=tests/compat/instr_lib.sh
source "$ROOT/tests/compat/instr_lib.sh"

# Turns a section into ./recipe, and what it should print into ./expected.
extract() {
	awk -v title="## $1" '
		/^## / { chosen = $0 == title }
		!chosen { next }
		/^```$/ { file = "" }
		file { print >file }
		/^```text$/ { file = "expected" }
		/^```sh$/ {
			file = "recipe"
			print "echo block at line " NR >"recipe"
			print "block at line " NR >"expected"
		}' "$ROOT/docs/recipes.md"
}

# follow TITLE
follow() {
	need_llvm
	extract "$1"
	mkdir bin
	ln -s "$(command -v "$CLANG")" bin/clang
	ln -s "$(command -v "$CLANGXX")" bin/clang++
	ln -s "$(command -v "$LLVM_COV")" bin/llvm-cov
	cp -r "$ROOT/docs/example" .
	mkdir example/mnt
	(PATH=$PWD/bin:$PATH && cd example && PARALLEL_HOME=$PWD bash -eux ../recipe >../printed)
	assert_same expected printed
}

test_every_recipe_is_followed() {
	local title
	while read -r title; do
		grep -qF "follow \"$title\"" "${BASH_SOURCE[0]}" || fail "no test follows '$title'"
	done < <(awk '/^## / { title = substr($0, 4) } /^```sh$/ { print title }' "$ROOT/docs/recipes.md")
}

test_pgo() {
	need_fuse
	follow "Profile-guided optimization with clang"
}

follow_rust() {
	follow "Coverage of Rust"
}

test_coverage() {
	need_fuse
	follow "Coverage of C"
	with_rustc follow_rust
}

test_without_fuse() {
	follow "A CI container without FUSE"
}

test_memprof() {
	need_fuse
	need_llvm 19
	follow "Heap profiles with MemProf"
}

test_autofdo() {
	need gcc perf create_gcov
	perf record -q -N -e cpu-clock:u -o probe true || skip "perf may not record"
	follow "AutoFDO"
}

test_questions() {
	need_fuse
	follow "Questions with grep and awk"
}

test_sqlite() {
	need_fuse
	need sqlite3
	follow "SQL with sqlite3"
}

test_shards() {
	need parallel
	follow "Shards from many machines"
}
