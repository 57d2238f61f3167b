// Training over chunks. What travels between machines can be pickled, for the same release to read.
#include "ecoc/chunks.hpp"

#include "bindings.hpp"
#include "ecoc/machine.hpp"
#include "features/nystroem.hpp"

namespace ecoc::bindings {
namespace {

// Gives a type a pickle of the fields that `fields_of` ties. Vectors travel as arrays.
template <class T>
py::object plain(const T& value) {
    return py::cast(value);
}
template <class T>
py::object plain(const std::vector<T>& values) {
    return to_array(values);
}
template <class T>
void restore(T& value, py::handle state) {
    value = state.cast<T>();
}
template <class T>
void restore(std::vector<T>& values, py::handle state) {
    values = to_vector(state.cast<InputArray<T>>());
}

template <class Fields>
py::tuple state_of(const Fields& fields) {
    return std::apply([](const auto&... field) { return py::make_tuple(plain(field)...); }, fields);
}

template <class Fields>
void restore_all(Fields fields, const py::tuple& state) {
    std::size_t next = 0;
    std::apply([&](auto&... field) { (restore(field, py::object(state[next++])), ...); }, fields);
}

constexpr auto census_fields = [](auto& c) {
    return std::tie(c.n_rows, c.n_features, c.n_nonzeros, c.stays_dense, c.is_float32, c.class_rows,
                    c.class_weights, c.typical_length, c.fingerprint, c.features, c.summary.minimum,
                    c.summary.maximum, c.summary.mean, c.summary.whole_numbers, c.mean,
                    c.deviation);
};
constexpr auto scaling_fields = [](auto& s) { return std::tie(s.mean, s.scale); };
constexpr auto probe_fields = [](auto& p) {
    return std::tie(p.weights, p.step, p.stiffness, p.ramp, p.past_weights, p.past_stiffness,
                    p.sampling_rate, p.draw);
};
constexpr auto pass_fields = [](auto& p) {
    return std::tie(p.loss, p.settings.c_positive, p.settings.c_negative, p.settings.fit_intercept,
                    p.n_features);
};
constexpr auto code_fields = [](auto& c) {
    return std::tie(c.n_classes, c.common, c.starts, c.classes, c.values);
};

constexpr auto rbf_fields = [](auto& k) { return std::tie(k.offset, k.scale, k.landmarks); };

// Its Cholesky factor is larger than its landmarks, so it is found again.
py::tuple kernel_state(const RbfMap& rbf) {
    const Weights& projection = rbf.projection;
    std::vector<double> coef(projection.n_outputs * projection.n_inputs);
    for (std::size_t i = 0; i < projection.n_inputs; ++i)
        projection.for_each_of_input(
            i, [&](std::size_t j, double weight) { coef[j * projection.n_inputs + i] = weight; });
    return py::make_tuple(state_of(rbf_fields(rbf)), plain(coef), plain(projection.bias));
}

std::shared_ptr<const NystroemMap> restored_kernel(const py::tuple& state) {
    RbfMap rbf;
    std::vector<double> coef, bias;
    restore_all(rbf_fields(rbf), state[0]);
    restore(coef, py::object(state[1]));
    restore(bias, py::object(state[2]));
    if (!bias.empty())
        rbf.projection = Weights::from_coefficients(coef.data(), coef.size() / bias.size(), bias);
    return released(1, py::none(), [&](const Control& control) {
        return std::make_shared<const NystroemMap>(std::move(rbf), control);
    });
}

py::tuple map_state(const RowMap& map) {
    return py::make_tuple(plain(map.kept),
                          map.scaling ? state_of(scaling_fields(*map.scaling)) : py::tuple(),
                          map.nystroem ? kernel_state(map.nystroem->rbf()) : py::tuple());
}

RowMap restored_map(const py::tuple& state) {
    RowMap map;
    restore(map.kept, py::object(state[0]));
    if (py::len(state[1]) > 0) restore_all(scaling_fields(map.scaling.emplace()), state[1]);
    if (py::len(state[2]) > 0) map.nystroem = restored_kernel(state[2]);
    return map;
}

py::tuple pass_state(const Pass& pass) {
    py::list probes;
    for (const Probe& probe : pass.probes) probes.append(state_of(probe_fields(probe)));
    const SparseCode code = pass.columns.sparse_form();
    return py::make_tuple(state_of(pass_fields(pass)), state_of(code_fields(code)), probes);
}

Pass restored_pass(const py::tuple& state) {
    Pass pass;
    SparseCode code;
    restore_all(pass_fields(pass), state[0]);
    restore_all(code_fields(code), state[1]);
    pass.columns = CodeMatrix(std::move(code));
    for (const py::handle probe : state[2])
        restore_all(probe_fields(pass.probes.emplace_back()), probe.cast<py::tuple>());
    return pass;
}

using Sums = py::array_t<double, py::array::c_style>;

void require_size(const Sums& sums, const Pass& pass) {
    if (std::size_t(sums.size()) != pass.n_sums())
        throw py::value_error("the sums are those of another pass");
}

py::tuple train_in_chunks(const LinearMulticlassMachine& machine, const Census& census,
                          const TrainingSet* sample, const py::function& run, Loss loss,
                          const LearnerSettings& settings, std::optional<Pruning> pruning,
                          const Model* start, std::size_t n_threads, const py::object& progress) {
    const ChunkedRows rows{census, sample, [&](const RowMap& map, const Pass& pass) {
                               const py::gil_scoped_acquire gil;
                               return to_vector(InputArray<double>(run(RowMap(map), Pass(pass))));
                           }};
    ChunkModel trained = released(n_threads, progress, [&](const Control& control) {
        return machine.train(rows, {loss, settings, pruning}, control, start);
    });
    return py::make_tuple(std::move(trained.model), trained.unconverged, trained.iterations);
}

}  // namespace

void register_chunks(py::module_& module) {
    py::class_<Census>(module, "Census")
        .def(py::init<>())
        .def(py::init([](const TrainingSet& chunk, std::size_t n_threads) {
            return released(n_threads, py::none(),
                            [&](const Control& control) { return Census(chunk, control); });
        }))
        .def("add", &Census::add)
        .def_readonly("n_rows", &Census::n_rows)
        .def_readonly("n_features", &Census::n_features)
        .def_readonly("n_nonzeros", &Census::n_nonzeros)
        .def_readonly("fingerprint", &Census::fingerprint)
        .def_property_readonly("is_sparse", &Census::is_sparse)
        .def(py::pickle([](const Census& census) { return state_of(census_fields(census)); },
                        [](const py::tuple& state) {
                            Census census;
                            restore_all(census_fields(census), state);
                            return census;
                        }));

    py::class_<RowMap>(module, "RowMap")
        .def(
            "apply",
            [](const RowMap& map, const TrainingSet& raw, std::size_t n_threads) {
                return released(n_threads, py::none(),
                                [&](const Control& control) { return map.apply(raw, control); });
            },
            py::keep_alive<0, 2>())
        .def(py::pickle(&map_state, &restored_map));

    py::class_<Pass>(module, "Pass")
        .def_property_readonly("n_columns", [](const Pass& pass) { return pass.probes.size(); })
        .def_property_readonly("n_sums", &Pass::n_sums)
        .def("part", &Pass::part)
        .def(
            "add_sums",
            [](const Pass& pass, const TrainingSet& chunk, Sums sums, std::size_t n_threads) {
                require_size(sums, pass);
                double* const to = sums.mutable_data();
                released(n_threads, py::none(),
                         [&](const Control& control) { pass.add_sums(chunk, to, control); });
            },
            py::arg("chunk"), py::arg("sums").noconvert(), py::arg("n_threads"))
        .def("condense",
             [](const Pass& pass, const std::vector<Sums>& terms, std::size_t n_threads) {
                 std::vector<const double*> values;
                 for (const Sums& term : terms)
                     require_size(term, pass), values.push_back(term.data());
                 return to_array(released(n_threads, py::none(), [&](const Control& control) {
                     return pass.condense(values, control);
                 }));
             })
        .def(py::pickle(&pass_state, &restored_pass));

    module.def("census_prunes",
               py::overload_cast<const Census&, const FeatureSettings&>(&auto_prunes));
    module.def("train_in_chunks", &train_in_chunks);
}

}  // namespace ecoc::bindings
