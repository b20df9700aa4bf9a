/*
 * Lends spare stacks to threads. On x86-64 this file is built without vector registers, and until
 * they are saved it calls nothing in libc that could use them: hence the bare system calls.
 */
#include "profile/aside.h"
#include "write/atomic.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_COUNT 16
#define STACK_SIZE (64 * 1024)

/* The kernel's set of signals, which is far smaller than libc's sigset_t. */
#define MASK_WORDS (_NSIG / 64)

struct ctr_aside_call {
    ctr_task *task;
    void *context;
};

static alignas(16) char stacks[STACK_COUNT][STACK_SIZE];

/* The thread that is using each stack, or 0. */
static pid_t borrowers[STACK_COUNT];

static bool constructed;

#if defined(__x86_64__) || defined(__aarch64__)
/* Calls task(context) with the stack pointer at top. In stack.S. */
void ctr_call_on_stack(ctr_task *task, void *context, void *top);
#else
static void ctr_call_on_stack(ctr_task *task, void *context, void *top)
{
    task(context);
}
#endif

/* The threads that had borrowed stacks do not exist in a forked child. */
static void take_back_stacks(void)
{
    for (int i = 0; i < STACK_COUNT; i++)
        store_relaxed(&borrowers[i], 0);
}

__attribute__((constructor)) static void note_construction(void)
{
    constructed = true;
    pthread_atfork(NULL, NULL, take_back_stacks);
}

/*
 * A thread-local flag would be simpler. But a library that has one makes libc allocate more for
 * each new thread, and so would change the counts of allocations.
 */
static bool is_in_task(pid_t thread)
{
    for (int i = 0; i < STACK_COUNT; i++)
        if (load_relaxed(&borrowers[i]) == thread)
            return true;
    return false;
}

/* Returns the stack's number. If all are in use it waits, which is never for long. */
static int borrow_stack(pid_t thread)
{
    for (;;) {
        for (int i = 0; i < STACK_COUNT; i++) {
            pid_t nobody = 0;

            /* Pairs with the store in ctr_run_aside(). */
            if (compare_and_swap(&borrowers[i], &nobody, thread))
                return i;
        }
        syscall(SYS_sched_yield);
    }
}

static void run_without_cancellation(void *context)
{
    const struct ctr_aside_call *call = context;
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    call->task(call->context);
    pthread_setcancelstate(cancel_state, NULL);
}

static void run_on_spare_stack(void *call)
{
#ifdef __x86_64__
    ctr_call_keeping_vectors(run_without_cancellation, call);
#else
    run_without_cancellation(call);
#endif
}

void ctr_run_aside(ctr_task *task, void *context)
{
    static const uint64_t all_signals[] = {UINT64_MAX, UINT64_MAX};
    uint64_t blocked_before[MASK_WORDS];
    struct ctr_aside_call call = {task, context};

    /* An ifunc resolver runs before libc has the environment, or even errno. */
    if (!constructed && !environ)
        return;
    pid_t thread = (pid_t)syscall(SYS_gettid);

    if (is_in_task(thread))
        return;
    int saved_errno = errno;

    /* A handler must not run on the spare stack, nor its calls be taken for the task's own. */
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, all_signals, blocked_before, sizeof(blocked_before));
    int stack = borrow_stack(thread);

    ctr_call_on_stack(run_on_spare_stack, &call, stacks[stack] + STACK_SIZE);
    publish(&borrowers[stack], 0);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, blocked_before, NULL, sizeof(blocked_before));
    errno = saved_errno;
}
