# shellcheck shell=bash
# Checks that two results are equal. llvm-profdata reads both; only order is disregarded.

# Values with equal counts come in any order, so each is labelled with its site and sorted.
dump_instr() {
	"$PROFDATA" merge --text "$1" -o - |
		awk '/:[0-9]+$/ { print site, $0 >"values.dump"; next } { site++; print }
			END { printf "" >"values.dump" }'
	sort values.dump
}

dump_sample() {
	"$PROFDATA" merge --sample --text "$1" -o -
}

# One line for each allocation context and call site, with the fields that LLVM keeps by default.
dump_memprof() {
	"$PROFDATA" show --memory "$1" | awk '
		function end_item() { if (item != "") print record, item; item = "" }
		/- GUID:/ { end_item(); record = $3 }
		/- (Callstack|Frames):/ { end_item(); item = $2 }
		/- \{/ { item = item $4 $6 $8 $10 }
		/ (AllocCount|TotalSize|TotalLifetime|TotalLifetimeAccessDensity):/ { item = item $1 $2 }
		END { end_item() }' | sort
}

# same_profile instr|sample|memprof FILE FILE
same_profile() {
	! cmp -s "$2" "$3" || return 0
	"dump_$1" "$2" >first.dump
	"dump_$1" "$3" >second.dump
	same_text first.dump second.dump
}

same_text() {
	[[ -s $1 ]] || die "$NAME: the result is empty"
	cmp "$1" "$2" >&2 || die "$NAME: the results differ"
}

same_value() {
	[[ -n $1 && $1 == "$2" ]] || die "$NAME: got '$1', but the reference gives '$2'"
}

# The counters of each function on one line, from `show --counts` of an IR profile.
shown_counters() {
	sed -n '/^    Block counts: / { s/.*\[//; s/[],]//g; p }' "$@"
}

sum_of_column() {
	awk -F '\t' -v column="$1" '{ sum += $column } END { printf "%.0f\n", sum }' "${@:2}"
}
