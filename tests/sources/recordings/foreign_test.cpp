#include <algorithm>
#include <complex>
#include <random>

#include "builders.h"
#include "formats/recordings/containers.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;

TEST_CASE("a header of text is known, whatever follows it") {
    const std::string header =
        GENERATE("<?xml version=\"1.0\"?><iq/>", "<DataFile offset=\"000004096\" version=\"1\">",
                 "HDR_VERSION 1.0\nHDR_SIZE 4096\nFREQ 1420.4\n", "sample_rate=2400000\r\n",
                 "{\"rate\": 2400000, \"format\": \"cu8\"}", "# Recorded in the attic\n",
                 "I,Q\r0.125,-0.5\r0.25,0.75\r-0.5,0.125\r", "Aufnahme am Dach, von Jörg\n");
    CAPTURE(header);
    for (const auto& start : {header, "\uFEFF" + header, "\xFF\xFE" + utf16(header)})
        for (const auto& samples : {std::string{}, ramp(99), std::string(99, '\x80')})
            CHECK_THAT(foreign_kind(start + samples), contains_text("not raw samples"));

    std::string row;
    for (int step = 0; step < 99; ++step) row += std::to_string(step / 97.0) + ",";
    CHECK_THAT(foreign_kind(row), contains_text("text"));
}

TEST_CASE("8-bit samples are not taken for text, though they be printable") {
    std::mt19937 random{1};
    std::uniform_real_distribution<double> uniform;
    std::normal_distribution<double> normal;
    int printable_starts = 0, refused = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        // A carrier from on the centre to far off it, under noise from narrow to white.
        auto carrier = std::polar(127 * uniform(random), 6.3 * uniform(random));
        const auto turn = std::polar(1.0, 3 * std::pow(uniform(random), 6));
        const double spread = 60 * std::pow(uniform(random), 3), memory = uniform(random);
        const int zero = trial % 2 == 0 ? 0 : 128;
        std::complex<double> noise;
        std::string bytes;
        for (; bytes.size() < 300; carrier *= turn) {
            noise = memory * noise +
                    spread * (1 - memory) * std::complex{normal(random), normal(random)};
            for (const double part : {(carrier + noise).real(), (carrier + noise).imag()})
                bytes += static_cast<char>(std::lround(std::clamp(part, -128.0, 127.0)) + zero);
        }
        printable_starts += std::all_of(bytes.begin(), bytes.begin() + 32,
                                        [](char byte) { return byte >= ' ' && byte <= '~'; });
        refused += !foreign_kind(bytes).empty();
    }
    CHECK(printable_starts > 500);
    CHECK(refused == 0);
}
