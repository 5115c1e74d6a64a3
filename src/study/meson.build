study = declare_dependency(
  link_with: static_library(
    'study',
    files('fastpath_report.cpp', 'fastpath_sizes.cpp', 'lock_cases.cpp', 'lock_trial.cpp'),
    dependencies: [stats, json],
  ),
  dependencies: [stats],
)

subdir('spec')
subdir('rehearse')
subdir('capture')

validate = declare_dependency(
  link_with: static_library(
    'validate',
    files(
      'validate/json.cpp',
      'validate/plan.cpp',
      'validate/rows.cpp',
      'validate/run.cpp',
      'validate/score.cpp',
      'validate/text.cpp',
    ),
    dependencies: [model, json],
  ),
  dependencies: [model],
)

subdir('advise')
