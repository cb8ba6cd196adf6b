#include "formats/wire_reader.h"

#include "core/grid.h"
#include "support/catch.h"

namespace spectrad {
namespace {

using Json = nlohmann::json;
using Levels = std::vector<float>;

std::optional<Update> update_of(std::string_view topic, const Json& header,
                                std::string_view payload = {}) {
    const auto text = header.dump();
    return Update::from(std::array<std::string_view, 3>{topic, text, payload});
}

/// Of four bytes, with some fields changed. A null takes one away.
std::optional<SpectraPart> part_with(const Json& changes,
                                     std::string_view payload = "\x01\x80\xff\x02") {
    Json header{{"trace", "max"}, {"start_hz", 1e6},   {"step_hz", 10}, {"bins", 4},
                {"dtype", "|u1"}, {"offset_db", -100}, {"step_db", 0.5}};
    header.merge_patch(changes);
    const auto update = update_of("spectrum/a/max/b/", header, payload);
    if (!update) return std::nullopt;
    return std::get<SpectraPart>(update->content);
}

TEST_CASE("a spectrum of bytes is read with its levels and how it was taken") {
    auto part = part_with({{"joined_bins", 8},
                           {"frames", 90},
                           {"gain_db", 20.5},
                           {"unit", "dBm"},
                           {"window", "hann"},
                           {"first_sample", 77}})
                    .value();
    auto& range = part.ranges.at(0);
    CHECK(range.levels(Trace::max) == Levels{-99.5, -36, 27.5, -99});
    CHECK(grid_of(range.axis) == Grid{1e6, 10, 4});
    CHECK((range.axis.unit == "dBm" && range.axis.window == "hann" && range.first_sample == 77));
    CHECK((part.joined_bins == 8 && part.frames == 90 && part.gain == Gain{.db = 20.5}));
    CHECK(part_with({{"gain_db", "auto"}}).value().gain == Gain{.automatic = true});
}

TEST_CASE("a spectrum that cannot be read rightly is not read at all") {
    const auto changes =
        GENERATE(as<std::string>{}, R"({"dtype": "<i4", "bins": 1})", R"({"step_db": null})",
                 R"({"offset_db": null})", R"({"bins": 5})", R"({"step_hz": 0})",
                 R"({"start_hz": 1e300})", R"({"range": 1})");
    CAPTURE(changes);
    CHECK_FALSE(part_with(Json::parse(changes)));
    CHECK_FALSE(part_with({{"dtype", "<f4"}, {"bins", 1}}, "12345"));
}

TEST_CASE("a newer trace, state, event or topic is no error") {
    CHECK(part_with({{"trace", "median"}}).value().trace_name == "median");
    const auto status = update_of("status/a/b/", {{"state", "resting"}, {"logs", 5}}).value();
    CHECK(std::get<HeardStatus>(status.content).state_name == "resting");
    const auto event = update_of("event/a/b/", {{"kind", "eclipse"}}).value();
    CHECK(std::get<OtherEvent>(event.content).kind == "eclipse");
    CHECK(update_of("weather/a/b/", Json::object(), "odd").value().content.index() == 0);
}

TEST_CASE("sweeps are put back together, and one that lacks its end is not held back") {
    SweepAssembler assembler;
    const auto add = [&](int sequence, const std::string& run = "first") {
        const int range = sequence % 3;
        return assembler.add(run, part_with({{"sequence", sequence},
                                             {"sweep", sequence / 3},
                                             {"range", range},
                                             {"ranges", 3},
                                             {"start_hz", 1e6 * range}})
                                      .value());
    };
    CHECK((add(0).empty() && add(1).empty()));
    const auto whole = add(2).at(0);
    CHECK((whole.spectra.ranges.size() == 3 && !whole.after_gap));
    CHECK(add(3).empty());
    const auto cut = add(6).at(0);
    CHECK((cut.spectra.ranges.size() == 1 && cut.spectra.sweep == 1U && cut.after_gap));
    CHECK(assembler.missed() == 2);
    const auto restarted = add(2, "second").at(0);
    CHECK((restarted.spectra.ranges.size() == 1 && restarted.after_gap));
    CHECK(assembler.missed() == 2);
}

}  // namespace
}  // namespace spectrad
