studies += static_library(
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
  kwargs: simulated_study,
)
