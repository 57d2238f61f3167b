// The memory and the cores that the process may use.
#include "base/cgroups.hpp"
#include "base/memory.hpp"
#include "bindings.hpp"

namespace ecoc::bindings {

void register_resources(py::module_& module) {
    py::register_exception<NotEnoughMemory>(
        module, "NotEnoughMemory",
        py::make_tuple(py::handle(PyExc_ValueError), py::handle(PyExc_MemoryError)));
    module.def("spare_bytes", &spare_bytes, py::arg("root") = "/");
    module.def("cgroup_cores", &cgroup_cores, py::arg("root") = "/");
}

}  // namespace ecoc::bindings
