// A stand-in for a Mac's disk, for Linux. `scripts/mac-disk.sh` preloads it into every program of a test.
//
// A name keeps the spelling that it was made with, and is found by any spelling that differs only in case or in Unicode
// form. It knows both for ASCII and the accented letters of Latin-1, and for no other letters.
// git on a Mac also composes the accents in its arguments and in what it lists, so that is done here too.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utime.h>

// The C library's own function of that name.
#define REAL(name)                                   \
  ({                                                 \
    static typeof(name) *found;                      \
    found ? found : (found = dlsym(RTLD_NEXT, #name)); \
  })

// For each letter from U+00C0, and again from U+00E0: its plain letter, and its accent's distance from U+0300.
static const char PLAIN[] = "AAAAAA-CEEEEIIII-NOOOOO--UUUUY--";
static const unsigned char ACCENT[] = {0, 1, 2, 3, 8, 10, 0, 39, 0, 1, 2, 8, 0, 1, 2, 8,
                                       0, 3, 0, 1, 2, 3,  8, 0,  0, 0, 1, 2, 8, 1, 0, 0};

// Writes each letter with its accent as one character. The text can only get shorter.
static void compose(char *text) {
  unsigned char *from = (unsigned char *)text, *to = from;
  while (*from) {
    int letter = from[1] == 0xcc ? 0 : 32;
    while (letter < 32 && !(PLAIN[letter] != '-' && PLAIN[letter] == (*from & ~0x20) && ACCENT[letter] + 0x80 == from[2])) letter++;
    if (letter == 32) {
      *to++ = *from++;
      continue;
    }
    unsigned char lower_case = *from & 0x20;
    *to++ = 0xc3;
    *to++ = 0x80 + letter + lower_case;
    from += 3;
  }
  *to = 0;
}

// The one spelling that stands for all the spellings of a name.
static void fold(const char *name, char *folded) {
  compose(strcpy(folded, name));
  for (unsigned char *at = (unsigned char *)folded; *at; at++) {
    if (*at >= 'A' && *at <= 'Z') *at += 0x20;
    if (*at == 0xc3 && at[1] >= 0x80 && at[1] < 0xa0 && PLAIN[at[1] - 0x80] != '-') at[1] += 0x20;
  }
}

static bool is_absent(int dir, const char *path) {
  struct stat facts;
  return REAL(fstatat)(dir, path, &facts, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT;
}

// `name` is the last part of `path`. Replaces it by the spelling that its folder has, if there is one.
static bool respell(int dir, char *path, char *name) {
  char wanted[NAME_MAX + 1], other[NAME_MAX + 1], first = *name;
  _Alignas(struct dirent64) char entries[4096];
  if (strlen(name) > NAME_MAX) return false;
  fold(name, wanted);
  *name = 0;
  int folder = REAL(openat)(dir, *path ? path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  *name = first;
  if (folder < 0) return false;
  bool found = false;
  for (ssize_t length; !found && (length = getdents64(folder, entries, sizeof entries)) > 0;) {
    for (struct dirent64 *entry = (void *)entries; !found && (char *)entry < entries + length;
         entry = (void *)((char *)entry + entry->d_reclen)) {
      fold(entry->d_name, other);
      found = strcmp(wanted, other) == 0;
      if (found) strcpy(name, entry->d_name);
    }
  }
  close(folder);
  return found;
}

// A decomposed name is half as long again as a composed one.
#define ROOM (PATH_MAX * 3 / 2)

// Writes `path` to `spelled`, with the disk's spelling for as much of it as exists.
static const char *on_disk(int dir, const char *path, char *spelled) {
  if (!path || !*path || strlen(path) >= PATH_MAX) return path;
  int before = errno;
  char *end = spelled;
  for (bool goes_on = is_absent(dir, path); goes_on && *path;) {
    while (*path == '/') *end++ = *path++;
    size_t length = strcspn(path, "/");
    *(char *)mempcpy(end, path, length) = 0;
    goes_on = !is_absent(dir, spelled) || respell(dir, spelled, end);
    end += strlen(end);
    path += length;
  }
  strcpy(end, path);
  errno = before;
  return spelled;
}

#define AT(dir, path) on_disk(dir, path, __builtin_alloca(ROOM))
#define HERE(path) AT(AT_FDCWD, path)
#define WRAP(type, name, parameters, ...) \
  type name parameters { return REAL(name)(__VA_ARGS__); }
#define WRAP_64(type, name, parameters, ...) \
  WRAP(type, name, parameters, __VA_ARGS__) WRAP(type, name##64, parameters, __VA_ARGS__)

int __open_2(const char *, int), __open64_2(const char *, int);
char *__realpath_chk(const char *, char *, size_t);

WRAP(int, __open_2, (const char *path, int flags), HERE(path), flags)
WRAP(int, __open64_2, (const char *path, int flags), HERE(path), flags)
WRAP_64(int, creat, (const char *path, mode_t mode), HERE(path), mode)
WRAP_64(FILE *, fopen, (const char *path, const char *mode), HERE(path), mode)
WRAP(DIR *, opendir, (const char *path), HERE(path))
WRAP(int, stat, (const char *path, struct stat *facts), HERE(path), facts)
WRAP(int, stat64, (const char *path, struct stat64 *facts), HERE(path), facts)
WRAP(int, lstat, (const char *path, struct stat *facts), HERE(path), facts)
WRAP(int, lstat64, (const char *path, struct stat64 *facts), HERE(path), facts)
WRAP(int, fstatat, (int dir, const char *path, struct stat *facts, int flags), dir, AT(dir, path), facts, flags)
WRAP(int, fstatat64, (int dir, const char *path, struct stat64 *facts, int flags), dir, AT(dir, path), facts, flags)
WRAP(int, statx, (int dir, const char *path, int flags, unsigned mask, struct statx *facts), dir, AT(dir, path), flags, mask, facts)
WRAP(int, access, (const char *path, int mode), HERE(path), mode)
WRAP(int, faccessat, (int dir, const char *path, int mode, int flags), dir, AT(dir, path), mode, flags)
WRAP(int, chdir, (const char *path), HERE(path))
WRAP(int, chmod, (const char *path, mode_t mode), HERE(path), mode)
WRAP(int, fchmodat, (int dir, const char *path, mode_t mode, int flags), dir, AT(dir, path), mode, flags)
WRAP(int, utimensat, (int dir, const char *path, const struct timespec times[2], int flags), dir, AT(dir, path), times, flags)
WRAP(int, utime, (const char *path, const struct utimbuf *times), HERE(path), times)
WRAP(int, mkdir, (const char *path, mode_t mode), HERE(path), mode)
WRAP(int, mkdirat, (int dir, const char *path, mode_t mode), dir, AT(dir, path), mode)
WRAP(int, rmdir, (const char *path), HERE(path))
WRAP(int, unlink, (const char *path), HERE(path))
WRAP(int, unlinkat, (int dir, const char *path, int flags), dir, AT(dir, path), flags)
WRAP(int, link, (const char *from, const char *to), HERE(from), HERE(to))
WRAP(int, linkat, (int from_dir, const char *from, int dir, const char *to, int flags), from_dir, AT(from_dir, from), dir, AT(dir, to), flags)
WRAP(int, symlink, (const char *text, const char *path), text, HERE(path))
WRAP(int, symlinkat, (const char *text, int dir, const char *path), text, dir, AT(dir, path))
WRAP(ssize_t, readlink, (const char *path, char *text, size_t size), HERE(path), text, size)
WRAP(ssize_t, readlinkat, (int dir, const char *path, char *text, size_t size), dir, AT(dir, path), text, size)
WRAP(char *, realpath, (const char *path, char *real), HERE(path), real)
WRAP(char *, __realpath_chk, (const char *path, char *real, size_t size), HERE(path), real, size)
WRAP(int, inotify_add_watch, (int watcher, const char *path, uint32_t mask), watcher, HERE(path), mask)
WRAP(int, posix_spawn_file_actions_addchdir_np, (posix_spawn_file_actions_t *actions, const char *path), actions, HERE(path))
WRAP(int, scandir, (const char *path, struct dirent ***list, int (*keep)(const struct dirent *), int (*order)(const struct dirent **, const struct dirent **)), HERE(path), list, keep, order)
WRAP(int, scandir64, (const char *path, struct dirent64 ***list, int (*keep)(const struct dirent64 *), int (*order)(const struct dirent64 **, const struct dirent64 **)), HERE(path), list, keep, order)

// What a program calls that was built for an older C library, as conda-forge's git is.
int __xstat(int version, const char *path, struct stat *facts) { return stat(path, facts); }
int __xstat64(int version, const char *path, struct stat64 *facts) { return stat64(path, facts); }
int __lxstat(int version, const char *path, struct stat *facts) { return lstat(path, facts); }
int __lxstat64(int version, const char *path, struct stat64 *facts) { return lstat64(path, facts); }
int __fxstatat(int version, int dir, const char *path, struct stat *facts, int flags) { return fstatat(dir, path, facts, flags); }
int __fxstatat64(int version, int dir, const char *path, struct stat64 *facts, int flags) { return fstatat64(dir, path, facts, flags); }

int openat(int dir, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int opened = REAL(openat)(dir, AT(dir, path), flags, va_arg(rest, int));
  va_end(rest);
  return opened;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int opened = openat(AT_FDCWD, path, flags, va_arg(rest, int));
  va_end(rest);
  return opened;
}

int open64(const char *, int, ...) __attribute__((alias("open")));
int openat64(int, const char *, int, ...) __attribute__((alias("openat")));

// A rename between two spellings of one name changes the spelling. One onto another file keeps that file's spelling.
int renameat2(int from_dir, const char *from, int dir, const char *to, unsigned flags) {
  char spelled[ROOM];
  const char *source = AT(from_dir, from), *target = on_disk(dir, to, spelled);
  const char *slash = strrchr(to, '/'), *name = slash ? slash + 1 : to;
  if (target == spelled && *name && from_dir == dir && strcmp(source, target) == 0) {
    char *last = strrchr(spelled, '/');
    strcpy(last ? last + 1 : spelled, name);
  }
  return flags ? REAL(renameat2)(from_dir, source, dir, target, flags) : REAL(renameat)(from_dir, source, dir, target);
}

int renameat(int from_dir, const char *from, int dir, const char *to) { return renameat2(from_dir, from, dir, to, 0); }
int rename(const char *from, const char *to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

// Node calls `statx` by its number.
long syscall(long number, ...) {
  va_list rest;
  long words[6];
  va_start(rest, number);
  for (int index = 0; index < 6; index++) words[index] = va_arg(rest, long);
  va_end(rest);
  if (number == SYS_statx) words[1] = (long)AT(words[0], (const char *)words[1]);
  if (number == SYS_renameat2) return renameat2(words[0], (char *)words[1], words[2], (char *)words[3], words[4]);
  return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static bool is_git;

__attribute__((constructor)) static void compose_arguments_of_git(int count, char **arguments) {
  is_git = strcmp(program_invocation_short_name, "git") == 0;
  for (int index = 1; is_git && index < count; index++) compose(arguments[index]);
}

#define WRAP_LISTING(name, entry_type)       \
  struct entry_type *name(DIR *folder) {     \
    struct entry_type *entry = REAL(name)(folder); \
    if (entry && is_git) compose(entry->d_name); \
    return entry;                            \
  }

WRAP_LISTING(readdir, dirent)
WRAP_LISTING(readdir64, dirent64)
