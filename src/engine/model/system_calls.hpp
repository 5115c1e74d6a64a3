#pragma once

#include "linux_path.hpp"

#include "pgcontend/platform/scheduler.hpp"
#include "pgcontend/stats/prediction.hpp"

namespace pgcontend {

// What Linux charges for each kind of call.
class SystemCalls {
public:
    struct Cost {
        Activity activity;
        Duration cpu_time;
        LinuxPath* path = nullptr; // Where it meets other callers, if it does.
    };

    SystemCalls(const Machine& machine, const Topology& topology)
        : machine_(machine),
          page_faults_(topology, machine.page_fault_lines, machine.page_fault_serial_lines),
          opens_(topology, machine.open_lines, machine.open_serial_lines) {}

    Cost cost_of(SystemCall call) {
        switch (call) {
        case SystemCall::open:
            return {Activity::files, machine_.open_time, &opens_};
        case SystemCall::seek:
            return {Activity::files, machine_.seek_time};
        case SystemCall::page_fault:
            return {Activity::memory, machine_.page_fault_time, &page_faults_};
        case SystemCall::resize_heap:
            return {Activity::memory, machine_.heap_resize_time};
        case SystemCall::close: // These two are paid for with what they undo.
        case SystemCall::page_release:
            break;
        }
        return {Activity::work, Duration::zero()};
    }

private:
    const Machine& machine_;
    LinuxPath page_faults_;
    LinuxPath opens_;
};

}
