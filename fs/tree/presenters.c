#include "tree/instr.h"
#include "tree/memprof.h"
#include "tree/sample.h"

const struct presenter *const presenters[PFS_NUM_KINDS] = {
	[PFS_INSTR] = &instr_presenter,
	[PFS_MEMPROF] = &memprof_presenter,
	[PFS_SAMPLE] = &sample_presenter,
};
