#include <algorithm>

#include "core/background.h"
#include "sinks/mqtt/broker_sink.h"
#include "sinks/mqtt/courier.h"
#include "sinks/mqtt/library.h"
#include "sinks/output.h"

namespace spectrad {
namespace mqtt {
namespace {

class BrokerOutput final : public Output {
public:
    BrokerOutput(LinkSettings link_settings, FeedSettings feed_settings, config::Origin where)
        : Output{"a broker", link_settings.url, std::move(where)},
          link{std::move(link_settings)},
          feed{std::move(feed_settings)} {}

    static const BrokerOutput& from(const Output& output) {
        return dynamic_cast<const BrokerOutput&>(output);
    }

    void check_sharing(std::string_view pipeline, const Neighbour& earlier) const override {
        if (earlier.pipeline == pipeline)
            throw origin().error(fmt::format("this pipeline already publishes to {}", link.url));
        if (from(*earlier.output).link != link)
            throw origin().error(fmt::format(
                "'{}' shares this connection to {}, so both need the same 'prefix', 'username', "
                "password, certificates, 'client_id' and 'keepalive'",
                earlier.pipeline, link.url));
    }

    std::vector<std::string> check(const RunOutline&) const override {
        try {
            library();
            return {};
        } catch (const std::runtime_error& error) {
            return {error.what()};
        }
    }

    std::string description(const RunOutline&, const Uses&) const override {
        return fmt::format("MQTT to {}{}, under {}/{}", link.url,
                           link.username.empty() ? "" : " as " + link.username, link.prefix,
                           feed.discovery ? ", with discovery for Home Assistant" : "");
    }

    /// What belongs to the connection changes while the run goes on.
    bool has_same_sink(const Output& other, const RunOutline&) const override {
        return from(other).feed == feed;
    }

    std::unique_ptr<Destination> open(const Uses&, bool) const override;

    const LinkSettings link;
    const FeedSettings feed;
};

class BrokerDestination final : public Destination {
public:
    explicit BrokerDestination(const LinkSettings& link)
        : mailbox_{std::make_shared<Mailbox>(link)} {
        in_background("mqtt", [mailbox = mailbox_] {
            block_signals();  // The library also takes an interrupted call for a failure.
            run_courier(*mailbox);
        });
    }

    void adapt(const Uses& uses) override {
        mailbox_->configure(BrokerOutput::from(*uses.front().output).link);
    }

    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) override {
        log::info("{}: {}", identity.pipeline, use.output->description(use.run, {}));
        mailbox_->admit(identity);
        auto& feed = feeds_[identity.pipeline];
        feed = std::make_shared<Feed>(Feed{{identity},
                                           BrokerOutput::from(*use.output).feed,
                                           std::string{use.run.axes.front().unit}});
        return std::make_unique<BrokerSink>(mailbox_, feed);
    }

    /// A pipeline that has moved to another `url` keeps its topics, since that may be the same
    /// broker, on its port for TLS.
    void settle(const Uses& all) override {
        std::erase_if(feeds_, [&](const auto& entry) {
            const bool stays = std::ranges::any_of(all, [&](const Use& use) {
                return use.pipeline == entry.first &&
                       dynamic_cast<const BrokerOutput*>(use.output.get());
            });
            if (!stays) mailbox_->post({entry.second});
            return !stays;
        });
    }

    void retire() override { mailbox_->close(); }
    void await_end() override { mailbox_->await_end(); }
    void hurry() override { mailbox_->hurry(); }
    bool has_ended() const override { return mailbox_->has_ended(); }

private:
    const std::shared_ptr<Mailbox> mailbox_;
    std::map<std::string, std::shared_ptr<Feed>> feeds_;  ///< Each pipeline's last.
};

std::unique_ptr<Destination> BrokerOutput::open(const Uses&, bool) const {
    library();
    return std::make_unique<BrokerDestination>(link);
}

std::shared_ptr<const Output> read_mqtt(const config::Section& section,
                                        const OutputContext& context) {
    auto link = read_link_settings(section, context.folder);
    return std::make_shared<BrokerOutput>(std::move(link), read_feed_settings(section),
                                          section.require("url").origin());
}

}  // namespace
}  // namespace mqtt

OutputKind mqtt_output_kind() {
    return {
        "mqtt",
        {"to an output of type 'mqtt'",
         {"url", "username", "password_file", "ca_file", "cert_file", "key_file", "client_id",
          "keepalive", "prefix", "interval", "events", "queue", "discovery", "discovery_prefix"}},
        mqtt::read_mqtt};
}

}  // namespace spectrad
