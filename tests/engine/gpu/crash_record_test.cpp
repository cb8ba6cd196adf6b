#include "engine/gpu/crash_record.h"

#include <fmt/core.h>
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
    return fmt::format("1 {} {}\n", ::time(nullptr) - ago.count(), device);
}

/// In seconds, rounded up to ten, since the clock runs meanwhile.
long wait_after(const std::string& lines) {
    const TemporaryFolder folder;
    folder.write("gpu-crashes", lines);
    const auto quarantine = quarantine_of(folder.path(), "Mali (Panfrost)");
    return quarantine ? (quarantine->left.count() + 9) / 10 * 10 : 0;
}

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
    CHECK(wait_after(many) == 86'400);
}

TEST_CASE("a clock that has gone back, or a damaged record, costs no more than the wait") {
    CHECK(wait_after(crash_line(-1000h)) == 30);
    CHECK(wait_after("\xff junk\n1 2\n" + crash_line(0s) + "1 17") == 30);
}

TEST_CASE("only a death while a driver is in use is put down to it, and only once") {
    const std::string how = GENERATE("in the driver", "after it", "in order", "unwatched");
    CAPTURE(how);
    const TemporaryFolder folder;
    const pid_t child = ::fork();
    if (child == 0) {
        if (how != "unwatched") watch_for_crashes();
        std::optional<DriverInUse> in_use{std::in_place, folder.path(), "Mali"};
        ::raise(SIGSTOP);
        if (how == "after it") in_use.reset();
        if (how == "in order") leave_in_order();
        ::raise(SIGKILL);
    }
    const auto wait_s = [&] {
        record_crashes(folder.path());
        const auto quarantine = quarantine_of(folder.path(), "Mali");
        return quarantine ? (quarantine->left.count() + 9) / 10 * 10 : 0;
    };
    ::waitpid(child, nullptr, WUNTRACED);
    CHECK(wait_s() == 0);
    ::kill(child, SIGCONT);
    ::waitpid(child, nullptr, 0);
    for (int start = 0; start < 2; ++start) CHECK(wait_s() == (how == "in the driver" ? 30 : 0));
}

TEST_CASE("a power cut is not held against the GPU") {
    const TemporaryFolder folder;
    folder.write("gpu-in-use-abcdef", "1 an-earlier-boot Mali\n");
    record_crashes(folder.path());
    CHECK(std::filesystem::is_empty(folder.path()));
}
