config = declare_dependency(
  link_with: static_library(
    'config',
    files(
      'text_file.cpp',
      'values.cpp',
      'words.cpp',
    ),
    include_directories: includes,
    dependencies: [fmt],
  ),
  include_directories: includes,
  dependencies: [fmt],
)
