/* Reads lists such as "text/plain;version=0.0.4;q=0.5, gzip". */
#include "http/accept.h"

#include "common/base/memory.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PARTING "; \t"

static double quality_of_choice(char *choice, const char *name)
{
    char *rest;
    const char *word = strtok_r(choice, PARTING, &rest);

    if (!word || strcasecmp(word, name) != 0)
        return 0;
    while ((word = strtok_r(NULL, PARTING, &rest)))
        if (!strncasecmp(word, "q=", 2))
            return strtod(word + 2, NULL);
    return 1;
}

double accept_quality(struct evhttp_request *request, const char *header, const char *name)
{
    const char *list = evhttp_find_header(evhttp_request_get_input_headers(request), header);
    char *copy = must(strdup(list ? list : ""));
    double best = 0;

    for (char *rest = copy; rest;) {
        double quality = quality_of_choice(strsep(&rest, ","), name);

        if (quality > best)
            best = quality;
    }
    free(copy);
    return best;
}
