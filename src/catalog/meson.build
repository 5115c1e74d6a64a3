catalog = declare_dependency(
  link_with: static_library('catalog', files('catalog.cpp'), dependencies: config),
  dependencies: config,
)
