#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace pgcontend {

// Bob Jenkins's lookup3 as PostgreSQL seeds it (hash_bytes), for keys of four or five words. It
// decides which relations share a partition, so it has to agree bit for bit.
template <std::size_t words>
constexpr std::uint32_t hash_words(const std::array<std::uint32_t, words>& key) {
    static_assert(words == 4 || words == 5);
    constexpr std::uint32_t seed = 0x9E3779B9 + 4 * words + 3923095;
    std::uint32_t a = seed + key[0];
    std::uint32_t b = seed + key[1];
    std::uint32_t c = seed + key[2];

    const auto stir = [](std::uint32_t& x, std::uint32_t y, std::uint32_t& z, int bits) {
        x = (x - z) ^ std::rotl(z, bits);
        z += y;
    };
    stir(a, b, c, 4);
    stir(b, c, a, 6);
    stir(c, a, b, 8);
    stir(a, b, c, 16);
    stir(b, c, a, 19);
    stir(c, a, b, 4);

    a += key[3];
    if constexpr (words == 5) b += key[4];

    const auto fold = [](std::uint32_t& x, std::uint32_t y, int bits) {
        x = (x ^ y) - std::rotl(y, bits);
    };
    fold(c, b, 14);
    fold(a, c, 11);
    fold(b, a, 25);
    fold(c, b, 16);
    fold(a, c, 4);
    fold(b, a, 14);
    fold(c, b, 24);
    return c;
}

// A divisor chosen at run time that costs no more than a mask when it is a power of two.
class Modulus {
public:
    explicit constexpr Modulus(std::uint32_t divisor)
        : divisor_(divisor), is_mask_(std::has_single_bit(divisor)) {}

    constexpr std::uint32_t divisor() const { return divisor_; }
    friend constexpr std::uint32_t operator%(std::uint64_t value, Modulus modulus) {
        return static_cast<std::uint32_t>(modulus.is_mask_ ? value & (modulus.divisor_ - 1)
                                                           : value % modulus.divisor_);
    }

private:
    std::uint32_t divisor_;
    bool is_mask_;
};

}
