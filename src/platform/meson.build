native_platform_sources = []
simulated_platform_sources = []
