libpq = dependency('libpq', required: get_option('libpq'), include_type: 'system')

capture_sources = files(
  'capture.cpp',
  'expression.cpp',
  'imports.cpp',
  'layout.cpp',
  'own_time.cpp',
  'save.cpp',
  'script.cpp',
  'steps.cpp',
)
if libpq.found()
  capture_sources += files('catalog.cpp', 'connection.cpp', 'explain.cpp', 'live.cpp', 'probe.cpp')
else
  capture_sources += files('without_libpq.cpp')
endif

capture = declare_dependency(
  link_with: static_library('capture', capture_sources, dependencies: [native_kernel, json, libpq]),
  dependencies: [workload],
)
