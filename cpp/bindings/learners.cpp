// Learners and the weights that they find.
#include "ecoc/learners.hpp"

#include "bindings.hpp"

namespace ecoc::bindings {
namespace {

/// Calls function(data, columns, start, progress), which may use its arguments until it returns.
class CallableLearner final : public Learner {
public:
    explicit CallableLearner(py::function function) : function_(std::move(function)) {}

    ~CallableLearner() override {
        const py::gil_scoped_acquire gil;
        function_ = py::function();
    }

    ColumnWeights train(const TrainingSet& data, const CodeMatrix& columns,
                        const ColumnWeights* start, const Control& control) const override {
        const py::gil_scoped_acquire gil;
        const py::object progress =
            control.progress ? py::object(py::cpp_function(control.progress)) : py::none();
        const py::object result =
            function_(TrainingSet(data), to_array(columns),
                      start ? py::cast(ColumnWeights(*start)) : py::none(), progress);
        if (!py::isinstance<ColumnWeights>(result))
            throw py::type_error("a learner must return ColumnWeights");
        auto weights = result.cast<ColumnWeights>();
        if (weights.n_columns() != columns.n_columns || weights.n_features != data.n_features())
            throw py::value_error("a learner must return weights of columns x features");
        return weights;
    }

private:
    py::function function_;
};

ColumnWeights make_weights(const InputArray<double>& coef, const InputArray<double>& intercept,
                           const InputArray<std::uint8_t>& converged,
                           const InputArray<std::uint32_t>& iterations) {
    if (coef.ndim() != 2 || intercept.size() != coef.shape(0) ||
        converged.size() != coef.shape(0) || iterations.size() != coef.shape(0))
        throw py::value_error(
            "weights need columns x features coefficients, and the rest a column");
    ColumnWeights weights;
    weights.n_features = std::size_t(coef.shape(1));
    weights.coef = to_vector(coef);
    weights.intercept = to_vector(intercept);
    weights.converged = to_vector(converged);
    weights.iterations = to_vector(iterations);
    return weights;
}

py::array coef_view(const py::object& self) {
    const auto& weights = self.cast<const ColumnWeights&>();
    return py::array_t<double>({weights.n_columns(), weights.n_features}, weights.coef.data(),
                               self);
}

ColumnWeights train(const Learner& learner, const TrainingSet& data,
                    const InputArray<std::int8_t>& columns, const ColumnWeights* start,
                    std::size_t n_threads, const py::object& progress) {
    const CodeMatrix code = to_code_matrix(columns);
    const Control control = make_control(n_threads, progress);
    const py::gil_scoped_release release;
    return learner.train(data, code, start, control);
}

}  // namespace

void register_learners(py::module_& module) {
    py::enum_<Loss>(module, "Loss")
        .value("squared_hinge", Loss::squared_hinge)
        .value("hinge", Loss::hinge)
        .value("logistic", Loss::logistic);

    py::class_<LearnerSettings>(module, "LearnerSettings")
        .def(py::init<double, double, bool, double, std::size_t, std::uint64_t, std::size_t>(),
             py::arg("c_positive"), py::arg("c_negative"), py::arg("fit_intercept"),
             py::arg("tolerance"), py::arg("max_iterations"), py::arg("seed"),
             py::arg("max_hinge_passes") = 0)
        .def("validate", &LearnerSettings::validate);

    py::class_<ColumnWeights>(module, "ColumnWeights")
        .def(py::init(&make_weights), py::arg("coef"), py::arg("intercept"), py::arg("converged"),
             py::arg("iterations"))
        .def_property_readonly("coef", &coef_view)
        .def_property_readonly("intercept",
                               [](const ColumnWeights& w) { return to_array(w.intercept); })
        .def_property_readonly(
            "converged",
            [](const ColumnWeights& w) { return to_array(w.converged).attr("astype")("bool"); })
        .def_property_readonly("iterations",
                               [](const ColumnWeights& w) { return to_array(w.iterations); });

    py::class_<Learner, std::shared_ptr<Learner>>(module, "Learner")
        .def_static("liblinear",
                    [](const std::string& path, int solver, const LearnerSettings& settings) {
                        return std::const_pointer_cast<Learner>(
                            liblinear_learner(path, LiblinearSolver(solver), settings));
                    })
        .def_static("joint",
                    [](Loss loss, const LearnerSettings& settings) {
                        return std::const_pointer_cast<Learner>(joint_learner(loss, settings));
                    })
        .def("finished_by",
             [](std::shared_ptr<Learner> first, std::shared_ptr<Learner> finisher) {
                 return std::const_pointer_cast<Learner>(finishing_learner(first, finisher));
             })
        .def_static("from_callable",
                    [](py::function function) -> std::shared_ptr<Learner> {
                        return std::make_shared<CallableLearner>(std::move(function));
                    })
        .def("train", &train, py::arg("data"), py::arg("columns"), py::arg("start") = py::none(),
             py::arg("n_threads") = 1, py::arg("progress") = py::none());

    module.def("seconds_inside_liblinear", &seconds_inside_liblinear);
}

}  // namespace ecoc::bindings
