// Models and model files.
#include <system_error>

#include "bindings.hpp"
#include "ecoc/codebook.hpp"
#include "ecoc/model_file.hpp"
#include "runtime/engine/plan_shapes.hpp"

namespace ecoc::bindings {
namespace {

using Reals = InputArray<double>;

const std::vector<std::string> precision_names = {"float32", "float64", "int8"};

template <class T>
auto array_of_weights(std::vector<T> Weights::* field) {
    return [field](const Model& model) { return to_array(model.weights.*field); };
}

Model from_buffer(const py::buffer& buffer, bool in_place) {
    auto view = std::make_unique<Py_buffer>();
    if (PyObject_GetBuffer(buffer.ptr(), view.get(), PyBUF_SIMPLE) != 0)
        throw py::error_already_set();
    const std::shared_ptr<Py_buffer> held(view.release(), [](Py_buffer* released) {
        const py::gil_scoped_acquire gil;
        PyBuffer_Release(released);
        delete released;
    });
    return deserialize(held->buf, std::size_t(held->len), in_place ? held : nullptr, true);
}

py::array coef_view(const py::object& self) {
    const Weights& weights = self.cast<const Model&>().weights;
    if (!weights.has_values()) throw py::value_error("the model only decodes, and has no weights");
    if (weights.n_sparse) throw py::value_error("the model's weights are sparse; see sparse_coef");
    const py::dtype type(precision_names[std::size_t(weights.precision)]);
    const std::size_t size = std::size_t(type.itemsize()), L = weights.n_outputs,
                      d = weights.n_inputs;
    const bool by_output = weights.precision == Precision::int8;
    py::array view(type, {L, d}, {by_output ? d : size, by_output ? size : L * size},
                   weights.values.get(), self);
    view.attr("setflags")(false);
    return view;
}

// The (values, outputs, starts) of a CSC matrix of outputs x inputs, and int8's scale of each
// input.
py::object sparse_coef(const py::object& self) {
    const Weights& weights = self.cast<const Model&>().weights;
    const auto sparse = weights.sparse();
    if (!sparse) return py::none();
    const auto view = [&](const std::string& type, std::size_t count, const void* values) {
        py::array array(py::dtype(type), {count}, {}, values, self);
        array.attr("setflags")(false);
        return array;
    };
    const bool is_short = weights.n_outputs <= sparse->most_short_outputs;
    const std::size_t n_scales = weights.precision == Precision::int8 ? weights.n_inputs : 0;
    return py::make_tuple(
        view(precision_names[std::size_t(weights.precision)], *weights.n_sparse, sparse->values),
        view(is_short ? "uint16" : "uint32", *weights.n_sparse, sparse->outputs),
        view("uint32", weights.n_inputs + 1, sparse->starts),
        view("float32", n_scales, sparse->input_scale));
}

ClassLabels to_labels(const py::array& labels) {
    const py::object items = labels.attr("tolist")();
    switch (labels.dtype().kind()) {
        case 'i': return items.cast<std::vector<std::int64_t>>();
        case 'u': return items.cast<std::vector<std::uint64_t>>();
        case 'f': return items.cast<std::vector<double>>();
        case 'b': return items.cast<std::vector<bool>>();
    }
    std::vector<std::string> texts;
    for (const py::handle item : items) {
        if (!py::isinstance<py::str>(item))
            throw py::type_error(
                py::str("a model's labels are numbers or strings, not {!r}").format(item));
        texts.push_back(py::reinterpret_borrow<py::str>(item));
    }
    return texts;
}

py::object from_labels(const Model& model) {
    const py::module_ numpy = py::module_::import("numpy");
    return std::visit(
        [&](const auto& labels) -> py::object {
            using Label = typename std::decay_t<decltype(labels)>::value_type;
            if (labels.empty()) return numpy.attr("arange")(model.n_classes());
            if constexpr (std::is_same_v<Label, std::string>) {
                // NumPy's own strings drop trailing NULs, and are all as wide as the longest.
                const bool is_plain =
                    std::all_of(labels.begin(), labels.end(), [](const std::string& text) {
                        return text.size() <= 256 && (text.empty() || text.back() != '\0');
                    });
                return numpy.attr("array")(labels, is_plain ? "str" : "object");
            } else {
                return numpy.attr("array")(labels, py::dtype::of<Label>());
            }
        },
        model.labels);
}

void translate_system_error(std::exception_ptr thrown) {
    try {
        if (thrown) std::rethrow_exception(thrown);
    } catch (const std::system_error& error) {
        const std::error_condition condition = error.code().default_error_condition();
        py::set_error(PyExc_OSError, py::make_tuple(condition.value(), condition.message()));
    }
}

void register_narrowing(py::module_& module) {
    py::class_<NarrowingLoss>(module, "NarrowingLoss")
        .def_readonly("n_rows", &NarrowingLoss::n_rows)
        .def_readonly("n_changed", &NarrowingLoss::n_changed)
        .def_readonly("n_lost", &NarrowingLoss::n_lost)
        .def_readonly("feature", &NarrowingLoss::feature)
        .def_property_readonly("is_serious", &NarrowingLoss::is_serious);
    py::class_<Narrowing>(module, "Narrowing")
        .def_readonly("float32", &Narrowing::float32)
        .def_readonly("int8", &Narrowing::int8)
        .def_readonly("fine_features", &Narrowing::fine_features);
}

void define_copies(py::class_<Model>& type) {
    type.def(
            "compile",
            [](const Model& model, const std::string& name, bool keep_margins) {
                const auto precision = from_name<Precision>(precision_names, name, "dtype");
                const Control control = make_control(1);
                const py::gil_scoped_release release;
                return compile(model, precision, control, keep_margins);
            },
            py::arg("precision"), py::arg("keep_margins") = false)
        .def(
            "with_names",
            [](Model model, const py::array& labels, std::vector<std::string> feature_names) {
                model.labels = to_labels(labels);
                model.feature_names = std::move(feature_names);
                return validated(std::move(model));
            },
            py::arg("labels"), py::arg("feature_names"))
        .def("with_table",
             [](const Model& model, const Table& table) { return with_table(model, table); })
        .def("without_table",
             [](Model model) {
                 if (!model.table) return model;
                 model.n_features = model.n_table_inputs();
                 model.table.reset();
                 model.feature_names.clear();
                 model.narrowing = {};
                 return model;
             })
        .def(
            "with_notes",
            [](Model model, std::map<std::string, std::string> notes) {
                model.notes = std::move(notes);
                return model;
            },
            py::arg("notes"))
        .def(
            "with_decoding",
            [](Model model, Plan plan, std::string decoder, double inverse_temperature,
               const Reals& costs, const Reals& knots, const Reals& slopes) {
                model.plan = std::move(plan);
                model.decoder = std::move(decoder);
                model.inverse_temperature = inverse_temperature;
                model.costs = to_vector(costs);
                model.curve = {to_vector(knots), to_vector(slopes)};
                return validated(std::move(model));
            },
            py::arg("plan"), py::arg("decoder"), py::arg("inverse_temperature") = 0.0,
            py::arg("costs") = py::tuple(), py::arg("knots") = py::tuple(),
            py::arg("slopes") = py::tuple());
}

// As a linear model, so that the exporters can treat it like one.
std::optional<Model> projection_of(const Model& model) {
    if (!model.kernel || !model.kernel->is_projected()) return std::nullopt;
    Model linear;
    linear.weights = model.kernel->projection;
    linear.n_features = linear.weights.n_inputs;
    linear.plan = detail::identity_plan(linear.weights.n_outputs);
    return linear;
}

void define_parts(py::class_<Model>& type) {
    type.def_readonly("n_features", &Model::n_features)
        .def_readonly("plan", &Model::plan)
        .def_readonly("inverse_temperature", &Model::inverse_temperature)
        .def_readonly("feature_names", &Model::feature_names)
        .def_readonly("encoder", &Model::encoder)
        .def_readonly("decoder", &Model::decoder)
        .def_readonly("notes", &Model::notes)
        .def_readonly("table", &Model::table)
        .def_readonly("is_folded", &Model::is_folded)
        .def_property_readonly("n_classes", &Model::n_classes)
        .def_property_readonly("n_kept_features", &Model::n_kept_features)
        .def_property_readonly("kept_features",
                               [](const Model& model) { return to_array(model.input.features); })
        .def_property_readonly("feature_offsets",
                               [](const Model& model) { return to_array(model.input.offsets); })
        .def_property_readonly("knots",
                               [](const Model& model) { return to_array(model.curve.knots); })
        .def_property_readonly("slopes",
                               [](const Model& model) { return to_array(model.curve.slopes); })
        .def_readonly("narrowing", &Model::narrowing)
        .def_property_readonly("precision",
                               [](const Model& model) {
                                   return precision_names[std::size_t(model.weights.precision)];
                               })
        .def_property_readonly("coef", &coef_view)
        .def_property_readonly("sparse_coef", &sparse_coef)
        .def_property_readonly("bias", array_of_weights(&Weights::bias))
        .def_property_readonly("input_offset", array_of_weights(&Weights::input_offset))
        .def_property_readonly("input_gain", array_of_weights(&Weights::input_gain))
        .def_property_readonly("output_scale", array_of_weights(&Weights::output_scale))
        .def_property_readonly("costs", array_of(&Model::costs))
        .def_property_readonly("labels", &from_labels)
        .def_property_readonly("codebook",
                               [](const Model& model) -> std::optional<Codebook> {
                                   if (model.codebook.n_classes == 0) return std::nullopt;
                                   return Codebook(model.codebook);
                               })
        .def_property_readonly(
            "kernel",
            [](const Model& model) -> py::object {
                const auto& rbf = model.kernel;
                if (!rbf) return py::none();
                return py::make_tuple(
                    to_array(rbf->offset), to_array(rbf->scale),
                    to_array(rbf->landmarks, {model.weights.n_inputs, rbf->n_dimensions()}));
            })
        .def_property_readonly("projection", &projection_of)
        .def_property_readonly(
            "landmark_step",
            [](const Model& model) { return model.kernel ? model.kernel->landmark_step : 0; })
        .def_property_readonly("n_bytes", &Model::n_bytes)
        .def_property_readonly("scaling",
                               [](const Model& model) -> py::object {
                                   if (!model.scaling) return py::none();
                                   return py::make_tuple(to_array(model.scaling->mean),
                                                         to_array(model.scaling->scale));
                               })
        .def_property_readonly("feature_summary", [](const Model& model) -> py::object {
            const auto& summary = model.feature_summary;
            if (!summary) return py::none();
            return py::make_tuple(to_array(summary->minimum), to_array(summary->maximum),
                                  to_array(summary->mean), summary->whole_numbers);
        });
}

}  // namespace

void register_model(py::module_& module) {
    py::register_local_exception_translator(&translate_system_error);
    register_narrowing(module);

    const auto to_bytes = [](const Model& model) { return py::bytes(serialize(model)); };
    py::class_<Model> type(module, "Model");
    type.attr("INPUT_LIMIT") = Weights::input_limit;
    type.def_static("decoding_only", &Model::decoding_only)
        .def_static("from_buffer", &from_buffer, py::arg("buffer"), py::arg("in_place") = false)
        .def_static(
            "load",
            [](const std::string& path, bool mapped) { return open_model(path, mapped, true); },
            py::call_guard<py::gil_scoped_release>())
        .def("save", &save_model, py::call_guard<py::gil_scoped_release>())
        .def("to_bytes", to_bytes)
        .def(
            py::pickle([to_bytes](const Model& model) { return to_bytes(model); },
                       [](const py::bytes& bytes) { return from_buffer(py::buffer(bytes), true); }))
        // The default reduction aborts the process under pickle protocols 0 and 1.
        .def("__reduce_ex__", [](const py::object& self, int) {
            return py::module_::import("builtins").attr("object").attr("__reduce_ex__")(self, 2);
        });
    define_assembling(type);
    define_copies(type);
    define_parts(type);
}

}  // namespace ecoc::bindings
