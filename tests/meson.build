catch2 = dependency('catch2', include_type: 'system')
catch2_major = catch2.version().split('.')[0]
catch2_main = catch2_major == '2' ? cpp.find_library('Catch2WithMain') : dependency('catch2-with-main')

# What every test program links: Catch2 with its main(), the designs, and the path of the source tree.
testing = declare_dependency(
  compile_args: [
    '-DPGCONTEND_CATCH2_MAJOR=' + catch2_major,
    '-DPGCONTEND_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  ],
  include_directories: include_directories('.'),
  dependencies: [catch2, catch2_main, all_designs],
)

# Test bodies compile several times faster unoptimised; the code under test keeps its own level.
test_options = ['optimization=0']

subdir('config')
subdir('workload')
subdir('sql')
subdir('lwlock')
subdir('shmem')
subdir('lock')
subdir('buffer')
subdir('xact')
subdir('process')
subdir('backend')
subdir('output')
subdir('stats')
subdir('engine')
subdir('explorer')
subdir('study')
subdir('spec')
subdir('rehearse')
subdir('report')
subdir('released')
subdir('tools')
subdir('faults')
subdir('capture')
subdir('scripts')
subdir('layers')
subdir('docs')
subdir('packaging')
subdir('advise')
subdir('diagnose')
subdir('fuzz')
