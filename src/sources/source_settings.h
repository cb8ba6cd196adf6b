#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "core/settings/section.h"
#include "formats/calibration.h"
#include "sources/source.h"

namespace spectrad {

namespace config {
class LevelRecord;
}

/// The gain that a calibration is for.
struct FixedGain {
    GainKey db;
    bool staged = false;  ///< Single stages are set, which a new gain would undo.
};

/// What a config says of one kind of source, and all that can be told from that without the source
/// itself. It never changes.
class SourceOptions {
public:
    using Shared = std::shared_ptr<const SourceOptions>;

    virtual ~SourceOptions() = default;

    virtual std::unique_ptr<Source> make(const Tuning& tuning) const = 0;
    virtual bool same_as(const SourceOptions& other) const = 0;

    /// If this and the source of the pipeline that is named claim one thing, which only one can
    /// have: the refusal.
    virtual std::optional<std::string> clash_with(const SourceOptions&, std::string_view) const {
        return std::nullopt;
    }
    /// The file that it reads, where "-" is standard input.
    virtual std::optional<std::filesystem::path> recording() const { return std::nullopt; }
    /// It holds a port of this machine, so that a failure to open is no outage that will pass.
    virtual bool listens() const { return false; }
    virtual bool is_radio() const { return false; }

    /// Adds what bears on levels. Calibration files store it, so a spelling must never change.
    virtual void record(config::LevelRecord&) const {}
    /// Throws InputError if a radio's gain is automatic, or is left to its driver.
    virtual FixedGain fixed_gain() const { return {}; }
    /// The same with an overall gain in place of whatever set it. Null if there is no gain to set.
    virtual Shared with_gain(Gain) const { return nullptr; }
};

/// The options of a kind that keeps them in a comparable struct, for which make_source() exists.
template <class Settings>
class OptionsOf : public SourceOptions {
public:
    explicit OptionsOf(Settings settings) : settings_{std::move(settings)} {}

    std::unique_ptr<Source> make(const Tuning& tuning) const final {
        return make_source(settings_, tuning);
    }
    bool same_as(const SourceOptions& other) const final {
        return settings_of(other) && *settings_of(other) == settings_;
    }

protected:
    /// Null if `other` is of another kind.
    static const Settings* settings_of(const SourceOptions& other) {
        const auto* const same = dynamic_cast<const OptionsOf*>(&other);
        return same ? &same->settings_ : nullptr;
    }

    Settings settings_;
};

/// One `type` of source. Each is defined in its source's file.
struct SourceKind {
    std::string_view name;
    config::KeyGroup keys;
    /// Paths are relative to `folder`.
    SourceOptions::Shared (*read)(const config::Section&, const std::filesystem::path& folder);
};
std::span<const SourceKind> source_kinds();

struct SourceSettings {
    std::string_view type;
    SourceOptions::Shared options;
    Tuning tuning;

    /// What starts the source again as `change` left it.
    SourceSettings with(const Retune& change) const;
    bool operator==(const SourceSettings& other) const;
};

/// Touches no hardware. Throws InputError if the settings or the file they name will not do.
inline std::unique_ptr<Source> make_source(const SourceSettings& settings) {
    return settings.options->make(settings.tuning);
}

}  // namespace spectrad
