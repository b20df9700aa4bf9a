/* What a client says it accepts, in headers such as Accept and Accept-Encoding. */
#ifndef COUNTD_HTTP_ACCEPT_H
#define COUNTD_HTTP_ACCEPT_H

struct evhttp_request;

/*
 * How much the client wants a media type or a coding: the highest q that the header gives it, from
 * 0 to 1. It is 0 unless the header has that very name, so a wildcard asks for nothing special.
 */
double accept_quality(struct evhttp_request *request, const char *header, const char *name);

#endif
