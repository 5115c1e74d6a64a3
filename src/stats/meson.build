# The counters' arithmetic is the same on both sides of the seam; the native build supplies it.
stats = declare_dependency(
  link_with: static_library(
    'stats',
    files(
      'csv.cpp',
      'curve_table.cpp',
      'json.cpp',
      'profile.cpp',
      'result.cpp',
      'snapshot.cpp',
      'tables.cpp',
      'text.cpp',
    ),
    override_options: cold,
    dependencies: [native_kernel, observe, output],
  ),
  dependencies: [native_kernel, observe, output],
)
