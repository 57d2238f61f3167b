// Plans and their terms.
#include "bindings.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc::bindings {
namespace {

using Reals = InputArray<double>;

const std::vector<std::string> map_names = {"identity",     "sign", "square",   "relu",
                                            "squared_relu", "exp",  "softplus", "clip"};

Term make_term(const std::string& map, const Reals& coefficients, const Reals& scale,
               const Reals& shift) {
    const auto matrix = coefficients.unchecked<2>();
    Term term = Term::from_coefficients(from_name<Map>(map_names, map, "map"),
                                        std::size_t(matrix.shape(0)), std::size_t(matrix.shape(1)),
                                        [&](std::size_t k, std::size_t j) { return matrix(k, j); });
    term.scale = to_vector(scale);
    term.shift = to_vector(shift);
    return term;
}

// From a CSR matrix, which the plan that takes it validates.
Term sparse_term(const std::string& map, const InputArray<std::uint32_t>& class_starts,
                 const InputArray<std::uint32_t>& columns, const Reals& coefficients,
                 const Reals& scale) {
    Term term;
    term.map = from_name<Map>(map_names, map, "map");
    term.scale = to_vector(scale);
    term.class_starts = to_vector(class_starts);
    term.columns = to_vector(columns);
    term.coefficients = to_vector(coefficients);
    return term;
}

}  // namespace

void register_plan(py::module_& module) {
    py::class_<Term>(module, "Term")
        .def(py::init(&make_term), py::arg("map"), py::arg("coefficients"),
             py::arg("scale") = py::tuple(), py::arg("shift") = py::tuple())
        .def_property_readonly("map",
                               [](const Term& term) { return map_names[std::size_t(term.map)]; })
        .def_static("sparse", &sparse_term)
        .def("vote_size", &detail::vote_size)
        .def_property_readonly("scale", array_of(&Term::scale))
        .def_property_readonly("shift", array_of(&Term::shift))
        .def_property_readonly("shared", array_of(&Term::shared))
        .def_property_readonly("class_starts", array_of(&Term::class_starts))
        .def_property_readonly("columns", array_of(&Term::columns))
        .def_property_readonly("coefficients", array_of(&Term::coefficients));

    py::class_<Plan>(module, "Plan")
        .def(py::init([](std::size_t n_columns, const Reals& constant, std::vector<Term> terms) {
                 Plan plan{n_columns, to_vector(constant), std::move(terms), {}, {}};
                 plan.validate();
                 return plan;
             }),
             py::arg("n_columns"), py::arg("constant"), py::arg("terms"))
        .def_readonly("n_columns", &Plan::n_columns)
        .def_readonly("terms", &Plan::terms)
        .def_property_readonly("constant", array_of(&Plan::constant))
        .def_property_readonly("table_starts", array_of(&Plan::table_starts))
        .def_property_readonly("table", array_of(&Plan::table));
}

}  // namespace ecoc::bindings
