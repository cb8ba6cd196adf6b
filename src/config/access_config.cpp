#include <fmt/core.h>

#include "config/readers.h"
#include "core/text.h"
#include "sinks/zmq/curve_settings.h"

namespace spectrad::config {

const KeyGroup control_keys{"under 'control'", {"bind", "curve"}};
const KeyGroup http_keys{"under 'http'", {"listen", "optional", "page", "hosts"}};

namespace {

std::string read_listen(const Value& listen) {
    const std::string text{trimmed(listen.text())};
    try {
        auto address = checked_endpoint("tcp://" + text, EndpointRole::bind);
        socket_address_of(address);
        return address;
    } catch (const InputError&) {
        throw listen.error("must be an IP address and a port, such as 127.0.0.1:8080, not " +
                           in_quotes(text));
    }
}

std::string read_host(const Value& value) {
    auto host = lower_case(trimmed(value.text()));
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    const auto* allowed =
        bracketed ? "[]:.0123456789abcdef" : "-_.0123456789abcdefghijklmnopqrstuvwxyz";
    if (host.empty() || host.find_first_not_of(allowed) != std::string::npos)
        throw value.error(
            "takes bare host names, such as radio.example.org, with no scheme, port or "
            "wildcard; not " +
            in_quotes(value.text()));
    return host;
}

bool encrypts_spectra(const Config& config) {
    for (const auto& pipeline : config.pipelines)
        for (const auto& output : pipeline.outputs)
            if (output->is_encrypted()) return true;
    return false;
}

}  // namespace

ControlSettings read_control(const Section& section, const std::filesystem::path& folder) {
    const auto bind = section.require("bind");
    const auto& text = bind.text();
    ControlSettings control;
    const bool is_private = bind.origin().blamed_for([&] {
        control.address = checked_endpoint(text, EndpointRole::bind);
        return socket_address_of(control.address).is_private;
    });
    control.curve = read_curve(section, EndpointRole::bind, folder);
    if (!is_private && !(control.curve && control.curve->allowed_clients))
        throw bind.error(
            fmt::format("would let anyone who can reach {} control the daemon; use a loopback "
                        "address or a socket file, or add 'curve' with 'allowed_clients'",
                        control.address));
    return control;
}

void read_http(const Section& section, Config& config) {
    config.http_address = read_listen(section.require("listen"));
    config.http_optional = section.flag("optional");
    // The page must not show the network, unasked, what the user has taken care to encrypt.
    const bool would_leak =
        encrypts_spectra(config) && !socket_address_of(*config.http_address).is_private;
    config.page.enabled = section.flag("page", !would_leak);
    if (const auto hosts = section.find("hosts"))
        for (const auto& item : hosts->items()) config.page.hosts.push_back(read_host(item));
}

}  // namespace spectrad::config
