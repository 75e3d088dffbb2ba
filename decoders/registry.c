/* The formats and kinds that there are. A new one is a new row here. */
#include "kind.h"
#include "memprof/section.h"
#include "sample/sample.h"

const struct pfs_format *const pfs_formats[] = {
	&pfs_memprof_raw_format,
	&pfs_memprof_yaml_format,
	&pfs_sample_extensible_format,
	&pfs_sample_raw_format,
	&pfs_sample_compact_format,
	&pfs_sample_gcov_format,
	&pfs_sample_text_format,
	NULL,
};

const struct pfs_kind *const pfs_kinds[PFS_NUM_KINDS] = {
	[PFS_MEMPROF] = &pfs_memprof_kind,
	[PFS_SAMPLE] = &pfs_sample_kind,
};
