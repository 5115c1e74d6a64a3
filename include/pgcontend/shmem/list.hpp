#pragma once

#include "pgcontend/shmem/link.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

template <class T>
struct ListNode {
    Link<T> next;
    Link<T> previous;
};

// An intrusive, doubly linked list of the Ts in the segment.
template <class T, ListNode<T> T::*node>
class List {
public:
    // Reads each item's successor on arrival, so the current item may be erased.
    class Iterator {
    public:
        explicit Iterator(T* item) { arrive(item); }
        T& operator*() const { return *item_; }
        void operator++() { arrive(next_); }
        const T* upcoming() const { return next_; }
        bool operator==(std::default_sentinel_t) const { return item_ == nullptr; }

    private:
        void arrive(T* item) {
            item_ = item;
            next_ = item != nullptr ? (item->*node).next.get() : nullptr;
        }

        T* item_ = nullptr;
        T* next_ = nullptr;
    };

    Iterator begin() const { return Iterator(first_.get()); }
    std::default_sentinel_t end() const { return {}; }
    bool empty() const { return first_.get() == nullptr; }
    bool racy_empty() const { return first_.racy_get() == nullptr; }

    void push_back(T& item) { insert_before(nullptr, item); }

    // A null `next` is the end.
    void insert_before(T* next, T& item) {
        T* const previous = previous_of(next).get();
        (item.*node).next.set(next);
        (item.*node).previous.set(previous);
        next_of(previous).set(&item);
        previous_of(next).set(&item);
    }

    void erase(T& item) {
        T* const next = (item.*node).next.get();
        T* const previous = (item.*node).previous.get();
        next_of(previous).set(next);
        previous_of(next).set(previous);
    }

    // For monitoring: see Link::peek.
    const T* peek_first(std::span<const std::byte> memory) const { return first_.peek(memory); }

private:
    Link<T>& next_of(T* item) { return item != nullptr ? (item->*node).next : first_; }
    Link<T>& previous_of(T* item) { return item != nullptr ? (item->*node).previous : last_; }

    Link<T> first_;
    Link<T> last_;
};

}
