// Memory that is read in random order spends much of its time on address translation, and memory
// that is touched once on page faults. Large pages cure both, where the system offers them.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ecoc {

constexpr std::size_t large_page = std::size_t{2} << 20;

/// Only a hint, for memory that hasn't been touched yet.
inline void ask_for_large_pages([[maybe_unused]] void* first,
                                [[maybe_unused]] std::size_t n_bytes) {
#ifdef MADV_HUGEPAGE
    if (std::align(large_page, large_page, first, n_bytes))
        madvise(first, n_bytes / large_page * large_page, MADV_HUGEPAGE);
#endif
}

template <class T>
struct LargePageAllocator {
    using value_type = T;

    LargePageAllocator() = default;
    template <class U>
    LargePageAllocator(const LargePageAllocator<U>&) {}

    T* allocate(std::size_t count) {
        const std::size_t step = alignment(count),
                          n_bytes = (count * sizeof(T) + step - 1) / step * step;
        void* memory = ::operator new(n_bytes, std::align_val_t(step));
        ask_for_large_pages(memory, n_bytes);
        return static_cast<T*>(memory);
    }
    void deallocate(T* memory, std::size_t count) {
        ::operator delete(memory, std::align_val_t(alignment(count)));
    }

    friend bool operator==(LargePageAllocator, LargePageAllocator) { return true; }
    friend bool operator!=(LargePageAllocator, LargePageAllocator) { return false; }

private:
    static std::size_t alignment(std::size_t count) {
        constexpr std::size_t cache_line = 64;
        return count * sizeof(T) >= large_page / 2 ? large_page : cache_line;
    }
};

/// Begins on a cache line.
template <class T>
using LargeVector = std::vector<T, LargePageAllocator<T>>;

}  // namespace ecoc
