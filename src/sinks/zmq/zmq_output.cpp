// The output of type `zmq`.

#include <fmt/core.h>

#include <algorithm>

#include "core/joining.h"
#include "core/log.h"
#include "core/units.h"
#include "sinks/output.h"
#include "sinks/zmq/zmq_sinks.h"

namespace spectrad {
namespace {

std::string place_of(const ZmqOutputSettings& settings) {
    return settings.role == EndpointRole::bind ? settings.address : "connect " + settings.address;
}

std::uint32_t most_bins(const RunOutline& run) {
    return std::ranges::max(run.axes, {}, &Axis::bins).bins;
}

std::size_t largest_payload(const ZmqContent& content, const RunOutline& run) {
    if (content.framing == Framing::iq) return iq_message_bytes;
    std::size_t most = 0;
    for (const auto& axis : run.axes) {
        const auto joined = bins_to_join(axis.bins, content.most_bins.value_or(axis.bins));
        most = std::max<std::size_t>(most, (axis.bins - 1) / joined + 1);
    }
    return most * (content.in_bytes ? 1 : sizeof(float));
}

std::size_t messages_at_once(const ZmqContent& content, const RunOutline& run) {
    if (content.framing != Framing::iq)
        return run.axes.size() * (content.only_trace ? 1 : run.traces.size());
    const auto samples = largest_sample_block_bytes / bytes_per_sample(run.samples.format);
    return samples * bytes_per_sample(SampleFormat::cf32) / iq_message_bytes;
}

/// Each part ends with a comma.
std::string text_of(const ZmqContent& content) {
    std::string text;
    if (content.framing == Framing::iq)
        text = content.pass_tags ? "cf32 samples with tags, " : "cf32 samples, ";
    if (content.only_trace) text += fmt::format("raw {}, ", name_of(*content.only_trace));
    if (content.interval_s) text += fmt::format("joined over {:g} s, ", *content.interval_s);
    if (content.most_bins) text += fmt::format("at most {} bins, ", *content.most_bins);
    if (content.in_bytes) text += "a byte a bin, ";
    return text;
}

class ZmqOutput final : public Output {
public:
    ZmqOutput(ZmqOutputSettings settings, config::Origin origin)
        : Output{"an endpoint", place_of(settings), std::move(origin)},
          settings_{std::move(settings)} {}

    static const ZmqOutput& of(const Output& output) {
        return dynamic_cast<const ZmqOutput&>(output);
    }
    const ZmqOutputSettings& settings() const { return settings_; }

    /// Whether the run keeps the pace of subscribers without being told to. A live pipe comes from
    /// a radio, which a subscriber must not hold up.
    bool sets_pace(const RunOutline& run) const {
        return settings_.may_set_pace && run.waits && !run.follows_clock;
    }

    static EndpointNeed need_of(const Uses& uses) {
        EndpointNeed need{of(*uses.back().output).settings_, 0, 0, true};
        for (const auto& use : uses) {
            const auto& output = use.output;
            const auto& run = use.run;
            const auto& content = of(*output).settings_.content;
            need.largest_payload = std::max(need.largest_payload, largest_payload(content, run));
            need.messages_at_once += messages_at_once(content, run);
            need.sets_pace = need.sets_pace && of(*output).sets_pace(run);
        }
        return need;
    }

    void check_sharing(std::string_view pipeline, const Neighbour& earlier) const override {
        const auto& other = of(*earlier.output).settings_;
        if (earlier.pipeline == pipeline)
            throw origin().error(fmt::format("this pipeline names {} twice", settings_.address));
        const auto shared =
            fmt::format("{} is shared with pipeline '{}'", settings_.address, earlier.pipeline);
        if (other.lossless || settings_.lossless)
            throw origin().error("'lossless' needs an endpoint of its own, but " + shared);
        for (const auto framing : {other.content.framing, settings_.content.framing})
            if (framing != Framing::json)
                throw origin().error(fmt::format("{} framing needs an endpoint of its own, but {}",
                                                 name_in(framing_names, framing), shared));
        if (other.queue != settings_.queue)
            throw origin().error(shared + ", so 'queue' must be the same");
        if (other.curve != settings_.curve)
            throw origin().error(shared + ", so 'curve' must be the same");
    }

    std::vector<std::string> check(const RunOutline& run) const override {
        if (settings_.lossless && run.live)
            throw origin().error("'lossless' is not for a live source, which cannot wait");
        const auto& content = settings_.content;
        if (content.framing == Framing::iq && run.swept)
            throw origin().error(
                "'framing: iq' is not for a sweep, whose samples are no one stream");
        if (content.framing == Framing::raw && run.axes.size() > 1)
            throw origin().error(
                "'framing: raw' is not for a sweep of several ranges, which its readers could not "
                "tell apart");

        std::vector<std::string> warnings;
        if (content.most_bins >= most_bins(run))
            warnings.push_back(
                fmt::format("'bins' joins nothing, since a spectrum has only {}", most_bins(run)));
        const EndpointNeed need{settings_, largest_payload(content, run),
                                messages_at_once(content, run)};
        const auto messages = need.messages_at_once, queue = need.queue_length();
        if (!settings_.lossless && !sets_pace(run) && messages > queue)
            warnings.push_back(fmt::format(
                "a {} is {} messages at once, but a subscriber's queue holds {}, so some may be "
                "dropped; {}",
                content.framing == Framing::iq ? "read of samples"
                : run.swept                    ? "sweep"
                                               : "spectrum",
                messages, queue,
                settings_.queue ? "raise 'queue'" : "take fewer ranges or traces"));
        return warnings;
    }

