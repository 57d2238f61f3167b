// The table stage, and the reading of cells.
#include "cell_reader.hpp"
#include "runtime/text/text_reader.hpp"

namespace ecoc::bindings {
namespace {

Table make_table(std::size_t n_features, const InputArray<std::uint32_t>& number_features,
                 const InputArray<double>& fills, std::vector<Categories> categories,
                 std::vector<Vectorizer> vectorizers) {
    Table table{n_features, to_vector(number_features), to_vector(fills), std::move(categories),
                std::move(vectorizers)};
    table.validate();
    return table;
}

py::object expand(const Table& table, const HeldRows& held, bool sparse) {
    const Rows& rows = held.rows;
    if (rows.n_features != table.n_features) throw py::value_error("the table has other features");
    const std::size_t n_inputs = table.n_inputs();
    detail::ScratchLayout layout;
    const text::TextReader texts(table, layout);
    std::vector<unsigned char> scratch(layout.n_bytes());
    std::vector<double> spare(table.n_features), entries(table.n_entries() + texts.n_entries());
    std::vector<std::uint32_t> inputs(entries.size());
    std::vector<double> values(sparse ? 0 : rows.n_rows * n_inputs);
    std::vector<std::int32_t> indices;
    std::vector<std::int64_t> starts{0};
    for (std::size_t row = 0; row < rows.n_rows; ++row) {
        if (row % 1024 == 0 && PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (rows.is_sparse()) rows.check_sparse_row(row);
        std::size_t n = table.expand(rows, row, spare.data(), entries.data(), inputs.data());
        n += texts.expand(rows, row, entries.data() + n, inputs.data() + n, scratch.data());
        for (std::size_t p = 0; p < n; ++p) {
            if (!sparse) values[row * n_inputs + inputs[p]] += entries[p];
            if (!sparse || entries[p] == 0) continue;
            values.push_back(entries[p]);
            indices.push_back(std::int32_t(inputs[p]));
        }
        if (sparse) starts.push_back(std::int64_t(values.size()));
    }
    if (!sparse) return to_array(std::move(values), {rows.n_rows, n_inputs});
    return py::make_tuple(to_array(std::move(values)), to_array(std::move(indices)),
                          to_array(std::move(starts)), py::make_tuple(rows.n_rows, n_inputs));
}

py::array read_rows(const CellReader& reader, const py::tuple& rows) {
    const std::size_t d = reader.n_features();
    py::array_t<double> numbers({rows.size(), d});
    for (std::size_t row = 0; row < rows.size(); ++row)
        reader.read_row(py::tuple(rows[row]), row, numbers.mutable_data() + row * d);
    return numbers;
}

py::array read_column(const CellReader& reader, std::size_t feature, const py::tuple& cells) {
    py::array_t<double> numbers(py::ssize_t(cells.size()));
    double* out = numbers.mutable_data();
    for (std::size_t row = 0; row < cells.size(); ++row)
        out[row] = reader.read(PyTuple_GET_ITEM(cells.ptr(), row), row, feature);
    return numbers;
}

void define_words(py::module_& module) {
    py::list marks;
    py::dict booleans;
    for (const char* mark : missing_marks) marks.append(mark);
    for (std::size_t place = 0; place < std::size(boolean_words); ++place)
        booleans[boolean_words[place]] = place % 2;
    module.attr("MISSING_MARKS") = py::tuple(marks);
    module.attr("BOOLEAN_WORDS") = booleans;
    module.def("number_of_cell", &number_of_cell);
}

}  // namespace

void register_table(py::module_& module) {
    define_words(module);
    py::class_<Categories>(module, "Categories")
        .def(py::init([](std::uint32_t feature, const InputArray<double>& numbers,
                         std::vector<std::string> words, bool takes_missing, bool marks_missing,
                         bool marks_unseen) {
                 return Categories{feature,       to_vector(numbers), std::move(words),
                                   takes_missing, marks_missing,      marks_unseen};
             }),
             py::arg("feature"), py::arg("numbers") = py::tuple(), py::arg("words") = py::tuple(),
             py::arg("takes_missing") = false, py::arg("marks_missing") = false,
             py::arg("marks_unseen") = false)
        .def_readonly("feature", &Categories::feature)
        .def_property_readonly("numbers", array_of(&Categories::numbers))
        .def_readonly("words", &Categories::words)
        .def_readonly("takes_missing", &Categories::takes_missing)
        .def_readonly("marks_missing", &Categories::marks_missing)
        .def_readonly("marks_unseen", &Categories::marks_unseen)
        .def_property_readonly("n_inputs", &Categories::n_inputs);

    py::class_<Table>(module, "Table")
        .def(py::init(&make_table), py::arg("n_features"), py::arg("number_features"),
             py::arg("fills"), py::arg("categories"), py::arg("vectorizers") = py::tuple())
        .def_readonly("n_features", &Table::n_features)
        .def_property_readonly("number_features", array_of(&Table::number_features))
        .def_property_readonly("fills", array_of(&Table::fills))
        .def_readonly("categories", &Table::categories)
        .def_readonly("vectorizers", &Table::vectorizers)
        .def_property_readonly("n_inputs", &Table::n_inputs)
        .def_property_readonly("n_bytes", &Table::n_bytes)
        .def("expand", &expand, py::arg("rows"), py::arg("sparse"));

    py::class_<CellReader>(module, "CellReader")
        .def(py::init<std::optional<Table>, std::size_t, std::vector<std::string>>())
        .def("rows", [](const CellReader& reader,
                        const py::sequence& rows) { return read_rows(reader, py::tuple(rows)); })
        .def("column",
             [](const CellReader& reader, std::size_t feature, const py::sequence& cells) {
                 return read_column(reader, feature, py::tuple(cells));
             });
}

}  // namespace ecoc::bindings
