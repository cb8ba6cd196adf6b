#include "sinks/mqtt/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace spectrad::mqtt {
namespace {

void* required(void* found) {
    if (found) return found;
    throw std::runtime_error{fmt::format(
        "an 'mqtt' output needs libmosquitto 2, from the package libmosquitto1: {}", ::dlerror())};
}

Library load() {
    void* const handle = required(::dlopen("libmosquitto.so.1", RTLD_NOW | RTLD_LOCAL));
    Library found;
#define SPECTRAD_FIND(call, name) \
    found.call = reinterpret_cast<decltype(found.call)>(required(::dlsym(handle, name)));
#define SPECTRAD_FIND_NAMESAKE(call) SPECTRAD_FIND(call, "mosquitto_" #call)
    SPECTRAD_FIND(create, "mosquitto_new")
    SPECTRAD_MOSQUITTO_CALLS(SPECTRAD_FIND_NAMESAKE)
#undef SPECTRAD_FIND_NAMESAKE
#undef SPECTRAD_FIND
    found.lib_init();
    return found;
}

}  // namespace

const Library& library() {
    static const Library loaded = load();
    return loaded;
}

}  // namespace spectrad::mqtt
