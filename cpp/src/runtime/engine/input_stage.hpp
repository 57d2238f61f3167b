#pragma once

#include "runtime/engine/engine.hpp"

namespace ecoc::detail {

/// An engine that applies the model's input stage, and passes the rows on to one for the rest.
std::shared_ptr<const Engine> with_input_stage(Model&& model);

}  // namespace ecoc::detail
