/* Runs one test file's cases. tests/run gives it an empty $CTR_DIR, also good for scratch files. */
#include "unit.h"

#include <errno.h>

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    TCase *tests = tcase_create(program_invocation_short_name);
    SRunner *runner = srunner_create(suite);

    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);

    srunner_free(runner);
    return failed != 0;
}
