catch2 = dependency('catch2', include_type: 'system')
catch2_args = ['-DPGCONTEND_CATCH2_MAJOR=' + catch2.version().split('.')[0]]

# What every test program links: Catch2 with its main(), and the path of the source tree.
testing = declare_dependency(
  link_with: static_library(
    'test_main',
    'support/main.cpp',
    cpp_args: catch2_args,
    dependencies: catch2,
    override_options: ['optimization=0'],
  ),
  compile_args: catch2_args + ['-DPGCONTEND_SOURCE_DIR="@0@"'.format(meson.project_source_root())],
  include_directories: include_directories('.'),
  dependencies: catch2,
)

# Test bodies compile several times faster unoptimised; the code under test keeps its own level.
test_options = ['optimization=0']

subdir('config')
subdir('workload')
subdir('latch')
subdir('shmem')
subdir('lock')
subdir('buffer')
subdir('process')
subdir('backend')
subdir('stats')
subdir('engine')
subdir('explorer')
subdir('study')
subdir('spec')
subdir('rehearse')
subdir('report')
subdir('tools')
subdir('faults')
subdir('capture')
subdir('scripts')
subdir('layers')
subdir('docs')
subdir('packaging')
subdir('advise')
subdir('fuzz')
