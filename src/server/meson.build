libpq = dependency('libpq', required: get_option('libpq'), include_type: 'system')

server_sources = files('effect.cpp', 'interrupts.cpp')
if libpq.found()
  server_sources += files(
    'catalog.cpp',
    'connection.cpp',
    'error.cpp',
    'explain.cpp',
    'gates.cpp',
    'hidden_locks.cpp',
    'index_facts.cpp',
    'instance.cpp',
    'lock_sequence.cpp',
    'lookout.cpp',
    'parameter_types.cpp',
    'probe.cpp',
    'row_probe.cpp',
    'sandbox.cpp',
    'schema_load.cpp',
    'scratch_session.cpp',
    'statistics.cpp',
    'table_work.cpp',
    'tracer.cpp',
    'watch/look.cpp',
    'watch/numbering.cpp',
    'watch/sampler.cpp',
    'watch/visit.cpp',
    'watch/watch.cpp',
  )
else
  server_sources += files('tracer_without_libpq.cpp', 'watch/without_libpq.cpp')
endif
server = declare_dependency(
  link_with: static_library('server', server_sources, dependencies: [observe, sql, libpq], override_options: cold),
  dependencies: [observe, sql, libpq],
)
