#include "recording.h"

#include <sys/mman.h>

#include "core/errors.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/facts.h"
#include "sources/recordings/played.h"
#include "target.h"

namespace spectrad::fuzz {
namespace {

void check(const test::Played& played) {
    require(is_sample_rate(played.first_info.sample_rate_hz), "the rate is finite and positive");
    require(is_frequency(played.first_info.center_hz), "the centre is finite");
    auto time_ns = played.first_info.start_time_ns.value_or(0);
    require(time_ns >= 0 && time_ns <= latest_time_ns, "the start is in range");
    for (const auto& event : played.events) {
        const auto next_ns = event.info.start_time_ns.value_or(0);
        require(next_ns >= time_ns && next_ns <= latest_time_ns, "time goes forwards");
        require(is_frequency(event.info.center_hz), "every centre is finite");
        time_ns = next_ns;
    }
}

void play_pipe(std::string_view content) {
    try {
        const auto played = test::play({test::Pipe{content}.path()});
        check(played);
        require(played.samples <= content.size(), "no samples are invented");
    } catch (const InputError&) {
        // A pipe may be refused where a file is not.
    }
}

}  // namespace

void play_recording(std::string_view content) {
    play_pipe(content);

    const FileDescriptor file{::memfd_create("recording", MFD_CLOEXEC)};
    require(content.empty() ||
                ::write(file.get(), content.data(), content.size()) == std::ssize(content),
            "the input can be stored");
    const auto path = "/proc/self/fd/" + std::to_string(file.get());
    const auto once = test::play({path});
    check(once);
    require(once.samples == once.first_info.samples,
            "a file gives as many samples as it announces");

    const auto twice = test::play(*make_source(FileSettings{.path = path, .loop = true}, {}),
                                  2 * once.samples, 1000);
    check(twice);
    require(twice.bytes == once.bytes + once.bytes, "a loop repeats the same samples");
}

}  // namespace spectrad::fuzz
