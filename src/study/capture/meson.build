libpq = dependency('libpq', required: get_option('libpq'), include_type: 'system')

study_sources += files(
  'capture.cpp',
  'expression.cpp',
  'layout.cpp',
  'lexer.cpp',
  'own_time.cpp',
  'pg_locks.cpp',
  'pg_stat_statements.cpp',
  'save.cpp',
  'script.cpp',
  'steps.cpp',
)
if libpq.found()
  study_sources += files('catalog.cpp', 'connection.cpp', 'explain.cpp', 'live.cpp', 'probe.cpp')
else
  study_sources += files('without_libpq.cpp')
endif
