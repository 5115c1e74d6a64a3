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
subdir('process')
subdir('backend')

# The same sources, once on each side of the seam. They are compiled apart, so that a change to a
# design rebuilds one file, and a planted bug can replace one.
kernel_options = {'cpp_pch': 'pch/kernel.hpp', 'override_options': ['unity=off']}
simulated_args = ['-DPGCONTEND_SIMULATED']
kernel_dependencies = [backend_common, process_common, boost, fmt, threads, xsimd]
native_kernel = declare_dependency(
  link_with: static_library(
    'native_kernel',
    kernel_sources + native_platform_sources,
    dependencies: kernel_dependencies,
    kwargs: kernel_options,
  ),
  dependencies: kernel_dependencies,
)
simulated_kernel = declare_dependency(
  link_with: static_library(
    'simulated_kernel',
    kernel_sources + simulated_platform_sources,
    cpp_args: simulated_args,
    dependencies: kernel_dependencies + [boost_context],
    kwargs: kernel_options,
  ),
  compile_args: simulated_args,
  dependencies: kernel_dependencies + [boost_context],
)

subdir('observe')
subdir('output')
subdir('stats')
subdir('engine')
subdir('server')
subdir('study')
