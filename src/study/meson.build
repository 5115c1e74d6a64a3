study = declare_dependency(
  link_with: static_library(
    'study',
    files('fastpath_report.cpp', 'fastpath_sizes.cpp', 'lock_cases.cpp', 'lock_trial.cpp'),
    dependencies: [stats, json],
  ),
  dependencies: [stats],
)

subdir('spec')
