#include "engine/gles/faulty_library.h"

#include <thread>
#include <utility>

namespace spectrad::test {
namespace {

gles::Library real;
thread_local bool error_is_due = false;

bool fails(const char* name) {
    auto& faults = gles_faults();
    const std::uint64_t call = ++faults.calls, failing = faults.failing_call;
    if (failing == 0 || call < failing || (call > failing && !faults.from_then_on)) return false;
    faults.failed.insert(name);
    return error_is_due = true;
}

template <auto member, class Result, class... Arguments>
void wrap(Result (*&call)(Arguments...), const char* name) {
    static const char* const own_name = name;
    call = [](Arguments... arguments) {
        return fails(own_name) ? Result() : (real.*member)(arguments...);
    };
}

}  // namespace

GlesFaults& gles_faults() {
    static GlesFaults faults;
    return faults;
}

gles::Display faulty(gles::Display display) {
    real = *display.library;
    auto library = std::make_shared<gles::Library>(real);
#define WRAP(call, Type) wrap<&gles::Library::call>(library->call, #call);
    SPECTRAD_GLES_CALLS(WRAP)
#undef WRAP
    library->glGetError = [] {
        fails("glGetError");
        return std::exchange(error_is_due, false) ? GL_OUT_OF_MEMORY : real.glGetError();
    };
    library->glClientWaitSync = [](GLsync fence, GLbitfield flags, GLuint64 timeout) -> GLenum {
        while (gles_faults().fences_stall)
            std::this_thread::sleep_for(std::chrono::milliseconds{10});
        return fails("glClientWaitSync") ? GL_WAIT_FAILED
                                         : real.glClientWaitSync(fence, flags, timeout);
    };
    display.library = library;
    return display;
}

}  // namespace spectrad::test
