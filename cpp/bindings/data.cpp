// Rows and training sets.
#include "bindings.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc::bindings {
namespace {

Scalar scalar_of_array(const py::array& array) {
    const py::dtype type = array.dtype();
    const bool is_signed = type.kind() == 'i';
    const bool is_integer = is_signed || type.kind() == 'u' || type.kind() == 'b';
    const py::ssize_t size = type.itemsize();
    if (type.kind() == 'f' && size == 4) return Scalar::float32;
    if (type.kind() == 'f' && size == 8) return Scalar::float64;
    if (is_integer && size == 1) return is_signed ? Scalar::int8 : Scalar::uint8;
    if (is_integer && size == 2) return is_signed ? Scalar::int16 : Scalar::uint16;
    if (is_integer && size == 4) return is_signed ? Scalar::int32 : Scalar::uint32;
    if (is_integer && size == 8) return is_signed ? Scalar::int64 : Scalar::uint64;
    throw py::type_error("features must be real numbers");
}

HeldRows dense_rows(const py::array& array) {
    const Rows rows{std::size_t(array.shape(0)),
                    std::size_t(array.shape(1)),
                    scalar_of_array(array),
                    array.data(),
                    array.strides(0) / array.itemsize(),
                    array.strides(1) / array.itemsize()};
    return {rows, array};
}

HeldRows csr_rows(const py::array& values, const py::array& indices, const py::array& row_starts,
                  std::size_t n_features) {
    if (row_starts.size() == 0) throw py::value_error("a CSR matrix needs row offsets");
    Rows rows{std::size_t(row_starts.size() - 1), n_features, scalar_of_array(values),
              values.data()};
    rows.row_starts = row_starts.data();
    rows.feature_indices = indices.data();
    rows.n_values = std::size_t(std::min(values.size(), indices.size()));
    rows.wide_starts = row_starts.itemsize() == 8;
    rows.wide_indices = indices.itemsize() == 8;
    return {rows, py::make_tuple(values, indices, row_starts)};
}

CodeMatrix sparse_code(std::size_t n_classes, const InputArray<std::int8_t>& common,
                       const InputArray<std::uint32_t>& starts,
                       const InputArray<std::uint32_t>& classes,
                       const InputArray<std::int8_t>& values) {
    return CodeMatrix(SparseCode{n_classes, to_vector(common), to_vector(starts),
                                 to_vector(classes), to_vector(values)})
        .compacted();
}

py::tuple sparse_form(const CodeMatrix& code) {
    SparseCode form = code.sparse_form();
    return py::make_tuple(form.n_classes, to_array(std::move(form.common)),
                          to_array(std::move(form.starts)), to_array(std::move(form.classes)),
                          to_array(std::move(form.values)));
}

CodeMatrix select_columns(const CodeMatrix& code, const std::vector<std::size_t>& columns) {
    for (const std::size_t j : columns)
        if (j >= code.n_columns) throw py::index_error("the code has no such column");
    return code.select_columns(columns);
}

TrainingSet make_training_set(const HeldRows& features, const InputArray<std::int32_t>& classes,
                              std::size_t n_classes,
                              const std::optional<InputArray<double>>& weights, bool stays_dense,
                              std::size_t n_threads) {
    auto class_indices = to_vector(classes);
    auto row_weights = weights ? to_vector(*weights) : std::vector<double>{};
    return released(n_threads, py::none(), [&](const Control& control) {
        return TrainingSet(features.rows, std::move(class_indices), n_classes,
                           std::move(row_weights), stays_dense, control);
    });
}

void check_signals() {
    if (!PyGILState_GetThisThreadState()) return;  // one of the core's own threads
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

Control make_control(std::size_t n_threads, const py::object& progress) {
    Control control;
    control.n_threads = n_threads;
    control.poll = check_signals;
    // A handle, since the core copies a Control without the GIL; the caller's argument keeps it.
    if (!progress.is_none())
        control.progress = [report = py::handle(progress).ptr()](std::size_t done,
                                                                 std::size_t total) {
            const py::gil_scoped_acquire gil;
            const py::handle callable(report);
            callable(done, total);
        };
    return control;
}

Callback make_callback(py::object function) {
    return {new py::object(std::move(function)), [](py::object* held) {
                const py::gil_scoped_acquire gil;
                delete held;
            }};
}

py::object copy_to_python(const Rows& rows) {
    if (!rows.is_sparse())
        return rows.visit([&](const auto* values) -> py::object {
            const auto size = py::ssize_t(sizeof(*values));
            return py::array({rows.n_rows, rows.n_features},
                             {rows.row_stride * size, rows.feature_stride * size}, values);
        });
    const std::size_t first = rows.row_start(0), count = rows.row_start(rows.n_rows) - first;
    std::vector<std::int64_t> starts(rows.n_rows + 1);
    std::vector<std::int32_t> indices(count);
    for (std::size_t r = 0; r <= rows.n_rows; ++r)
        starts[r] = std::int64_t(rows.row_start(r) - first);
    for (std::size_t p = 0; p < count; ++p) indices[p] = std::int32_t(rows.feature_at(first + p));
    const py::array values =
        rows.visit([&](const auto* all) { return py::array(py::ssize_t(count), all + first); });
    return py::make_tuple(values, to_array(std::move(indices)), to_array(std::move(starts)),
                          py::make_tuple(rows.n_rows, rows.n_features));
}

CodeMatrix to_code_matrix(const InputArray<std::int8_t>& matrix) {
    if (matrix.ndim() != 2) throw py::value_error("a code must be a matrix of classes x columns");
    CodeMatrix code(std::size_t(matrix.shape(0)), std::size_t(matrix.shape(1)));
    std::copy_n(matrix.data(), matrix.size(), code.entries.begin());
    return code;
}

py::array_t<std::int8_t> to_array(const CodeMatrix& matrix) {
    return to_array(matrix.written_out().entries, {matrix.n_classes, matrix.n_columns});
}

std::vector<SparseColumn> to_sparse_columns(const CsrArrays& arrays) {
    const auto& [values, indices, starts] = arrays;
    const std::int64_t *first = starts.data(), *end = first + starts.size();
    if (first == end || *first != 0 || !std::is_sorted(first, end) || end[-1] > values.size() ||
        end[-1] > indices.size())
        throw py::value_error("the row offsets of sparse weights don't match their values");
    std::vector<SparseColumn> columns;
    for (const std::int64_t* at = first; at + 1 < end; ++at)
        columns.push_back({{indices.data() + at[0], indices.data() + at[1]},
                           {values.data() + at[0], values.data() + at[1]}});
    return columns;
}

py::tuple to_csr_arrays(const std::vector<SparseColumn>& columns) {
    SparseColumn all;
    std::vector<std::int64_t> starts{0};
    for (const auto& [inputs, values] : columns) {
        all.inputs.insert(all.inputs.end(), inputs.begin(), inputs.end());
        all.values.insert(all.values.end(), values.begin(), values.end());
        starts.push_back(std::int64_t(all.values.size()));
    }
    return py::make_tuple(to_array(std::move(all.values)), to_array(std::move(all.inputs)),
                          to_array(std::move(starts)));
}

void register_data(py::module_& module) {
    set_host_poll(check_signals);
    py::class_<HeldRows>(module, "Rows")
        .def_static("dense", &dense_rows)
        .def_static("csr", &csr_rows)
        .def("with_texts", &with_texts)
        .def_property_readonly("n_rows", [](const HeldRows& held) { return held.rows.n_rows; })
        .def_property_readonly("n_features",
                               [](const HeldRows& held) { return held.rows.n_features; });

    py::class_<CodeMatrix>(module, "CodeMatrix")
        .def(py::init(&to_code_matrix))
        .def_static("sparse", &sparse_code)
        .def_readonly("n_classes", &CodeMatrix::n_classes)
        .def_readonly("n_columns", &CodeMatrix::n_columns)
        .def_property_readonly("is_sparse",
                               [](const CodeMatrix& code) { return code.sparse.get() != nullptr; })
        .def("to_array", [](const CodeMatrix& code) { return to_array(code); })
        .def("sparse_form", &sparse_form)
        .def("select_columns", &select_columns);
    py::implicitly_convertible<py::array, CodeMatrix>();
    py::implicitly_convertible<py::list, CodeMatrix>();

    py::class_<TrainingSet>(module, "TrainingSet")
        .def(py::init(&make_training_set), py::arg("features"), py::arg("classes"),
             py::arg("n_classes"), py::arg("weights") = py::none(), py::arg("stays_dense") = false,
             py::arg("n_threads") = 1, py::keep_alive<1, 2>())
        .def_property_readonly("n_rows", &TrainingSet::n_rows)
        .def_property_readonly("n_features", &TrainingSet::n_features)
        .def_property_readonly("n_classes", &TrainingSet::n_classes)
        .def_property_readonly("is_sparse",
                               [](const TrainingSet& data) { return data.features().is_sparse(); })
        .def_property_readonly("classes",
                               [](const TrainingSet& data) { return to_array(data.classes()); })
        .def_property_readonly("weights",
                               [](const TrainingSet& data) -> py::object {
                                   if (data.weights().empty()) return py::none();
                                   return to_array(data.weights());
                               })
        .def(
            "fingerprint",
            [](const TrainingSet& data, std::size_t n_threads) {
                return released(n_threads, py::none(),
                                [&](const Control& control) { return fingerprint(data, control); });
            },
            py::arg("n_threads") = 1)
        .def("copy_features",
             [](const TrainingSet& data) { return copy_to_python(data.features()); });

    module.def("stratified_folds", [](const InputArray<std::int32_t>& classes, std::size_t n_folds,
                                      std::uint64_t seed) {
        return to_array(stratified_folds(to_vector(classes), n_folds, seed));
    });
}

}  // namespace ecoc::bindings
