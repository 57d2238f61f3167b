#include "runtime/engine/engine.hpp"

#include "runtime/engine/input_stage.hpp"

namespace ecoc::detail {

Engine::Engine(Model&& model) : model_(std::move(model)) {}
Engine::~Engine() = default;

std::shared_ptr<const Engine> Engine::create(Model&& model) {
    return model.input.is_identity() ? typed(std::move(model)) : with_input_stage(std::move(model));
}

}  // namespace ecoc::detail
