/* What Lockstep asks of the operating system. Calls that only Linux has stay behind this. */
#ifndef MODEL_SYSTEM_H
#define MODEL_SYSTEM_H

#include "model/error.h"

/* Refuses a processor without hardware fused multiply-add. */
lks_status system_check_processor(lks_error *err);

/* Processors that this process may use, by its affinity mask and CPU quota; at least 1. */
int system_cpu_count(void);
/* Bytes that can still be allocated, by free memory, the container's limit and ulimit. */
size_t system_available_memory(void);

/* This process's resident bytes, now and at their peak. */
size_t system_resident_memory(void);
size_t system_peak_memory(void);

/* A child's resident bytes that no file backs; 0 where that cannot be told. */
size_t system_private_memory(int pid);
/* The same for it and all its descendants. */
size_t system_family_memory(int pid);
/* Has this process killed if its parent dies, where the system can. */
void system_end_with_parent(void);

/* Milliseconds on a monotonic clock, and of processor time used by all threads. */
double system_now_ms(void);
double system_cpu_ms(void);

/* Both act on the calling thread. */
lks_status system_enter_background(lks_error *err);
lks_status system_pin_thread(const int *cpus, int count, lks_error *err);

/* A new file in `folder` that has no name, and so dies with the process; -1 where there is none. */
int system_open_unnamed(const char *folder);
/* Gives such a file a name that is not taken, or sets errno. */
bool system_name_file(int descriptor, const char *path);

/* Hints that a large block will be used densely. */
void system_advise_dense(void *block, size_t bytes);

#endif
