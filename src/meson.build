# For code that runs only before or after a measurement, where a quick build matters more.
cold = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# A layer may use only those before it. Each defines a dependency of its own name, except the
# kernel's layers, which add to `kernel_sources`.
subdir('config')
subdir('catalog')
subdir('sql')
subdir('workload')

kernel_sources = []
subdir('platform')
subdir('lwlock')
subdir('shmem')
subdir('lock')
subdir('buffer')
subdir('xact')
subdir('process')
subdir('backend')

# A design is one file, so its folder is listed and not its name. The allocators are native only,
# since a simulated backend replays what one of them did.
list_designs = ['sh', '-c', 'cd "$0" && LC_ALL=C ls $1', meson.current_source_dir()]
list_designs += 'lwlock/protocols/*.cpp lock/fastpath/*.cpp buffer/*/*.cpp process/allocators/*.cpp'
design_files = run_command(list_designs, check: true).stdout().split()
foreach file : design_files
  if file.startswith('process/')
    native_platform_sources += files(file)
  else
    kernel_sources += files(file)
  endif
endforeach

# Meson cannot watch a folder, so each build makes sure that it is not about to leave a file out.
design_files_checked = custom_target(
  'design_files',
  output: 'design_files',
  command: [
    'sh',
    '-c',
    '[ "$(echo $("$@"))" = "$0" ] || { echo "a design is new: run ninja reconfigure" >&2; exit 1; }',
    ' '.join(design_files),
    list_designs,
  ],
  capture: true,
  build_always_stale: true,
)

# The same sources, once on each side of the seam. They are compiled apart, so that a change to a
# design rebuilds one file, and a planted bug can replace one.
kernel_options = {'cpp_pch': 'pch/kernel.hpp', 'override_options': ['unity=off']}
simulated_args = ['-DPGCONTEND_SIMULATED']
kernel_dependencies = [backend_common, process_common, boost, fmt, threads, xsimd]
native_library = static_library(
  'native_kernel',
  kernel_sources + native_platform_sources,
  dependencies: kernel_dependencies,
  kwargs: kernel_options,
)
simulated_library = static_library(
  'simulated_kernel',
  kernel_sources + simulated_platform_sources,
  cpp_args: simulated_args,
  dependencies: kernel_dependencies + [boost_context],
  kwargs: kernel_options,
)
native_kernel = declare_dependency(link_with: native_library, dependencies: kernel_dependencies)
simulated_kernel = declare_dependency(
  link_with: simulated_library,
  compile_args: simulated_args,
  dependencies: kernel_dependencies + [boost_context],
)

# Every program needs one of these two. Nothing refers to a design's object file, so the linker must
# be told to keep it. process/memory_trace.cpp says why main() is wrapped.
native_designs = declare_dependency(
  link_whole: native_library,
  link_args: '-Wl,--wrap=main',
  sources: design_files_checked,
)
all_designs = declare_dependency(link_whole: simulated_library, dependencies: native_designs)

subdir('observe')
subdir('output')
subdir('stats')
subdir('engine')
subdir('server')
subdir('study')
