advise = declare_dependency(
  link_with: static_library(
    'advise',
    files(
      'advise.cpp',
      'changes.cpp',
      'json.cpp',
      'lock_census.cpp',
      'observed.cpp',
      'text.cpp',
      'trials.cpp',
      'what_ifs.cpp',
    ),
    dependencies: [model, study, json],
  ),
  dependencies: [model, study],
)
