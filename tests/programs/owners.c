/*
 * Puts threads' own cells through what could make two writers share one, and checks the total. A
 * shared cell loses counts only when two CPUs meet on it, so each worker also signs for its cell,
 * which catches sharing every time. Prints how many workers had a cell, and how many cells they
 * had.
 *
 * usage: owners SCENE [no-wipe | no-lock]
 *
 * Those two are controls, which must fail: one keeps the kernel from wiping a child's tables, and
 * the other lets every thread have the first stripe. Link with --wrap=pthread_mutex_trylock.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <libcounter-reader.h>
#include <libcounter.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

enum { BATCH = 1100, FEW_BATCHES = 5, MOST_CELLS = 4096, STACK_SIZE = 256 << 10 };

CTR_DEFINE_COUNTER(counter, "Owners", "Counter", "Rises by 1");
CTR_DEFINE_GAUGE(gauge, "Owners", "Gauge", "Is raised and set");

static struct shared {
    _Atomic int64_t turns, workers_with_cells, shared_cells, arrivals;
    _Atomic bool is_signed[MOST_CELLS], was_used[MOST_CELLS];
    volatile int64_t progress;
} * shared;

static const char *control = "";
static bool must_get_cell;

int __real_pthread_mutex_trylock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex);

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return strcmp(control, "no-lock") == 0 ? 0 : __real_pthread_mutex_trylock(mutex);
}

#if CTR_THREAD_
static uint64_t *const *own_table(void)
{
    uint64_t *const *table;

    __asm__ volatile("movq %%fs:(%1), %0" : "=r"(table) : "r"(ctr_thread_offset_()));
    return table;
}

static uintptr_t own_cell(void)
{
    return (uintptr_t)own_table()[(uintptr_t)CTR_HANDLE(counter)->handle.data / sizeof(void *)];
}
#else
static uint64_t *const *own_table(void)
{
    return NULL;
}

static uintptr_t own_cell(void)
{
    return 0;
}
#endif

static void count(int turns)
{
    for (int i = 0; i < turns; i++)
        CTR_INC(counter);
    shared->turns += turns;
}

/* Counts until the thread has a cell, if it must get one. Returns the cell's number, or -1. */
static int sign_for_cell(void)
{
    time_t deadline = time(NULL) + 60;

    for (int batch = 0; (must_get_cell || batch < FEW_BATCHES) && !own_cell(); batch++) {
        count(BATCH);
        if (time(NULL) > deadline)
            errx(1, "a busy thread got no cell");
    }
    if (!own_cell())
        return -1;

    int number = own_cell() / 16 % MOST_CELLS;

    shared->workers_with_cells++;
    shared->was_used[number] = true;
    shared->shared_cells += atomic_exchange(&shared->is_signed[number], true);
    return number;
}

static void sign_off(int number)
{
    if (number >= 0)
        shared->is_signed[number] = false;
}

/* Waits until so many workers are here. */
static void meet(int company)
{
    int64_t everyone = (shared->arrivals++ / company + 1) * company;

    while (shared->arrivals < everyone)
        usleep(company > 8 ? 50000 : 100);
}

static void work(int company, int turns)
{
    int cell = sign_for_cell();

    meet(company);
    count(turns);
    meet(company);
    sign_off(cell);
}

static void in_threads(int company, void *(*run)(void *))
{
    static pthread_t threads[1000];
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (int i = 0; i < company; i++)
        if (pthread_create(&threads[i], &attributes, run, (void *)(intptr_t)company))
            errx(2, "cannot start a thread");
    for (int i = 0; i < company; i++)
        pthread_join(threads[i], NULL);
}

static void *work_in_company(void *company)
{
    work((int)(intptr_t)company, 20000);
    return NULL;
}

static void await_children(void)
{
    int status;

    while (wait(&status) > 0)
        if (status)
            errx(1, "a child ended with status %#x", status);
}

/* The parent has a cell when it makes its children, and all four then count at once. */
static void count_with_children(pid_t (*make_child)(void))
{
    int cell = sign_for_cell();

    if (strcmp(control, "no-wipe") == 0)
        madvise((void *)((uintptr_t)own_table() & -4096), 4096, MADV_KEEPONFORK);
    for (int i = 0; i < 3; i++) {
        if (make_child() == 0) {
            must_get_cell &= make_child == fork;
            work(4, 3000000);
            _exit(0);
        }
    }
    meet(4);
    count(3000000);
    meet(4);
    sign_off(cell);
    await_children();
}