    std::string description(const RunOutline& run, const Uses& all) const override {
        const auto queue = need_of(all).queue_length();
        const auto bytes = std::uint64_t{queue} * largest_payload(settings_.content, run);
        return fmt::format("{}, {}{}queueing up to {} messages for each subscriber{}",
                           settings_.address, text_of(settings_.content),
                           settings_.lossless ? "lossless, " : "", queue,
                           run.swept ? fmt::format(" ({} if it stalls)", format_bytes(bytes)) : "");
    }

    /// The socket has a copy of a whole sweep while it sends it. An interval's sum is another, and
    /// has a mean's power in doubles besides.
    std::uint64_t memory_bytes(const RunOutline& run) const override {
        const auto sum = run.result_bytes() + 2 * run.result_bytes() / run.traces.size();
        return (run.swept ? run.result_bytes() : 0) + (settings_.content.interval_s ? sum : 0);
    }

    /// An endpoint's other settings can change under a running pipeline.
    bool has_same_sink(const Output& output, const RunOutline& run) const override {
        const auto& other = of(output);
        return other.settings_.lossless == settings_.lossless &&
               other.settings_.content == settings_.content &&
               other.sets_pace(run) == sets_pace(run);
    }

    bool is_encrypted() const override { return settings_.curve.has_value(); }

    std::shared_ptr<const Output> without_missing_keys() const override {
        auto fewer = settings_;
        if (!fewer.curve || !withdraw_missing_keys(*fewer.curve)) return nullptr;
        return std::make_shared<ZmqOutput>(std::move(fewer), origin());
    }

    std::unique_ptr<Destination> open(const Uses& all, bool was_ours) const override;

private:
    ZmqOutputSettings settings_;
};

/// Never destroyed, since a thread that a driver holds may still have a socket.
ZmqContext& publishing_context() {
    static auto* const context = new ZmqContext;
    return *context;
}

class ZmqDestination final : public Destination {
public:
    ZmqDestination(const EndpointNeed& need, bool was_ours)
        : bound_{need.settings.role == EndpointRole::bind ? need.settings.address : ""},
          endpoint_{std::make_shared<ZmqEndpoint>(publishing_context(), need, was_ours)} {}

    bool can_serve(const Output& output) const override {
        return endpoint_->is_like(ZmqOutput::of(output).settings());
    }
    bool is_in_way_of(std::string_view place) const override {
        const bool binds = place.starts_with("tcp://") || place.starts_with("ipc://");
        return binds && !bound_.empty() && may_clash(bound_, place);
    }
    void adapt(const Uses& uses) override { endpoint_->adapt(ZmqOutput::need_of(uses)); }

    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) override {
        const auto& output = ZmqOutput::of(*use.output);
        const auto& settings = output.settings();
        if (bound_.empty())
            log::info("{}: connecting to {}, to publish there", identity.pipeline,
                      settings.address);
        else
            log::info("{}: publishing on {}", identity.pipeline, settings.address);
        const bool sets_pace = output.sets_pace(use.run);
        if (settings.content.framing == Framing::iq)
            return make_iq_sink(endpoint_, sets_pace, settings.content.pass_tags);
        return make_spectra_sink(endpoint_, sets_pace, settings.content, identity, use.run.traces);
    }

    void retire() override { endpoint_->retire(); }
    void close() override { endpoint_->close(); }
    /// Subscribers get at most a second, but those that set the pace as long as they like.
    void await_end() override {
        publishing_context().close();
        endpoint_->see_subscribers_off();
    }

private:
    const std::string bound_;  ///< Empty if it connects.
    const std::shared_ptr<ZmqEndpoint> endpoint_;
};

std::unique_ptr<Destination> ZmqOutput::open(const Uses& all, bool was_ours) const {
    return std::make_unique<ZmqDestination>(need_of(all), was_ours);
}

std::shared_ptr<const Output> read_zmq_output(const config::Section& section,
                                              const OutputContext& context) {
    auto settings = read_zmq_settings(section, context);
    const auto* const place = settings.role == EndpointRole::bind ? "bind" : "connect";
    auto origin = section.require(settings.lossless ? "lossless" : place).origin();
    return std::make_shared<ZmqOutput>(std::move(settings), std::move(origin));
}

}  // namespace

OutputKind zmq_output_kind() {
    return {"zmq",
            {"to an output of type 'zmq'",
             {"bind", "connect", "lossless", "curve", "framing", "trace", "pass_tags", "interval",
              "bins", "dtype", "queue"}},
            read_zmq_output};
}

}  // namespace spectrad
