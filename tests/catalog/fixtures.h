/* Stored cases, for the faults that lie in reading a file. */
#ifndef TESTS_CATALOG_FIXTURES_H
#define TESTS_CATALOG_FIXTURES_H

#include "model/error.h"

/* Writes ./product, ./external and ./unsorted. */
lks_status fixtures_write(lks_error *err);

#endif
