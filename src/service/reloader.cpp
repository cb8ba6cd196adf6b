#include "service/reloader.h"

#include <fmt/format.h>

namespace spectrad {
namespace {

/// Opening a pipe again would wait for ever, or eat a pipeline's samples.
void refuse_pipe(const std::string& file) {
    std::error_code unknown;
    if (std::filesystem::is_other(file, unknown))
        throw InputError{file + " is not a plain file, so it cannot be read again"};
}

std::string summary_of(const Changes& changes) {
    std::vector<std::string> parts;
    const auto add = [&](std::string_view verb, const std::vector<std::string>& names) {
        if (!names.empty()) parts.push_back(fmt::format("{} {}", verb, fmt::join(names, ", ")));
    };
    add("kept", changes.kept);
    add("restarted", changes.restarted);
    add("started", changes.started);
    add("stopped", changes.stopped);
    return fmt::format("{}", fmt::join(parts, "; "));
}

/// A mistake elsewhere in the config must not keep a withdrawn client in.
void withdraw_keys(Supervisor& supervisor) {
    try {
        supervisor.withdraw_keys();
    } catch (const std::exception& error) {
        log::error("while withdrawing keys: {}", error.what());
    }
}

}  // namespace

Supervisor::ConfigPointer read_config(const ConfigRecipe& recipe) {
    return std::make_shared<config::Config>(recipe.file.empty()
                                                ? config::demo(recipe.overrides)
                                                : config::load(recipe.file, recipe.overrides));
}

Reloader::Reloader(EventLoop& loop, Supervisor& supervisor, ConfigRecipe recipe,
                   EventLoop::Handler on_begin, Listener on_end)
    : loop_{loop},
      supervisor_{supervisor},
      recipe_{std::move(recipe)},
      on_begin_{std::move(on_begin)},
      on_end_{std::move(on_end)} {}

void Reloader::allow(bool allowed) {
    allowed_ = allowed;
    begin_if_due();
}

void Reloader::request(Listener listener) {
    wanted_ = true;
    if (listener) waiting_.push_back(std::move(listener));
    begin_if_due();
}

void Reloader::begin_if_due() {
    if (!allowed_ || !wanted_ || busy_) return;
    wanted_ = false;
    busy_ = true;
    on_begin_();
    in_background("reload", [this, listeners = std::exchange(waiting_, {})] {
        loop_.post([this, listeners, outcome = reload()] {
            busy_ = false;
            for (const auto& listener : listeners) listener(outcome);
            on_end_(outcome);
            begin_if_due();
        });
    });
}

Reloader::Outcome Reloader::reload() const {
    try {
        refuse_pipe(recipe_.file);
        const auto changes = supervisor_.reload(read_config(recipe_));
        log::info("reloaded: {}", summary_of(changes));
        return {changes};
    } catch (const std::exception& error) {
        withdraw_keys(supervisor_);
        const bool holds = dynamic_cast<const RollbackError*>(&error) == nullptr;
        log::error("reload refused{}: {}", holds ? ", and the old config holds" : "", error.what());
        return {.error = error.what(),
                .config_is_wrong = dynamic_cast<const InputError*>(&error) != nullptr};
    }
}

}  // namespace spectrad
