# Meson precompiles a header once for each target that names it, which pays from about eight files on.
standard_pch = meson.current_source_dir() / 'pch/standard.hpp'
kernel_pch = meson.current_source_dir() / 'pch/kernel.hpp'
results_pch = meson.current_source_dir() / 'pch/results.hpp'

# For code that runs only before or after a measurement, where a quick build matters more.
cold = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# A layer may use only those before it. Each defines a dependency of its own name, except the
# kernel's layers, which add to `kernel_sources`.
subdir('config')
subdir('workload')

kernel_sources = []
subdir('platform')
subdir('latch')
subdir('shmem')
subdir('lock')
subdir('buffer')
subdir('process')
subdir('backend')

# The same sources, once on each side of the seam.
simulated_args = ['-DPGCONTEND_SIMULATED']
kernel_dependencies = [backend_common, process_common, boost, fmt, threads, xsimd]
native_kernel = declare_dependency(
  link_with: static_library(
    'native_kernel',
    kernel_sources + native_platform_sources,
    cpp_pch: kernel_pch,
    dependencies: kernel_dependencies,
  ),
  dependencies: kernel_dependencies,
)
simulated_kernel = declare_dependency(
  link_with: static_library(
    'simulated_kernel',
    kernel_sources + simulated_platform_sources,
    cpp_args: simulated_args,
    cpp_pch: kernel_pch,
    dependencies: kernel_dependencies + [boost_context],
  ),
  compile_args: simulated_args,
  dependencies: kernel_dependencies + [boost_context],
)

subdir('stats')
subdir('engine')
subdir('study')
