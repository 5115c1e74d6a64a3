#pragma once

#include "pgcontend/platform/ticks.hpp"

#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

// Where a backend runs. Clusters are bits, so that a set of them is a word.
struct Place {
    std::uint16_t core = 0; // From 1.
    std::uint32_t cluster = 0;
    std::uint32_t socket_clusters = 0; // All the clusters of its socket.
};

class Topology {
public:
    explicit Topology(const Machine& machine);

    // Hardware threads are numbered as Linux spreads busy processes: over sockets, then clusters,
    // then cores, and only then siblings.
    Place place_of(std::uint32_t thread) const { return places_[thread % places_.size()]; }
    std::uint32_t clusters() const { return clusters_; }

    // To fetch a line that any of `clusters` can supply.
    Ticks nearest(Place to, std::uint32_t clusters) const {
        return (clusters & to.cluster) != 0           ? cluster_
               : (clusters & to.socket_clusters) != 0 ? die_
                                                      : socket_;
    }
    // To take a line away from all of `clusters`.
    Ticks farthest(Place to, std::uint32_t clusters) const {
        return (clusters & ~to.socket_clusters) != 0 ? socket_
               : (clusters & ~to.cluster) != 0       ? die_
                                                     : cluster_;
    }
    // Which of `distance_names` a transfer that took this long was.
    std::size_t distance_of(Ticks transfer) const {
        return transfer == cluster_ ? 0 : transfer == socket_ ? 2 : 1;
    }

private:
    std::vector<Place> places_; // A core each, in the order of their use.
    std::uint32_t clusters_ = 0;
    Ticks cluster_;
    Ticks die_;
    Ticks socket_;
};

}
