// The machine and the steps of its training.
#include "ecoc/machine.hpp"

#include "bindings.hpp"
#include "ecoc/distinct_columns.hpp"
#include "ecoc/narrowing.hpp"

namespace ecoc::bindings {
namespace {

using RowList = EvidenceSource::RowList;

// Runs `work(control)` without the GIL.
template <class Work>
auto released(std::size_t n_threads, const py::object& progress, Work&& work) {
    const Control control = make_control(n_threads, progress);
    const py::gil_scoped_release release;
    return work(control);
}

// The core copies its callbacks, and lets them go, without the GIL.
class Callback {
public:
    explicit Callback(py::object function)
        : function_(new py::object(std::move(function)), [](py::object* held) {
              const py::gil_scoped_acquire gil;
              delete held;
          }) {}

    template <class... Arguments>
    std::vector<double> reals(const Arguments&... arguments) const {
        const py::gil_scoped_acquire gil;
        return to_vector((*function_)(arguments...).template cast<InputArray<double>>());
    }

    Callback callback(const RowList& rows) const {
        const py::gil_scoped_acquire gil;
        return Callback((*function_)(rows));
    }

private:
    std::shared_ptr<py::object> function_;
};

FeatureSettings make_features(bool standardize, std::size_t n_landmarks,
                              std::optional<double> gamma, py::object choose_landmarks,
                              std::uint64_t seed) {
    FeatureSettings settings{standardize, {}, true};
    const auto choose = [chooser = Callback(std::move(choose_landmarks))](const TrainingSet& sample,
                                                                          std::size_t count) {
        return chooser.reals(sample, count);
    };
    if (n_landmarks > 0) settings.kernel = RbfKernel{gamma, n_landmarks, choose, seed};
    return settings;
}

FeatureSpace make_space(const TrainingSet& data, const FeatureSettings& settings,
                        std::size_t n_threads) {
    return released(n_threads, py::none(),
                    [&](const Control& control) { return FeatureSpace(data, settings, control); });
}

EvidenceSource::RowMargins row_margins(Callback margins) {
    return [margins](const RowList& rows, const Control&) { return margins.reals(rows); };
}

EvidenceSource make_evidence(const TrainingSet& data, std::size_t n_columns, py::object margins,
                             py::object retrain) {
    EvidenceSource::Columns columns{row_margins(Callback(std::move(margins))), {}};
    if (!retrain.is_none())
        columns.retrain = [fit = Callback(std::move(retrain))](const RowList& train, const RowList&,
                                                               const Control&) {
            return row_margins(fit.callback(train));
        };
    return {data, n_columns, std::move(columns)};
}

// Features beyond `most` share places, so that wide rows have a small summary.
py::array feature_means(const TrainingSet& data, std::size_t most) {
    std::vector<double> means(std::min(data.n_features(), most));
    const double share = 1 / double(data.n_rows());
    for (std::size_t row = 0; row < data.n_rows(); ++row)
        data.features().for_each_entry(row, [&](std::size_t i, double value) {
            means[i < most ? i : i % most] += share * value;
        });
    return to_array(std::move(means));
}

Model decoded(const Model& model, const Decoder& decoder, const DecodingSettings& settings,
              EvidenceSource* evidence, std::size_t n_threads, const py::object& progress) {
    return released(n_threads, progress, [&](const Control& control) {
        return with_decoder(model, decoder, settings, evidence, control);
    });
}

void register_decoding(py::module_& module) {
    py::class_<DecodingSettings>(module, "DecodingSettings")
        .def(py::init([](bool probability, const InputArray<double>& costs, std::uint64_t seed,
                         std::shared_ptr<Decoder> challenger) {
            DecodingSettings settings{probability, to_vector(costs)};
            settings.seed = seed;
            settings.challenger = std::move(challenger);
            return settings;
        }))
        .def("validate", &DecodingSettings::validate);

    py::class_<EvidenceSource>(module, "EvidenceSource")
        .def(py::init(&make_evidence), py::keep_alive<1, 2>());
    module.def("unseen_evidence", &unseen_evidence, py::keep_alive<0, 2>());
    module.def("with_decoder", &decoded);
    module.def("decode_margins", [](const Codebook& codebook, const Decoder& decoder,
                                    const DecodingSettings& settings, EvidenceSource* evidence,
                                    std::size_t n_threads) {
        return decoded(margin_model(codebook), decoder, settings, evidence, n_threads, py::none());
    });
}

}  // namespace

void register_machine(py::module_& module) {
    register_decoding(module);

    py::class_<FeatureSettings>(module, "FeatureSettings").def(py::init(&make_features));
    py::class_<FeatureSpace>(module, "FeatureSpace")
        .def(py::init(&make_space), py::keep_alive<1, 2>())
        .def_property_readonly("dominant_feature", &FeatureSpace::dominant_feature);

    py::class_<TrainedColumns>(module, "TrainedColumns")
        .def_readonly("unconverged", &TrainedColumns::unconverged)
        .def_readonly("iterations", &TrainedColumns::iterations)
        .def("decode",
             [](TrainedColumns& columns, const Decoder& decoder, const DecodingSettings& settings,
                std::size_t n_threads, const py::object& progress) {
                 return decoded(columns.model, decoder, settings, &columns.evidence, n_threads,
                                progress);
             });

    using Machine = LinearMulticlassMachine;
    py::class_<Machine>(module, "LinearMulticlassMachine")
        .def(py::init([](std::shared_ptr<Encoder> encoder, std::shared_ptr<Decoder> decoder,
                         std::shared_ptr<Learner> learner, const FeatureSettings& features,
                         const DecodingSettings& decoding, std::uint64_t seed, bool symmetric) {
                 return Machine({encoder, decoder}, learner, {features, decoding, seed, symmetric});
             }),
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
        .def("create_codebook",
             [](const Machine& machine, const TrainingSet& data, std::size_t n_threads) {
                 return released(n_threads, py::none(), [&](const Control& control) {
                     return machine.create_codebook(data, control);
                 });
             })
        .def("early_codebook",
             [](const Machine& machine, const TrainingSet& data, std::size_t n_landmarks,
                std::size_t n_threads) {
                 return released(n_threads, py::none(), [&](const Control& control) {
                     return machine.early_codebook(data, n_landmarks, control);
                 });
             })
        .def(
            "train_columns",
            [](const Machine& machine, const FeatureSpace& space, const Model* start,
               const std::optional<Codebook>& early, std::size_t n_threads,
               const py::object& progress) {
                return released(n_threads, progress, [&](const Control& control) {
                    return machine.train_columns(space, control, start, early);
                });
            },
            py::keep_alive<0, 1>(), py::keep_alive<0, 2>())
        .def("training_evidence", &Machine::training_evidence, py::keep_alive<0, 1>(),
             py::keep_alive<0, 3>());

    module.def("without_weightless_rows", &without_weightless_rows, py::keep_alive<0, 1>());
    module.def("feature_means", &feature_means);
    module.def("count_kept_features", [](const TrainingSet& data) {
        const std::size_t count = kept_features(data).size();
        return count > 0 ? count : data.n_features();
    });
    module.def("measure_narrowing",
               [](const Model& model, const TrainingSet& data, std::size_t n_threads) {
                   return released(n_threads, py::none(), [&](const Control& control) {
                       return measure_narrowing(model, data, control);
                   });
               });
    module.def("distinct_columns", [](const Codebook& codebook) {
        const DistinctColumns distinct(codebook.matrix(), false);
        return py::make_tuple(distinct.first, distinct.position);
    });
}

}  // namespace ecoc::bindings
