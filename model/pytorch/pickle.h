/* Reads the pickles of a TorchScript archive into values. It builds data, and calls nothing. */
#ifndef MODEL_PYTORCH_PICKLE_H
#define MODEL_PYTORCH_PICKLE_H

#include "model/pytorch/ivalue.h"

/*
 * Tensors have their storage in `folder`. An instance of any other class is an object that holds
 * the class's name and the saved state. Lists and dicts may contain themselves.
 */
struct ivalue *pickle_read(struct trace *t, const char *member, const char *folder);

#endif
