#pragma once

#include <mosquitto.h>

// Every entry point that spectrad calls, less "mosquitto_".
#define SPECTRAD_MOSQUITTO_CALLS(X) \
    X(lib_init)                     \
    X(destroy)                      \
    X(int_option)                   \
    X(will_set)                     \
    X(username_pw_set)              \
    X(tls_set)                      \
    X(connect)                      \
    X(disconnect)                   \
    X(publish)                      \
    X(subscribe)                    \
    X(unsubscribe)                  \
    X(socket)                       \
    X(want_write)                   \
    X(loop_read)                    \
    X(loop_write)                   \
    X(loop_misc)                    \
    X(connect_callback_set)         \
    X(publish_callback_set)         \
    X(message_callback_set)         \
    X(log_callback_set)             \
    X(strerror)                     \
    X(validate_utf8)

namespace spectrad::mqtt {

struct Library {
    decltype(&::mosquitto_new) create = nullptr;
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator.
#define SPECTRAD_DECLARE(call) decltype(&::mosquitto_##call) call = nullptr;
    SPECTRAD_MOSQUITTO_CALLS(SPECTRAD_DECLARE)
#undef SPECTRAD_DECLARE
};

/// Opens libmosquitto the first time, and never closes it. Throws if it cannot.
const Library& library();

}  // namespace spectrad::mqtt
