/* The options of countd that concern its server. */
#ifndef COUNTD_HTTP_SETTINGS_H
#define COUNTD_HTTP_SETTINGS_H

#include "common/base/options.h"
#include "common/history/report/report.h"

/* Zeros are the defaults. */
struct server_settings {
    const char *listen; /* ADDRESS:PORT */
    unsigned buckets;   /* see struct exposition_options */
    bool native_histograms;
    const struct viewer *exposed; /* what --expose lets a client on TCP see, or NULL */
};

option_taker take_buckets, take_expose;

#define EXPOSE_ADVICE                                                                              \
    "say whose series TCP may serve: start countd with --expose public, USER or all"

/* Makes the viewer that stands for every client on TCP. False if root's countd was not told. */
bool find_tcp_viewer(const struct server_settings *settings, struct viewer *viewer);

/* Rows for countd's table of options. */
/* clang-format off */
#define SERVER_OPTIONS(settings)                                                                   \
    {0, "listen", "ADDRESS:PORT", "serve /metrics to Prometheus", take_string,                     \
     &(settings)->listen},                                                                         \
    {0, "expose", "WHOSE", "the series to serve there: public, all, or USER,...", take_expose,     \
     &(settings)->exposed},                                                                        \
    {0, "buckets", "N", "give /metrics N boundaries for each doubling: 1, 2, 4, 8 or 16",          \
     take_buckets, &(settings)->buckets},                                                          \
    {0, "native-histograms", NULL, "give native histograms to a scraper that asks for them",       \
     take_flag, &(settings)->native_histograms}
/* clang-format on */

#endif
