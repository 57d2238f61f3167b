#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
    using namespace ecoc::bindings;
    register_resources(module);
    register_data(module);
    register_text(module);
    register_table(module);
    register_plan(module);
    register_model(module);
    register_predictor(module);
    register_encoders(module);
    register_decoders(module);
    register_learners(module);
    register_machine(module);
    register_chunks(module);
    register_online(module);
}
