study_sources = []
simulated_study_sources = []

subdir('advise')
subdir('capture')
subdir('rehearse')
subdir('report')
subdir('sizing')
subdir('spec')
subdir('validate')

# Studies that drive the kernel in virtual time. Only their own sources are compiled against the
# seam, so that native code may call them.
simulated_study = static_library(
  'simulated_study',
  simulated_study_sources,
  cpp_pch: kernel_pch,
  dependencies: [simulated_kernel, json],
)

study = declare_dependency(
  link_with: static_library(
    'study',
    study_sources,
    cpp_pch: results_pch,
    override_options: cold,
    dependencies: [model, boost, json, libpq],
    link_with: simulated_study,
  ),
  dependencies: [model],
)
