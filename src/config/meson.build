config = declare_dependency(
  link_with: static_library(
    'config',
    files(
      'choices.cpp',
      'conf_file.cpp',
      'csv.cpp',
      'draft.cpp',
      'load.cpp',
      'resolve.cpp',
      'settings_table.cpp',
      'table.cpp',
      'text_file.cpp',
      'value_type.cpp',
      'values.cpp',
      'words.cpp',
    ),
    include_directories: includes,
    dependencies: [csv, fmt],
  ),
  include_directories: includes,
  dependencies: [fmt],
)
