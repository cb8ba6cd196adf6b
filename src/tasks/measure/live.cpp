#include <map>

#include "core/endpoint_address.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/recordings/calendar.h"
#include "formats/wire_reader.h"
#include "tasks/analyze/recording_run.h"
#include "tasks/measure/measure.h"
#include "views/terminal/feed.h"

namespace spectrad::measure {
namespace {

/// Every pipeline tells its status once a second, so by then all have been heard.
constexpr double roll_call_s = 1.2;
constexpr std::size_t most_speakers = 1000, most_listed = 8;

/// Averages the spectra of the one pipeline at an endpoint that can answer the question.
class Listener {
public:
    explicit Listener(const Request& request)
        : request_{request},
          wanted_{request.listening},
          duration_s_{static_cast<double>(request.time.duration_ns.value_or(second_ns)) / 1e9},
          feed_{checked_endpoint(request.input, EndpointRole::connect),
                wanted_.curve,
                {wanted_.pipeline.empty() ? "spectrum/" : "spectrum/" + wanted_.pipeline + '/',
                 "status/", "event/"}} {}

    Outcome run() {
        while (!is_done()) {
            const auto parts = feed_.receive(std::chrono::milliseconds{50});
            if (const auto news = feed_.tend()) trouble_ = news->text;
            if (const auto update = Update::from(parts))
                hear(*update, parts);
            else if (!parts.empty())
                trouble_ = "its messages are not spectrad's";
            if (!chosen_ && now_s() > settled_at_s_ && all_have_spoken()) throw refusal();
            if (!has_enough() && now_s() > taken_at_s_ + wanted_.timeout_s) give_up();
        }
        if (!has_enough()) {
            if (early_) average_.add(*early_);
            if (average_.empty())
                throw std::runtime_error{"the GPU failed, and the pipeline ended"};
            if (!has_enough())
                log::warning("the pipeline ended after {}", format_duration(average_.duration_s()));
        }
        for (const auto& note : analyze::notes_on(faults_)) log::warning("{}", note);
        return {0, figures_of(request_.question, average_), chosen_->pipeline, chosen_->node};
    }

private:
    struct Speaker {
        std::string pipeline, node;
        bool wanted = false, has_spectra = false;
        bool joins_bins = false;
        Suitability suitability;
        std::string state;

        std::string name() const { return fmt::format("'{}' of '{}'", pipeline, node); }
        std::string problem() const {
            if (joins_bins)
                return "have joined bins, whose levels cannot be summed to a power; measure at an "
                       "output without 'bins'";
            return suitability.problem().empty() ? "have no 'mean' among their 'traces'"
                                                 : suitability.problem();
        }
    };

    double now_s() const {
        return std::chrono::duration<double>{SteadyClock::now() - began_}.count();
    }
    bool has_enough() const { return average_.duration_s() >= duration_s_ * (1 - 1e-9); }
    bool is_done() const {
        return ended_ || (has_enough() && (!wanted_.pipeline.empty() || now_s() > settled_at_s_));
    }

    bool all_have_spoken() const {
        bool any = false;
        for (const auto& [key, speaker] : speakers_) {
            if (speaker.wanted && !speaker.has_spectra) return false;
            any = any || speaker.wanted;
        }
        return any;
    }

    void hear(const Update& update, const watch::Parts& parts) {
        const auto& who = update.identity;
        const auto key = who.pipeline + '/' + who.node;
        if (!speakers_.contains(key)) {
            if (speakers_.size() == most_speakers) return;
            speakers_[key] = {who.pipeline, who.node,
                              (wanted_.pipeline.empty() || wanted_.pipeline == who.pipeline) &&
                                  (wanted_.node.empty() || wanted_.node == who.node)};
            settled_at_s_ = now_s() + roll_call_s;
        }
        auto& speaker = speakers_[key];
        if (!speaker.wanted) return;
        if (const auto* const part = std::get_if<SpectraPart>(&update.content))
            return hear(speaker, *part, parts);
        const auto* const status = std::get_if<HeardStatus>(&update.content);
        if (status)
            speaker.state = status->state_name + (status->reason ? ": " + *status->reason : "");
        if (&speaker != chosen_ || has_enough()) return;
        if (status) {
            faults_.clipped_fraction = std::max(faults_.clipped_fraction, status->clipped_fraction);
            if (status->state == State::failed)
                throw std::runtime_error{"the pipeline " + speaker.name() + ' ' + speaker.state};
            ended_ = status->state == State::finished;
        }
        // What it computed may have been wrong.
        if (const auto* const event = std::get_if<OtherEvent>(&update.content);
            event && event->kind == "gpu_failed") {
            average_ = {};
            early_.reset();
        }
    }

