#include "model/system.h"

#include "model/integers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

lks_status system_check_processor(lks_error *err)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return FAIL(err, LKS_UNSUPPORTED,
                    "this processor lacks AVX2 or FMA, which exact results need; use an Intel "
                    "processor from 2013 or later, or an AMD one from 2015");
#endif
    (void)err;
    return LKS_OK;
}

static double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

double system_now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

double system_cpu_ms(void)
{
    return clock_ms(CLOCK_PROCESS_CPUTIME_ID);
}

/* Applies `advice` to the whole pages within a range. */
static void advise(const void *bytes, size_t size, int advice)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skip = -(uintptr_t)bytes & (page - 1);
    if (size >= skip + page)
        madvise((char *)bytes + skip, (size - skip) & ~(page - 1), advice);
}

#ifdef __linux__

#include <signal.h>
#include <sys/prctl.h>

#define UNLIMITED INT64_MAX

/* Copies the rest of the first line that holds `key`. */
static bool read_after(const char *folder, const char *file, const char *key, char *rest, int size)
{
    char path[PATH_MAX + 64], line[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    const char *found = nullptr;
    while (!found && fgets(line, sizeof line, stream))
        found = strstr(line, key);
    fclose(stream);
    if (found)
        snprintf(rest, (size_t)size, "%.*s", (int)strcspn(found + strlen(key), "\n"),
                 found + strlen(key));
    return found;
}

/* The number after `key`, or `otherwise` if there is none, as for "max" or -1. */
static int64_t read_number(const char *folder, const char *file, const char *key, int64_t otherwise)
{
    char text[64], *end = text;
    int64_t value = read_after(folder, file, key, text, sizeof text) ? strtoll(text, &end, 10) : -1;
    return end == text || value < 0 ? otherwise : value;
}

/*
 * The least of `allowance` over this process's control group and those above it. `key` finds the
 * group in /proc/self/cgroup, and `root` is where its hierarchy is mounted.
 */
static int64_t least_allowance(const char *root, const char *key,
                               int64_t (*allowance)(const char *))
{
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s/", root);
    if (!read_after("/proc/self", "cgroup", key, folder + length, PATH_MAX - length))
        return UNLIMITED;
    int64_t least = allowance(folder);
    for (char *slash; (slash = strrchr(folder + length - 1, '/'));) {
        *slash = '\0';
        least = min64(least, allowance(folder));
    }
    return least;
}

static int64_t cpus_for(int64_t quota, int64_t period)
{
    return quota == UNLIMITED || period == 0 ? UNLIMITED : ceil_div(quota, period);
}

static int64_t cpu_allowance_v2(const char *group)
{
    int64_t quota = read_number(group, "cpu.max", "", UNLIMITED);
    return cpus_for(quota, read_number(group, "cpu.max", " ", 0));
}

static int64_t cpu_allowance_v1(const char *group)
{
    int64_t quota = read_number(group, "cpu.cfs_quota_us", "", UNLIMITED);
    return cpus_for(quota, read_number(group, "cpu.cfs_period_us", "", 0));
}

int system_cpu_count(void)
{
    cpu_set_t set;
    int64_t count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                                : sysconf(_SC_NPROCESSORS_ONLN);
    count = min64(count, least_allowance("/sys/fs/cgroup", "0::/", cpu_allowance_v2));
    count = min64(count, least_allowance("/sys/fs/cgroup/cpu", "cpuacct:/", cpu_allowance_v1));
    return (int)max64(count, 1);
}

/* Cached file pages count as used, but are given up on demand. */
static int64_t memory_left(const char *group, const char *limit_file, const char *usage_file)
{
    int64_t limit = read_number(group, limit_file, "", UNLIMITED);
    if (limit >= UNLIMITED / 2)
        return UNLIMITED;
    return limit - read_number(group, usage_file, "", 0) +
           read_number(group, "memory.stat", "inactive_file ", 0);
}

static int64_t memory_allowance_v2(const char *group)
{
    return memory_left(group, "memory.max", "memory.current");
}

static int64_t memory_allowance_v1(const char *group)
{
    return memory_left(group, "memory.limit_in_bytes", "memory.usage_in_bytes");
}

static int64_t own_bytes(const char *key)
{
    return read_number("/proc/self", "status", key, 0) * 1024;
}

static int64_t rlimit_left(int resource, const char *usage_key)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= (rlim_t)UNLIMITED)
        return UNLIMITED;
    return (int64_t)limit.rlim_cur - own_bytes(usage_key);
}

