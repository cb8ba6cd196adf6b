#include "recording.h"
#include "sources/recordings/builders.h"
#include "target.h"

namespace spectrad::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    const auto samples = ramp(12);
    const auto kiwi = chunk("kiwi", number(0, 10)) + chunk("data", samples);
    const std::string xml = R"(<a RadioCenterFreq="7100000" UTCSeconds="1715938200" )"
                            R"(CurrentTimeUTC="17-05-2024 09:30:00"/>)";
    return {wav(samples),
            wav(samples, {.channels = 1, .bits = 8}, chunk("rcvr", number(7'100'000, 8) + "time")),
            wav(samples, {.channels = 4, .bits = 24, .extensible = true}, binary_auxi(7'100'000)),
            wav(samples, {.bits = 64, .tag = 3, .big_endian = true}),
            wav(samples, {.bits = 32}, chunk("auxi", utf16(xml))),
            rf64_header(samples.size()) + samples + chunk("LIST", "odd"),
            riff(format_chunk() + kiwi + kiwi + kiwi + chunk("auxi", xml)),
            riff(format_chunk() + chunk("data", samples, 0))};
}

bool run(std::string_view input) {
    play_recording(input);
    return true;
}

}  // namespace spectrad::fuzz