    void hear(Speaker& speaker, const SpectraPart& part, const watch::Parts& parts) {
        // Its other traces and ranges are still to come.
        if (!std::exchange(speaker.has_spectra, true) && !chosen_)
            settled_at_s_ = now_s() + roll_call_s;
        if (part.trace_name != name_of(Trace::mean)) return;
        if (&speaker == chosen_ && !has_enough()) faults_.samples_lost += part.lost_samples;
        speaker.joins_bins = part.joined_bins > 1;
        if (speaker.joins_bins ||
            !speaker.suitability.admits(request_.question, part.ranges.front().axis))
            return;
        if (chosen_ && chosen_ != &speaker)
            throw InputError{fmt::format(
                "the pipelines {} and {} both have the band; choose with '--pipeline' or '--node'",
                chosen_->name(), speaker.name())};
        taken_at_s_ = now_s();
        if (!std::exchange(chosen_, &speaker)) {
            warn_of_steps(parts);
            // A script may have keyed its transmitter just before. A recording that ends is all
            // used.
            if (part.duration_s > now_s()) {
                early_ = part;
                return;
            }
        }
        if (!has_enough()) average_.add(part);
    }

    static void warn_of_steps(const watch::Parts& parts) {
        const double step_db = WireMessage::from(parts).value().number("step_db");
        if (step_db > 0.2)
            log::warning(
                "levels come as bytes, in steps of {:.2f} dB, so a figure that rests on "
                "few bins may be off by half that",
                step_db);
    }

    /// What `describe` says of each pipeline that is wanted, or of each if none is.
    std::string listed(bool wanted, std::string (*describe)(const Speaker&)) const {
        std::string text;
        std::size_t count = 0;
        for (const auto& [key, speaker] : speakers_)
            if (speaker.wanted == wanted && count++ < most_listed)
                text += (text.empty() ? "" : "; ") + describe(speaker);
        return count > most_listed ? text + "; and more" : text;
    }

    static std::string standing(const Speaker& speaker) {
        if (speaker.has_spectra)
            return "the spectra of " + speaker.name() + ' ' + speaker.problem();
        return speaker.name() + " is " + speaker.state;
    }

    InputError refusal() const { return InputError{listed(true, standing)}; }

    [[noreturn]] void give_up() const {
        if (!chosen_ && all_have_spoken()) throw refusal();
        auto cause = chosen_ ? chosen_->name() + " was last " +
                                   (chosen_->state.empty() ? "running" : chosen_->state)
                             : listed(true, standing);
        if (cause.empty() && !speakers_.empty())
            throw InputError{
                fmt::format("{} has no such '--pipeline' or '--node'; it has {}", feed_.endpoint(),
                            listed(false, [](const Speaker& speaker) { return speaker.name(); }))};
        if (cause.empty())
            cause = trouble_.empty() ? "is a daemon publishing there, and does it need keys?"
                                     : trouble_;
        throw std::runtime_error{
            fmt::format("no spectrum of the band came from {} within the '--timeout' of {}; {}",
                        feed_.endpoint(), format_duration(wanted_.timeout_s), cause)};
    }

    const Request& request_;
    const Listening& wanted_;
    const double duration_s_;
    const SteadyClock::time_point began_ = SteadyClock::now();
    watch::Feed feed_;
    std::map<std::string, Speaker> speakers_;
    const Speaker* chosen_ = nullptr;
    BandAverage average_;
    std::optional<Spectra> early_;  ///< The first, if it began before the command did.
    Status faults_;
    std::string trouble_;
    double settled_at_s_ = 0, taken_at_s_ = 0;
    bool ended_ = false;
};

}  // namespace

Outcome listen(const Request& request) { return Listener{request}.run(); }

}  // namespace spectrad::measure
