calibration = declare_dependency(
  link_with: static_library(
    'calibration',
    files('calibration.cpp', 'cycle.cpp', 'host_topology.cpp', 'probes.cpp'),
    dependencies: [engine, model, hwloc, threads],
  ),
  dependencies: [model],
)