static pid_t bare_clone(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void forks(void)
{
    count_with_children(fork);
}

static void forks_without_handlers(void)
{
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
    count_with_children(bare_clone);
#else
    count_with_children(_Fork);
#endif
}

static void clones(void)
{
    count_with_children(bare_clone);
}

/* The child borrows its parent's thread, and with that the cell. */
static void *count_around_vforks(void *company)
{
    int cell = sign_for_cell();

    meet((int)(intptr_t)company);
    for (volatile int i = 0; i < 20; i++) {
        /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
        if (vfork() == 0) {
            count(20000);
            _exit(0);
        }
        /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
        count(20000);
    }
    meet((int)(intptr_t)company);
    sign_off(cell);
    return NULL;
}

static void vforks(void)
{
    in_threads(2, count_around_vforks);
    await_children();
}

static void *work_and_exit(void *unused)
{
    usleep(10000);
    work(2, 20000);
    _exit(0);
}

/* In the child that thread ends first, which must not free the parent's stripe. */
static void *fork_and_end_thread(void *unused)
{
    int cell = sign_for_cell();
    pthread_t other;

    if (fork() == 0) {
        pthread_create(&other, NULL, work_and_exit, NULL);
        pthread_exit(NULL);
    }
    meet(2);
    count(20000);
    meet(2);
    sign_off(cell);
    return NULL;
}

static void orphans(void)
{
    in_threads(1, fork_and_end_thread);
    await_children();
}

/* A destructor of the thread's runs after its function, and must still have the cell to itself. */
static pthread_key_t key;

static void count_at_thread_exit(void *cell)
{
    count(1000);
    sign_off((int)(intptr_t)cell - 2);
}

static void *work_briefly(void *unused)
{
    pthread_setspecific(key, (void *)(intptr_t)(sign_for_cell() + 2));
    return NULL;
}

static void short_threads(void)
{
    int cell = sign_for_cell();

    pthread_key_create(&key, count_at_thread_exit);
    for (int round = 0; round < 2500; round++)
        in_threads(4, work_briefly);
    sign_off(cell);
}

static void crowd(void)
{
    must_get_cell = false;
    in_threads(1000, work_in_company);
}

/* Each counts as a program's quiet threads do, and lives on while a busy one looks for a stripe. */
static void *idle(void *company)
{
    for (int batch = 0; batch < 3; batch++) {
        count(BATCH / 2);
        usleep(40000);
    }
    meet((int)(intptr_t)company + 1);
    meet((int)(intptr_t)company + 1);
    return NULL;
}

static void *start_idlers(void *unused)
{
    in_threads(200, idle);
    return NULL;
}

static void idlers(void)
{
    pthread_t starter;

    pthread_create(&starter, NULL, start_idlers, NULL);
    meet(201);
    sign_off(sign_for_cell());
    meet(201);
    pthread_join(starter, NULL);
}

/* A worker may die between its add and its note of that, so each total is checked at once. */
static void killed_workers(void)
{
    int own = sign_for_cell();

    for (int round = 0; round < 100; round++) {
        shared->progress = 0;

        pid_t worker = fork();

        if (worker == 0) {
            sign_off(sign_for_cell());
            for (;; shared->progress++)
                CTR_INC(counter);
        }
        while (!shared->progress)
            usleep(100);
        count(BATCH);
        kill(worker, SIGKILL);
        waitpid(worker, NULL, 0);
        shared->turns += shared->progress;
        if (ctr_counter_get(CTR_HANDLE(counter)) == shared->turns + 1)
            shared->turns++;
    }
    sign_off(own);
}

/* Threads that have cells go on with them in the new arena. */
static void *work_across_detach(void *company)
{
    int cell = sign_for_cell();
    static atomic_flag has_detached = ATOMIC_FLAG_INIT;

    meet((int)(intptr_t)company);
    if (!atomic_flag_test_and_set(&has_detached)) {
        if (ctr_detach())
            errx(2, "cannot detach");
        shared->turns = 0;
    }
    meet((int)(intptr_t)company);
    count(1000000);
    sign_off(cell);
    return NULL;
}

static void detaches(void)
{
    in_threads(4, work_across_detach);
    in_threads(4, work_in_company);
    if (fork() == 0) {
        if (ctr_detach())
            _exit(2);
        for (int i = 0; i < 1000000; i++)
            CTR_INC(counter);
        exit(ctr_counter_get(CTR_HANDLE(counter)) != 1000000);
    }
    await_children();
}

static void settles(void)
{
    if (ctr_settle(0))
        errx(2, "cannot settle");
    for (int round = 0; round < 50; round++)
        in_threads(4, work_in_company);
    forks();
}

/* The sum must take in the thread's cell, and so must the base that a set works out. */
static void *raise_gauge(void *company)
{
    for (int i = 0; i < 100000; i++)
        CTR_ADD(gauge, 2);
    return work_in_company(company);
}

static void gauges(void)
{
    in_threads(3, raise_gauge);
    /* Shared cells may have lost counts, and main() fails for them. */
    if (shared->shared_cells)
        return;
    if (ctr_gauge_get(CTR_HANDLE(gauge)) != 600000)
        errx(1, "the gauge is wrong");
    CTR_SET(gauge, 7);
    in_threads(3, raise_gauge);
    if (ctr_gauge_get(CTR_HANDLE(gauge)) != 600007)
        errx(1, "the gauge is wrong after it was set");
}

#ifdef __GLIBC__
static struct fiber {
    ucontext_t context, *scheduler;
    char stack[STACK_SIZE];
} fibers_to_run[2];

/* One loop in one frame, where a compiler could keep a thread's address from turn to turn. */
static void run_fiber(int number)
{
    for (struct fiber *self = &fibers_to_run[number];;) {
        for (int i = 0; i < 200000; i++)
            CTR_INC(counter);
        shared->turns += 200000;
        swapcontext(&self->context, self->scheduler);
    }
}

/* The two threads trade fibers at each round. */
static void *schedule(void *company)
{
    static atomic_int threads;
    int number = threads++, cell = sign_for_cell();
    ucontext_t here;

    for (int round = 0; round < 20; round++) {
        struct fiber *fiber = &fibers_to_run[(number + round) % 2];
        uint64_t *own = (uint64_t *)own_cell();

        meet(2);

        uint64_t before = own ? *own : 0;

        fiber->scheduler = &here;
        swapcontext(&here, &fiber->context);
        shared->shared_cells += own && *own != before + 200000;
        meet(2);
    }
    sign_off(cell);
    return NULL;
}

static void fibers(void)
{
    for (volatile int i = 0; i < 2; i++) {
        ucontext_t *context = &fibers_to_run[i].context;

        getcontext(context);
        context->uc_stack = (stack_t){.ss_sp = fibers_to_run[i].stack, .ss_size = STACK_SIZE};
        makecontext(context, (void (*)(void))run_fiber, 1, i);
    }
    in_threads(2, schedule);
}
#endif

static const struct scene {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"fork", forks},
    {"_Fork", forks_without_handlers},
    {"clone", clones},
    {"vfork", vforks},
    {"orphan", orphans},
    {"short", short_threads},
    {"crowd", crowd},
    {"idle", idlers},
    {"killed", killed_workers},
    {"detach", detaches},
    {"settle", settles},
    {"gauge", gauges},
#ifdef __GLIBC__
    {"fibers", fibers},
#endif
    {0},
};

