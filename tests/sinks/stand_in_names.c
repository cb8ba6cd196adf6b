// Preloaded, it answers for names under .test as a name server might, and looks no name up.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int numeric(const char* host, const char* port, const struct addrinfo* hints,
                   struct addrinfo** found) {
    int (*real)(const char*, const char*, const struct addrinfo*, struct addrinfo**);
    *(void**)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo own = {0};
    if (hints) own = *hints;
    own.ai_flags |= AI_NUMERICHOST;
    return real(host, port, &own, found);
}

int getaddrinfo(const char* host, const char* port, const struct addrinfo* hints,
                struct addrinfo** found) {
    if (!host || (hints && hints->ai_flags & AI_NUMERICHOST))
        return numeric(host, port, hints, found);
    if (strcmp(host, "slow.test") == 0) {
        const char* const release = getenv("NAMES_ANSWER_ONCE");
        while (release && access(release, F_OK) != 0) usleep(20000);
        return numeric("127.0.0.1", port, hints, found);
    }
    if (strcmp(host, "six.test") == 0) return numeric("::1", port, hints, found);
    if (strcmp(host, "both.test") == 0) {
        const int error = numeric("127.0.0.1", port, hints, found);
        return error ? error : numeric("::1", port, hints, &(*found)->ai_next);
    }
    return numeric(host, port, hints, found);
}
