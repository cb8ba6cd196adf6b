#include "sinks/logs/log_output.h"

#include <cmath>
#include <system_error>

#include "core/settings/parsed.h"
#include "sinks/logs/log_sinks.h"

namespace spectrad {
namespace {

using config::in_quotes;
using config::Section;
using config::Value;

std::uint64_t read_size(const Value& value) {
    const auto bytes = config::parsed(value, parse_size);
    if (bytes < 4000)
        throw value.error("must be from 4 kB to a million TB, not " + in_quotes(value.text()));
    return bytes;
}

std::int64_t read_period(const Value& value) {
    constexpr std::int64_t day_s = 86'400;
    constexpr std::array<Named<std::int64_t>, 3> periods{
        {{"hour", 3600}, {"day", day_s}, {"week", 7 * day_s}}};
    if (value.text().find_first_of("0123456789") == std::string::npos)
        return value.choice_in(periods);
    const double seconds = value.quantity(Quantity::duration);
    if (seconds < 1 || seconds > 366 * day_s || std::abs(seconds - std::round(seconds)) > 1e-6)
        throw value.error("must be whole seconds, from 1 s to 366 d, not " +
                          in_quotes(value.text()));
    return std::llround(seconds);
}

std::string read_path(const Value& value, const OutputContext& context) {
    const auto& text = value.text();
    if (text == "-" || text == "/dev/stdout") return "-";
    auto path = context.file_at(value);
    if (path.ends_with(".gz"))
        throw value.error("ends in .gz, but a log is plain text; compress its old files instead");
    return path;
}

void read_rotation(const Section& section, LogSettings& log) {
    for (const auto* key : {"rotate_every", "rotate_size", "max_size", "sync_every"})
        if (const auto value = section.find(key); value && log.path == "-")
            throw value->error("is for a file, not for standard output");
    if (const auto value = section.find("rotate_every")) log.rotate_every_s = read_period(*value);
    if (const auto value = section.find("rotate_size")) log.rotate_bytes = read_size(*value);
    if (const auto value = section.find("max_size")) {
        const auto most = read_size(*value);
        if (log.rotate_bytes > most / 2)
            throw value->error(
                "must be at least twice 'rotate_size', since whole files are deleted");
        log.most_bytes = most;
        log.rotate_bytes = log.rotate_bytes.value_or(most / 8);
    }
    if (const auto value = section.find("sync_every"))
        log.sync_every_s = value->quantity(Quantity::duration, 0, 86'400);
}

std::shared_ptr<const Output> read_log(const Section& section, const OutputContext& context,
                                       LogFormat format) {
    const auto path = section.require("path");
    LogSettings log{.format = format, .path = read_path(path, context), .utc = section.flag("utc")};
    if (format == LogFormat::csv) log.trace = context.trace_in(section);
    read_rotation(section, log);
    return std::make_shared<LogOutput>(log, path.origin());
}

std::string period_text(std::int64_t seconds) {
    if (seconds % 3600 == 0) return fmt::format("{} h", seconds / 3600);
    return seconds % 60 == 0 ? fmt::format("{} min", seconds / 60) : fmt::format("{} s", seconds);
}

std::string description_of(const LogSettings& log) {
    auto text = fmt::format("{}, {} of {}", log.path == "-" ? "standard output" : log.path,
                            name_of(log.format),
                            log.format == LogFormat::csv ? name_of(log.trace) : "events");
    if (log.rotate_every_s) text += ", a new file every " + period_text(*log.rotate_every_s);
    if (log.rotate_bytes) text += ", files of up to " + format_bytes(*log.rotate_bytes);
    if (log.path == "-") return text;
    return text +
           (log.most_bytes ? ", keeping " + format_bytes(*log.most_bytes) : ", keeping everything");
}

const LogSettings& settings_of(const Output& output) {
    return dynamic_cast<const LogOutput&>(output).settings();
}

std::string refusal(const LogSettings& settings, std::string_view cause) {
    return fmt::format("cannot keep a {} log in {}: {}", name_of(settings.format), settings.path,
                       cause);
}

class LogDestination final : public Destination {
public:
    explicit LogDestination(const LogSettings& settings)
        : format_{settings.format}, writer_{logs::LogWriter::start(settings, {})} {}
    ~LogDestination() override { writer_->finish(); }

    void await_open() { writer_->await_open(); }

    bool can_serve(const Output& output) const override {
        if (settings_of(output).format == format_) return true;
        throw InputError{
            refusal(settings_of(output), fmt::format("it is a {} log", name_of(format_)))};
    }

    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) override {
        const auto& settings = settings_of(*use.output);
        log::info("{}: logging to {}", identity.pipeline, description_of(settings));
        writer_->configure(settings, use.run.waits);
        return logs::make_log_sink(writer_, settings, identity, use.run);
    }

    void retire() override { writer_->finish(); }
    void await_end() override { writer_->await_end(); }
    bool has_ended() const override { return writer_->status().ended; }
    std::uint64_t records_lost(bool at_exit) const override {
        const auto now = writer_->status();
        return now.records_lost + (at_exit ? now.records_queued : 0);
    }

private:
    const LogFormat format_;
    const std::shared_ptr<logs::LogWriter> writer_;
};

config::KeyGroup log_keys() {
    return {"to an output of type 'csv' or 'jsonl'",
            {"path", "utc", "rotate_every", "rotate_size", "max_size", "sync_every"}};
}

}  // namespace

std::string LogOutput::description(const RunOutline&, const Uses&) const {
    return description_of(settings_);
}

/// It holds up to three sweeps.
std::uint64_t LogOutput::memory_bytes(const RunOutline& run) const {
    return run.swept ? 3 * run.result_bytes() : 0;
}

bool LogOutput::has_same_sink(const Output& other, const RunOutline&) const {
    return settings_of(other) == settings_;
}

std::unique_ptr<Destination> LogOutput::open(const Uses&, bool) const try {
    auto destination = std::make_unique<LogDestination>(settings_);
    destination->await_open();
    return destination;
} catch (const InputError& error) {
    throw InputError{refusal(settings_, error.what())};
} catch (const std::system_error& error) {
    throw std::runtime_error{refusal(settings_, error.what() + advice_on_folders())};
} catch (const std::exception& error) {
    throw std::runtime_error{refusal(settings_, error.what())};
}

OutputKind csv_output_kind() {
    auto keys = log_keys();
    keys.keys.emplace_back("trace");
    return {"csv", keys, [](const Section& section, const OutputContext& context) {
                return read_log(section, context, LogFormat::csv);
            }};
}

OutputKind jsonl_output_kind() {
    return {"jsonl", log_keys(), [](const Section& section, const OutputContext& context) {
                return read_log(section, context, LogFormat::jsonl);
            }};
}

}  // namespace spectrad
