studies += static_library(
  'rehearse',
  files('json.cpp', 'migration.cpp', 'queue_log.cpp', 'run.cpp', 'stalls.cpp', 'text.cpp', 'watcher.cpp'),
  kwargs: native_study,
)
