#ifndef FS_TREE_INSTR_H
#define FS_TREE_INSTR_H

#include "tree/presenter.h"

extern const struct presenter instr_presenter;

#endif
