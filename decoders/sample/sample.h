/** The sample formats and their kind, for the registry. */
#ifndef DECODERS_SAMPLE_SAMPLE_H
#define DECODERS_SAMPLE_SAMPLE_H

#include "kind.h"

extern const struct pfs_format pfs_sample_text_format;
extern const struct pfs_format pfs_sample_raw_format;
extern const struct pfs_format pfs_sample_compact_format;
extern const struct pfs_format pfs_sample_extensible_format;
extern const struct pfs_format pfs_sample_gcov_format;
extern const struct pfs_kind pfs_sample_kind;

#endif
