#include "sinks/mqtt/library.h"

#include "core/shared_library.h"

namespace spectrad::mqtt {
namespace {

Library load() {
    const SharedLibrary file{
        "libmosquitto.so.1",
        "an 'mqtt' output needs libmosquitto 2, from the package libmosquitto1"};
    Library found{.create = file.find("mosquitto_new")};
#define SPECTRAD_FIND(call) found.call = file.find("mosquitto_" #call);
    SPECTRAD_MOSQUITTO_CALLS(SPECTRAD_FIND)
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
