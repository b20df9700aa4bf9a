/*
 * Enters a seccomp filter that kills it for any system call that it does not make itself, and then
 * does everything with the library for the first time. With no argument it first calls
 * ctr_settle().
 */
#include <err.h>
#include <libcounter.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

CTR_DEFINE_HISTOGRAM(sizes, "Box", "Sizes", "");
CTR_DEFINE_COUNTER(turns, "Box", "Turns", "");
CTR_DEFINE_VALUE(load, "Box", "Load", "");
CTR_DEFINE_PROCESS_GAUGE(held, "Box", "Held", "");
CTR_DEFINE_COUNTER_FAMILY(many, "Box", "Many", "", "n");

#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void enter_sandbox(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(exit_group),
        ALLOW(clone),
        ALLOW(set_robust_list), /* glibc's fork() */
        ALLOW(wait4),
        ALLOW(clock_gettime),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        err(77, "seccomp");
}

static void use_everything(void)
{
    CTR_SCOPE_HANDLE(ctr_timer_define("Box", "Time", NULL, NULL));

    CTR_OBSERVE(sizes, 5);
    CTR_SET(load, 0.5);
    CTR_INC(held);
    CTR_MARK("inside");
    for (int i = 0; i < 100000; i++)
        CTR_INC(turns);
}

/* The family outgrows the room that was set aside. */
static void fill_arena(void)
{
    char number[16];

    for (int i = 0; i < 9000; i++) {
        snprintf(number, sizeof number, "%d", i);
        ctr_counter_add(CTR_WITH(many, number), 1);
    }
}

int main(int argc, char **argv)
{
    int status;

    (void)argv;
    if (argc == 1 && ctr_settle(256 << 10))
        errx(2, "cannot settle");
    enter_sandbox();
    use_everything();
    if (fork() == 0) {
        use_everything();
        exit(ctr_process_gauge_get(CTR_HANDLE(held)) != 1);
    }
    if (wait(&status) < 0 || status != 0 || ctr_set_program("boxed") || !ctr_detach())
        return 1;
    fill_arena();
    return 0;
}
