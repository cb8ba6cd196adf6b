// The output of type `zmq`.

#include <fmt/core.h>

#include <algorithm>

#include "core/log.h"
#include "core/units.h"
#include "formats/wire.h"
#include "sinks/output.h"
#include "sinks/zmq/curve_settings.h"
#include "sinks/zmq/zmq_sinks.h"

namespace spectrad {
namespace {

std::string place_of(const ZmqOutputSettings& settings) {
    return settings.role == EndpointRole::bind ? settings.address : "connect " + settings.address;
}

std::uint32_t most_bins(const RunOutline& run) {
    return std::ranges::max(run.axes, {}, &Axis::bins).bins;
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
        EndpointNeed need{of(*uses.back().output).settings_, 0, true};
        for (const auto& [output, run] : uses) {
            need.most_bins = std::max(need.most_bins, most_bins(run));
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
        if (other.raw_trace || settings_.raw_trace)
            throw origin().error("raw framing needs an endpoint of its own, but " + shared);
        if (other.curve != settings_.curve)
            throw origin().error(shared + ", so 'curve' must be the same");
    }

    std::vector<std::string> check(const RunOutline& run) const override {
        if (settings_.lossless && run.live)
            throw origin().error("'lossless' is not for a live source, which cannot wait");
        if (settings_.raw_trace && run.axes.size() > 1)
            throw origin().error(
                "'framing: raw' is not for a sweep of several ranges, which its readers could not "
                "tell apart");
        const auto messages = run.axes.size() * run.traces.size();
        const auto queue = queue_length(settings_, most_bins(run));
        if (settings_.lossless || sets_pace(run) || messages <= queue) return {};
        return {fmt::format(
            "a sweep is {} messages at once, but a subscriber's queue holds {}, so some "
            "may be dropped; take fewer ranges or traces",
            messages, queue)};
    }

    std::string description(const RunOutline& run, const Uses& all) const override {
        const auto queue = queue_length(settings_, need_of(all).most_bins);
        const auto bytes = std::uint64_t{queue} * most_bins(run) * sizeof(float);
        return fmt::format(
            "{}, {}{}queueing up to {} messages for each subscriber{}", settings_.address,
            settings_.raw_trace ? fmt::format("raw {}, ", name_of(*settings_.raw_trace)) : "",
            settings_.lossless ? "lossless, " : "", queue,
            run.swept ? fmt::format(" ({} if it stalls)", format_bytes(bytes)) : "");
    }

    /// The socket has a copy of a whole sweep while it sends it.
    std::uint64_t memory_bytes(const RunOutline& run) const override {
        return run.swept ? run.result_bytes() : 0;
    }

    /// An endpoint's other settings can change under a running pipeline.
    bool has_same_sink(const Output& output, const RunOutline& run) const override {
        const auto& other = of(output);
        return other.settings_.lossless == settings_.lossless &&
               other.settings_.raw_trace == settings_.raw_trace &&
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
        log::info("{}: publishing {} {}", identity.pipeline, bound_.empty() ? "to" : "on",
                  output.settings().address);
        return make_zmq_sink(endpoint_, output.settings(), identity, use.run.traces,
                             output.sets_pace(use.run));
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

std::optional<Trace> read_raw_trace(const config::Section& section, const OutputContext& context) {
    constexpr std::array framings{Named<bool>{"json", false}, Named<bool>{"raw", true}};
    const auto framing = section.find("framing"), named = section.find("trace");
    if (framing && framing->choice_in(framings)) return context.trace_in(section);
    if (named) throw named->error("is only for 'framing: raw'; other subscribers choose by topic");
    return std::nullopt;
}

std::shared_ptr<const Output> read_zmq_output(const config::Section& section,
                                              const OutputContext& context) {
    const auto bind = section.find("bind"), connect = section.find("connect");
    if (!bind && !connect) throw section.origin().error("a zmq output needs 'bind' or 'connect'");
    const auto& address = bind ? *bind : *connect;
    const auto& text = address.text();
    const auto role = bind ? EndpointRole::bind : EndpointRole::connect;
    const bool lossless = section.flag("lossless");
    return std::make_shared<ZmqOutput>(
        ZmqOutputSettings{role,
                          address.origin().blamed_for([&] { return checked_endpoint(text, role); }),
                          lossless, config::read_curve(section, role, context.folder),
                          read_raw_trace(section, context), !section.find("lossless")},
        lossless ? section.require("lossless").origin() : address.origin());
}

}  // namespace

std::size_t queue_length(const ZmqOutputSettings& settings, std::uint32_t most_bins) {
    const auto largest = WireEncoder::largest_message_bytes(most_bins);
    // A lossless queue drops nothing, so it need only be long enough to keep the link busy.
    if (settings.lossless) return std::max<std::size_t>(4, (1 << 20) / largest);
    return std::max<std::size_t>(16, (16 << 20) / largest);
}

OutputKind zmq_output_kind() {
    return {"zmq",
            {"to an output of type 'zmq'",
             {"bind", "connect", "lossless", "curve", "framing", "trace"}},
            read_zmq_output};
}

}  // namespace spectrad
