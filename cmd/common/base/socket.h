/* Where countd's socket is, and who is at the other end of it. */
#ifndef COMMON_BASE_SOCKET_H
#define COMMON_BASE_SOCKET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* $CTR_SOCKET, or NULL if that is unset or empty. */
const char *chosen_socket(void);

/* $CTR_SOCKET, or else the path of uid's countd in the arenas' directory. The caller frees it. */
char *socket_path(uid_t uid);

/* Fills in an address. False if the path is too long for a socket. */
bool socket_address(const char *path, struct sockaddr_un *address);

/*
 * Returns a descriptor, or a negative errno. Connecting, and each later read or write, gives
 * EAGAIN after waiting for timeout nanoseconds.
 */
int socket_connect(const char *path, int64_t timeout);

/* Finds out who is at the other end. Returns 0 or a negative errno. */
int socket_peer(int fd, struct ucred *peer);

#endif