static int64_t total_for_readers(void)
{
    struct ctr_reader *reader;
    int64_t total;

    if (ctr_reader_open_pid(getpid(), &reader) || ctr_reader_get(reader, "owners.counter", &total))
        errx(2, "cannot read the arena");
    ctr_reader_close(reader);
    return total;
}

int main(int argc, char **argv)
{
    const struct scene *scene = scenes;
    int cells = 0;

    while (argc > 1 && scene->name && strcmp(scene->name, argv[1]) != 0)
        scene++;
    if (argc < 2 || !scene->name)
        errx(2, "usage: owners SCENE [no-wipe | no-lock]");
    if (argc > 2)
        control = argv[2];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        err(2, "mmap");
    must_get_cell = CTR_THREAD_ && !getenv("CTR_THREAD_STRIPES");
    scene->play();
    for (int i = 0; i < MOST_CELLS; i++)
        cells += shared->was_used[i];
    printf("%lld %d\n", (long long)shared->workers_with_cells, cells);

    int64_t lost = shared->turns - ctr_counter_get(CTR_HANDLE(counter));

    if (shared->shared_cells || lost || total_for_readers() != shared->turns)
        errx(1, "%lld cells were shared, and %lld counts lost", (long long)shared->shared_cells,
             (long long)lost);
    return 0;
}
