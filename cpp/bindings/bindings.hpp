// What the files of the Python module share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <utility>
#include <vector>

#include "ecoc/code_matrix.hpp"
#include "ecoc/learner.hpp"
#include "ecoc/model.hpp"
#include "ecoc/parallel.hpp"
#include "ecoc/rows.hpp"

namespace py = pybind11;

namespace ecoc::bindings {

// In the order of registration.
void register_resources(py::module_& module);
void register_data(py::module_& module);
void register_text(py::module_& module);
void register_table(py::module_& module);
void register_plan(py::module_& module);
void register_model(py::module_& module);
void define_assembling(py::class_<Model>& type);
void register_predictor(py::module_& module);
void register_encoders(py::module_& module);
void register_decoders(py::module_& module);
void register_learners(py::module_& module);
void register_machine(py::module_& module);
void register_chunks(py::module_& module);
void register_online(py::module_& module);

template <class T>
using InputArray = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// Python's _core.Rows: a view, and the arrays that it points into.
struct HeldRows {
    Rows rows;
    py::object arrays;
};

/// Polls for Ctrl-C. Make it, and let it go, with the GIL held; `progress` is a callable or None.
Control make_control(std::size_t n_threads, const py::object& progress = py::none());

/// Runs `work(control)` without the GIL.
template <class Work>
decltype(auto) released(std::size_t n_threads, const py::object& progress, Work&& work) {
    const Control control = make_control(n_threads, progress);
    const py::gil_scoped_release release;
    return work(control);
}

/// A Python object that the core may copy, and let go, without the GIL. Using it needs the GIL.
using Callback = std::shared_ptr<const py::object>;
Callback make_callback(py::object function);

/// A NumPy array, or a (values, indices, row_starts, shape) tuple, copied from `rows`.
py::object copy_to_python(const Rows& rows);

/// Classifiers that are Python functions from copy_to_python()'s rows to margins, and the reverse.
Classifiers to_classifiers(const py::sequence& functions);
py::list to_functions(const Classifiers& classifiers);

CodeMatrix to_code_matrix(const InputArray<std::int8_t>& matrix);
py::array_t<std::int8_t> to_array(const CodeMatrix& matrix);

/// From and to the (values, indices, row_starts) of a CSR matrix that has a row for each column.
using CsrArrays =
    std::tuple<InputArray<double>, InputArray<std::uint32_t>, InputArray<std::int64_t>>;
std::vector<SparseColumn> to_sparse_columns(const CsrArrays& arrays);
py::tuple to_csr_arrays(const std::vector<SparseColumn>& columns);

template <class Enum>
Enum from_name(const std::vector<std::string>& names, const std::string& name, const char* what) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
        throw py::value_error(
            py::str("unknown {} {!r}; the known ones are {}").format(what, name, names));
    return Enum(found - names.begin());
}

/// Lives as long as the object, which is a str or bytes.
std::string_view utf8_of(py::handle text);
/// The same for a cell. Any other kind is a RowError.
std::string_view text_of_cell(py::handle cell, std::size_t row, const std::string& feature);
/// `columns` has a sequence of texts for each feature that is text; `features` are for messages.
HeldRows with_texts(HeldRows held, const py::sequence& columns, const py::sequence& features);

inline Model validated(Model model) {
    model.validate();
    return model;
}

template <class T>
std::vector<T> to_vector(const InputArray<T>& array) {
    return {array.data(), array.data() + array.size()};
}

/// Hands the values to NumPy without a copy; flat where `shape` is empty.
template <class T>
py::array_t<T> to_array(std::vector<T> values, std::vector<std::size_t> shape = {}) {
    if (shape.empty()) shape = {values.size()};
    auto held = std::make_unique<std::vector<T>>(std::move(values));
    const py::capsule owner(held.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
    return py::array_t<T>(shape, held.release()->data(), owner);
}

template <class Owner, class T>
auto array_of(std::vector<T> Owner::* field) {
    return [field](const Owner& owner) { return to_array(owner.*field); };
}

}  // namespace ecoc::bindings
