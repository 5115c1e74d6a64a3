capture_sources = files(
  'capture.cpp',
  'conf.cpp',
  'gaps.cpp',
  'key_spread.cpp',
  'layout.cpp',
  'own_time.cpp',
  'pg_locks.cpp',
  'pg_stat_statements.cpp',
  'row_numbers.cpp',
  'row_pattern.cpp',
  'save.cpp',
  'script.cpp',
  'steps.cpp',
)
if libpq.found()
  capture_sources += files('key_formula.cpp', 'live.cpp', 'paths.cpp', 'row_survey.cpp')
else
  capture_sources += files('without_libpq.cpp')
endif
studies += static_library('capture', capture_sources, kwargs: native_study)
