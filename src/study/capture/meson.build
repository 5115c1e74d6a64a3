capture_sources = files(
  'capture.cpp',
  'conf.cpp',
  'gaps.cpp',
  'layout.cpp',
  'own_time.cpp',
  'pg_locks.cpp',
  'pg_stat_statements.cpp',
  'save.cpp',
  'script.cpp',
  'steps.cpp',
)
if libpq.found()
  capture_sources += files('live.cpp', 'paths.cpp')
else
  capture_sources += files('without_libpq.cpp')
endif
studies += static_library('capture', capture_sources, kwargs: native_study)
