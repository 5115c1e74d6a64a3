project(
  'pgcontend',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'b_staticpic=false',
    'buildtype=release',
    'cpp_std=c++20',
    'optimization=2',
    # Most of the time goes to headers and templates, so each target is compiled as one file.
    'unity=on',
    'unity_size=40',
    'warning_level=3',
  ],
)

add_project_arguments('-Wshadow', '-DPGCONTEND_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')

cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'clang'
  # It reports a deprecated call inside libstdc++ 12's own stable_sort.
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif
includes = include_directories('include')

boost = dependency('boost', include_type: 'system')
boost_context = dependency('boost', modules: ['context'], include_type: 'system')
boost_options = dependency('boost', modules: ['program_options'], include_type: 'system')
csv = cpp.find_library('csv', has_headers: ['csv.h'])
fmt = dependency('fmt', include_type: 'system')
hwloc = dependency('hwloc', version: '>= 2.5', include_type: 'system')
icu = dependency('icu-uc', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
nlopt = dependency('nlopt', include_type: 'system')
numa = dependency('numa', include_type: 'system')
spdlog = dependency('spdlog', include_type: 'system')
threads = dependency('threads')
xsimd = dependency('xsimd', include_type: 'system')

subdir('src')
subdir('tools')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
