/*
 * Calls a function for the first time, and allocates, on a coroutine's stack of 4 KiB, half of
 * which is already in use. The page below it faults. The tests count its calls, blocks and
 * allocations. Link it with -z now, since lazy binding alone would take more stack than that.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_SIZE 4096

static void *volatile block;

__attribute__((noinline)) static void newcomer(void)
{
    block = malloc(100);
    free(block);
    block = NULL;
}

static void coroutine(void)
{
    volatile char used[STACK_SIZE / 2];

    used[0] = 1;
    newcomer();
    used[1] = used[0];
}

int main(void)
{
    size_t page = getpagesize();
    char *guard = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static ucontext_t outside, inside;

    if (guard == MAP_FAILED || mprotect(guard, page, PROT_NONE) < 0 || getcontext(&inside) < 0)
        return 1;
    inside.uc_stack = (stack_t){.ss_sp = guard + page, .ss_size = STACK_SIZE};
    inside.uc_link = &outside;
    makecontext(&inside, coroutine, 0);
    return swapcontext(&outside, &inside) < 0;
}
