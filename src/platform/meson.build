native_platform_sources = files('native.cpp')
simulated_platform_sources = files('fibers.cpp', 'round_robin.cpp', 'simulated.cpp')
