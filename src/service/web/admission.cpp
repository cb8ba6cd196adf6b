#include "service/web/admission.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace spectrad::web {
namespace {

enum class HostKind { name, address, loopback };

/// Ports are ignored, since a tunnel or a container changes them.
std::string host_in(std::string_view authority) {
    const auto colon = authority.find_last_not_of("0123456789");
    const bool has_port = colon != std::string_view::npos && authority[colon] == ':';
    return lower_case(has_port ? authority.substr(0, colon) : authority);
}

HostKind kind_of(const std::string& host) {
    if (host == "localhost") return HostKind::loopback;
    if (in_addr ip{}; ::inet_pton(AF_INET, host.c_str(), &ip) == 1)
        return ntohl(ip.s_addr) >> 24 == IN_LOOPBACKNET ? HostKind::loopback : HostKind::address;
    if (!host.starts_with('[') || !host.ends_with(']')) return HostKind::name;
    if (in6_addr ip{}; ::inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &ip) == 1)
        return IN6_IS_ADDR_LOOPBACK(&ip) ? HostKind::loopback : HostKind::address;
    return HostKind::name;
}

std::string own_name() {
    std::array<char, 256> name{};
    return ::gethostname(name.data(), name.size() - 1) == 0 ? lower_case(name.data()) : "";
}

/// Whether the public DNS has no say in where it points.
bool is_local_name(std::string_view name) {
    constexpr std::array<std::string_view, 4> domains{".local", ".lan", ".home.arpa", ".internal"};
    if (name.ends_with('.')) name.remove_suffix(1);
    return name.find('.') == std::string_view::npos || name == own_name() ||
           std::ranges::any_of(domains, [&](auto domain) { return name.ends_with(domain); });
}

/// A policy has no way to write an IPv6 address or an underscore. Whatever else is odd could end
/// the directive, and begin another.
std::string sources_at(const std::string& host, const std::string& port) {
    const auto has_only = [&](const char* letters) {
        return host.find_first_not_of(letters) == std::string::npos;
    };
    if (host.empty()) return {};
    if (has_only("abcdefghijklmnopqrstuvwxyz0123456789.-"))
        return " ws://" + host + port + " wss://" + host + port;
    const bool is_sound =
        kind_of(host) != HostKind::name || has_only("abcdefghijklmnopqrstuvwxyz0123456789.-_");
    return is_sound ? " ws: wss:" : "";
}

}  // namespace

bool Admission::admits_host(std::string_view host_field) const {
    const auto host = host_in(host_field);
    return kind_of(host) != HostKind::name || is_local_name(host) ||
           std::ranges::count(hosts, host) > 0;
}

bool Admission::admits_viewer(std::string_view host_field) const {
    if (!on_loopback) return admits_host(host_field);
    const auto host = host_in(host_field);
    return kind_of(host) == HostKind::loopback || std::ranges::count(hosts, host) > 0;
}

bool Admission::admits_origin(std::string_view origin_field, std::string_view host_field) const {
    const auto origin = lower_case(origin_field);
    if (!origin.starts_with("http://") && !origin.starts_with("https://")) return false;
    const auto authority = origin.substr(origin.find("//") + 2);
    return authority == lower_case(host_field) || std::ranges::count(hosts, host_in(authority)) > 0;
}

std::string Admission::socket_sources(std::string_view host_field) const {
    const auto host = host_in(host_field);
    const auto port = host_field.substr(host.size());
    auto sources = sources_at(host, port.size() > 1 ? std::string{port} : "");
    // A proxy may have rewritten `Host`.
    for (const auto& name : hosts) sources += sources_at(name, ":*");
    return sources;
}

bool matches_secret(std::string_view given, std::string_view secret) {
    std::string padded{given};
    padded.resize(secret.size());
    volatile unsigned difference = given.size() != secret.size();
    for (std::size_t i = 0; i < secret.size(); ++i)
        difference = difference | static_cast<unsigned char>(padded[i] ^ secret[i]);
    return difference == 0;
}

}  // namespace spectrad::web
