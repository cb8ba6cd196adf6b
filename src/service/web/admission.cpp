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

}  // namespace spectrad::web
