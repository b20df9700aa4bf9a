/*
 * The demo's program: threads walk a directory tree and hash its files, counting as they go.
 * usage: treesum [-j THREADS] [-n PASSES] DIRECTORY
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libcounter.h>

CTR_DEFINE_COUNTER(files, "Tree", "Files", "Regular files hashed");
CTR_DEFINE_COUNTER(bytes, "Tree", "Bytes", "Bytes hashed");
CTR_DEFINE_COUNTER(lines, "Tree", "Lines", "Line ends met while hashing");
CTR_DEFINE_COUNTER(directories, "Tree", "Directories", "Directories listed");
CTR_DEFINE_COUNTER(errors, "Tree", "Errors", "Files and directories that could not be read");
CTR_DEFINE_GAUGE(queued, "Tree", "Queued", "Directories waiting for a thread");
CTR_DEFINE_HISTOGRAM(sizes, "Tree", "File Bytes", "Size of each file");
CTR_DEFINE_TIMER(hashing, "Tree", "Hash", "Time to read and hash one file");

enum { MOST_THREADS = 256 };

struct job {
    struct job *next;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct job *jobs;
static long unfinished;

/* A sum, so that the order of the files does not matter. */
static _Atomic uint64_t checksum;

static void add_job(const char *parent, const char *name)
{
    size_t size = strlen(parent) + strlen(name) + 2;
    struct job *job = malloc(sizeof(*job) + size);

    if (!job)
        err(1, "malloc");
    snprintf(job->path, size, "%s/%s", parent, name);
    CTR_INC(queued);
    pthread_mutex_lock(&lock);
    job->next = jobs;
    jobs = job;
    unfinished++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
}

/* NULL once the whole tree is done. */
static struct job *take_job(void)
{
    pthread_mutex_lock(&lock);
    while (!jobs && unfinished)
        pthread_cond_wait(&changed, &lock);

    struct job *job = jobs;

    if (job) {
        jobs = job->next;
        CTR_DEC(queued);
    }
    pthread_mutex_unlock(&lock);
    return job;
}

static void finish_job(struct job *job)
{
    free(job);
    pthread_mutex_lock(&lock);
    if (--unfinished == 0)
        pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* FNV-1a. */
static uint64_t hash_block(uint64_t hash, const unsigned char *block, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ block[i]) * 0x100000001b3;
        if (block[i] == '\n')
            CTR_INC(lines);
    }
    CTR_ADD(bytes, length);
    return hash;
}

static void hash_file(int directory, const char *name)
{
    struct ctr_span span = CTR_START(hashing);
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    unsigned char block[1 << 16];
    uint64_t hash = 0xcbf29ce484222325;
    int64_t size = 0;
    ssize_t length;

    if (fd < 0) {
        CTR_CANCEL(span);
        CTR_INC(errors);
        return;
    }
    for (; (length = read(fd, block, sizeof(block))) > 0; size += length)
        hash = hash_block(hash, block, length);
    close(fd);
    checksum += hash;
    CTR_STOP(span);
    CTR_ADD(errors, length < 0);
    CTR_INC(files);
    CTR_OBSERVE(sizes, size);
}

static void visit(const char *path, int directory, const char *name)
{
    struct stat status;

    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        CTR_INC(errors);
    else if (S_ISDIR(status.st_mode))
        add_job(path, name);
    else if (S_ISREG(status.st_mode))
        hash_file(directory, name);
}

static void list(const char *path)
{
    DIR *directory = opendir(path);

    if (!directory) {
        CTR_INC(errors);
        return;
    }
    for (struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(path, dirfd(directory), entry->d_name);
    closedir(directory);
    CTR_INC(directories);
}

static void *work(void *unused)
{
    for (struct job *job; (job = take_job()); finish_job(job))
        list(job->path);
    return unused;
}

static void walk(const char *top, int thread_count)
{
    pthread_t threads[MOST_THREADS];

    checksum = 0;
    add_job(top, ".");
    for (int i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, work, NULL))
            errx(1, "cannot start a thread");
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    int threads = 4, passes = 1, option;

    while ((option = getopt(argc, argv, "j:n:")) == 'j' || option == 'n')
        *(option == 'j' ? &threads : &passes) = atoi(optarg);
    if (option != -1 || optind != argc - 1 || threads < 1 || threads > MOST_THREADS)
        errx(2, "usage: treesum [-j THREADS] [-n PASSES] DIRECTORY");
    if (access(argv[optind], R_OK | X_OK) < 0)
        err(1, "%s", argv[optind]);
    for (int pass = 0; pass < passes; pass++)
        walk(argv[optind], threads);
    printf("%016" PRIx64 "  %s\n", (uint64_t)checksum, argv[optind]);
    return 0;
}
