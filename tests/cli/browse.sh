# shellcheck shell=bash
# profilefs cat and profilefs ls
source "$ROOT/tests/runs.sh"

test_paths_resolve_as_in_a_mount() {
	assert_eq "$(profilefs cat "$RUN" /functions//weigh/./name hot/0001-weigh/name hot/0001-weigh/../main/name)" \
		$'weigh\nweigh\nmain'
	assert_eq "$(profilefs ls "$RUN" | paste -sd ' ')" "export functions hot info log summary tables"
	assert_eq "$(profilefs ls "$RUN" summary)" summary
	assert_eq "$(profilefs cat <(cat "$RUN") functions/weigh/name)" weigh
}

test_a_wrong_path_fails_and_the_rest_are_printed() {
	expect_failure "functions/nobody/name: No such file" profilefs cat "$RUN" functions/{nobody,weigh}/name
	assert_contains "$OUTPUT" weigh
	expect_failure "Is a directory" profilefs cat "$RUN" functions
	expect_failure "Not a directory" profilefs cat "$RUN" summary/total
	expect_status 2 "needs a profile and a path" profilefs cat "$RUN"
	expect_status 2 "at most one path" profilefs ls "$RUN" hot tables
	# shellcheck disable=SC2016 # The inner shell expands it.
	expect_failure "No space" bash -c 'profilefs cat "$0" summary >/dev/full' "$RUN"
}

test_the_overlap_agrees_with_llvm() {
	need_llvm
	{ text_record a 1 10 20 30 && text_record b 2 5 && text_record c 3 100 1 && text_record d 4 9; } >new
	{ text_record a 1 40 20 1 && text_record b 7 5 && text_record c 3 50 50 && text_record e 4 9; } >old
	assert_eq "$(profilefs cat new --baseline old summary | value_of overlap)" \
		"$("$LLVM_PROFDATA" overlap old new | awk '/Edge profile overlap/ { print $4 }')"
}

test_a_baseline_of_another_kind_is_refused() {
	expect_failure "of kind ir cannot be compared" profilefs cat "$RUN" --baseline "$INSTR/ir-22.profraw" summary
}
