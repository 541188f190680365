#include "model/file.h"

#include "model/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reports errno, as the system's shortage or as the caller's mistake. */
static lks_status refused(const char *action, const char *path, lks_error *err)
{
    int code = errno;
    bool shortage = code == ENOMEM || code == ENOSPC || code == EDQUOT || code == EMFILE ||
                    code == ENFILE || code == EFBIG || code == EIO || code == EPIPE;
    error_set(err, shortage ? LKS_RESOURCES : LKS_INVALID, "cannot %s %s: %s", action, path,
              strerror(code));
    return error_status(err);
}

static lks_status map_descriptor(int descriptor, const char *path, struct mapped_file *file,
                                 lks_error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return refused("read", path, err);
    if (S_ISDIR(info.st_mode))
        return FAIL(err, LKS_INVALID, "%s is a folder, not a file", path);
    if (!S_ISREG(info.st_mode))
        return FAIL(err, LKS_INVALID, "%s is a pipe or device; save its content as a file first",
                    path);
    if (info.st_size == 0)
        return FAIL(err, LKS_INVALID, "%s is empty", path);
    void *bytes = mmap(nullptr, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return refused("map", path, err);
    *file = (struct mapped_file){bytes, (size_t)info.st_size};
    return LKS_OK;
}

lks_status file_map(const char *path, struct mapped_file *file, lks_error *err)
{
    *file = (struct mapped_file){0};
    /* Without O_NONBLOCK, opening a pipe waits for a writer. */
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return refused("open", path, err);
    lks_status status = map_descriptor(descriptor, path, file, err);
    close(descriptor);
    return status;
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (struct mapped_file){0};
}

static lks_status already_exists(const char *path, lks_error *err)
{
    return FAIL(err, LKS_INVALID, "%s already exists; remove it or choose another name", path);
}

/* Gives the stream a hidden name beside the path. With no stream yet, it opens one there. */
static lks_status name_temporary(struct output_file *file, lks_error *err)
{
    char name[PATH_MAX];
    int folder_length = (int)(path_name(file->path) - file->path);
    for (int attempt = 0;; attempt++) {
        TRY(path_format(name, err, "%.*s.lockstep-%ld-%d.tmp", folder_length, file->path,
                        (long)getpid(), attempt));
        if (file->stream ? system_name_file(fileno(file->stream), name)
                         : (file->stream = fopen(name, "wxe")) != nullptr)
            return path_format(file->temporary, err, "%s", name);
        if (errno != EEXIST)
            return refused("write", file->path, err);
    }
}

static bool is_unnamed(const struct output_file *file)
{
    return strcmp(path_name(file->temporary), ".") == 0;
}

/*
 * Where it can, the file stays unnamed until it is whole, so that not even a kill leaves part of
 * it. Until then `temporary` is its folder. `replaced` has the permissions to inherit, or is NULL.
 */
static lks_status open_temporary(struct output_file *file, const struct stat *replaced,
                                 lks_error *err)
{
    TRY(path_format(file->temporary, err, "%.*s.", (int)(path_name(file->path) - file->path),
                    file->path));
    int descriptor = system_open_unnamed(file->temporary);
    if (descriptor >= 0 && !(file->stream = fdopen(descriptor, "w")))
        close(descriptor);
    if (!file->stream)
        TRY(name_temporary(file, err));
    if (replaced)
        fchmod(fileno(file->stream), replaced->st_mode & 0777);
    return LKS_OK;
}

/* Such a name may lead to a regular file that the process is already writing. */
static bool names_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
}

lks_status output_open(struct output_file *file, const char *path, enum if_exists if_exists,
                       lks_error *err)
{
    *file = (struct output_file){.if_exists = if_exists};
    TRY(path_format(file->path, err, "%s", path));
    struct stat info;
    if (stat(path, &info) != 0)
        return open_temporary(file, nullptr, err);
    if (!S_ISREG(info.st_mode) || names_descriptor(path)) {
        file->stream = fopen(path, "ae");
        return file->stream ? LKS_OK : refused("write", path, err);
    }
    if (if_exists == KEEP_EXISTING)
        return already_exists(path, err);
    /* A symbolic link stays, and the file behind it is replaced. */
    if (access(path, W_OK) != 0 || !realpath(path, file->path))
        return refused("write", path, err);
    return open_temporary(file, &info, err);
}

static lks_status flush(const struct output_file *file, lks_error *err)
{
    if (fflush(file->stream) != 0 || (file->temporary[0] && fsync(fileno(file->stream)) != 0))
        return refused("write", file->path, err);
    if (ferror(file->stream))
        return FAIL(err, LKS_RESOURCES, "cannot write all of %s; is the disk full?", file->path);
    return LKS_OK;
}

static lks_status publish(const struct output_file *file, lks_error *err)
{
    if (file->if_exists == KEEP_EXISTING) {
        if (link(file->temporary, file->path) == 0) {
            unlink(file->temporary);
            return LKS_OK;
        }
        /* Otherwise this may be a file system with no links, such as FAT. */
        if (errno == EEXIST || access(file->path, F_OK) == 0)
            return already_exists(file->path, err);
    }
    return rename(file->temporary, file->path) == 0 ? LKS_OK : refused("write", file->path, err);
}

lks_status output_close(struct output_file *file, lks_status written, lks_error *err)
{
    lks_status status = written == LKS_OK ? flush(file, err) : written;
    if (status == LKS_OK && is_unnamed(file))
        status = name_temporary(file, err);
    if (fclose(file->stream) != 0 && status == LKS_OK)
        status = refused("write", file->path, err);
    file->stream = nullptr;
    if (!file->temporary[0] || is_unnamed(file))
        return status;
    if (status == LKS_OK)
        status = publish(file, err);
    if (status != LKS_OK)
        unlink(file->temporary);
    return status;
}

lks_status file_write(const char *path, const void *bytes, size_t size, enum if_exists if_exists,
                      lks_error *err)
{
    struct output_file file;
    TRY(output_open(&file, path, if_exists, err));
    if (size > 0)
        fwrite(bytes, 1, size, file.stream);
    return output_close(&file, LKS_OK, err);
}

static lks_status create_one_folder(const char *path, lks_error *err)
{
    struct stat info;
    if (mkdir(path, 0777) == 0)
        return LKS_OK;
    if (errno != EEXIST || stat(path, &info) != 0)
        return refused("make the folder", path, err);
    return S_ISDIR(info.st_mode) ? LKS_OK
                                 : FAIL(err, LKS_INVALID, "%s is a file, not a folder", path);
}

lks_status folder_create(const char *path, lks_error *err)
{
    char parent[PATH_MAX];
    TRY(path_format(parent, err, "%s", path));
    for (char *slash = parent + strspn(parent, "/"); (slash = strchr(slash, '/')); slash++) {
        *slash = '\0';
        TRY(create_one_folder(parent, err));
        *slash = '/';
    }
    return create_one_folder(path, err);
}

lks_status path_format(char *path, lks_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX)
        return FAIL(err, LKS_INVALID, "the path %.60s... is too long", path);
    return LKS_OK;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}
