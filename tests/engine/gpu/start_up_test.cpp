// The kernel cache, the child process and the choice of a device.

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "engine/gpu/child_process.h"
#include "engine/gpu/discovery.h"
#include "engine/gpu/kernel_cache.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::gpu;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

const std::vector<unsigned char> binary{0, 1, '\n', 255, 0, 7};

std::vector<fs::path> files_in(const fs::path& folder) {
    return {fs::directory_iterator{folder}, fs::directory_iterator{}};
}

std::optional<ChildFailure> run_shell(const std::string& script, const Patience& patience,
                                      const std::stop_token& stop = {}) {
    return run_child({"/bin/sh", {"sh", "-c", script}}, patience, stop,
                     [](std::string_view line) { return line != "done"; });
}

bool is_running(const std::string& process) {
    std::string id, name, state;
    std::ifstream{"/proc/" + process + "/stat"} >> id >> name >> state;
    return !state.empty() && state != "Z";
}

constexpr Patience long_patience{1min, 1min};

}  // namespace

TEST_CASE("the cache gives back what it got, under the same key only") {
    const test::TemporaryFolder folder;
    KernelCache{folder.path() / "a/b"}.store("r9p0 source", binary);
    KernelCache cache{folder.path() / "a/b"};
    CHECK(cache.load("r9p0 source") == binary);
    CHECK(cache.load("r18p0 source") == std::nullopt);
    CHECK(files_in(folder.path() / "a/b").size() == 1);
}

TEST_CASE("no damaged or shortened cache file is loaded") {
    const test::TemporaryFolder folder;
    KernelCache cache{folder.path()};
    cache.store("key", binary);
    const auto path = files_in(folder.path()).at(0);
    std::string whole(fs::file_size(path), 0);
    std::ifstream{path}.read(whole.data(), static_cast<std::streamsize>(whole.size()));
    for (std::size_t at = 0; at < whole.size(); ++at) {
        auto damaged = whole;
        damaged[at] ^= 1;
        for (const auto& content : {damaged, whole.substr(0, at)}) {
            folder.write(path.filename(), content);
            CHECK(cache.load("key") == std::nullopt);
        }
    }
    cache.store("key", binary);
    CHECK(cache.load("key") == binary);
}

