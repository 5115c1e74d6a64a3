# Only the library is compiled against the seam, so that native code may call it.
rehearse = declare_dependency(
  link_with: static_library(
    'rehearse',
    files(
      'actors.cpp',
      'json.cpp',
      'migration.cpp',
      'queue_log.cpp',
      'run.cpp',
      'text.cpp',
      'traffic.cpp',
      'wait_scheduler.cpp',
      'watcher.cpp',
    ),
    dependencies: [workload, simulated_kernel, json],
  ),
  dependencies: [workload, stats],
)
