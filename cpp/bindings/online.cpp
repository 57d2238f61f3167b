// Learning chunk by chunk.
#include "ecoc/online.hpp"

#include "bindings.hpp"
#include "ecoc/model_file.hpp"
#include "runtime/file/format.hpp"

namespace ecoc::bindings {
namespace {

std::optional<ClassMoments> moments_of(const TrainingSet& sample,
                                       const InputArray<double>& class_weights,
                                       std::size_t n_threads) {
    const std::vector<double> weights = to_vector(class_weights);
    return released(n_threads, py::none(), [&](const Control& control) {
        return ClassMoments::of(sample, weights, control);
    });
}

template <class T>
py::bytes to_bytes(const T& source) {
    return source.serialize();
}

void register_trainer(py::module_& module) {
    py::class_<OnlineTrainer>(module, "OnlineTrainer")
        .def_static("fresh",
                    [](const TrainingSet& rows, const OnlineSettings& settings,
                       const Encoder* encoder, std::size_t n_threads) {
                        return released(n_threads, py::none(), [&](const Control& control) {
                            return OnlineTrainer(rows, settings, encoder, control);
                        });
                    })
        .def_static("resumed",
                    [](const Model& model, const ClassMoments& moments,
                       const OnlineSettings& settings, std::size_t n_threads) {
                        return released(n_threads, py::none(), [&](const Control& control) {
                            return OnlineTrainer(model, moments, settings, control);
                        });
                    })
        .def("learned",
             [](const OnlineTrainer& trainer, const TrainingSet& chunk, std::size_t n_threads,
                const py::object& progress) {
                 return released(n_threads, progress, [&](const Control& control) {
                     return trainer.learned(chunk, control);
                 });
             })
        .def("with_classes", &OnlineTrainer::with_classes, py::call_guard<py::gil_scoped_release>())
        .def("model",
             [](const OnlineTrainer& trainer, const Decoder* decoder, const Pruning& pruning,
                std::size_t n_threads) {
                 return released(n_threads, py::none(), [&](const Control& control) {
                     Model model = trainer.model(decoder, pruning, control);
                     model.codebook = std::move(model.codebook).compacted();
                     return model;
                 });
             })
        .def_property_readonly("moments",
                               [](const OnlineTrainer& trainer) { return trainer.moments(); })
        .def_property_readonly("encoder_name", &OnlineTrainer::encoder_name)
        .def("to_bytes", &to_bytes<OnlineTrainer>)
        .def_static("from_bytes", [](std::string_view bytes) {
            return OnlineTrainer::deserialize(bytes, make_control(1));
        });
}

}  // namespace

void register_online(py::module_& module) {
    py::class_<ClassMoments>(module, "ClassMoments")
        .def_static("of", &moments_of, py::arg("sample"), py::arg("class_weights") = py::tuple(),
                    py::arg("n_threads") = 1)
        .def("with_rows",
             [](const ClassMoments& moments, const TrainingSet& rows, std::size_t n_threads) {
                 return released(n_threads, py::none(), [&](const Control& control) {
                     return moments.with_rows(rows, {}, control);
                 });
             })
        .def_property_readonly(
            "weights", [](const ClassMoments& moments) { return to_array(moments.weights()); })
        .def("ghosts", [](const ClassMoments& moments, const std::vector<double>& shares,
                          std::uint64_t seed) { return moments.ghosts(shares, seed); })
        .def("to_bytes", &to_bytes<ClassMoments>)
        .def_static("from_bytes", &ClassMoments::deserialize);
    py::class_<OnlineSettings>(module, "OnlineSettings")
        .def(py::init<Loss, double, bool, FeatureSettings, std::uint64_t>());
    register_trainer(module);

    module.def("with_update_section", [](const Model& model, std::string_view payload) {
        return py::bytes(file::with_section(serialize(model), file::update_tag, payload));
    });
    module.def("update_section", [](std::string_view file) -> std::optional<py::bytes> {
        const auto payload = file::find_section(file, file::update_tag);
        if (!payload) return std::nullopt;
        return py::bytes(payload->data(), payload->size());
    });
}

}  // namespace ecoc::bindings
