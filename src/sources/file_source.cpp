#include "sources/file_source.h"

#include "core/log.h"
#include "core/settings/parsed.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/describe.h"
#include "sources/live/live_keys.h"
#include "sources/paced_source.h"
#include "sources/playback.h"

namespace spectrad {
namespace {

/// Stands in, for planning only, until a pipe's header tells the rate.
constexpr double provisional_rate_hz = 1e6;

class FileSource final : public Source {
public:
    FileSource(const FileSettings& settings, const Tuning& tuning)
        : settings_{settings},
          overrides_{settings.format,        tuning.sample_rate_hz, tuning.center_hz,
                     settings.start_time_ns, settings.channels,     settings.recording},
          input_{open_recording(settings.path)} {
        if (input_.size() && settings.live.value_or(false))
            throw InputError{"'live' needs a pipe; " + name() + " is a file"};
        if (input_.size())
            start();
        else
            expect_pipe();
    }

    Pace pace() const noexcept override { return Pace::unpaced; }
    std::string name() const override { return input_.name(); }
    std::string problem() const override { return problem_; }

    const StreamInfo& info() const noexcept override { return info_; }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        if (!playback_) {
            if (!input_.wait_for(recognition_bytes, timeout)) return {ReadStatus::timeout};
            const auto expected = info_;
            start();
            if (differs(info_, expected)) return {ReadStatus::changed};
        }
        try {
            const auto result = playback_->read(into, timeout);
            if (result.status == ReadStatus::changed) adopt(playback_->info());
            return result;
        } catch (const InputError& error) {
            problem_ = error.what();
            return {ReadStatus::failed};
        }
    }

private:
    static bool differs(const StreamInfo& one, const StreamInfo& other) {
        return one.format != other.format || one.real != other.real ||
               one.sample_rate_hz != other.sample_rate_hz || one.center_hz != other.center_hz ||
               one.start_time_ns != other.start_time_ns;
    }

    void adopt(const StreamInfo& stream) {
        info_ = stream;
        info_.live_pipe = !input_.size() && settings_.live.value_or(!stream.start_time_ns);
        if (info_.live_pipe) info_.start_time_ns.reset();
    }

    void expect_pipe() {
        if (settings_.loop) throw InputError{"'loop' needs a file; " + name() + " is a pipe"};
        const auto facts = describe_as_raw(input_, overrides_).facts;
        StreamInfo expected;
        if (facts.format) {
            // With a format, raw samples are expected, and no header will come to tell their rate.
            require_format_and_rate(facts);
            expected.format = engine_format(facts.format->value);
            expected.real = facts.format->value.real;
        }
        expected.sample_rate_hz =
            facts.sample_rate_hz ? facts.sample_rate_hz->value : provisional_rate_hz;
        expected.rate_pending = !facts.sample_rate_hz;
        if (facts.center_hz) expected.center_hz = facts.center_hz->value;
        if (facts.start_time_ns) expected.start_time_ns = facts.start_time_ns->value;
        adopt(expected);
    }

    void start() {
        auto recording = describe_recording(input_, overrides_);
        for (const auto& warning : recording.warnings) log::warning("{} {}", name(), warning);
        require_format_and_rate(recording.facts);
        if (recording.segments.empty() || (recording.samples && recording.samples->value == 0))
            throw input_.refusal(recording.samples ? "holds no whole sample"
                                                   : "is metadata only, and has no samples");
        const auto channel = settings_.channel.value_or(0);
        if (channel >= recording.channels)
            throw InputError{
                fmt::format("'channel' is {}, but {} has {} channel(s), counted from 0", channel,
                            name(), recording.channels)};
        if (recording.channels > 1 && !settings_.channel)
            log::warning("{} has {} channels. Channel 0 is read; 'channel' chooses", name(),
                         recording.channels);
        adopt(playback_.emplace(input_, std::move(recording), channel, settings_.loop).info());
    }

    void require_format_and_rate(const Facts& facts) const {
        if (!facts.format && !facts.sample_rate_hz)
            throw InputError{"set 'format' and 'sample_rate': " + name() + " tells neither"};
        if (!facts.format) throw InputError{"set 'format': " + name() + " does not tell it"};
        if (!facts.sample_rate_hz)
            throw InputError{"set 'sample_rate': " + name() + " does not tell it"};
    }

    FileSettings settings_;
    RecordingOverrides overrides_;
    Input input_;
    StreamInfo info_;
    std::optional<Playback> playback_;
    std::string problem_;
};

struct FileOptions final : OptionsOf<FileSettings> {
    using OptionsOf::OptionsOf;

    std::optional<std::string> clash_with(const SourceOptions& other,
                                          std::string_view) const override {
        if (settings_.path != "-" || other.recording() != "-") return std::nullopt;
        return "only one pipeline can read standard input";
    }
    std::optional<std::filesystem::path> recording() const override { return settings_.path; }
};

SourceOptions::Shared read_file_source(const config::Section& section,
                                       const std::filesystem::path& folder) {
    FileSettings file;
    const auto path = section.require("path").text();
    file.path = path == "-" ? std::filesystem::path{path} : folder / path;
    if (const auto value = section.find("format")) file.format = parsed(*value, parse_sample_type);
    if (const auto value = section.find("start_time"))
        file.start_time_ns = parsed(*value, parse_time).ns;
    if (const auto value = section.find("channels"))
        file.channels = count(*value, 1, most_channels);
    if (const auto value = section.find("channel"))
        file.channel = count(*value, 0, most_channels - 1);
    if (const auto value = section.find("recording")) file.recording = value->text();
    file.realtime = section.flag("realtime");
    file.loop = section.flag("loop");
    if (const auto value = section.find("live")) {
        file.live = value->flag();
        if (*file.live && file.start_time_ns)
            throw value->error("takes its time from the clock, so leave 'start_time' out");
    }
    return std::make_shared<FileOptions>(file);
}

}  // namespace

std::unique_ptr<Source> make_source(const FileSettings& settings, const Tuning& tuning) {
    std::unique_ptr<Source> source = std::make_unique<FileSource>(settings, tuning);
    return settings.realtime ? paced(std::move(source)) : std::move(source);
}

extern const SourceKind file_kind{"file",
                                  {"to a source of type 'file'",
                                   {"path", "format", "start_time", "channels", "channel",
                                    "recording", "realtime", "loop", "live"}},
                                  read_file_source};

}  // namespace spectrad
