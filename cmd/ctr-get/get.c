/* Adds up a selector for ctr-get. */
#include "ctr-get/get.h"

#include "common/base/message.h"
#include "common/query/group.h"

#include <errno.h>

struct row add_up(const struct get_options *options, struct answer *answer,
                  const struct ctr_selector *selector)
{
    struct ctr_error error;
    struct row row;
    int result = row_of_selector(&row, answer, selector, options->sum, &error);

    if (result == -ENOTUNIQ)
        die("%s: --sum adds them up, and ctr-ls lists them", error.text);
    if (result)
        die("%s", error.text);
    if (row.series && options->request.rates && !has_rate(selector->statistic, row.series))
        die("'%s': that statistic has no rate", selector->text);
    return row;
}
