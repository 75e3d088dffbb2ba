/* The formats and kinds that there are. A new one is a new row here. */
#include "kind.h"

const struct pfs_format *const pfs_formats[] = {
	NULL,
};

const struct pfs_kind *const pfs_kinds[PFS_NUM_KINDS] = {
	NULL,
};
