#include "target.hpp"

#include "pgcontend/workload/workload_file.hpp"

void pgcontend::fuzz(std::string_view input) {
    const Workload workload = parse_workload(input, "input");
    must_hold("a written workload reads back the same",
              [&] { return parse_workload(write_workload(workload), "written") == workload; });
}
