#pragma once

namespace ecoc {

/// For std::visit: one function for each kind, so that a kind without one doesn't compile.
template <class... Functions>
struct Overloaded : Functions... {
    using Functions::operator()...;
};

template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

}  // namespace ecoc
