libpq = dependency('libpq', required: get_option('libpq'), include_type: 'system')

server_sources = files('effect.cpp', 'interrupts.cpp')
if libpq.found()
  server_sources += files(
    'catalog.cpp',
    'connection.cpp',
    'error.cpp',
    'explain.cpp',
    'hidden_locks.cpp',
    'index_facts.cpp',
    'lookout.cpp',
    'parameter_types.cpp',
    'probe.cpp',
    'row_probe.cpp',
    'sandbox.cpp',
    'statistics.cpp',
    'watch/look.cpp',
    'watch/numbering.cpp',
    'watch/sampler.cpp',
    'watch/visit.cpp',
    'watch/watch.cpp',
  )
else
  server_sources += files('watch/without_libpq.cpp')
endif
server = declare_dependency(
  link_with: static_library('server', server_sources, dependencies: [observe, sql, libpq], override_options: cold),
  dependencies: [observe, sql, libpq],
)