size_t system_available_memory(void)
{
    int64_t bytes = read_number("/proc", "meminfo", "MemAvailable:", UNLIMITED / 1024) * 1024;
    bytes = min64(bytes, least_allowance("/sys/fs/cgroup", "0::/", memory_allowance_v2));
    bytes = min64(bytes, least_allowance("/sys/fs/cgroup/memory", "memory:/", memory_allowance_v1));
    bytes = min64(bytes, rlimit_left(RLIMIT_AS, "VmSize:"));
    bytes = min64(bytes, rlimit_left(RLIMIT_DATA, "VmData:"));
    return (size_t)max64(bytes, 0);
}

size_t system_resident_memory(void)
{
    return (size_t)own_bytes("VmRSS:");
}

size_t system_peak_memory(void)
{
    return (size_t)own_bytes("VmHWM:");
}

size_t system_private_memory(int pid)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d", pid);
    return (size_t)read_number(folder, "status", "RssAnon:", 0) * 1024;
}

size_t system_family_memory(int pid)
{
    char path[64], children[512] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    FILE *file = fopen(path, "re");
    if (file) {
        children[fread(children, 1, sizeof children - 1, file)] = 0;
        fclose(file);
    }
    size_t bytes = system_private_memory(pid);
    for (char *at = children; (pid = (int)strtol(at, &at, 10)) > 0;)
        bytes += system_family_memory(pid);
    return bytes;
}

void system_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

lks_status system_enter_background(lks_error *err)
{
    int error = pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    if (error)
        return FAIL(err, LKS_RESOURCES, "could not lower a thread's priority: %s", strerror(error));
    return LKS_OK;
}

lks_status system_pin_thread(const int *cpus, int count, lks_error *err)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int i = 0; i < count; i++) {
        if (cpus[i] < 0 || cpus[i] >= CPU_SETSIZE)
            return FAIL(err, LKS_INVALID, "there is no processor %d", cpus[i]);
        CPU_SET(cpus[i], &set);
    }
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        return FAIL(err, LKS_INVALID, "this process may not run on the processors given: %s",
                    strerror(errno));
    return LKS_OK;
}

#define DESCRIPTORS "/proc/self/fd"

int system_open_unnamed(const char *folder)
{
    return access(DESCRIPTORS, X_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                                          : -1;
}

bool system_name_file(int descriptor, const char *path)
{
    char open_file[32];
    snprintf(open_file, sizeof open_file, DESCRIPTORS "/%d", descriptor);
    return linkat(AT_FDCWD, open_file, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

void system_advise_dense(void *block, size_t bytes)
{
    if (bytes >= (size_t)4 << 20)
        advise(block, bytes, MADV_HUGEPAGE);
}

#else /* what POSIX alone can tell */

int system_cpu_count(void)
{
    return (int)max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

size_t system_available_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t system_peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss; /* bytes on macOS */
}

size_t system_resident_memory(void)
{
    return system_peak_memory();
}

size_t system_private_memory(int)
{
    return 0;
}

void system_end_with_parent(void)
{
}

lks_status system_enter_background(lks_error *err)
{
    struct sched_param lowest = {.sched_priority = sched_get_priority_min(SCHED_OTHER)};
    int error = pthread_setschedparam(pthread_self(), SCHED_OTHER, &lowest);
    if (error)
        return FAIL(err, LKS_RESOURCES, "could not lower a thread's priority: %s", strerror(error));
    return LKS_OK;
}

lks_status system_pin_thread(const int *, int, lks_error *err)
{
    return FAIL(err, LKS_UNSUPPORTED, "this system cannot tie threads to processors");
}

int system_open_unnamed(const char *)
{
    return -1;
}

bool system_name_file(int, const char *)
{
    errno = ENOSYS;
    return false;
}

void system_advise_dense(void *, size_t)
{
}

#endif
