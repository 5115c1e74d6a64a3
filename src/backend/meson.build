kernel_sources += files(
  'backend.cpp',
  'cluster.cpp',
  'cluster_status.cpp',
  'interpreter.cpp',
  'pooler.cpp',
  'prewarm.cpp',
  'row_steps.cpp',
  'session.cpp',
)

# What never touches the seam is compiled once.
backend_common = declare_dependency(
  link_with: static_library(
    'backend_common',
    files('client.cpp', 'counters.cpp', 'histogram.cpp', 'transaction_keys.cpp') + xact_common_sources,
    dependencies: workload,
  ),
  dependencies: workload,
)
