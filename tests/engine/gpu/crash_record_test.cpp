#include "engine/gpu/crash_record.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad::gpu;
using namespace spectrad::test;
using namespace std::chrono_literals;

namespace {

std::string crash_line(std::chrono::seconds ago, std::string_view device = "Mali (Panfrost)") {
    return fmt::format("1 {} {} {}\n", ::time(nullptr) - ago.count(), SIGSEGV, device);
}

/// In seconds, rounded up to ten, since the clock runs meanwhile.
long wait_after(const std::string& lines) {
    const TemporaryFolder folder;
    folder.write("gpu-crashes", lines);
    const auto quarantine = quarantine_of(folder.path(), "Mali (Panfrost)");
    return quarantine ? (quarantine->left.count() + 9) / 10 * 10 : 0;
}

int recurse_until(const volatile bool& enough) { return enough ? 0 : 1 + recurse_until(enough); }

}  // namespace

TEST_CASE("the wait grows with each crash of that device, and old crashes are forgotten") {
    CHECK(wait_after("") == 0);
    CHECK(wait_after(crash_line(10s)) == 20);
    CHECK(wait_after(crash_line(31s)) == 0);
    CHECK(wait_after(crash_line(1h) + crash_line(0s)) == 120);
    CHECK(wait_after(crash_line(31 * 24h) + crash_line(0s)) == 30);
    CHECK(wait_after(crash_line(0s, "another")) == 0);
    std::string many;
    for (int crash = 0; crash < 100; ++crash) many += crash_line(0s);
    CHECK(wait_after(many) == 24 * 3600);
}

TEST_CASE("a clock that has gone back, or a damaged record, costs no more than the wait") {
    CHECK(wait_after(crash_line(-1000h)) == 30);
    CHECK(wait_after("\xff junk\n1 2\n" + crash_line(0s) + "1 17") == 30);
}

TEST_CASE("the overflow of a stack is recorded") {
    const TemporaryFolder folder;
    const pid_t child = ::fork();
    if (child == 0) {
        const rlimit no_core{0, 0};
        ::setrlimit(RLIMIT_CORE, &no_core);
        std::signal(SIGSEGV, SIG_DFL);
        record_crashes(folder.path(), "Mali", []() noexcept { return true; });
        const SignalStack stack;
        const volatile bool never = false;
        std::_Exit(recurse_until(never));
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    CHECK(WTERMSIG(status) == SIGSEGV);
    CHECK(quarantine_of(folder.path(), "Mali"));
}

TEST_CASE("only a crash while a driver is in use is put down to it") {
    const auto [in_driver, from_outside] =
        GENERATE(table<bool, bool>({{true, false}, {false, false}, {true, true}}));
    CAPTURE(in_driver, from_outside);
    const TemporaryFolder folder;
    const pid_t child = ::fork();
    if (child == 0) {
        const rlimit no_core{0, 0};
        ::setrlimit(RLIMIT_CORE, &no_core);
        std::signal(SIGABRT, SIG_DFL);
        record_crashes(
            folder.path(), "Mali",
            in_driver ? +[]() noexcept { return true; } : +[]() noexcept { return false; });
        ::raise(SIGSTOP);
        if (from_outside) ::pause();
        std::abort();
    }
    int status = 0;
    ::waitpid(child, &status, WUNTRACED);
    if (from_outside) ::kill(child, SIGABRT);
    ::kill(child, SIGCONT);
    ::waitpid(child, &status, 0);
    CHECK(WTERMSIG(status) == SIGABRT);
    CHECK(quarantine_of(folder.path(), "Mali").has_value() == (in_driver && !from_outside));
}