TEST_CASE("a cache that cannot be written keeps nothing, and leaves nothing") {
    const test::TemporaryFolder folder;
    SECTION("no folder can be made") {
        KernelCache cache{folder.write("file", "") / "below"};
        cache.store("key", binary);
        CHECK(cache.load("key") == std::nullopt);
    }
    SECTION("the disk is full") {
        rlimit usual{};
        ::getrlimit(RLIMIT_FSIZE, &usual);
        const rlimit tight{20, usual.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        ::setrlimit(RLIMIT_FSIZE, &tight);
        KernelCache{folder.path()}.store("key", binary);
        ::setrlimit(RLIMIT_FSIZE, &usual);
        CHECK(files_in(folder.path()).empty());
    }
}

TEST_CASE("the cache drops its oldest files, and nobody else's") {
    const test::TemporaryFolder folder;
    KernelCache cache{folder.path(), 2500};
    const std::vector<unsigned char> large(1000);
    const auto foreign = folder.write("notes", std::string(5000, 'x'));
    for (const auto* key : {"a", "b", "c"}) {
        for (const auto& file : files_in(folder.path()))
            fs::last_write_time(file, fs::last_write_time(file) - 1h);
        cache.store(key, large);
    }
    CHECK(cache.load("a") == std::nullopt);
    CHECK(cache.load("b") == large);
    CHECK(cache.load("c") == large);
    CHECK(fs::exists(foreign));
}

TEST_CASE("the cache's folder comes from the environment") {
    ::setenv("CACHE_DIRECTORY", "/var/cache/spectrad:/var/cache/other", 1);
    ::setenv("XDG_CACHE_HOME", "/xdg", 1);
    ::setenv("HOME", "/home/ada", 1);
    CHECK(kernel_cache_folder() == "/var/cache/spectrad");
    ::unsetenv("CACHE_DIRECTORY");
    CHECK(kernel_cache_folder() == "/xdg/spectrad");
    ::setenv("XDG_CACHE_HOME", "", 1);
    CHECK(kernel_cache_folder() == "/home/ada/.cache/spectrad");
    ::unsetenv("HOME");
    CHECK(kernel_cache_folder().empty());
}

TEST_CASE("a child's end is named") {
    CHECK_FALSE(run_shell("echo more >&3; echo done >&3; sleep 600", long_patience));
    CHECK(run_shell("exit 3", long_patience).value().what == "exited with status 3");
    CHECK(run_shell("kill -KILL $$", long_patience).value().what == "crashed (Killed)");
    std::stop_source stop;
    stop.request_stop();
    CHECK(run_shell("sleep 600", long_patience, stop.get_token()).value().what == "was stopped");
}

TEST_CASE("a child that sleeps is given up on before one that works") {
    CHECK(run_shell("sleep 600", {1s, 1min}).value().what == "hung for 1 s");
    CHECK(run_shell("while :; do :; done", {1s, 2s}).value().what == "hung for 2 s");
}

TEST_CASE("a child's children end with it") {
    std::string grandchild;
    run_child({"/bin/sh", {"sh", "-c", "sleep 600 & echo $! >&3; wait"}}, long_patience, {},
              [&](std::string_view line) {
                  grandchild = line;
                  CHECK(is_running(grandchild));
                  return false;
              });
    for (int tries = 0; tries < 3000 && is_running(grandchild); ++tries)
        std::this_thread::sleep_for(10ms);
    CHECK_FALSE(is_running(grandchild));
}

TEST_CASE("a processor's OpenCL device is taken only when it is asked for") {
    const DeviceReport mali{{.name = "Mali-T760", .is_gpu = true}},
        pocl{{.name = "pthread-cortex"}};
    CHECK(is_allowed(mali, {}));
    CHECK_FALSE(is_allowed(pocl, {}));
    CHECK(is_allowed(pocl, {.device = "PThread"}));
    CHECK_FALSE(is_allowed(mali, {.device = "pthread"}));
    CHECK(is_allowed(pocl, {.backend = Backend::opencl}));
    CHECK_FALSE(is_allowed(pocl, {.backend = Backend::opencl, .device = "Mali"}));
}

TEST_CASE("of OpenGL ES, auto takes a Mali under Mesa, and before Rusticl") {
    const auto device = [](const char* name, Api api, bool is_gpu = true) {
        return DeviceReport{{.name = name, .api = api, .is_gpu = is_gpu}};
    };
    const auto panfrost = device("Mali-T760 (Panfrost)", Api::gles),
               rusticl = device("Mali-T760 (Panfrost)", Api::opencl);
    const auto radeon = device("Radeon", Api::gles),
               llvmpipe = device("llvmpipe", Api::gles, false);
    CHECK(is_allowed(panfrost, {}));
    CHECK(is_allowed(rusticl, {}));
    CHECK_FALSE(is_allowed(radeon, {}));
    CHECK(is_allowed(radeon, {.device = "radeon"}));
    CHECK(is_allowed(llvmpipe, {.backend = Backend::gles}));
    CHECK_FALSE(is_allowed(rusticl, {.backend = Backend::gles}));
    CHECK_FALSE(is_allowed(panfrost, {.backend = Backend::opencl}));
    CHECK(rank_of(device("Mali-T760", Api::opencl)) < rank_of(panfrost));
    CHECK(rank_of(panfrost) < rank_of(rusticl));
    CHECK(rank_of(radeon) < rank_of(llvmpipe));
}

TEST_CASE("the reason for having no GPU names the cause") {
    const LibraryReport absent{"libmali.so", false, {}, "libmali.so: cannot open"};
    const LibraryReport pocl{"libOpenCL.so.1", true, {{"PoCL", "", {{.limits = {"pthread"}}}}}};
    const LibraryReport locked{"libOpenCL.so.1", true, {{"ARM Platform", "", {}, "error -6"}}};
    CHECK(why_no_device({absent}, {}) == "no OpenCL library is installed");
    CHECK(why_no_device({absent}, {.opencl_library = "libmali.so"}) == "libmali.so: cannot open");
    CHECK(why_no_device({{"libOpenCL.so.1", true}, absent}, {}) == "OpenCL offers no device");
    CHECK(why_no_device({pocl, pocl, absent}, {}) == "OpenCL offers no GPU, only pthread");
    CHECK(why_no_device({locked, locked}, {}) == "ARM Platform: error -6");
    CHECK(why_no_device({pocl}, {.device = "Mali"}) ==
          "no OpenCL device has 'Mali' in its name, only pthread");
}
