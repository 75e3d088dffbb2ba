/* The formats and kinds that there are. A new one is a new row here. */
#include "instr/model.h"
#include "kind.h"
#include "memprof/section.h"
#include "sample/sample.h"

const struct pfs_format *const pfs_formats[] = {
	&pfs_memprof_raw_format,
	&pfs_sample_extensible_format,
	&pfs_sample_raw_format,
	&pfs_sample_compact_format,
	&pfs_sample_gcov_format,
	&pfs_sample_text_format,
	&pfs_memprof_yaml_format,
	&pfs_instr_raw_format,
	&pfs_instr_indexed_format,
	&pfs_instr_text_format, // Last: it takes any text.
	NULL,
};

const struct pfs_kind *const pfs_kinds[PFS_NUM_KINDS] = {
	[PFS_MEMPROF] = &pfs_memprof_kind,
	[PFS_SAMPLE] = &pfs_sample_kind,
	[PFS_INSTR] = &pfs_instr_kind,
};
