// The machine and the trainer.
#include "ecoc/machine.hpp"

#include "bindings.hpp"
#include "ecoc/narrowing.hpp"

namespace ecoc::bindings {
namespace {

using Machine = LinearMulticlassMachine;

FeatureSettings make_features(bool standardize, std::optional<RbfKernel> kernel,
                              std::size_t n_indicators) {
    return {standardize, std::move(kernel), true, n_indicators};
}

RbfKernel make_kernel(bool is_learned, std::size_t n_landmarks, std::size_t n_projections,
                      std::optional<double> gamma, std::uint64_t seed) {
    return {gamma, n_landmarks, {}, seed, is_learned, n_projections};
}

Machine make_machine(std::shared_ptr<Encoder> encoder, std::shared_ptr<Decoder> decoder,
                     std::shared_ptr<Learner> learner, std::shared_ptr<Learner> trial_learner,
                     bool symmetric, const FeatureSettings& features, bool probability,
                     const InputArray<double>& costs, std::uint64_t seed, bool try_narrowing,
                     py::object on_dominant_feature, std::uint64_t max_bytes,
                     std::uint64_t table_bytes, bool prunes) {
    MachineSettings settings{features,  {probability, to_vector(costs)}, seed,
                             symmetric, std::move(trial_learner),        try_narrowing};
    settings.decoding.seed = seed;
    settings.max_bytes = max_bytes;
    settings.table_bytes = table_bytes;
    settings.prunes = prunes;
    settings.keeps_code_sparse = true;
    settings.on_dominant_feature =
        [tell = make_callback(std::move(on_dominant_feature))](std::size_t feature) {
            const py::gil_scoped_acquire gil;
            (*tell)(feature);
        };
    return {{std::move(encoder), std::move(decoder)}, std::move(learner), std::move(settings)};
}

Model change_decoder(const Machine& machine, const Model& model, const py::sequence& functions,
                     const TrainingSet* data, bool trained_on, std::size_t n_threads,
                     const py::object& progress) {
    const Classifiers classifiers = to_classifiers(functions);
    return released(n_threads, progress, [&](const Control& control) {
        return machine.change_decoder(model, data, trained_on, control, classifiers);
    });
}

py::tuple train_columns(Trainer& trainer, const Machine& machine, const Model* start, bool again,
                        std::size_t n_threads, const py::object& progress) {
    const TrainedColumns& columns =
        released(n_threads, progress, [&](const Control& control) -> auto& {
            return again ? trainer.retrain_columns(machine, control)
                         : trainer.train_columns(machine, control, start);
        });
    return py::make_tuple(columns.unconverged, columns.iterations,
                          to_functions(columns.classifiers));
}

}  // namespace

void register_machine(py::module_& module) {
    py::class_<RbfKernel>(module, "RbfKernel").def(py::init(&make_kernel));
    py::class_<FeatureSettings>(module, "FeatureSettings").def(py::init(&make_features));
    py::class_<Choice>(module, "Choice")
        .def_readonly("name", &Choice::name)
        .def_readonly("options", &Choice::options);
    module.def("auto_encoder",
               py::overload_cast<const TrainingSet&, const FeatureSettings&, bool, const Decoder*>(
                   &auto_encoder));
    module.def("auto_prunes",
               py::overload_cast<const TrainingSet&, const FeatureSettings&>(&auto_prunes));
    module.def("auto_decoder", &auto_decoder);

    py::class_<Machine>(module, "LinearMulticlassMachine")
        .def(py::init(&make_machine))
        .def("change_decoder", &change_decoder);
    py::class_<Trainer>(module, "Trainer")
        .def(py::init<const TrainingSet&>(), py::keep_alive<1, 2>())
        .def("train_columns", &train_columns)
        .def("decode", [](Trainer& trainer, const Machine& machine, std::size_t n_threads,
                          const py::object& progress) {
            return released(n_threads, progress, [&](const Control& control) {
                return trainer.decode(machine, control);
            });
        });

    // What a C++ program gets, for tests to compare with.
    module.def("train_by_default", [](const TrainingSet& data, bool kernel, bool probability) {
        MachineSettings settings;
        if (kernel) settings.features.kernel = RbfKernel{{}, 50};
        settings.decoding.probability = probability;
        return Machine({"auto", "auto"}, auto_learner(), settings).train(data);
    });
    module.def("without_weightless_rows", &without_weightless_rows, py::keep_alive<0, 1>());
    module.def("measure_narrowing",
               [](const Model& model, const TrainingSet& data, std::size_t n_threads) {
                   return released(n_threads, py::none(), [&](const Control& control) {
                       return measure_narrowing(model, data, control);
                   });
               });
}

}  // namespace ecoc::bindings
