#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "sinks/exec/command_line.h"
#include "sinks/exec/launcher.h"
#include "sinks/output.h"

namespace spectrad {
namespace exec {
namespace {

/// Outputs that are the same in every way share their children.
std::string place_of(const Settings& settings) {
    const std::string nul(1, '\0');
    return fmt::format("exec {} {} {} {} {}{}{}", fmt::join(settings.events.kinds, ","),
                       settings.events.most_waiting, settings.most_children, settings.timeout_s,
                       settings.folder.string(), nul, fmt::join(settings.command, nul));
}

class CommandOutput final : public Output {
public:
    CommandOutput(Settings settings, config::Origin where)
        : Output{"a command", place_of(settings), std::move(where)},
          settings_{std::move(settings)} {}

    /// Nothing shows the arguments, since they may hold a token.
    const std::string& program() const { return settings_.command.front(); }

    void check_sharing(std::string_view pipeline, const Neighbour& earlier) const override {
        if (earlier.pipeline == pipeline)
            throw origin().error("this pipeline already has the same 'exec' output");
    }
    std::vector<std::string> check(const RunOutline& run) const override;
    std::string description(const RunOutline&, const Uses&) const override {
        return fmt::format("runs {} for each {}: {} at a time, for up to {:g} s", program(),
                           fmt::join(settings_.events.kinds, ", "), settings_.most_children,
                           settings_.timeout_s);
    }
    bool has_same_sink(const Output&, const RunOutline&) const override { return true; }
    std::unique_ptr<Destination> open(const Uses&, bool) const override;

private:
    const Settings settings_;
};

class CommandSink final : public Sink {
public:
    CommandSink(std::shared_ptr<Launcher> launcher, const RunOutline& run, const Identity& identity,
                std::string label)
        : launcher_{std::move(launcher)},
          tally_{std::make_shared<EventTally>(EventTally{identity})},
          label_{std::move(label)},
          is_pipe_{run.waits && run.follows_clock},
          can_wait_{run.waits} {}

    Delivery publish(const SharedSpectra& spectra) override {
        // A radio's pipe would lose samples. One that is faster than any crystal is a recording.
        if (is_pipe_) {
            if (heard_s_ == 0) start_ = SteadyClock::now();
            can_wait_ = heard_s_ > 1 + 1.01 * seconds_in(SteadyClock::now() - start_);
        }
        if (can_wait_ && !launcher_->await_room(*tally_)) return Delivery::subscriber_behind;
        heard_s_ += spectra->duration_s;
        return Delivery::done;
    }

    void publish(const Event& event) override {
        if (launcher_->settings().events.wants(event)) launcher_->push({tally_, event}, !can_wait_);
    }

    std::optional<OutputStatus> status() const override {
        return launcher_->status(*tally_, label_);
    }

private:
    const std::shared_ptr<Launcher> launcher_;
    const std::shared_ptr<EventTally> tally_;
    const std::string label_;
    const bool is_pipe_;
    std::atomic<bool> can_wait_;
    SteadyClock::time_point start_;
    double heard_s_ = 0;
};

class CommandDestination final : public Destination {
public:
    explicit CommandDestination(const Settings& settings) : launcher_{Launcher::start(settings)} {}

    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) override {
        log::info("{}: {}", identity.pipeline, use.output->description(use.run, {}));
        auto label = launcher_->settings().command.front();
        const auto namesakes = std::ranges::count_if(use.earlier, [&](const auto& output) {
            const auto* const command = dynamic_cast<const CommandOutput*>(output.get());
            return command && command->program() == label;
        });
        if (namesakes > 0) label += fmt::format(" ({})", namesakes + 1);
        return std::make_unique<CommandSink>(launcher_, use.run, identity, std::move(label));
    }

    void retire() override { launcher_->close(); }
    void await_end() override { launcher_->await_end(); }
    void hurry() override { launcher_->hurry(); }
    bool has_ended() const override { return launcher_->has_ended(); }

private:
    const std::shared_ptr<Launcher> launcher_;
};

std::vector<std::string> CommandOutput::check(const RunOutline& run) const {
    std::vector<std::string> warnings;
    try {
        find_program(program(), settings_.folder);
    } catch (const InputError& error) {
        warnings.emplace_back(error.what());
    }
    for (const auto kind : settings_.events.kinds)
        if (!run.signal_delay_s && (kind.starts_with("signal") || kind == "floor_changed"))
            warnings.push_back(fmt::format("there is no event '{}' without 'detect'", kind));
    if (has_field_in_script(settings_.command))
        warnings.emplace_back(
            "the shell will take that {field} for code; pass it as an argument instead: "
            "[sh, -c, 'echo \"$1\"', sh, \"{field}\"]");
    return warnings;
}

std::unique_ptr<Destination> CommandOutput::open(const Uses&, bool) const {
    origin().blamed_for([this] { find_program(program(), settings_.folder); });
    return std::make_unique<CommandDestination>(settings_);
}

std::shared_ptr<const Output> read_exec(const config::Section& section,
                                        const OutputContext& context) {
    const auto command = section.require("command");
    section.require("events");
    Settings settings{.folder = std::filesystem::absolute(context.folder / "."),
                      .events = EventChoice::read(section, 1000)};
    settings.command = read_command(command, settings.events.kinds);
    if (const auto value = section.find("max_children"))
        settings.most_children = static_cast<std::size_t>(value->quantity(Quantity::count, 1, 64));
    if (const auto value = section.find("timeout"))
        settings.timeout_s = value->quantity(Quantity::duration, 0.01, 86'400);
    return std::make_shared<CommandOutput>(std::move(settings), command.origin());
}

}  // namespace
}  // namespace exec

OutputKind exec_output_kind() {
    return {
        "exec",
        {"to an output of type 'exec'", {"command", "events", "max_children", "timeout", "queue"}},
        exec::read_exec};
}

}  // namespace spectrad
