/* The options of countd that concern its server. */
#ifndef COUNTD_HTTP_SETTINGS_H
#define COUNTD_HTTP_SETTINGS_H

#include "common/base/options.h"

/* Zeros are the defaults. */
struct server_settings {
    const char *listen; /* ADDRESS:PORT */
    unsigned buckets;   /* see struct exposition_options */
    bool native_histograms;
};

option_taker take_buckets;

/* Rows for countd's table of options. */
/* clang-format off */
#define SERVER_OPTIONS(settings)                                                                   \
    {0, "listen", "ADDRESS:PORT", "serve /metrics to Prometheus", take_string,                     \
     &(settings)->listen},                                                                         \
    {0, "buckets", "N", "give /metrics N boundaries for each doubling: 1, 2, 4, 8 or 16",          \
     take_buckets, &(settings)->buckets},                                                          \
    {0, "native-histograms", NULL, "give native histograms to a scraper that asks for them",       \
     take_flag, &(settings)->native_histograms}
/* clang-format on */

#endif
