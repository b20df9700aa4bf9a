/*
 * Keeps libcounter's thread-local variable out of this library. With one, libc would allocate more
 * for each thread, and the totals would differ from the program's own.
 */
#include "write/thread.h"

intptr_t ctr_library_thread_offset(void)
{
    return 0;
}
